import { overloadsOf, type Plan } from "../plan/plan.js";

export function summary({ entries, scopes }: Plan): string {
  const bound = entries.filter(({ reason }) => reason === undefined);
  const share = entries.length === 0 ? 100 : Math.floor((1000 * bound.length) / entries.length) / 10;
  const classes = scopes.filter((scope) => scope.class && scope.path).length;
  const handles = bound.filter(({ usesHandle }) => usesHandle).length;
  const covered = bound.filter(({ widerOverload }) => widerOverload !== undefined).length;
  return `Bound ${bound.length} of ${entries.length} public members (${share}%) in ${classes} classes; ${handles} of them use opaque handles${covered > 0 ? `, and a wider overload covers ${covered}` : ""}.`;
}

export function report(plan: Plan): string {
  const section = (title: string, rows: string[]): string[] =>
    rows.length > 0 ? ["", title, "", ...rows] : [];
  const leftOut = plan.entries.flatMap(({ subject, reason }) =>
    reason === undefined ? [] : [`${subject}\n    ${reason}`],
  );
  const handles = plan.entries
    .filter(({ reason, usesHandle }) => reason === undefined && usesHandle)
    .map(({ subject }) => subject);
  const guesses = plan.scopes
    .flatMap(overloadsOf)
    .filter((overload) =>
      overload.arguments.some(({ passing }) => passing === "scratch" || passing === "scratchCopy"),
    )
    .map(({ signature }) => signature);
  const guessedArrays = plan.scopes.flatMap(overloadsOf).flatMap(({ signature, arguments: args }) => {
    const pairs = args.flatMap(({ name, length }) =>
      typeof length === "object" && length.isGuessed ? `${name} has ${args[length.argument].name} items` : [],
    );
    return pairs.length === 0 ? [] : `${signature}\n    ${pairs.join("; ")}`;
  });
  const lines = [
    summary(plan),
    ...section("Left out", leftOut),
    ...section(
      'Templates, which are bound only for these types; name others under "instances"',
      plan.entries.flatMap(({ instances }) => instances ?? []),
    ),
    ...section(
      "Never called, since an overload with a wider integer takes the same values",
      plan.entries.flatMap(({ subject, reason, widerOverload }) =>
        reason === undefined && widerOverload !== undefined ? [`${subject}\n    ${widerOverload}`] : [],
      ),
    ),
    ...section(
      "Typed enums, whose values are userdata so that they can choose an overload",
      plan.scopes.filter(({ isTypedEnum }) => isTypedEnum).map(({ name }) => name),
    ),
    ...section("Notes", [...new Set(plan.notes)]),
    ...section(
      'A pointer is taken for one item, and writing more is an error; if it is an array, give its length under "arrays"',
      [...new Set(guesses)],
    ),
    ...section(
      'A pointer is taken for an array, and an integer for its count; if it is one item, give false under "arrays"',
      [...new Set(guessedArrays)],
    ),
    ...section("Bound with an opaque handle, which Lua can pass on and not look into", handles),
  ];
  return `${lines.join("\n")}\n`;
}
