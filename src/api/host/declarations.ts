import type { Authenticate } from "./sign-in.js";
import type { Arguments, Class, FromLua, ToLua, Type } from "./types.js";

export type Body = (...args: unknown[]) => unknown;

export interface CallOptions {
  /** The call changes nothing that exists, so a file's top level may make it again in a reload. */
  pure?: boolean;
}

export interface HostFunction {
  readonly $kind: "function";
  readonly parameters: readonly Type[];
  readonly result: Type | undefined;
  readonly body: Body;
  readonly isPure: boolean;
}

export interface HostField {
  readonly $kind: "field";
  readonly type: Type;
  readonly get: Body;
  readonly set: Body | undefined;
}

/** The members that have been declared on a `hostClass` or a `hostObject`. */
export interface HostMembers {
  readonly $kind: "class" | "object";
  readonly target: object;
  readonly parent: Class | undefined;
  readonly members: ReadonlyMap<string, HostFunction | HostField>;
  readonly statics: ReadonlyMap<string, HostFunction>;
  readonly construct: HostFunction | undefined;
}

/** Each key becomes a Lua global, or a field of one. */
export interface Exposed {
  readonly [name: string]: HostFunction | HostMembers | Exposed;
}

export interface Host {
  expose?: Exposed;
  /** In `server/host.ts`: says who a client is. Without it everyone is a guest. */
  authenticate?: Authenticate;
  /** In `server/host.ts`: runs before the first room starts, which waits for its promise. */
  onStart?: () => unknown;
  /** In `server/host.ts`: runs after the last room has closed. The server waits for its promise. */
  onStop?: () => unknown;
}

/** A promise suspends the calling coroutine. */
type Outcome<Result> = ToLua<Result> | PromiseLike<ToLua<Result>>;
/** Unlike plain `void`, this refuses a value, which Lua would never get. */
type NoOutcome = void | PromiseLike<void>;

type IsSame<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** The properties that can be both read and written as this type. */
type PropertyOf<Self, T> = {
  [Key in keyof Self]-?: [
    Self[Key],
    FromLua<T>,
    IsSame<Pick<Self, Key>, { -readonly [Same in keyof Pick<Self, Key>]: Self[Same] }>,
  ] extends [ToLua<T>, Self[Key], true]
    ? Key
    : never;
}[keyof Self];

/** `rest` is a body and its options, with or without a result's type before them. */
function declareFunction(parameters: readonly Type[], rest: unknown[]): HostFunction {
  const [result, body, options] = (typeof rest[1] === "function" ? rest : [undefined, ...rest]) as [
    Type | undefined,
    Body,
    CallOptions?,
  ];
  return { $kind: "function", parameters, result, body, isPure: options?.pure === true };
}

/** Declares a function for Lua. A call with other arguments is an error at the calling line. */
export function fn<const Parameters extends readonly Type[]>(
  parameters: Parameters,
  body: (...args: Arguments<Parameters>) => NoOutcome,
  options?: CallOptions,
): HostFunction;
export function fn<const Parameters extends readonly Type[], const Result extends Type>(
  parameters: Parameters,
  result: Result,
  body: (...args: Arguments<Parameters>) => Outcome<Result>,
  options?: CallOptions,
): HostFunction;
export function fn(parameters: readonly Type[], ...rest: unknown[]): HostFunction {
  return declareFunction(parameters, rest);
}

export class HostObject<Self> implements HostMembers {
  parent: Class | undefined;
  construct: HostFunction | undefined;
  readonly members = new Map<string, HostFunction | HostField>();
  readonly statics = new Map<string, HostFunction>();

  constructor(
    readonly $kind: "class" | "object",
    readonly target: object,
  ) {}

  /** Inherits the methods and fields of an exposed class, and is accepted wherever that is. */
  extends<Parent extends Class>(parent: Parent & (Self extends Parent["prototype"] ? unknown : never)): this {
    this.parent = parent;
    return this;
  }

  /** `object:Name(...)` in Lua. The body gets the object first. */
  method<const Parameters extends readonly Type[]>(
    name: string,
    parameters: Parameters,
    body: (self: Self, ...args: Arguments<Parameters>) => NoOutcome,
    options?: CallOptions,
  ): this;
  method<const Parameters extends readonly Type[], const Result extends Type>(
    name: string,
    parameters: Parameters,
    result: Result,
    body: (self: Self, ...args: Arguments<Parameters>) => Outcome<Result>,
    options?: CallOptions,
  ): this;
  method(name: string, parameters: readonly Type[], ...rest: unknown[]): this {
    this.members.set(name, declareFunction(parameters, rest));
    return this;
  }

  /** `object.Name` in Lua: a property to read and write, or a getter, which without a setter is read-only. */
  field<const T extends Type>(name: string, type: T, property: PropertyOf<Self, T>): this;
  field<const T extends Type>(
    name: string,
    type: T,
    get: (self: Self) => ToLua<T>,
    set?: (self: Self, value: FromLua<T>) => unknown,
  ): this;
  field(name: string, type: Type, source: unknown, setter?: unknown): this {
    const key = source as string;
    const [get, set] = (
      typeof source === "function"
        ? [source, setter]
        : [
            (self: Record<string, unknown>) => self[key],
            (self: Record<string, unknown>, value: unknown) => void (self[key] = value),
          ]
    ) as [Body, Body | undefined];
    this.members.set(name, { $kind: "field", type, get, set });
    return this;
  }
}

export class HostClass<Self> extends HostObject<Self> {
  /** `Class:New(...)` in Lua. */
  new<const Parameters extends readonly Type[]>(
    parameters: Parameters,
    body: (...args: Arguments<Parameters>) => Self | PromiseLike<Self>,
    options?: CallOptions,
  ): this {
    this.construct = declareFunction(parameters, [this.target, body, options]);
    return this;
  }

  /** `Class.Name(...)` in Lua. */
  static(name: string, declared: HostFunction): this {
    this.statics.set(name, declared);
    return this;
  }
}

/** Exposes a class, with no members but those that are then declared. The class itself becomes a type. */
export function hostClass<Target extends Class>(target: Target): HostClass<Target["prototype"]> {
  return new HostClass("class", target);
}

/** Exposes one object, with no members but those that are then declared. */
export function hostObject<Self extends object>(target: Self): HostObject<Self> {
  return new HostObject("object", target);
}

/** The default export of `server/host.ts` and of `client/host.ts`. */
export function defineHost(host: Host): Host {
  return host;
}
