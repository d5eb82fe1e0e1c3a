/** The overloads that read and assign fields, variables and the items of arrays. */

import type { Type, Variable } from "../model.js";
import { argument, selfArgument } from "./arguments.js";
import { withConversions } from "./conversions.js";
import { holdsAddress, isBorrowedText, mayBeCopied } from "./lifetimes.js";
import { type Argument, type BoundClass, type Overload, type Mapping, Unsupported } from "./plan.js";
import { isObject, objectMapping, mappingOf } from "./mappings.js";
import type { Planning } from "./planning.js";
import { isCharacter } from "./records.js";

/** A field, a variable or an array's item. */
export interface Lvalue {
  key: string;
  signature: string;
  comment: string;
  type: Type;
  bits?: number;
  isLiteral?: boolean;
  /** The class that has the field; absent for a variable. */
  owner?: BoundClass;
  /** The array's length, for an array's item. */
  length?: number;
  expression(args: string[]): string;
}

const POSITION: Type = { kind: "integer", cpp: "long long", isConst: false, bits: 64, isSigned: true };

export function variableLvalue(variable: Variable, owner?: BoundClass): Lvalue {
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

export function itemLvalue(owner: BoundClass, array: Type & { kind: "array" }): Lvalue {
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

function access(planning: Planning, lvalue: Lvalue, isConst: boolean): Omit<Overload, "key"> {
  const { owner, length } = lvalue;
  const position =
    length === undefined ? [] : [argument("index", POSITION, mappingOf(planning, POSITION, "toCxx"))];
  return {
    signature: lvalue.signature,
    comment: lvalue.comment,
    arguments: owner ? [selfArgument(owner, isConst), ...position] : [],
    hasSelf: owner !== undefined,
    invoke: (args) => lvalue.expression(args),
    owner: owner && 0,
    receiver: owner ? "self" : "module",
    slotName: lvalue.key,
    condition: length === undefined ? undefined : ([, index]) => `${index} >= 1 && ${index} <= ${length}`,
  };
}

/** A member that is an object is given by reference, and is const if its owner is. */
export function readers(planning: Planning, lvalue: Lvalue): Overload[] {
  const { type, owner } = lvalue;
  const isView = isObject(type) || (type.kind === "array" && !isCharacter(type.to));
  const mapping = isObject(type)
    ? objectMapping(planning.scopes.record(type.declaration), "reference", type.isConst)
    : mappingOf(planning, type, "toLua");
  const read = (isConst: boolean, result: Mapping): Overload => ({
    ...access(planning, lvalue, isConst),
    key: `${lvalue.key} read`,
    slots: lvalue.length === undefined ? [1] : [1, 2],
    result,
  });
  if (lvalue.isLiteral) {
    // A string literal is read with its size, since as a pointer it would end at its first zero byte.
    const literal = lvalue.expression([]);
    const whole = read(true, { kind: "string", cpp: "std::string_view", character: "char" });
    return [{ ...whole, invoke: () => `std::string_view(${literal}, sizeof${literal} - 1)` }];
  }
  if (!isView || !owner || type.isConst || mapping.kind !== "object") return [read(true, mapping)];
  return [read(false, mapping), read(true, { ...mapping, isConst: true })];
}

/** The objects that an assignment frees, because the lvalue owned them. */
function freedBy(lvalue: Lvalue, mapping: Mapping): Overload["frees"] {
  const item = mapping.kind === "sequence" ? mapping.items[0] : mapping;
  if (item.kind !== "object") return undefined;
  if (item.by === "unique" || (item.by === "value" && item !== mapping))
    return { class: item.class, expression: (args) => lvalue.expression(args) };
  if (item.by !== "shared" || item !== mapping) return undefined;
  return {
    class: item.class,
    expression: (args) =>
      `${lvalue.expression(args)}.use_count() == 1 ? ${lvalue.expression(args)}.get() : nullptr`,
  };
}

export function assignment(planning: Planning, lvalue: Lvalue): Overload {
  const { type, bits, length } = lvalue;
  if (type.isConst || type.kind === "reference") throw new Unsupported("it is const");
  let mapping = withConversions(planning, mappingOf(planning, type, "toCxx"));
  if (mapping.kind === "integer" && bits !== undefined) mapping = { ...mapping, bits, isNarrowed: true };
  if (mapping.kind === "cstring") mapping = { ...mapping, isNullable: true };
  const value: Argument = argument("value", type, mapping, {
    passing: mapping.kind === "object" && mapping.by !== "unique" ? "direct" : "move",
  });
  const item = mapping.kind === "sequence" ? mapping.items[0] : mapping;
  if (item.kind === "object" && item.by === "unique") value.effects = ["transfer"];
  else if (mayBeCopied(value)) value.effects = [length === undefined ? "keepCopyInSlot" : "keepCopy"];
  else if (holdsAddress(value) || isBorrowedText(value))
    value.effects = [length === undefined ? "keepInSlot" : "keep"];
  const common = access(planning, lvalue, false);
  return {
    ...common,
    key: `${lvalue.key} assign`,
    arguments: [...common.arguments, value],
    frees: freedBy(lvalue, mapping),
    slots: !lvalue.owner ? [3] : length === undefined ? [1, 3] : [1, 2, 3],
    invoke: (args) =>
      type.kind === "array"
        ? `tw::assign(${lvalue.expression(args)}, ${args.at(-1)})`
        : `${lvalue.expression(args)} = ${args.at(-1)}`,
  };
}

export function arrayLength(planning: Planning, lvalue: Lvalue): Overload {
  return {
    ...access(planning, { ...lvalue, length: undefined }, true),
    key: `${lvalue.key} length`,
    slots: [1],
    invoke: ([self]) => `std::size(${self})`,
    result: mappingOf(planning, POSITION, "toLua"),
  };
}
