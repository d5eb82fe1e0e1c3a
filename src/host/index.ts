/** How each type that a host function can declare arrives in TypeScript. */
interface Types {
  integer: number;
  number: number;
  boolean: boolean;
  string: string;
  bytes: Uint8Array;
  /** A copy: an array if its keys are 1 to n or it is empty, and an object otherwise. */
  table: unknown;
  /** Calls the Lua function in a coroutine of its own. */
  function: (...args: unknown[]) => void;
}

/** A `?` lets the argument be nil. */
export type ArgumentType = keyof Types | `${keyof Types}?`;

type ValueOf<Type> = Type extends keyof Types
  ? Types[Type]
  : Type extends `${infer Base extends keyof Types}?`
    ? Types[Base] | undefined
    : never;

export interface HostFunction {
  readonly argumentTypes: readonly ArgumentType[];
  readonly body: (...args: never[]) => unknown;
}

/** Each key becomes a Lua global, or a field of one. */
export interface Exposed {
  [name: string]: HostFunction | Exposed;
}

export interface Host {
  expose?: Exposed;
}

/** Declares a function for Lua. A call with other arguments is an error at the calling line. */
export function fn<const Declared extends readonly ArgumentType[]>(
  argumentTypes: Declared,
  body: (...args: { -readonly [Index in keyof Declared]: ValueOf<Declared[Index]> }) => unknown,
): HostFunction {
  return { argumentTypes, body };
}

/** The default export of `client/host.ts`. */
export function defineHost(host: Host): Host {
  return host;
}
