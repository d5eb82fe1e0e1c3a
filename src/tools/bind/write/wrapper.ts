/** The C++ function behind one member. */

import { withoutIndirection } from "../model.js";
import type { Effect, Mapping, Overload } from "../plan/plan.js";
import { codec, indent, isScalar, layoutOf, passed, tag } from "./cxx.js";
import {
  conditions,
  declaration,
  type Local,
  localsOf,
  outputStatement,
  overrunStatements,
  preparations,
  usesScratch,
} from "./locals.js";

/** Returns a C++ expression for the unique address that identifies a setter's slot. */
export type SlotNamer = (name: string) => string;

/** Whether the wrapper's variable for it has a destructor, which a Lua error must not skip. */
function hasDestructor(mapping: Mapping, isResult: boolean): boolean {
  if (mapping.kind !== "object") return !isScalar(mapping);
  return (
    mapping.by === "unique" ||
    mapping.by === "shared" ||
    (isResult && mapping.by === "value" && !mapping.class.isPlain)
  );
}

function invalidationStatements({ frees }: Overload, locals: Local[]): string[] {
  const lines = locals.flatMap(({ mapping, effects, reader }) => {
    const method = effects.includes("destroy")
      ? "add"
      : effects.includes("clear")
        ? "addContents"
        : undefined;
    return method && mapping.kind === "object"
      ? [`invalidated->${method}(${tag(mapping.class.scope)}::id, ${reader}.object);`]
      : [];
  });
  const values = locals.map(({ reader }) => `${reader}.get(call)`);
  if (frees)
    lines.push(`tw::listObjects<${tag(frees.class.scope)}>(*invalidated, ${frees.expression(values)});`);
  return lines.length > 0
    ? ["std::optional<tw::InvalidationList> invalidated(std::in_place, call.L, call.state);", ...lines]
    : [];
}

function callStatement(overload: Overload, locals: Local[]): string {
  const expression = overload.invoke(locals.map((local) => passed(local, local.variable)));
  const { constructs, result } = overload;
  if (constructs)
    return `auto* result = ${layoutOf(constructs) === "Heap" ? "new" : "::new (memory)"} ${tag(constructs.scope)}::Type${expression};`;
  if (!result) return `${expression};`;
  const copies = locals.filter(({ passing }) => passing === "scratchCopy");
  const toOriginal = (pointer: string): string =>
    copies.reduce((inner, { variable }) => `${variable}.toOriginal(${inner})`, pointer);
  if (copies.length > 0 && result.kind === "object" && result.by === "reference")
    return `auto& result = *${toOriginal(`std::addressof(${expression})`)};`;
  if (copies.length > 0 && result.kind === "object" && result.by === "pointer")
    return `auto* result = ${toOriginal(expression)};`;
  // A scalar result is copied, since it might be a bit-field or a constant that has no address.
  const isCopied = isScalar(result) && result.kind !== "chars";
  return `${isCopied ? "const auto" : "auto&&"} result = ${expression};`;
}

function effectStatement(effect: Effect, local: Local, receiver: string, slot: () => string): string[] {
  if (effect === "destroy" || effect === "clear") return [];
  if (effect === "keepMemory") return [`tw::keepMemory(call, ${receiver}, ${local.variable}.memory);`];
  return [
    `tw::${effect}(call, ${receiver}, ${local.slot}${effect.endsWith("InSlot") ? `, ${slot()}` : ""});`,
  ];
}

function resultStatements(overload: Overload, locals: Local[], slotNamer: SlotNamer): string[] {
  const { constructs, result, receiver } = overload;
  const origin = overload.owner === undefined ? "{}" : `{${locals[overload.owner].slot}}`;
  const lines: string[] = [];
  if (constructs) lines.push(`tw::adopt<${tag(constructs.scope)}>(call, result);`);
  if (constructs?.trampoline) lines.push("result->tidewireTrampoline.attach(call);");
  if (result) {
    const isMovable = hasDestructor(result, true) || (result.kind === "object" && result.by === "value");
    const value = isMovable ? "std::forward<decltype(result)>(result)" : "result";
    lines.push(`${codec(result)}::push(call, ${value}, ${origin});`);
    const others = overload.otherOwners?.map((position) => locals[position].slot) ?? [];
    if (others.length > 0) lines.push(`tw::keepForResult(call, {${others.join(", ")}});`);
  }
  const holder = { self: "1", result: "tw::resultReceiver(call)", module: "tw::NoReceiver" }[receiver];
  for (const local of locals) {
    // `setListener(Keys*)` and `setListener(Mouse*)` may well fill two fields.
    const slot = (): string =>
      slotNamer(`${overload.slotName} ${local.variable} ${withoutIndirection(local.type).cpp}`);
    lines.push(...local.effects.flatMap((effect) => effectStatement(effect, local, holder, slot)));
    // The free function that added the argument may have had the module keep it, and not the first argument.
    if (receiver === "self" && !overload.hasSelf && local.effects.includes("release"))
      lines.push(...effectStatement("release", local, "tw::NoReceiver", slot));
  }
  const outputs = locals.filter(({ isOutput }) => isOutput);
  if (outputs.length > 4)
    lines.push(`luaL_checkstack(call.L, ${outputs.length} + tw::WorkingSlots, nullptr);`);
  for (const output of outputs)
    lines.push(outputStatement(output, locals[locals.indexOf(output) + 1], origin));
  return [...lines, `return ${outputs.length + Number(Boolean(constructs ?? result))};`];
}

function overloadBlock(overload: Overload, slotNamer: SlotNamer): string[] {
  const locals = localsOf(overload);
  const inputs = locals.filter(({ isInput }) => isInput);
  const { constructs, result } = overload;
  const invalidations = invalidationStatements(overload, locals);
  const results = resultStatements(overload, locals, slotNamer);
  const needsProtection =
    (result && hasDestructor(result, true)) ||
    locals.some((local) => usesScratch(local) || hasDestructor(local.mapping, false));
  const scratchBytes = locals
    .filter(usesScratch)
    .map(({ type }) => `sizeof(${withoutIndirection(type).cpp})`);
  const memory = constructs && layoutOf(constructs) !== "Heap" ? "void* memory = " : "";
  const body = [
    ...locals.flatMap((local, index) => preparations(local, locals[index - 1])),
    ...locals.filter(({ isStored }) => isStored).map(({ reader }) => `tw::markHeld(${reader}.box);`),
    ...(constructs ? [`${memory}tw::reserve<${tag(constructs.scope)}>(call);`] : []),
    ...invalidations,
    ...(scratchBytes.length > 0
      ? [`tw::Scratch scratch(${scratchBytes.length}, ${scratchBytes.join(" + ")});`]
      : []),
    ...locals.map((local) => declaration(local, locals)),
    callStatement(overload, locals),
    ...locals.flatMap((local, index) => overrunStatements(local, index + Number(!overload.hasSelf))),
    ...(invalidations.length > 0 ? ["invalidated.reset();"] : []),
    ...(results.length > 1 ? ["call.leave();"] : []),
    ...(results.length > 1 && (needsProtection || invalidations.length > 0)
      ? ["return call.protect([&] {", ...indent(results), "});"]
      : results),
  ];
  const tests = conditions(overload, locals);
  const checked = [
    ...inputs.map(({ mapping, reader }) => `${codec(mapping)} ${reader}{};`),
    ...(tests.length > 0 ? [`if (${tests.join(" && ")}) {`, ...indent(body), "}"] : body),
  ];
  // Lua always passes the same number of arguments for a field or a unary operator, so these need no count
  // check.
  return [
    overload.slots ? "{" : `if (call.count == ${inputs.length + Number(Boolean(constructs))}) {`,
    ...indent(checked),
    "}",
  ];
}

export function wrapper(
  name: string,
  luaName: string,
  overloads: Overload[],
  slotNamer: SlotNamer,
): string[] {
  // Values of different types are unequal, so `==` raises no error for them.
  const otherwise = luaName === "__eq" ? "return tw::unequal(call);" : "return tw::Mismatch;";
  const blocks = overloads.flatMap((overload) => overloadBlock(overload, slotNamer));
  return [`int ${name}(tw::Call& call) {`, ...indent([...blocks, otherwise]), "}", ""];
}
