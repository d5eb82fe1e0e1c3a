/** The overloads that read and assign fields, variables and the items of arrays. */

import type { Type, Variable } from "../model.js";
import { argument, type Planning, selfArgument } from "./arguments.js";
import { holdsAddress, isBorrowedText, mayBeCopied } from "./lifetimes.js";
import { type Argument, type BoundClass, type Overload, type Shape, Unsupported } from "./plan.js";
import { isObject, objectShape, shapeOf } from "./shapes.js";

/** Somewhere that a value is stored. */
export interface Place {
  key: string;
  signature: string;
  comment: string;
  type: Type;
  bits?: number;
  isLiteral?: boolean;
  /** Absent for a variable. */
  owner?: BoundClass;
  /** For an item of an array. */
  length?: number;
  expression(args: string[]): string;
}

const POSITION: Type = { kind: "integer", cpp: "long long", isConst: false, bits: 64, isSigned: true };

export function variablePlace(variable: Variable, owner?: BoundClass): Place {
  const { form, name, qualified } = variable;
  return {
    ...variable,
    key: qualified,
    signature: `${variable.written} ${qualified}`,
    owner: form === "field" ? owner : undefined,
    expression: ([self]) =>
      form === "field" ? `${self}.${name}` : form === "macro" ? `(${name})` : `::${qualified}`,
  };
}

export function itemPlace(owner: BoundClass, array: Type & { kind: "array" }): Place {
  return {
    key: `${array.cpp} item`,
    signature: `${array.cpp}, with an index from 1 to ${array.length}`,
    comment: "",
    type: { ...array.to, isConst: false },
    owner,
    length: array.length,
    expression: ([self, position]) => `${self}[${position} - 1]`,
  };
}

function access(planning: Planning, place: Place, isConst: boolean): Omit<Overload, "key"> {
  const { owner, length } = place;
  const position =
    length === undefined ? [] : [argument("index", POSITION, shapeOf(planning, POSITION, "toCxx"))];
  return {
    signature: place.signature,
    comment: place.comment,
    arguments: owner ? [selfArgument(owner, isConst), ...position] : [],
    hasSelf: owner !== undefined,
    invoke: (args) => place.expression(args),
    owner: owner && 0,
    receiver: owner ? "self" : "module",
    slotName: place.key,
    condition: length === undefined ? undefined : ([, index]) => `${index} >= 1 && ${index} <= ${length}`,
  };
}

/** A member that is an object is given by reference, and is const if its owner is. */
export function readers(planning: Planning, place: Place): Overload[] {
  const { type, owner } = place;
  const isView = isObject(type) || (type.kind === "array" && type.to.cpp !== "char");
  const shape = isObject(type)
    ? objectShape(planning.scopes.record(type.declaration), "reference", type.isConst)
    : shapeOf(planning, type, "toLua");
  const read = (isConst: boolean, result: Shape): Overload => ({
    ...access(planning, place, isConst),
    key: `${place.key} read`,
    slots: place.length === undefined ? [1] : [1, 2],
    result,
  });
  if (place.isLiteral) {
    // As a pointer it would end at its first zero byte.
    const literal = place.expression([]);
    const whole = read(true, { kind: "string", cpp: "std::string_view" });
    return [{ ...whole, invoke: () => `std::string_view(${literal}, sizeof${literal} - 1)` }];
  }
  if (!isView || !owner || type.isConst || shape.kind !== "object") return [read(true, shape)];
  return [read(false, shape), read(true, { ...shape, isConst: true })];
}

/** What the place held, and is gone once it is assigned. */
function freedBy(place: Place, shape: Shape): Overload["frees"] {
  const item = shape.kind === "sequence" ? shape.items[0] : shape;
  if (item.kind !== "object") return undefined;
  if (item.by === "unique" || (item.by === "value" && item !== shape))
    return { class: item.class, expression: (args) => place.expression(args) };
  if (item.by !== "shared" || item !== shape) return undefined;
  return {
    class: item.class,
    expression: (args) =>
      `${place.expression(args)}.use_count() == 1 ? ${place.expression(args)}.get() : nullptr`,
  };
}

export function assignment(planning: Planning, place: Place): Overload {
  const { type, bits, length } = place;
  if (type.isConst || type.kind === "reference") throw new Unsupported("it is const");
  let shape = shapeOf(planning, type, "toCxx");
  if (shape.kind === "integer" && bits !== undefined) shape = { ...shape, bits, isNarrowed: true };
  if (shape.kind === "cstring") shape = { ...shape, isNullable: true };
  const value: Argument = argument("value", type, shape, {
    passing: shape.kind === "object" && shape.by !== "unique" ? "plain" : "move",
  });
  const item = shape.kind === "sequence" ? shape.items[0] : shape;
  if (item.kind === "object" && item.by === "unique") value.effects = ["handOver"];
  else if (mayBeCopied(value)) value.effects = [length === undefined ? "keepCopyInSlot" : "keepCopy"];
  else if (holdsAddress(value) || isBorrowedText(value))
    value.effects = [length === undefined ? "keepInSlot" : "keep"];
  const common = access(planning, place, false);
  return {
    ...common,
    key: `${place.key} assign`,
    arguments: [...common.arguments, value],
    frees: freedBy(place, shape),
    slots: !place.owner ? [3] : length === undefined ? [1, 3] : [1, 2, 3],
    invoke: (args) =>
      type.kind === "array"
        ? `tw::assign(${place.expression(args)}, ${args.at(-1)})`
        : `${place.expression(args)} = ${args.at(-1)}`,
  };
}

export function arrayLength(planning: Planning, place: Place): Overload {
  return {
    ...access(planning, { ...place, length: undefined }, true),
    key: `${place.key} length`,
    slots: [1],
    invoke: ([self]) => `std::size(${self})`,
    result: shapeOf(planning, POSITION, "toLua"),
  };
}
