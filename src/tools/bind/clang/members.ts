/** Reads the bases and the members of a class. For an instance of a template, that takes probes. */

import type { Access, Base, Callable, Members, RecordType } from "../model.js";
import { accessOf, definitionOf, isDeleted, isRecord, isVariableTemplate } from "./cursors.js";
import { type Clang, type ClangType, type Cursor, CursorKind, TypeKind } from "./library.js";
import type { MemberReader } from "./member-reader.js";
import { type Instance, readDependentConversion, readFunctionTemplate, substituteType } from "./templates.js";

const CALLABLES = new Set([CursorKind.Method, CursorKind.Constructor, CursorKind.Conversion]);
const NAMED_BY_USING = new Set([
  CursorKind.Method,
  CursorKind.Conversion,
  CursorKind.Variable,
  CursorKind.FunctionTemplate,
  CursorKind.Using,
  CursorKind.Struct,
  CursorKind.Class,
  CursorKind.Union,
  CursorKind.Enum,
]);

function childrenOf(clang: Clang, cursor: Cursor): Cursor[] {
  const definition = clang.definition(cursor);
  return clang.isNull(definition) ? [] : clang.children(definition);
}

/** The definition from which clang makes this class, unless the class is no instance or has members of its own. */
export function patternOf(clang: Clang, cursor: Cursor): Cursor | undefined {
  const template = clang.template(cursor);
  if (clang.isNull(template)) return undefined;
  const hasOwnMembers = childrenOf(clang, cursor).some(
    ({ kind }) =>
      NAMED_BY_USING.has(kind) ||
      CALLABLES.has(kind) ||
      kind === CursorKind.Field ||
      kind === CursorKind.Base,
  );
  return hasOwnMembers ? undefined : definitionOf(clang, template);
}

/** Makes clang instantiate the class in the next parse. Only then does it say which partial specialization applies. */
export function requestInstantiation(reader: MemberReader, record: RecordType, cursor: Cursor): void {
  if (reader.clang.isNull(reader.clang.definition(cursor)))
    reader.probe((name) => `constexpr auto ${name} = sizeof(${record.cpp});`);
}

/** The class's direct bases. A string is the reason that a public base is unknown. */
export function readBases(reader: MemberReader, record: RecordType, cursor: Cursor): (Base | string)[] {
  const { clang } = reader;
  const pattern = patternOf(clang, cursor);
  const bases = childrenOf(clang, pattern ?? cursor).filter(({ kind }) => kind === CursorKind.Base);
  if (pattern && bases.length > 0) requestInstantiation(reader, record, cursor);
  return bases.flatMap((base): (Base | string)[] => {
    const common = { isVirtual: clang.isVirtualBase(base), access: accessOf(clang, base) };
    if (clang.canonical(clang.type(base)).kind === TypeKind.Record)
      return [{ ...common, record: reader.record(clang.type(base)) }];
    if (!pattern || !record.instance) return [];
    const types = substituteType(reader, { record, pattern }, clang.type(base));
    if (typeof types === "string") return common.access === "public" ? [types] : [];
    return types.flatMap((type) => (type.kind === "record" ? [{ ...common, record: type.declaration }] : []));
  });
}

function targetsOf(clang: Clang, using: Cursor): Cursor[] {
  const overloaded = clang.referenced(using);
  return Array.from({ length: clang.overloadCount(overloaded) }, (_, index) =>
    clang.overload(overloaded, index),
  );
}

function isConstructor(clang: Clang, cursor: Cursor): boolean {
  return cursor.kind === CursorKind.Constructor || clang.templateKind(cursor) === CursorKind.Constructor;
}

/** The name by which a using-declaration finds a member of a class template in the instance, if it has one. */
function usingName(clang: Clang, member: Cursor): string | undefined {
  if (isConstructor(clang, member)) return "TidewireBase";
  if (!NAMED_BY_USING.has(member.kind)) return undefined;
  if (member.kind === CursorKind.Enum && !clang.isScoped(member)) {
    const enumerator = clang.children(member).find(({ kind }) => kind === CursorKind.Enumerator);
    return enumerator && clang.name(enumerator);
  }
  const name = clang.name(member);
  return /^\p{ID_Continue}+$|^operator/u.test(name) && !name.includes("type-parameter") ? name : undefined;
}

/** The names of the public functions and data that a class template declares. */
export function publicNamesOf(clang: Clang, template: Cursor): string[] {
  return childrenOf(clang, template).flatMap((child) => {
    if (accessOf(clang, child) !== "public" || isDeleted(clang, child)) return [];
    if (isRecord(child) && clang.isAnonymousMember(child)) return publicNamesOf(clang, child);
    const isCounted = [CursorKind.Field, CursorKind.Variable, CursorKind.FunctionTemplate].includes(
      child.kind,
    );
    if (!isCounted && !CALLABLES.has(child.kind)) return [];
    return [isConstructor(clang, child) ? "its constructors" : clang.name(child)];
  });
}

class MemberCollector {
  readonly members: Members = {
    callables: [],
    variables: [],
    records: [],
    enums: [],
    aliases: [],
    templates: [],
    unread: [],
    hasDestructor: false,
  };
  private readonly clang: Clang;

  constructor(
    private readonly reader: MemberReader,
    private readonly record: RecordType,
  ) {
    this.clang = reader.clang;
  }

  private addUnread(cursor: Cursor, reason: string): void {
    this.members.unread.push({ ...this.reader.declared(cursor, this.record.path), reason });
  }

  private addResolved(cursor: Cursor, callable: Callable | string): void {
    if (typeof callable === "string") this.addUnread(cursor, callable);
    else this.members.callables.push({ ...callable, access: "public" });
  }

  /** A friend that the class only declares is a function of the namespace, and is read there. */
  private addFriend(friend: Cursor, enclosing?: Instance): void {
    const { clang, reader, record, members } = this;
    const isTemplate = friend.kind === CursorKind.FunctionTemplate;
    if ((friend.kind !== CursorKind.Function && !isTemplate) || isDeleted(clang, friend)) return;
    const isOperator = /^operator\W/.test(clang.name(friend));
    if (!clang.isDefinition(friend) && (!isOperator || isTemplate || enclosing)) return;
    const scope = reader.scopeOf(friend);
    if (!isTemplate && !enclosing)
      return this.addResolved(friend, { ...reader.callable(friend, scope), isFriend: true });
    const template = readFunctionTemplate(reader, friend, scope, {
      owner: record,
      enclosing,
      isFriend: true,
    });
    if (isTemplate) members.templates.push(template);
    else
      this.addResolved(
        friend,
        template.instantiate({ explicitArguments: [], deduceFrom: new Map(), otherTypes: "" }),
      );
  }

  add(child: Cursor, access = accessOf(this.clang, child)): void {
    const { clang, reader, record, members } = this;
    const { path } = record;
    const { kind } = child;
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
        this.add(target, isConstructor(clang, target) ? undefined : access);
      }
    } else if (kind === CursorKind.Friend) {
      for (const friend of clang.children(child)) this.addFriend(friend);
    } else if (isRecord(child) && clang.isAnonymousMember(child)) {
      for (const inner of clang.children(child)) this.add(inner, access);
    } else if (access === "public") {
      this.addPublic(child);
    }
  }

  private addPublic(child: Cursor): void {
    const { clang, reader, record, members } = this;
    const { kind } = child;
    if (isRecord(child)) {
      if (!clang.isAnonymous(child)) members.records.push(reader.record(clang.type(child)));
    } else if (kind === CursorKind.Enum) {
      members.enums.push(reader.enum(child));
    } else if (kind === CursorKind.Typedef || kind === CursorKind.TypeAlias) {
      members.aliases.push(reader.alias(child, record.path));
    } else if (kind === CursorKind.FunctionTemplate) {
      members.templates.push(readFunctionTemplate(reader, child, record.path, { owner: record }));
    } else if (kind === CursorKind.ClassTemplate) {
      this.addUnread(child, 'it is a template: name an instance under "templates"');
    } else if (isVariableTemplate(clang, child)) {
      this.addUnread(child, "it is a variable template");
    }
  }

  /** Adds the fields of an instance, with those of its anonymous unions and structs. */
  private addFields(type: ClangType, outerAccess?: Access): void {
    const { clang } = this;
    for (const field of clang.fields(type)) {
      const access = outerAccess ?? accessOf(clang, field);
      if (clang.isAnonymousMember(clang.declaration(clang.type(field))))
        this.addFields(clang.type(field), access);
      else this.add(field, access);
    }
  }

  /** C++ instantiates a scoped enum only when one of its enumerators is used. */
  private requestEnumerators(member: Cursor): void {
    const { clang, reader, record } = this;
    const first = clang.children(member).find(({ kind }) => kind === CursorKind.Enumerator);
    if (first && clang.isScoped(member))
      reader.probe(
        (name) => `constexpr auto ${name} = ${record.cpp}::${clang.name(member)}::${clang.name(first)};`,
      );
  }

  /** Adds an instance's members, which are known from the parse after the one that first asks for them. */
  addInstance(type: ClangType, pattern: Cursor): void {
    const { clang, reader, record } = this;
    const children = clang.children(pattern);
    const names = [
      ...new Set(["TidewireBase", ...children.flatMap((child) => usingName(clang, child) ?? [])]),
    ];
    // Any class may be named in a using-declaration if there is a dependent base, even a union or a final class.
    const { cursor, error } = reader.probe(
      (name) =>
        `template <class TidewireAny> struct ${name} : TidewireAny { typedef ${record.cpp} TidewireBase; ${names.map((each) => `using TidewireBase::${each};`).join(" ")} };`,
    );
    const usings = cursor ? clang.children(cursor).filter(({ kind }) => kind === CursorKind.Using) : [];

    // The using-declaration also finds the constructors that the template leaves implicit.
    const isImplicit = (target: Cursor): boolean =>
      target.kind === CursorKind.Constructor &&
      clang.isNull(clang.template(target)) &&
      (clang.parameterCount(target) === 0 ||
        clang.isCopyConstructor(target) ||
        clang.isMoveConstructor(target));
    const found = new Set<string>();
    for (const using of usings) {
      const reexport = children.find(
        (each) => each.kind === CursorKind.Using && clang.name(each) === clang.name(using),
      );
      for (const target of targetsOf(clang, using)) {
        found.add(isConstructor(clang, target) ? "TidewireBase" : clang.name(target));
        if (target.kind === CursorKind.Enumerator) this.add(clang.parent(target));
        else if (reexport && clang.usr(clang.parent(target)) !== clang.usr(clang.declaration(type)))
          this.add(target, accessOf(clang, reexport));
        else if (!isImplicit(target) && target.kind !== CursorKind.Field) this.add(target);
      }
    }
    this.addFields(type);

    const instance = { record, pattern };
    for (const child of children) {
      const name = usingName(clang, child);
      if (child.kind === CursorKind.Enum) this.requestEnumerators(child);
      if (child.kind === CursorKind.Destructor) this.add(child);
      else if (child.kind === CursorKind.Friend)
        for (const friend of clang.children(child)) this.addFriend(friend, instance);
      else if (accessOf(clang, child) !== "public" || isDeleted(clang, child)) continue;
      else if (child.kind === CursorKind.Conversion && !found.has(name ?? ""))
        this.addResolved(child, readDependentConversion(reader, instance, child));
      else if (child.kind === CursorKind.ClassTemplate || isVariableTemplate(clang, child)) this.add(child);
      else if (
        name === undefined
          ? child.kind === CursorKind.FunctionTemplate
          : !found.has(name) && child.kind !== CursorKind.Using
      )
        this.addUnread(child, error ?? "its type depends on a template parameter");
    }
  }
}

export function readMembers(reader: MemberReader, record: RecordType, cursor: Cursor): Members {
  const { clang } = reader;
  const collector = new MemberCollector(reader, record);
  const pattern = patternOf(clang, cursor);
  if (pattern && record.instance) collector.addInstance(clang.type(cursor), pattern);
  // A class that is nested in an instance shows its own members once it is instantiated.
  else if (pattern) requestInstantiation(reader, record, cursor);
  else for (const child of childrenOf(clang, cursor)) collector.add(child);
  for (const base of readBases(reader, record, cursor)) {
    if (typeof base !== "string") continue;
    collector.members.unread.push({
      name: "",
      qualified: `the members of a base of ${record.qualified}`,
      comment: "",
      reason: base,
    });
  }
  return collector.members;
}
