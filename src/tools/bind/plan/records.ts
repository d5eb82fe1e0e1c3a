/** Questions about a class's layout and its bases. */

import { type Base, isIndirect, type RecordType, type Type } from "../model.js";

export function isStandard(record: RecordType): boolean {
  return record.path[0] === "std";
}

/** Whether strings are made of it. `signed char` and `unsigned char` are bytes. */
export function isCharacter({ cpp }: Type): boolean {
  return /^(char|wchar_t|char(8|16|32)_t)$/.test(cpp);
}

/** The template's name, such as `vector`, for an instance from the standard library. */
export function standardTemplate(type: Type): string | undefined {
  return type.kind === "record"
    ? /^std::(\w+)$/.exec(type.declaration.instance?.template ?? "")?.[1]
    : undefined;
}

export function templateArguments(type: Type): Type[] {
  return type.kind === "record" ? (type.declaration.instance?.arguments ?? []) : [];
}

/** Every base at any depth, once for each path to it. */
export function allBases(record: RecordType): Base[] {
  return record.baseRecords().flatMap((base) => [
    base,
    ...allBases(base.record).map((inner) => ({
      ...inner,
      isVirtual: base.isVirtual || inner.isVirtual,
      access: base.access === "public" ? inner.access : base.access,
    })),
  ]);
}

export function selfAndBases(record: RecordType): RecordType[] {
  return [...new Set([record, ...allBases(record).map((base) => base.record)])];
}

function countSubobjects(
  record: RecordType,
  target: RecordType,
  virtualBases = new Set<RecordType>(),
): number {
  let count = 0;
  for (const base of record.baseRecords()) {
    if (base.isVirtual && virtualBases.has(base.record)) continue;
    if (base.isVirtual) virtualBases.add(base.record);
    count += Number(base.record === target) + countSubobjects(base.record, target, virtualBases);
  }
  return count;
}

/** The bases that a pointer converts to, each before its own bases. */
export function reachableBases(record: RecordType): Base[] {
  const bases = allBases(record).filter(
    (base) => base.access === "public" && countSubobjects(record, base.record) === 1,
  );
  return bases.filter(
    (base, index) => bases.findLastIndex((other) => other.record === base.record) === index,
  );
}

export function isPolymorphic(record: RecordType): boolean {
  return selfAndBases(record).some(
    (each) => !isStandard(each) && each.members().callables.some(({ virtuality }) => virtuality !== "none"),
  );
}

function ownFieldTypes(record: RecordType): Type[] {
  return selfAndBases(record).flatMap((each) => each.fieldTypes());
}

export function isPlainData(type: Type): boolean {
  if (type.kind === "array") return isPlainData(type.to);
  if (type.kind !== "record") return ["bool", "integer", "float", "enum"].includes(type.kind);
  if (standardTemplate(type) === "array") return isPlainData(templateArguments(type)[0]);
  return isPlain(type.declaration);
}

/** Whether the class is plain data: it has only numbers, no destructor and no virtual methods. */
export function isPlain(record: RecordType): boolean {
  return (
    record.isComplete() &&
    !isStandard(record) &&
    !allBases(record).some((base) => base.isVirtual) &&
    ownFieldTypes(record).every(isPlainData) &&
    selfAndBases(record).every((each) => !each.members().hasDestructor) &&
    !isPolymorphic(record)
  );
}

/**
 * The types that a type has raw pointers or references to. The standard library's internal pointers do not
 * count.
 */
export function pointees(type: Type, visited = new Set<RecordType>()): Type[] {
  if (isIndirect(type)) return [type.to, ...(type.to.kind === "pointer" ? pointees(type.to) : [])];
  if (type.kind === "array") return pointees(type.to, visited);
  if (type.kind !== "record" || visited.has(type.declaration)) return [];
  const record = type.declaration;
  visited.add(record);
  if (/^(basic_string_view|span|reference_wrapper)$|iterator/.test(standardTemplate(type) ?? "")) {
    return [{ ...templateArguments(type)[0], isConst: true }];
  }
  return (isStandard(record) ? templateArguments(type) : ownFieldTypes(record)).flatMap((each) =>
    pointees(each, visited),
  );
}

export function recordType(record: RecordType, isConst = false): Type {
  return { kind: "record", declaration: record, cpp: record.cpp, isConst };
}

/** Whether an object of `holder` has somewhere to put the address of a `target`. */
export function canPointTo(holder: RecordType, target: Type): boolean {
  const names =
    target.kind === "record" ? selfAndBases(target.declaration).map(({ cpp }) => cpp) : [target.cpp];
  // Without its `const`, a `char*` is a buffer of the holder's own.
  return pointees(recordType(holder)).some(
    ({ cpp, isConst }) => names.includes(cpp) && (isConst || !/^(char|wchar_t|char\d+_t)$/.test(cpp)),
  );
}
