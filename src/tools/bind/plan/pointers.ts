/** A header does not say how many items lie behind a pointer. This file reads it from the config, or from names. */

import { BindError } from "../bind-error.js";
import type { Callable, Parameter, Type } from "../model.js";
import type { Argument } from "./plan.js";
import type { Planning } from "./planning.js";
import { isCharacter, isPlainData } from "./records.js";
import { parameterNames } from "./rules.js";

const COUNT =
  /^n$|^n_?[A-Z]|^num|[cC]ount$|[sS]ize$|[lL]en(gth)?$|[bB]ytes$|[sS]z$|[cC]apacity$|^c(b|ch)(?![a-z])|^cnt$/;
const BYTE_COUNT = /([sS]ize|[lL]en(gth)?|[bB]ytes|[sS]z)$|^n$|^cb(?![a-z])/;
const STRING_LENGTH =
  /^(n|n?_?[bB]ytes|len(gth)?|size|sz|count|cnt)$|Len(gth)?$|_len(gth)?$|^c(b|ch)(?![a-z])/;
const DATA = /^(buf|buffer|data|bytes?|chars?|characters)$/;
const LIST =
  /^(array|list|points|vertices|verts|corners|edges|planes|normals|positions|items|elements|entries|values)$/;
/** Names that are as usual for two strings as for the two ends of one. */
const UNCLEAR_PAIR = /^(\w? \w?|from to|lo hi|low high|left right|head tail)$/;

export function isByte({ cpp }: Type): boolean {
  return /^(void|(un)?signed char|char)$/.test(cpp);
}

/** `textEnd` and `text_end` are both `text` and `end`. */
function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

const hasWord = (name: string, pattern: RegExp): boolean => wordsOf(name).some((word) => pattern.test(word));

/** Whether a parameter's name says that it is many items, as `points` does unless its class is `Points`. */
export function isNamedAsList({ name }: Parameter, item: Type): boolean {
  const last = wordsOf(name).at(-1) ?? "";
  return LIST.test(last) && !wordsOf(item.cpp).includes(last) && !hasWord(item.cpp, /^(array|list)$/);
}

/** What the config's `arrays` says of a parameter. */
export function configuredLength(
  { rules, config }: Planning,
  callable: Callable,
  index: number,
): number | string | false | undefined {
  const entry = rules.arrays.findParameter(parameterNames(callable, index));
  return entry === undefined ? undefined : config.arrays[entry];
}

/** Whether this parameter and the next are the start and the end of one array. */
export function startsRange(planning: Planning, callable: Callable, index: number): boolean {
  const [start, end] = [callable.parameters[index], callable.parameters[index + 1]];
  if (start?.type.kind !== "pointer" || start.type.cpp !== end?.type.cpp) return false;
  const configured = configuredLength(planning, callable, index);
  if (configured !== undefined) return configured === end.name;
  if (end.hasDefault && !end.defaultsToNull) return false;
  const item = start.type.to;
  const text = item.kind === "pointer" ? item.to : item;
  if (isCharacter(text) || isByte(item)) {
    if (hasWord(end.name, /^end$/) || /^_?[bs] _?e$/.test(`${start.name} ${end.name}`)) return true;
    return (
      hasWord(start.name, /^(begin|beg|first|start)$/) &&
      hasWord(end.name, /^(last|stop|limit|finish)$/) &&
      !hasWord(end.name, /^name$/)
    );
  }
  if (!isPlainData(item) || !hasWord(end.name, /^(end|last)$/)) return false;
  // `getSelection(int* start, int* end)` has two results, and `drawLine(const Vec* start, const Vec* end)` two points.
  if (!item.isConst) return hasWord(start.name, /^(begin|beg)$/) && !hasWord(callable.name, /^get$/);
  return hasWord(start.name, item.kind === "record" ? /^(begin|beg|first)$/ : /^(begin|beg|first|start)$/);
}

/** Whether this parameter and the next may be either two strings or the ends of one. */
export function startsUnclearPair(planning: Planning, callable: Callable, index: number): boolean {
  const pair = callable.parameters.slice(index, index + 2);
  return (
    pair.every(({ type }) => type.cpp === "const char *") &&
    UNCLEAR_PAIR.test(pair.map(({ name }) => name.replace(/^_+/, "")).join(" ")) &&
    configuredLength(planning, callable, index) === undefined
  );
}

/** `(text, textSize)` is a string with its length, and `(text, characterSize)` is not. */
function measuresString(text: Parameter, count: Parameter): boolean {
  const subject = wordsOf(count.name).filter((word) => !COUNT.test(word));
  return (
    STRING_LENGTH.test(count.name) ||
    hasWord(text.name, DATA) ||
    subject.some(
      (word) => wordsOf(text.name).includes(word) || /^(chars|characters|str|string|text|data)$/.test(word),
    )
  );
}

/** The number of items behind a pointer: what the config says, or else a count that is beside it. */
export function lengthOf(
  planning: Planning,
  callable: Callable,
  index: number,
  item: Type,
): Argument["length"] {
  const { parameters } = callable;
  const configured = configuredLength(planning, callable, index);
  if (configured === false) return undefined;
  if (typeof configured === "number") return configured;
  if (configured !== undefined) {
    const position = parameters.findIndex(({ name, type }) => name === configured && type.kind === "integer");
    if (position >= 0) return { argument: position };
    throw new BindError(
      `${planning.config.file}: "arrays": ${callable.qualified} has no integer parameter "${configured}", and no end pointer of that name comes next`,
    );
  }
  const guess = countBeside(parameters, index, item);
  return guess === undefined ? undefined : { argument: guess, isGuessed: true };
}

/** The position of the parameter whose name suggests that it counts the items behind a pointer. */
function countBeside(parameters: Parameter[], index: number, item: Type): number | undefined {
  const [before, pointer, after] = [parameters[index - 1], parameters[index], parameters[index + 1]];
  const isCount = (parameter: Parameter | undefined, names = COUNT): boolean =>
    parameter?.type.kind === "integer" && names.test(parameter.name);
  const isText = isCharacter(item) || isByte(item);
  if (!isText && !isPlainData(item) && item.kind !== "pointer" && !isNamedAsList(pointer, item))
    return undefined;
  // A `void*` that C++ may write to is often the caller's context, and the count beside it is of something else.
  if (item.kind === "void" && !item.isConst) return isCount(after, BYTE_COUNT) ? index + 1 : undefined;
  if (isCount(after) && !(isCharacter(item) && item.isConst && !measuresString(pointer, after)))
    return index + 1;
  // Nothing else says how much C++ may write to a `char*`.
  if (isText && !item.isConst && isCount(after, /^max/)) return index + 1;
  // In `(positions, radii, count)` both arrays have that count.
  if (isNamedAsList(pointer, item) && after?.type.kind === "pointer" && isCount(parameters[index + 2]))
    return index + 2;
  if (!isCount(before)) return undefined;
  // In `(text, length, other)` the length is the first string's.
  const isTaken = parameters[index - 2]?.type.kind === "pointer";
  const isMeasured = isText
    ? !isTaken && (!item.isConst || hasWord(pointer.name, DATA) || /^len(gth)?$/.test(before.name))
    : /s$|Array$|Base$/.test(pointer.name);
  return isMeasured ? index - 1 : undefined;
}

/**
 * Whether the next parameter is beyond doubt this string's length. A callback reads that many characters, so a wrong
 * guess would read too far, as it would for `(const char* path, size_t size)`.
 */
export function isSurelyMeasured(planning: Planning, callable: Callable, index: number): boolean {
  const [text, count] = [callable.parameters[index], callable.parameters[index + 1]];
  if (count?.type.kind !== "integer") return false;
  const configured = configuredLength(planning, callable, index);
  if (configured !== undefined) return configured === count.name;
  return /^len(gth)?$/.test(count.name) || (hasWord(text.name, DATA) && COUNT.test(count.name));
}
