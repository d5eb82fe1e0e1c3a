import type { Alias, Base, Callable, Declared, Enum, Members, RecordType, Variable } from "../model.js";
import { accessOf, isDeleted, isRecord } from "./cursors.js";
import { type Clang, type ClangType, type Cursor, CursorKind, TypeKind } from "./library.js";
import type { Probes } from "./probes.js";

/** What reading a class's members needs of the reader that met the class. */
interface Reader {
  clang: Clang;
  probes: Probes;
  probeCursors: Map<string, Cursor>;
  scopeOf(cursor: Cursor): string[];
  declared(cursor: Cursor, scope: string[]): Declared;
  record(type: ClangType): RecordType;
  enum(cursor: Cursor): Enum;
  alias(cursor: Cursor, scope: string[]): Alias;
  variable(cursor: Cursor, scope: string[]): Variable;
  callable(cursor: Cursor, scope: string[]): Callable;
}

const CALLABLES = new Set([CursorKind.Method, CursorKind.Constructor, CursorKind.Conversion]);

function childrenOf(clang: Clang, cursor: Cursor): Cursor[] {
  const definition = clang.definition(cursor);
  return clang.isNull(definition) ? [] : clang.children(definition);
}

/** The template's own declarations, for a class that is made from one. A full specialization has its own. */
function patternOf(clang: Clang, cursor: Cursor): Cursor[] | undefined {
  const template = clang.template(cursor);
  if (clang.isNull(template)) return undefined;
  return hasOwnMembers(clang, cursor) ? undefined : childrenOf(clang, template);
}

function hasOwnMembers(clang: Clang, cursor: Cursor): boolean {
  return childrenOf(clang, cursor).some(
    ({ kind }) => CALLABLES.has(kind) || kind === CursorKind.Field || kind === CursorKind.Base,
  );
}

function isDependent(clang: Clang, base: Cursor): boolean {
  return clang.canonical(clang.type(base)).kind !== TypeKind.Record;
}

/** A base that depends on a template's arguments is missing here, and `namesIn` brings its members in. */
export function readBases(reader: Reader, cursor: Cursor): Base[] {
  const { clang } = reader;
  return (patternOf(clang, cursor) ?? childrenOf(clang, cursor))
    .filter((child) => child.kind === CursorKind.Base && !isDependent(clang, child))
    .map((base) => ({
      record: reader.record(clang.type(base)),
      isVirtual: clang.isVirtualBase(base),
      access: accessOf(clang, base),
    }));
}

function namesIn(clang: Clang, pattern: Cursor[], depth = 0): string[] {
  return pattern.flatMap((child): string[] => {
    if (child.kind === CursorKind.Base) {
      // A template may derive from another instance of itself.
      if (!isDependent(clang, child) || accessOf(clang, child) !== "public" || depth > 8) return [];
      return namesIn(clang, childrenOf(clang, clang.declaration(clang.type(child))), depth + 1);
    }
    if (isRecord(child) && clang.isAnonymousMember(child))
      return namesIn(clang, clang.children(child), depth);
    if (child.kind === CursorKind.Enum) {
      const enumerator = clang.children(child).find(({ kind }) => kind === CursorKind.Enumerator);
      return [clang.name(enumerator && !clang.isScoped(child) ? enumerator : child)];
    }
    const isNamed = [
      CursorKind.Method,
      CursorKind.Conversion,
      CursorKind.Field,
      CursorKind.Variable,
    ].includes(child.kind);
    const name = isNamed ? clang.name(child) : "";
    return name === "" || name.includes("type-parameter") ? [] : [name];
  });
}

function targetsOf(clang: Clang, using: Cursor): Cursor[] {
  const overloaded = clang.referenced(using);
  return Array.from({ length: clang.overloadCount(overloaded) }, (_, index) =>
    clang.overload(overloaded, index),
  );
}

/** An instance's members, which are empty until the parse after the one that asks. */
function instanceChildren(reader: Reader, record: RecordType, pattern: Cursor[]): Cursor[] {
  const { clang } = reader;
  const names = [...new Set(["TidewireBase", ...namesIn(clang, pattern)])];
  const probe = reader.probeCursors.get(reader.probes.members(record.cpp, names));
  const usings = probe ? clang.children(probe).filter((child) => child.kind === CursorKind.Using) : [];
  const constructorKind = (cursor: Cursor): string =>
    `${clang.isCopyConstructor(cursor)} ${clang.isMoveConstructor(cursor)}`;
  // The using-declaration also finds the constructors that the template leaves implicit.
  const declared = new Set(
    pattern.filter(({ kind }) => kind === CursorKind.Constructor).map(constructorKind),
  );
  const targets = usings
    .flatMap((using) => targetsOf(clang, using))
    .filter(({ kind }) => kind !== CursorKind.FunctionTemplate)
    .filter((target) => target.kind !== CursorKind.Constructor || declared.has(constructorKind(target)))
    .map((target) => (target.kind === CursorKind.Enumerator ? clang.parent(target) : target));
  const unchanged = [CursorKind.Destructor, CursorKind.FunctionTemplate];
  return [...targets, ...pattern.filter(({ kind }) => unchanged.includes(kind))];
}

export function readMembers(reader: Reader, record: RecordType, cursor: Cursor): Members {
  const { clang } = reader;
  const { path } = record;
  const members: Members = {
    callables: [],
    variables: [],
    records: [],
    enums: [],
    aliases: [],
    templates: [],
    hasDestructor: false,
  };

  function add(child: Cursor, access = accessOf(clang, child)): void {
    const { kind } = child;
    const isPublic = access === "public";
    if (CALLABLES.has(kind)) {
      if (!isDeleted(clang, child)) members.callables.push({ ...reader.callable(child, path), access });
    } else if (kind === CursorKind.Field || kind === CursorKind.Variable) {
      if (clang.name(child) !== "") members.variables.push({ ...reader.variable(child, path), access });
    } else if (kind === CursorKind.Destructor) {
      members.hasDestructor = true;
    } else if (kind === CursorKind.Using) {
      for (const target of targetsOf(clang, child)) {
        if (clang.isCopyConstructor(target) || clang.isMoveConstructor(target)) continue;
        // An inherited constructor keeps the access that it has in the base.
        add(target, target.kind === CursorKind.Constructor ? undefined : access);
      }
    } else if (kind === CursorKind.Friend) {
      for (const friend of clang.children(child)) {
        if (friend.kind !== CursorKind.Function || isDeleted(clang, friend)) continue;
        members.callables.push({
          ...reader.callable(friend, reader.scopeOf(friend)),
          access: "public",
          isFriend: true,
        });
      }
    } else if (isRecord(child) && clang.isAnonymousMember(child)) {
      for (const inner of clang.children(child)) add(inner, access);
    } else if (isPublic && isRecord(child)) {
      if (!clang.isAnonymous(child)) members.records.push(reader.record(clang.type(child)));
    } else if (isPublic && kind === CursorKind.Enum) {
      members.enums.push(reader.enum(child));
    } else if (isPublic && (kind === CursorKind.Typedef || kind === CursorKind.TypeAlias)) {
      members.aliases.push(reader.alias(child, path));
    } else if (isPublic && (kind === CursorKind.FunctionTemplate || kind === CursorKind.ClassTemplate)) {
      members.templates.push(reader.declared(child, path));
    }
  }

  const pattern = patternOf(clang, cursor);
  for (const child of pattern ? instanceChildren(reader, record, pattern) : childrenOf(clang, cursor))
    add(child);
  return members;
}
