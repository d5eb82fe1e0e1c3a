/** Overloads are tried in turn, so the most specific must come first, and each must be reachable by some Lua value. */

import type { Mapping, Overload, Scope } from "./plan.js";

const inputsOf = (overload: Overload): Mapping[] =>
  overload.arguments.filter((each) => each.isInput).map((each) => each.mapping);

export function rank(mapping: Mapping): number {
  switch (mapping.kind) {
    case "object":
      return -2 * mapping.class.ancestors.length - Number(!mapping.isConst && mapping.by !== "value");
    // Integers rank as for a literal in C++: `int`, then wider types, and only then narrower ones.
    case "integer":
      return (
        (mapping.bits === 32 ? 1 : mapping.bits >= 63 ? 2 : 99 - mapping.bits) + (mapping.isSigned ? 0 : 1.5)
      );
    case "enum":
      return 100;
    case "number":
      return mapping.cpp === "float" ? 102 : 101;
    case "string":
      return mapping.character === "char" ? 103 : 105;
    case "cstring":
      return mapping.character === "char" ? 104 : 106;
    case "optional":
      return 200 + rank(mapping.items[0]);
    case "sequence":
    case "buffer":
      return 300 + rank(mapping.items[0]);
    case "map":
    case "address":
      return 500;
    default:
      return 104;
  }
}

/** How many arguments the overload supplies by itself: out parameters that Lua leaves out, and the ends of ranges. */
const suppliedCount = (overload: Overload): number =>
  overload.arguments.filter(({ isInput }) => !isInput).length;

export function compareOverloads(a: Overload, b: Overload): number {
  const [ours, theirs] = [inputsOf(a), inputsOf(b)];
  if (ours.length !== theirs.length) return ours.length - theirs.length;
  if (Boolean(a.isLastResort) !== Boolean(b.isLastResort)) return a.isLastResort ? 1 : -1;
  // Whether the object is const decides last, as it must not outweigh a better argument.
  const order = [...ours.keys()];
  if (a.hasSelf && b.hasSelf) order.push(order.shift()!);
  const byRank = order
    .map((index) => rank(ours[index]) - rank(theirs[index]))
    .find((difference) => difference !== 0);
  // Among one function's own overloads, the longest stays first: it passes a string's end, where the other passes null.
  return byRank ?? (a.signature === b.signature ? 0 : suppliedCount(a) - suppliedCount(b));
}

function accepted(mapping: Mapping): string {
  switch (mapping.kind) {
    case "object":
      return `${mapping.class.scope.identifier} ${mapping.by === "value" ? "reference true" : `${mapping.by} ${mapping.isConst}`}`;
    case "integer":
      return mapping.bits >= 63 ? "integer" : `${mapping.bits} ${mapping.isSigned}`;
    case "enum":
      return mapping.cpp;
    case "cstring":
      return mapping.isNullable ? "string or nil" : "string";
    default:
      return "items" in mapping ? `${mapping.kind}<${mapping.items.map(accepted).join()}>` : mapping.kind;
  }
}

/** Returns a key that is equal for two overloads that accept the same Lua values. */
export function acceptedValues(overload: Overload): string {
  return inputsOf(overload).map(accepted).join(", ");
}

function holdsRange(wide: Mapping, narrow: Mapping): boolean {
  if (wide.kind !== "integer" || narrow.kind !== "integer") return false;
  if (wide.bits === 64) return true;
  return wide.isSigned === narrow.isSigned
    ? wide.bits >= narrow.bits
    : wide.isSigned && wide.bits > narrow.bits;
}

/** Whether the first overload takes every call that the second does, as `f(int)` does for `f(short)`. */
export function isWider(first: Overload, second: Overload): boolean {
  const [ours, theirs] = [inputsOf(first), inputsOf(second)];
  const isUnconditional = first.arguments.every(
    ({ length, condition }) => length === undefined && !condition,
  );
  return (
    isUnconditional &&
    ours.length === theirs.length &&
    ours.every((each, index) => accepted(each) === accepted(theirs[index]) || holdsRange(each, theirs[index]))
  );
}

/** The kind of Lua value that a mapping takes. */
function luaType(mapping: Mapping): string {
  if (mapping.kind === "optional") return luaType(mapping.items[0]);
  if (["integer", "number", "enum"].includes(mapping.kind)) return "number";
  if (mapping.kind === "object") return mapping.class.scope.identifier;
  return mapping.kind === "cstring" ? "string" : mapping.kind;
}

/** The enums whose integer values would make two overloads take the same call, as in `put(int)` and `put(Mode)`. */
export function ambiguousEnums(overloads: Overload[]): Scope[] {
  const groups = new Map<string, Overload[]>();
  for (const overload of overloads.filter(({ isLastResort }) => !isLastResort)) {
    const key = inputsOf(overload).map(luaType).join();
    groups.set(key, [...(groups.get(key) ?? []), overload]);
  }
  return [...groups.values()].flatMap((group) =>
    group.flatMap((overload) =>
      inputsOf(overload).flatMap((mapping, index) => {
        // The overloads of one function differ only in what they leave out.
        const hasRival = group.some(
          (other) => other.signature !== overload.signature && inputsOf(other)[index].cpp !== mapping.cpp,
        );
        return mapping.kind === "enum" && hasRival && mapping.scope.members.size > 0 ? [mapping.scope] : [];
      }),
    ),
  );
}
