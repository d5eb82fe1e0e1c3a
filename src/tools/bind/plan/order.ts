/** Overloads are tried in turn, so the most particular must come first. */

import type { Overload, Shape } from "./plan.js";

const inputsOf = (overload: Overload): Shape[] =>
  overload.arguments.filter((each) => each.isInput).map((each) => each.shape);

function rank(shape: Shape): number {
  switch (shape.kind) {
    case "object":
      return -2 * shape.class.ancestors.length - Number(!shape.isConst && shape.by !== "value");
    // As for a literal in C++: `int`, then what is wider, and only then what is narrower.
    case "integer":
      return (shape.bits === 32 ? 1 : shape.bits >= 63 ? 2 : 100 - shape.bits) + (shape.isSigned ? 0 : 1.5);
    case "enum":
      return 100;
    case "number":
      return shape.cpp === "float" ? 102 : 101;
    case "string":
      return 103;
    case "optional":
      return 200 + rank(shape.items[0]);
    case "sequence":
    case "buffer":
      return 300 + rank(shape.items[0]);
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

function accepted(shape: Shape): string {
  switch (shape.kind) {
    case "object":
      return `${shape.class.scope.identifier} ${shape.by === "value" ? "reference true" : `${shape.by} ${shape.isConst}`}`;
    case "converted":
      return `${shape.class.scope.identifier} or string`;
    case "integer":
      return shape.bits >= 63 ? "integer" : `${shape.bits} ${shape.isSigned}`;
    case "enum":
      return shape.cpp;
    case "cstring":
      return shape.isNullable ? "string or nil" : "string";
    default:
      return "items" in shape ? `${shape.kind}<${shape.items.map(accepted).join()}>` : shape.kind;
  }
}

/** Equal for two overloads that take just the same Lua values. */
export function acceptedValues(overload: Overload): string {
  return inputsOf(overload).map(accepted).join(", ");
}
