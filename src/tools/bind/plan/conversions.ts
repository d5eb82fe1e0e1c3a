/** Lets a number, a boolean or a string stand for an object, where C++ would convert it by itself. */

import { type RecordType, type Type, withoutIndirection } from "../model.js";
import { isString, mappingOf } from "./mappings.js";
import { rank } from "./order.js";
import { attempt, type Mapping } from "./plan.js";
import type { Planning } from "./planning.js";
import { isCharacter, isStandard, selfAndBases } from "./records.js";
import { isExcluded } from "./signatures.js";
import { overloadsNamed } from "./templates.js";

/** The key under which clang rejects a conversion. */
export function conversionKey(target: string, source: Mapping): string {
  return `${target} from ${source.cpp}`;
}

function isCString(type: Type): boolean {
  return type.kind === "pointer" && type.to.isConst && isCharacter(type.to);
}

function isLuaValue(type: Type): boolean {
  if (type.kind === "reference" && !type.to.isConst) return false;
  const value = type.kind === "pointer" ? type : withoutIndirection(type);
  return ["bool", "integer", "float", "enum"].includes(value.kind) || isString(value) || isCString(value);
}

/** Whether an object points to the characters that it was made from, as a string view does. */
export function isStringView(record: RecordType): boolean {
  return selfAndBases(record)
    .flatMap((each) => each.fieldTypes())
    .some((type) => isCString(type) || (isString(type) && type.cpp.includes("_view")));
}

function sourcesOf(planning: Planning, record: RecordType): Mapping[] {
  if (isStandard(record) || !record.isComplete() || record.isAbstract()) return [];
  const sources = overloadsNamed(planning, record, record.name.replace(/<.*/, ""))
    .filter((each) => each.form === "constructor" && !each.isExplicit && each.parameters.length > 0)
    .filter(
      ({ parameters: [first, ...rest] }) => isLuaValue(first.type) && rest.every((each) => each.hasDefault),
    )
    .filter((each) => !isExcluded(planning.rules, each))
    .map(({ parameters: [first] }) => attempt(() => mappingOf(planning, first.type, "toCxx")))
    .filter((source) => typeof source !== "string")
    .filter((source) => !planning.rejected.has(conversionKey(record.cpp, source)));
  // A view of a `std::string` would outlive that temporary, while a view of the Lua string keeps the string alive.
  const isUnsafe = ({ kind, cpp }: Mapping): boolean =>
    kind === "string" && !cpp.includes("_view") && isStringView(record);
  const hasSafeString = sources.some((source) => source.kind === "cstring" || source.cpp.includes("_view"));
  return [...new Map(sources.map((source) => [source.cpp, source])).values()]
    .filter((source) => !hasSafeString || !isUnsafe(source))
    .sort((a, b) => rank(a) - rank(b));
}

/** Adds the implicit conversions to the mapping of an object that C++ takes by value or as const. */
export function withConversions(planning: Planning, mapping: Mapping): Mapping {
  if (mapping.kind !== "object" || !mapping.class.record) return mapping;
  if (mapping.by !== "value" && !(mapping.by === "reference" && mapping.isConst)) return mapping;
  const sources = sourcesOf(planning, mapping.class.record);
  if (sources.length === 0) return mapping;
  planning.scopes.complete(mapping.class);
  return { ...mapping, sources };
}
