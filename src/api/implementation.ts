// The TypeScript types that follow from a declaration, with which tsc checks a service and all who tell it things.

import type { Field, Type } from "./declare.js";

/**
 * What a call that waits returns. It has checked its arguments by then, and starts its work when it is given
 * `done`. A failure is a `problem`.
 */
export type Later<Result> = (
  this: void,
  done: (this: void, result?: Result, problem?: string) => void,
) => void;

interface Scalars {
  boolean: boolean;
  integer: number;
  number: number;
  string: string;
  bytes: Uint8Array;
  uid: number;
  key: number | bigint | string;
  text: string;
  point: { readonly x: number; readonly y: number; readonly z: number };
  message: unknown;
  data: Uint8Array;
  remover: () => void;
}

type IsOptional<T> = T extends `${string}?` | { optional: unknown } ? true : false;

type Fields<F extends Field> = {
  [Each in F as IsOptional<Each[1]> extends true ? never : Each[0]]: Value<Each[1]>;
} & {
  [Each in F as IsOptional<Each[1]> extends true ? Each[0] : never]?: Value<Each[1]>;
};

// prettier-ignore
type Value<T> =
  // The first case keeps tsc from unfolding `Type` for ever.
  Type extends T ? unknown :
  T extends keyof Scalars ? Scalars[T] :
  T extends `${infer Name}?` ? Value<Name> | undefined :
  T extends { optional: infer Inner } ? Value<Inner> | undefined :
  T extends { list: infer Item } ? ArrayLike<Value<Item>> & Iterable<Value<Item>> :
  T extends { oneOf: readonly (infer Choice)[] } ? Choice :
  T extends { fields: readonly (infer F extends Field)[] } ? Fields<F> :
  T extends { callback: infer Parameters } ? (this: void, ...args: Values<Parameters>) => void :
  T extends { named: string } ? number :
  unknown;

type Values<F> = F extends readonly Field[]
  ? Extract<{ -readonly [Index in keyof F]: F[Index] extends Field ? Value<F[Index][1]> : never }, unknown[]>
  : [];

type Get<Container, Key extends string> = Container extends Record<Key, infer Found> ? Found : undefined;

// prettier-ignore
type Results<F> =
  F extends readonly [infer Only extends Field] ? Value<Only[1]> :
  F extends readonly (infer Each extends Field)[] ? Partial<Fields<Each>> :
  unknown;

type Body<C> = (
  this: void,
  ...args: Values<Get<C, "parameters">>
) => C extends { effect: "waits" } ? Later<Results<Get<C, "results">>> : Results<Get<C, "results">>;

type Bodies<Calls> = {
  [Key in keyof Calls as Calls[Key] extends { isLua: true } ? never : Key]: Body<Calls[Key]>;
};

/** A function for each call that the host carries out. It throws an `InputError` for a caller's mistake. */
export type Implementation<D> = (D extends { calls: infer Calls } ? Bodies<Calls> : unknown) &
  (D extends { internal: infer Calls } ? Bodies<Calls> : unknown);

export type EventArguments<E> = Values<E extends { sent: infer Sent } ? Sent : Get<E, "parameters">>;

/** Called when an awaited callback has ended, with what it returned as `data`, if its event keeps that. */
export type OnEnded = (this: void, hasFailed: boolean, result?: Uint8Array) => void;

/** A script, as one who tells it of a service's events sees it. Neither method throws. */
export interface Emitter<D extends { events: object }> {
  emit<Name extends keyof D["events"] & string>(name: Name, ...args: EventArguments<D["events"][Name]>): void;
  /** `onEnded` may be called at once, or much later. It also stands for this run of the callback. */
  emitAwaited<Name extends keyof D["events"] & string>(
    name: Name,
    onEnded: OnEnded,
    ...args: EventArguments<D["events"][Name]>
  ): void;
}
