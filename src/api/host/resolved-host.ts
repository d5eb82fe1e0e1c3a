import type { Exposed, Host, HostField, HostFunction, HostMembers } from "./declarations.js";
import { isLuaName } from "./lua-names.js";
import type { Call, ResolvedClass, Field, Shape } from "./shapes.js";
import type { Type } from "./types.js";

export type Entry =
  | { kind: "function"; call: Call }
  | { kind: "object"; of: ResolvedClass }
  | { kind: "table"; entries: Map<string, Entry> };

type Declaration = Exposed[string];

const PLAIN_TYPES = new Set(["integer", "number", "bigint", "boolean", "string", "bytes", "table", "any"]);

/** Thrown for a mistake in a host's declarations. */
export class DeclarationError extends Error {
  override name = "DeclarationError";
}

function checkName(name: string, path: string): void {
  if (!isLuaName(name)) throw new DeclarationError(`${path} is no name that Lua can write`);
}

function isMembers(declared: Declaration): declared is HostMembers {
  return declared.$kind === "class" || declared.$kind === "object";
}

/**
 * A host's declarations after they have been checked and their class references resolved. Scripts, bots and
 * editor types all use it.
 */
export class ResolvedHost {
  readonly globals: Map<string, Entry>;
  readonly calls: Call[] = [];
  /** The key is the JavaScript class or object that was exposed. */
  readonly classes = new Map<object, ResolvedClass>();
  private readonly signatureIds = new Map<string, number>();

  constructor({ expose = {} }: Host) {
    this.findClasses(expose, "");
    this.globals = this.entries(expose, "");
    this.checkParents();
  }

  private findClasses(exposed: Exposed, prefix: string): void {
    for (const [key, declared] of Object.entries(exposed)) {
      const name = prefix + key;
      checkName(key, name);
      if (typeof declared !== "object" || declared === null || Array.isArray(declared)) {
        throw new DeclarationError(
          `${name} must be made by fn, hostClass or hostObject in the game's own files, or be a table of such`,
        );
      }
      if (isMembers(declared)) {
        const { $kind, target } = declared;
        const earlier = this.classes.get(target);
        if (earlier !== undefined) throw new DeclarationError(`${name} is exposed as ${earlier.name} too`);
        const root = $kind === "class" ? (target as { prototype: object }).prototype : target;
        this.classes.set(target, { name, parent: undefined, root, members: new Map() });
      } else if (declared.$kind !== "function") this.findClasses(declared, `${name}.`);
    }
  }

  private entries(exposed: Exposed, prefix: string): Map<string, Entry> {
    return new Map(Object.entries(exposed).map(([key, value]) => [key, this.entry(value, prefix + key)]));
  }

  private entry(declared: Declaration, name: string): Entry {
    if (declared.$kind === "function")
      return { kind: "function", call: this.call(name, "function", declared) };
    if (!isMembers(declared)) return { kind: "table", entries: this.entries(declared, `${name}.`) };

    const resolved = this.classes.get(declared.target)!;
    resolved.parent = declared.parent && this.classOf(declared.parent, name);
    for (const [key, member] of declared.members) {
      checkName(key, `${name}.${key}`);
      resolved.members.set(key, this.member(resolved, key, member));
    }
    if (declared.$kind === "object") return { kind: "object", of: resolved };
    for (const key of declared.statics.keys()) checkName(key, `${name}.${key}`);
    const entries = this.entries(Object.fromEntries(declared.statics), `${name}.`);
    if (declared.construct !== undefined)
      entries.set("New", {
        kind: "function",
        call: this.call(`${name}:New`, "constructor", declared.construct),
      });
    return { kind: "table", entries };
  }

  private member(owner: ResolvedClass, key: string, member: HostFunction | HostField): Call | Field {
    if (member.$kind === "function") return this.call(`${owner.name}:${key}`, "method", member, owner);
    const { type, get, set } = member;
    const name = `${owner.name}.${key}`;
    return {
      get: this.call(name, "getter", { parameters: [], result: type, body: get, isPure: true }, owner),
      set:
        set &&
        this.call(name, "setter", { parameters: [type], result: undefined, body: set, isPure: false }, owner),
    };
  }

  private call(
    name: string,
    role: Call["role"],
    declared: Omit<HostFunction, "$kind">,
    owner?: ResolvedClass,
  ): Call {
    const { body, isPure } = declared;
    if (typeof body !== "function") throw new DeclarationError(`${name} has no body`);
    const parameters = declared.parameters.map((type) => this.shape(type, name));
    if (owner !== undefined) parameters.unshift({ kind: "object", of: owner });
    const result = declared.result === undefined ? undefined : this.shape(declared.result, name);
    const isAsync = body.constructor.name === "AsyncFunction";
    const call: Call = { name, role, parameters, result, body, isPure, isAsync };
    this.calls.push(call);
    return call;
  }

  private shape(type: Type, usedBy: string): Shape {
    if (typeof type === "function") return { kind: "object", of: this.classOf(type, usedBy) };
    if (typeof type === "string") {
      if (type.endsWith("?")) return { kind: "optional", of: this.shape(type.slice(0, -1) as Type, usedBy) };
      if (type === "function") return this.callback(undefined, undefined, false);
      if (PLAIN_TYPES.has(type)) return { kind: type as "any", of: undefined };
    }
    if (typeof type !== "object" || type === null || Array.isArray(type))
      throw new DeclarationError(`${usedBy} has the type ${JSON.stringify(type)}, which does not exist`);
    switch (type.$kind) {
      case undefined:
        return {
          kind: "record",
          of: Object.entries(type).map(([name, field]) => ({ name, shape: this.shape(field, usedBy) })),
        };
      case "oneOf":
        return { kind: "oneOf", of: type.values };
      case "callback": {
        const parameters = type.parameters.map((parameter) => this.shape(parameter, usedBy));
        const result = type.result === undefined ? undefined : this.shape(type.result, usedBy);
        return this.callback(parameters, result, type.isAsync);
      }
      default:
        return { kind: type.$kind, of: this.shape(type.item, usedBy) };
    }
  }

  private callback(parameters: Shape[] | undefined, result: Shape | undefined, isAsync: boolean): Shape {
    const text = JSON.stringify([parameters, result, isAsync], (_key, value: Shape | undefined) =>
      value?.kind === "object" ? value.of.name : value,
    );
    const id = this.signatureIds.get(text) ?? this.signatureIds.size;
    this.signatureIds.set(text, id);
    return { kind: "callback", of: { id, parameters, result, isAsync } };
  }

  private classOf(target: Function, usedBy: string): ResolvedClass {
    const resolved = this.classes.get(target);
    if (resolved === undefined)
      throw new DeclarationError(
        `${usedBy} names the class ${target.name}, which is not exposed by hostClass`,
      );
    return resolved;
  }

  /**
   * A bot loads no packages, so it cannot see what a package's class extends. The declaration must therefore name
   * the parent.
   */
  private checkParents(): void {
    const byRoot = new Map([...this.classes.values()].map((resolved) => [resolved.root, resolved]));
    for (const resolved of byRoot.values()) {
      const actual = nearestClass(byRoot, Object.getPrototypeOf(resolved.root) as object | null);
      if (actual !== undefined && actual !== resolved.parent)
        throw new DeclarationError(
          `${resolved.name} is a ${actual.name}, so it needs .extends() with that class`,
        );
      const ancestors = new Set<ResolvedClass>();
      for (let at: ResolvedClass | undefined = resolved; at !== undefined; at = at.parent) {
        if (ancestors.has(at)) throw new DeclarationError(`${at.name} extends itself`);
        ancestors.add(at);
      }
    }
  }
}

/** The first exposed class in an object's chain of prototypes. */
export function nearestClass(
  byRoot: ReadonlyMap<object, ResolvedClass>,
  object: object | null,
): ResolvedClass | undefined {
  for (; object !== null; object = Object.getPrototypeOf(object) as object | null) {
    const found = byRoot.get(object);
    if (found !== undefined) return found;
  }
  return undefined;
}
