/** Turns a function's parameters into arguments: which Lua gives, which come back, and which go together. */

import { type Callable, type Parameter, type Type } from "../model.js";
import { withConversions } from "./conversions.js";
import { isPrintfLike, stringCondition } from "./formats.js";
import { isObject, itemMapping, mappingOf, objectMapping } from "./mappings.js";
import { type Argument, type BoundClass, type Mapping, Unsupported } from "./plan.js";
import type { Planning } from "./planning.js";
import {
  configuredLength,
  isByte,
  isNamedAsList,
  lengthOf,
  startsRange,
  startsUnclearPair,
} from "./pointers.js";
import { isCharacter, isPlainData, recordType } from "./records.js";
import { parameterNames } from "./rules.js";
import { hasFreeingName, isNamedAsStoring } from "./stored-pointers.js";

export function argument(name: string, type: Type, mapping: Mapping, rest: Partial<Argument> = {}): Argument {
  return {
    name,
    type,
    mapping,
    isInput: true,
    isOutput: false,
    passing: "direct",
    effects: [],
    escapes: false,
    ...rest,
  };
}

export function selfArgument(bound: BoundClass, isConst: boolean): Argument {
  const to: Type = bound.record
    ? recordType(bound.record, isConst)
    : { kind: "other", cpp: bound.cpp, isConst };
  const type: Type = { kind: "reference", to, cpp: `${bound.cpp} &`, isConst: false };
  return argument("self", type, objectMapping(bound, "reference", isConst));
}

function takesNull({ rules }: Planning, callable: Callable, index: number): boolean {
  return (
    rules.nullable.has(callable.qualified, ...parameterNames(callable, index)) ||
    callable.parameters[index].defaultsToNull
  );
}

function unknownLength({ name }: Parameter): Unsupported {
  return new Unsupported(`"${name}" is an array of unknown length: give that under "arrays"`);
}

/** A pointer to as many items as `length` says or, without one, as there are before the next argument. */
function bufferArgument(
  planning: Planning,
  callable: Callable,
  index: number,
  item: Type,
  length?: Argument["length"],
): Argument {
  const { name, type } = callable.parameters[index];
  const { cpp } = item;
  const isNullable = takesNull(planning, callable, index);
  if (item.isConst && (isByte(item) || isCharacter(item))) {
    const mapping: Mapping = { kind: "cstring", cpp: `const ${cpp} *`, character: cpp, isNullable };
    return argument(name, type, mapping, { length });
  }
  if (length === undefined && (isCharacter(item) || item.kind === "void"))
    throw new Unsupported(`"${name}" starts a range that C++ writes to, whose size Lua cannot give`);
  if (item.kind === "void") return argument(name, type, mappingOf(planning, type, "toCxx"), { length });
  if (isCharacter(item)) {
    const mapping: Mapping = { kind: "text", cpp: `std::basic_string<${cpp}>`, character: cpp };
    return argument(name, type, mapping, { length, passing: "data", isInput: false, isOutput: true });
  }
  const mapping: Mapping = { kind: "buffer", cpp, items: [itemMapping(planning, item, "toCxx")], isNullable };
  return argument(name, type, mapping, { length, passing: "data", isOutput: !item.isConst });
}

function inputArgument(planning: Planning, callable: Callable, index: number): Argument {
  const { name, type, written } = callable.parameters[index];
  const mapping = mappingOf(planning, type, "toCxx");
  if (mapping.kind === "integer" && mapping.bits === 64 && /\bsize_(t|type)$/.test(written)) {
    // A negative size is a mistake, and not the upper half of the range.
    return argument(name, type, { ...mapping, bits: 63, isNarrowed: true });
  }
  if (mapping.kind === "cstring") {
    if (callable.isVariadic && index === callable.parameters.length - 1 && isPrintfLike(callable))
      return argument(name, type, mapping, { passing: "format" });
    return argument(
      name,
      type,
      { ...mapping, isNullable: takesNull(planning, callable, index) },
      {
        condition: stringCondition(callable, index),
        followsInMemory:
          index > 0 &&
          !startsRange(planning, callable, index - 2) &&
          !startsRange(planning, callable, index) &&
          startsUnclearPair(planning, callable, index - 1),
      },
    );
  }
  if (mapping.kind !== "object")
    return argument(name, type, mapping, { passing: type.kind === "reference" ? "direct" : "move" });
  if (mapping.by === "unique") {
    if (type.kind === "reference") throw new Unsupported(`Lua has no ${type.to.cpp} to lend`);
    return argument(name, type, mapping, { passing: "move" });
  }
  if (type.kind === "rvalue" && mapping.by === "value") {
    return argument(name, type, objectMapping(mapping.class, "reference", false), { passing: "move" });
  }
  const isOwnConstructor =
    callable.form === "constructor" && callable.qualified.startsWith(`${mapping.class.record?.qualified}::`);
  return argument(name, type, isOwnConstructor ? mapping : withConversions(planning, mapping));
}

function outputArgument(planning: Planning, callable: Callable, index: number, item: Type): Argument {
  const { name, type } = callable.parameters[index];
  const mapping = mappingOf(planning, item, "toCxx");
  if (mapping.kind === "callback" || item.kind === "array")
    throw new Unsupported(`${type.cpp} cannot be a result`);
  if (type.kind === "reference") return argument(name, type, mapping, { isInput: false, isOutput: true });
  const output = { isInput: false, isOutput: true, passing: "scratch" } as const;
  // For a `T**`, nil is the usual first value, and so cannot also mean that there is no result.
  if (!takesNull(planning, callable, index) || mapping.kind === "object" || mapping.kind === "address")
    return argument(name, type, mapping, output);
  const optional: Mapping = { kind: "optional", cpp: `std::optional<${item.cpp}>`, items: [mapping] };
  return argument(name, type, optional, { ...output, isNullable: true });
}

function isOutputType(to: Type): boolean {
  if (to.isConst || isObject(to)) return false;
  return !["void", "function", "other"].includes(to.kind);
}

function fixedArrayArgument(
  planning: Planning,
  callable: Callable,
  index: number,
  array: Type & { kind: "array" },
): Argument {
  const { name, type } = callable.parameters[index];
  if (array.to.cpp === "__va_list_tag") throw new Unsupported("Lua cannot make a va_list");
  if (array.to.kind === "array" || (isCharacter(array.to) && type.kind === "reference"))
    throw new Unsupported(`${array.cpp} cannot be passed as a table`);
  if (isCharacter(array.to)) {
    // C++ may read the whole array, so even a const one is copied into a buffer of that length.
    const buffer = bufferArgument(planning, callable, index, { ...array.to, isConst: false }, array.length);
    return array.isConst ? { ...buffer, isInput: true, isOutput: false } : buffer;
  }
  const passing = type.kind === "reference" ? "array" : "data";
  return argument(name, type, mappingOf(planning, array, "toCxx"), { passing, isOutput: !array.isConst });
}

function pointerArgument(planning: Planning, callable: Callable, index: number, item: Type): Argument {
  const parameter = callable.parameters[index];
  const { name, type } = parameter;
  const isResult = item.kind === "pointer" && !item.isConst;
  if (startsRange(planning, callable, index - 1)) {
    const rest = { isInput: false, endsRange: true, passing: isResult ? "scratch" : "direct" } as const;
    return argument(name, type, { kind: "nil", cpp: type.cpp }, rest);
  }
  if (startsRange(planning, callable, index))
    return isResult
      ? argument(name, type, mappingOf(planning, item, "toCxx"), {
          isInput: false,
          isOutput: true,
          passing: "scratch",
        })
      : bufferArgument(planning, callable, index, item);
  const length = lengthOf(planning, callable, index, item);
  if (length !== undefined) return bufferArgument(planning, callable, index, item, length);
  if (isCharacter(item) && item.isConst && type.kind === "array") {
    return argument(name, type, {
      kind: "cstring",
      cpp: `const ${item.cpp} *`,
      character: item.cpp,
      isNullable: false,
    });
  }
  if (type.kind === "array") throw unknownLength(parameter);
  const isSingle = configuredLength(planning, callable, index) === false;
  if (isCharacter(item) && !item.isConst && !isSingle && !takesNull(planning, callable, index)) {
    if (hasFreeingName(callable))
      throw new Unsupported(`C++ may free "${name}", which must then be its own memory`);
    if (isNamedAsStoring(callable)) throw unknownLength(parameter);
    const mapping: Mapping = { kind: "text", cpp: `std::basic_string<${item.cpp}>`, character: item.cpp };
    return argument(name, type, mapping, { passing: "data", isInput: false, isOutput: true });
  }
  // A pointer to bytes with no length is never to one byte.
  if (isOutputType(item) && (isSingle || !(isByte(item) || isCharacter(item))))
    return outputArgument(planning, callable, index, item);
  // No canary shows that C++ has read too far, so a name that says so must be enough.
  if (item.isConst && isObject(item) && isPlainData(item) && isNamedAsList(parameter, item) && !isSingle)
    throw unknownLength(parameter);
  return inputArgument(planning, callable, index);
}

export function argumentOf(planning: Planning, callable: Callable, index: number): Argument {
  const { type } = callable.parameters[index];
  const array = type.kind === "reference" ? type.to : type;
  if (array.kind === "array" && array.length !== undefined)
    return fixedArrayArgument(planning, callable, index, array);
  if (type.kind === "pointer" || type.kind === "array")
    return pointerArgument(planning, callable, index, type.to);
  const isOutput = type.kind === "reference" && isOutputType(type.to);
  return isOutput
    ? outputArgument(planning, callable, index, type.to)
    : inputArgument(planning, callable, index);
}
