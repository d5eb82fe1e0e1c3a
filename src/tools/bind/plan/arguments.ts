/** Turns a function's parameters into arguments: which Lua gives, which come back, and which go together. */

import { BindError } from "../bind-error.js";

import { type Callable, isIndirect, type Parameter, type Type } from "../model.js";
import { type Argument, type BoundClass, type Mapping, Unsupported } from "./plan.js";
import { isPlainData, recordType } from "./records.js";
import { parameterNames } from "./rules.js";
import { isObject, objectMapping, mappingOf } from "./mappings.js";
import type { Planning } from "./planning.js";

const COUNT = /^n$|^n_?[A-Z]|^num|[cC]ount$|[sS]ize$|[lL]en(gth)?$|[bB]ytes$/;
const BYTES = /^(void|(un)?signed char|char)$/;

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

/** The config's word, or else a count beside it, or before it if it can only be an array. */
function lengthOf(
  { rules, config }: Planning,
  callable: Callable,
  index: number,
  to: Type,
): Argument["length"] {
  const { parameters } = callable;
  const entry = rules.arrays.findParameter(parameterNames(callable, index));
  if (entry !== undefined) {
    const given = config.arrays[entry];
    if (typeof given === "number") return given;
    const position = parameters.findIndex(({ name, type }) => name === given && type.kind === "integer");
    if (position >= 0) return { argument: position };
    throw new BindError(
      `${config.file}: "arrays": ${callable.qualified} has no integer parameter "${given}"`,
    );
  }
  const isCount = (parameter?: Parameter): boolean =>
    parameter?.type.kind === "integer" && COUNT.test(parameter.name);
  if (!isPlainData(to) && !BYTES.test(to.cpp) && to.kind !== "pointer") return undefined;
  // `(text, characterSize)` is no text with its length.
  const measuresOther =
    to.cpp === "char" &&
    to.isConst &&
    !/^(n|n?_?[bB]ytes|len(gth)?|size|count)$|Len(gth)?$|_len$/.test(parameters[index + 1]?.name ?? "");
  if (isCount(parameters[index + 1]) && !measuresOther) return { argument: index + 1 };
  const isPlural = /s$|Array$|Base$/.test(parameters[index].name);
  return isPlural && !BYTES.test(to.cpp) && isCount(parameters[index - 1])
    ? { argument: index - 1 }
    : undefined;
}

function bufferArgument(
  planning: Planning,
  { name, type }: Parameter,
  to: Type,
  length: Argument["length"],
): Argument | undefined {
  if (to.isConst && BYTES.test(to.cpp)) {
    return argument(
      name,
      type,
      { kind: "cstring", cpp: type.cpp, character: to.cpp, isNullable: false },
      { length },
    );
  }
  if (to.cpp === "char") {
    return argument(
      name,
      type,
      { kind: "text", cpp: "std::string" },
      { length, passing: "data", isInput: false, isOutput: true },
    );
  }
  if (to.kind === "void") return undefined;
  const mapping: Mapping = { kind: "buffer", cpp: to.cpp, items: [mappingOf(planning, to, "toCxx")] };
  return argument(name, type, mapping, { length, passing: "data", isOutput: !to.isConst });
}

/** The string type from which C++ makes this class by itself, if there is one. */
function stringSource(planning: Planning, bound: BoundClass): Mapping | undefined {
  if (!bound.record || bound.scope.path === undefined) return undefined;
  return bound.record
    .members()
    .callables.filter(
      ({ form, access, isExplicit }) => form === "constructor" && access === "public" && !isExplicit,
    )
    .filter(({ parameters }) => parameters.length > 0 && parameters.slice(1).every((each) => each.hasDefault))
    .map(({ parameters: [{ type }] }) => type)
    .filter(({ cpp }) => /^(const )?std::basic_string<char>( &)?$|^const char \*$/.test(cpp))
    .map((type) => mappingOf(planning, type, "toCxx"))
    .sort((a, b) => Number(b.kind === "string") - Number(a.kind === "string"))
    .at(0);
}

function inputArgument(planning: Planning, callable: Callable, index: number): Argument {
  const { name, type, written, defaultsToNull } = callable.parameters[index];
  const mapping = mappingOf(planning, type, "toCxx");
  if (mapping.kind === "integer" && mapping.bits === 64 && /\bsize_(t|type)$/.test(written)) {
    // A negative size is a mistake, and not the upper half of the range.
    return argument(name, type, { ...mapping, bits: 63, isNarrowed: true });
  }
  if (mapping.kind === "cstring") {
    mapping.isNullable =
      planning.rules.nullable.has(callable.qualified, ...parameterNames(callable, index)) || defaultsToNull;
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
  const isCopied = mapping.by === "value" || (mapping.by === "reference" && mapping.isConst);
  const isOwnConstructor =
    callable.form === "constructor" && callable.qualified.startsWith(`${mapping.class.record?.qualified}::`);
  const from = isCopied && !isOwnConstructor ? stringSource(planning, mapping.class) : undefined;
  return argument(
    name,
    type,
    from ? { kind: "converted", cpp: mapping.cpp, class: mapping.class, from } : mapping,
  );
}

function isOutputType(to: Type): boolean {
  if (to.isConst || isObject(to)) return false;
  return !["void", "function", "other"].includes(to.kind);
}

export function argumentOf(planning: Planning, callable: Callable, index: number): Argument {
  const parameter = callable.parameters[index];
  const { name, type } = parameter;
  const array = type.kind === "reference" ? type.to : type;
  if (array.kind === "array" && array.length !== undefined) {
    if (array.to.kind === "array" || array.to.cpp === "char")
      throw new Unsupported(`${array.cpp} cannot be passed as a table`);
    const passing = type.kind === "reference" ? "array" : "data";
    return argument(name, type, mappingOf(planning, array, "toCxx"), { passing, isOutput: !array.isConst });
  }
  if (type.kind === "pointer" || type.kind === "array") {
    const length = lengthOf(planning, callable, index, type.to);
    const buffer = length === undefined ? undefined : bufferArgument(planning, parameter, type.to, length);
    if (buffer) return buffer;
    if (type.kind === "array")
      throw new Unsupported(`"${name}" is an array of unknown length: give that under "arrays"`);
  }
  // A `char*` with no length is a buffer or a text, and never one character.
  const isOutput =
    isIndirect(type) &&
    type.kind !== "rvalue" &&
    isOutputType(type.to) &&
    !(type.kind === "pointer" && BYTES.test(type.to.cpp));
  if (!isOutput) return inputArgument(planning, callable, index);
  const mapping = mappingOf(planning, type.to, "toCxx");
  if (mapping.kind === "callback" || (mapping.kind === "array" && type.to.kind === "array"))
    throw new Unsupported(`${type.cpp} cannot be a result`);
  return argument(name, type, mapping, {
    isInput: false,
    isOutput: true,
    passing: type.kind === "pointer" ? "address" : "direct",
  });
}
