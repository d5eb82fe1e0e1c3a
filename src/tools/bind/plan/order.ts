/** Overloads are tried in turn, so the most specific must come first. */

import type { Overload, Mapping } from "./plan.js";

const inputsOf = (overload: Overload): Mapping[] =>
  overload.arguments.filter((each) => each.isInput).map((each) => each.mapping);

function rank(mapping: Mapping): number {
  switch (mapping.kind) {
    case "object":
      return -2 * mapping.class.ancestors.length - Number(!mapping.isConst && mapping.by !== "value");
    // Integers rank as for a literal in C++: `int`, then wider types, and only then narrower ones.
    case "integer":
      return (
        (mapping.bits === 32 ? 1 : mapping.bits >= 63 ? 2 : 100 - mapping.bits) + (mapping.isSigned ? 0 : 1.5)
      );
    case "enum":
      return 100;
    case "number":
      return mapping.cpp === "float" ? 102 : 101;
    case "string":
      return 103;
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

export function compareOverloads(a: Overload, b: Overload): number {
  const [ours, theirs] = [inputsOf(a), inputsOf(b)];
  if (ours.length !== theirs.length) return ours.length - theirs.length;
  // Whether the object is const decides last, as it must not outweigh a better argument.
  const order = [...ours.keys()];
  if (a.hasSelf && b.hasSelf) order.push(order.shift()!);
  return (
    order.map((index) => rank(ours[index]) - rank(theirs[index])).find((difference) => difference !== 0) ?? 0
  );
}

function accepted(mapping: Mapping): string {
  switch (mapping.kind) {
    case "object":
      return `${mapping.class.scope.identifier} ${mapping.by === "value" ? "reference true" : `${mapping.by} ${mapping.isConst}`}`;
    case "converted":
      return `${mapping.class.scope.identifier} or string`;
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
