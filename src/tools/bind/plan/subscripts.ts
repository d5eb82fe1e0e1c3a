/** `operator[]`: assigning through it, and keeping a misspelt member's name from inserting a key. */

import { type Callable, type RecordType, type Type, withoutIndirection } from "../model.js";
import { argument } from "./arguments.js";
import { isStringView, withConversions } from "./conversions.js";
import { isObject, isString, mappingOf } from "./mappings.js";
import { attempt, type Effect, type Mapping, type Overload, type Scope } from "./plan.js";
import type { Planning } from "./planning.js";
import { selfAndBases } from "./records.js";
import { memberOf } from "./scopes.js";
import { isExcluded } from "./signatures.js";
import { overloadsNamed } from "./templates.js";

const HAS_KEY = /^(contains|count|exists|has|(has|is|contains)_?(key|member))$/i;

/** The types that `object[key] = value` takes: the item's own, and those of the item's `operator=`. */
function assignableTypes(planning: Planning, { result, isConst }: Callable): Type[] {
  const item = withoutIndirection(result);
  if (result.kind === "pointer" || item.isConst || item.kind === "array") return [];
  const others =
    !isObject(item) || !item.declaration.isComplete()
      ? []
      : overloadsNamed(planning, item.declaration, "operator=")
          .filter((each) => !isExcluded(planning.rules, each))
          .map(({ parameters: [{ type }] }) => (type.kind === "pointer" ? type : withoutIndirection(type)))
          .filter(({ cpp }) => cpp !== item.cpp);
  if (result.kind === "reference") return [item, ...others];
  // Assigning to a result by value has an effect only if it is a proxy, which points into its container.
  const isProxy =
    isObject(item) &&
    !isConst &&
    others.length > 0 &&
    item.declaration.fieldTypes().some(pointsIntoContainer);
  return isProxy ? [item, ...others] : [];
}

function pointsIntoContainer(field: Type): boolean {
  if (field.kind === "pointer" || field.kind === "reference") return !/^(char|wchar_t)$/.test(field.to.cpp);
  return field.cpp.startsWith("std::shared_ptr<");
}

function effectsOf(value: Mapping): Effect[] {
  if (value.kind !== "object") return [];
  return value.by === "pointer" || (value.sources && isStringView(value.class.record!)) ? ["keep"] : [];
}

/** The overloads of `object[key] = value` that go through one overload of `operator[]`. */
export function itemAssignments(planning: Planning, callable: Callable, getter: Overload): Overload[] {
  return assignableTypes(planning, callable).flatMap((type) => {
    const mapping = attempt(() => withConversions(planning, mappingOf(planning, type, "toCxx")));
    if (typeof mapping === "string") return [];
    return {
      ...getter,
      key: `${getter.key} = ${type.cpp}`,
      arguments: [...getter.arguments, argument("value", type, mapping, { effects: effectsOf(mapping) })],
      invoke: (args) => `${getter.invoke(args.slice(0, -1))} = ${args.at(-1)}`,
      result: undefined,
    };
  });
}

const isText = ({ kind }: Mapping): boolean => kind === "string" || kind === "cstring";

/** The class's method that says whether it has a string key, if there is one. */
function keyTest(record: RecordType): string | undefined {
  return selfAndBases(record)
    .flatMap((each) => each.members().callables)
    .find(({ name, access, isConst, parameters: [key, ...rest] }) => {
      if (!HAS_KEY.test(name) || access !== "public" || !isConst || !key || rest.length > 0) return false;
      return key.type.cpp === "const char *" || isString(withoutIndirection(key.type));
    })?.name;
}

/**
 * Lua cannot tell `object.misspelt` from `object["key"]`, and an `operator[]` that is not const may insert its key.
 * So reading by a string calls it only for a key that the object has, and otherwise calls only the const one.
 * The method `Index` is the operator as C++ has it. Returns a note for the report if only `Index` takes a string.
 */
export function protectStringKeys({ rejected }: Planning, scope: Scope): string | undefined {
  const member = scope.members.get("[]");
  const record = scope.class?.record;
  const takesString = ({ arguments: [, { mapping }] }: Overload): boolean =>
    isText(mapping) || (mapping.kind === "object" && Boolean(mapping.sources?.some(isText)));
  if (!record || !member?.overloads.some(takesString)) return undefined;
  memberOf(scope, "Method", "Index").overloads.push(...member.overloads);
  const test = keyTest(record);
  member.overloads = member.overloads.flatMap((overload): Overload[] => {
    if (!takesString(overload)) return [overload];
    const [self, key] = overload.arguments;
    const tested = `${overload.key} tested`;
    const isNarrow = /^(const char \*|std::basic_string(_view)?<char>)$/.test(key.mapping.cpp);
    if (test !== undefined && isNarrow && !rejected.has(tested))
      return [{ ...overload, key: tested, condition: ([object, name]) => `${object}.${test}(${name})` }];
    if (self.mapping.kind === "object" && self.mapping.isConst) return [overload];
    if (key.mapping.kind !== "object") return [];
    return [{ ...overload, arguments: [self, { ...key, mapping: { ...key.mapping, sources: undefined } }] }];
  });
  const isReadable = member.overloads.some(takesString);
  if (member.overloads.length === 0) scope.members.delete("[]");
  return isReadable
    ? undefined
    : `${record.qualified}::operator[] may insert its key, so Lua reads by a string with :Index(key)`;
}
