import type { Enum, RecordType, Type } from "../model.js";
import { type BoundClass, type Member, type Scope, Unsupported } from "./plan.js";
import { isPlainData, isPlain, isStandard, reachableBases, recordType } from "./records.js";
import { chooses, type Rules } from "./rules.js";

/** `Array<ns::Item *>` becomes `Array_ns_Item_ptr`. */
export function toIdentifier(text: string): string {
  if (/^\p{ID_Continue}+$/u.test(text)) return text;
  return text
    .replaceAll("*", " ptr")
    .replace(/\P{ID_Continue}+/gu, "_")
    .replace(/^_|_$/g, "");
}

/** Reserves the wanted name, with a number after it if it is taken. */
export function unique(taken: Set<string>, wanted: string): string {
  let result = wanted;
  for (let number = 2; taken.has(result); number++) result = `${wanted}_${number}`;
  taken.add(result);
  return result;
}

/** The key under which clang rejects a type that cannot be named outside its class. */
export function typeKey(cpp: string): string {
  return `type ${cpp}`;
}

export function memberOf(scope: Scope, kind: Member["kind"], name: string): Member {
  if (!scope.members.has(name))
    scope.members.set(name, { kind, name, comment: "", overloads: [], assignments: [] });
  return scope.members.get(name)!;
}

/** Creates the scope of each class, namespace and enum when it is first needed. */
export class Scopes {
  readonly all: Scope[] = [];
  /** The classes whose members have yet to be planned. */
  readonly pending: { class: BoundClass; type: Type }[] = [];
  /** The names that typedefs and the config give to instances of templates, by their qualified names. */
  readonly instanceNames = new Map<string, string[]>();
  private readonly instances = new Map<string, RecordType[]>();
  private readonly byKey = new Map<string, Scope>();
  private readonly identifiers = new Set<string>();
  private readonly paths = new Set<string>();

  constructor(
    private readonly module: string,
    private readonly rules: Rules,
    private readonly rejected: Map<string, string>,
  ) {}

  private expectName(cpp: string): void {
    if (/\((unnamed|anonymous|lambda)/.test(cpp)) throw new Unsupported("its type has no name");
    const reason = this.rejected.get(typeKey(cpp));
    if (reason !== undefined) throw new Unsupported(reason);
  }

  /** Whether it is a class of the library's that generated code can refer to. */
  isNameable(record: RecordType): boolean {
    return !isStandard(record) && record.name !== "" && !this.rejected.has(typeKey(record.cpp));
  }

  /** A type's place in Lua. An instance that has a name is under that name, and so are the types within it. */
  private luaPath(path: string[]): string[] {
    if (path.length === 0) return [];
    return (
      this.instanceNames.get(path.join("::")) ?? [
        ...this.luaPath(path.slice(0, -1)),
        toIdentifier(path.at(-1)!),
      ]
    );
  }

  private create(key: string, name: string, wantedPath: string[] | undefined, comment = ""): Scope {
    const path = wantedPath?.length ? unique(this.paths, wantedPath.join(".")).split(".") : wantedPath;
    const identifier = unique(this.identifiers, toIdentifier(path?.join("_") || name));
    const scope: Scope = { name: path?.join(".") || name, identifier, path, comment, members: new Map() };
    this.byKey.set(key, scope);
    this.all.push(scope);
    return scope;
  }

  namespace(path: string[]): Scope {
    const key = `namespace ${path.join("::")}`;
    if (path.length > 1) this.namespace(path.slice(0, -1));
    return this.byKey.get(key) ?? this.create(key, this.module, path);
  }

  /** An unscoped enum's names are in the scope around it too, as in C++. */
  enum(declaration: Enum, around?: Scope): Scope {
    if (!around) this.expectName(declaration.cpp);
    const key = `enum ${declaration.cpp}`;
    const path = declaration.path.length > 0 ? this.luaPath(declaration.path) : undefined;
    const scope = this.byKey.get(key) ?? this.create(key, "enum", path, declaration.comment);
    scope.enum = declaration;
    for (const target of around && !declaration.isScoped ? [scope, around] : [scope]) {
      for (const { name, value, comment } of declaration.enumerators) {
        Object.assign(memberOf(target, "Enumerator", name), { value, comment, enum: scope });
      }
    }
    return scope;
  }

  isChosen(record: RecordType): boolean {
    const { classes, exclude } = this.rules;
    const names = [record.qualified, ...(record.instance ? [record.instance.template] : [])];
    if (!this.isNameable(record) || !record.isComplete() || exclude.has(...names)) return false;
    return this.instanceNames.has(record.qualified) || chooses(classes, record, ...names);
  }

  /** Whether the class has its members bound, as a base of a chosen class does. */
  isOpen(record: RecordType): boolean {
    return this.byKey.get(record.cpp)?.path !== undefined;
  }

  /** The instances of a class template that have their members bound. */
  instancesOf(template: string): RecordType[] {
    return this.instances.get(template) ?? [];
  }

  /** A class that is not chosen is opaque, unless a chosen one needs its members. */
  record(record: RecordType, needsMembers = false): BoundClass {
    this.expectName(record.cpp);
    const hasMembers = needsMembers || this.isChosen(record);
    let bound = this.byKey.get(record.cpp)?.class;
    if (bound === undefined) {
      bound = this.addClass(
        this.create(record.cpp, record.qualified, undefined, record.comment),
        record.cpp,
        record,
      );
      const bases = record.isComplete() && !isStandard(record) ? reachableBases(record) : [];
      bound.ancestors = bases
        .filter((base) => this.isNameable(base.record))
        .map((base) => ({ class: this.record(base.record), isVirtual: base.isVirtual }));
    }
    if (hasMembers && bound.scope.path === undefined) this.open(bound, record);
    return bound;
  }

  private open(bound: BoundClass, record: RecordType): void {
    const name = unique(this.paths, this.luaPath(record.path).join("."));
    Object.assign(bound.scope, { path: name.split("."), name });
    this.complete(bound);
    const template = record.instance?.template;
    if (template !== undefined) this.instances.set(template, [...this.instancesOf(template), record]);
    this.pending.push({ class: bound, type: recordType(record) });
    for (const { class: base } of bound.ancestors) {
      if (!this.rules.exclude.has(base.record!.qualified)) this.record(base.record!, true);
    }
  }

  /** Marks a class whose objects Lua will store or free, which needs its full definition. */
  complete(bound: BoundClass): BoundClass {
    if (!bound.record?.isComplete())
      throw new Unsupported(`${bound.cpp} is incomplete: add the header that defines it`);
    if (bound.isOpaque) Object.assign(bound, { isOpaque: false, isPlain: isPlain(bound.record) });
    return bound;
  }

  /** A class with no declaration: a handle to any type, or with `hasMembers` a view of an array or a function. */
  synthetic(type: Type, hasMembers: boolean): BoundClass {
    const key = `${hasMembers ? "view" : "handle"} ${type.cpp}`;
    const known = this.byKey.get(key)?.class;
    if (known) return known;
    this.expectName(type.cpp);
    const bound = this.addClass(
      this.create(key, hasMembers ? type.cpp : `${type.cpp} *`, undefined),
      type.cpp,
    );
    if (type.kind === "record") Object.assign(bound, { record: type.declaration, isOpaque: false });
    bound.isPlain = isPlainData(type);
    if (hasMembers) this.pending.push({ class: bound, type });
    return bound;
  }

  trampoline(base: BoundClass): BoundClass {
    const scope = this.create(`trampoline ${base.cpp}`, `${base.scope.identifier}_trampoline`, undefined);
    const bound = this.addClass(scope, `${scope.identifier}_class`);
    scope.name = base.scope.name;
    return Object.assign(bound, {
      record: base.record,
      isOpaque: false,
      ancestors: [{ class: base, isVirtual: false }, ...base.ancestors],
    });
  }

  remove(scope: Scope): void {
    this.all.splice(this.all.indexOf(scope), 1);
  }

  private addClass(scope: Scope, cpp: string, record?: RecordType): BoundClass {
    scope.class = {
      scope,
      cpp,
      record,
      isOpaque: true,
      isPlain: false,
      isTransferable: false,
      ancestors: [],
      contents: [],
    };
    return scope.class;
  }
}
