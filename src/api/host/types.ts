/** What each named type is in TypeScript. */
interface Named {
  integer: number;
  number: number;
  /** A Lua integer with all of its 64 bits. */
  bigint: bigint;
  boolean: boolean;
  string: string;
  bytes: Uint8Array;
  /** A copy: an array if its keys are 1 to n or it is empty, and an object otherwise. */
  table: object;
  /** Nil, a boolean, a number, a string, a copy of a table, or an exposed object. */
  any: unknown;
  /** A callback that takes any arguments and has no result. */
  function: (...args: unknown[]) => void;
}

export type TypeName = keyof Named;

/** Unlike a constructor's type, this also fits a class whose constructor is private. */
export type Class<Instance = object> = Function & { prototype: Instance };

export interface Container<Kind extends "optional" | "list" | "dictionary", Item> {
  readonly $kind: Kind;
  readonly item: Item;
}

export interface OneOf<Choice extends string> {
  readonly $kind: "oneOf";
  readonly values: readonly Choice[];
}

export interface Callback<Parameters, Result, IsAsync extends boolean> {
  readonly $kind: "callback";
  readonly parameters: Parameters;
  readonly result: Result;
  readonly isAsync: IsAsync;
}

/** A name, with `?` if it may be nil; an exposed class; a table's fields; or what a function below returns. */
export type Type =
  | TypeName
  | `${TypeName}?`
  | Class
  | ({ readonly [field: string]: Type } & { readonly $kind?: never })
  | { readonly $kind: "optional" | "list" | "dictionary"; readonly item: Type }
  | OneOf<string>
  | {
      readonly $kind: "callback";
      readonly parameters: readonly Type[];
      readonly result: Type | undefined;
      readonly isAsync: boolean;
    };

type Direction = "toHost" | "toLua";
type Opposite<Way extends Direction> = Way extends "toHost" ? "toLua" : "toHost";
type Nil<Way extends Direction> = Way extends "toHost" ? undefined : undefined | null;
type MayBeNil = `${TypeName}?` | "any" | Container<"optional", unknown>;

type Fields<T, Way extends Direction> = Way extends "toHost"
  ? { -readonly [Key in keyof T]: Value<T[Key], Way> }
  : { [Key in keyof T as T[Key] extends MayBeNil ? never : Key]: Value<T[Key], Way> } & {
      [Key in keyof T as T[Key] extends MayBeNil ? Key : never]?: Value<T[Key], Way>;
    };

type Values<Types, Way extends Direction> = Extract<
  { -readonly [Index in keyof Types]: Value<Types[Index], Way> },
  unknown[]
>;

type Returned<Result, Way extends Direction> = Result extends undefined ? void : Value<Result, Way>;

// The first case keeps tsc from unfolding `Type` for ever while it is still inferring.
// prettier-ignore
type Value<T, Way extends Direction> =
  Type extends T ? unknown :
  T extends TypeName ? Named[T] :
  T extends `${infer Name extends TypeName}?` ? Named[Name] | Nil<Way> :
  T extends Class<infer Instance> ? Instance :
  T extends Container<"optional", infer Item> ? Value<Item, Way> | Nil<Way> :
  T extends Container<"list", infer Item> ? (Way extends "toHost" ? Value<Item, Way>[] : readonly Value<Item, Way>[]) :
  T extends Container<"dictionary", infer Item> ? Record<string, Value<Item, Way>> :
  T extends OneOf<infer Choice> ? Choice :
  T extends Callback<infer Parameters, infer Result, infer IsAsync> ?
    (...args: Values<Parameters, Opposite<Way>>) => IsAsync extends true ? Promise<Returned<Result, Way>> : Returned<Result, Way> :
  Fields<T, Way>;

/** What the host's code gets for a declared type. */
export type FromLua<T> = Value<T, "toHost">;
/** What the host's code may give for one. */
export type ToLua<T> = Value<T, "toLua">;
export type Arguments<Types> = Values<Types, "toHost">;

/** The type, or nil. */
export function optional<const Item extends Type>(item: Item): Container<"optional", Item> {
  return { $kind: "optional", item };
}

/** A table with the keys 1 to n, and an array in TypeScript. */
export function list<const Item extends Type>(item: Item): Container<"list", Item> {
  return { $kind: "list", item };
}

/** A table with any strings as its keys. */
export function dictionary<const Item extends Type>(item: Item): Container<"dictionary", Item> {
  return { $kind: "dictionary", item };
}

/** One of these strings. */
export function oneOf<const Choice extends string>(...values: [Choice, ...Choice[]]): OneOf<Choice> {
  return { $kind: "oneOf", values };
}

/** A Lua function. Calling it runs it in a coroutine of its own, until it ends or waits. */
export function callback<
  const Parameters extends readonly Type[],
  const Result extends Type | undefined = undefined,
>(parameters: Parameters, result?: Result): Callback<Parameters, NoInfer<Result>, false> {
  return { $kind: "callback", parameters, result: result as Result, isAsync: false };
}

/** As `callback`, but a call returns a promise, which settles when the Lua function has ended. */
export function asyncCallback<
  const Parameters extends readonly Type[],
  const Result extends Type | undefined = undefined,
>(parameters: Parameters, result?: Result): Callback<Parameters, NoInfer<Result>, true> {
  return { $kind: "callback", parameters, result: result as Result, isAsync: true };
}
