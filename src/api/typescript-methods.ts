import { deserialize, serialize } from "node:v8";
import type { Declaration, Type } from "./declare.js";
import { splitName, unwrap } from "./read-declaration.js";
import type { EventArguments, Later } from "./implementation.js";

/** What a service sees as the bytes of `data` is any value to the game. */
// prettier-ignore
type Deserialized<T> =
  T extends Uint8Array ? unknown :
  T extends Iterable<number> ? T :
  T extends object ? { [Key in keyof T]: Deserialized<T[Key]> } :
  T;

// prettier-ignore
type Method<C, Body> =
  Body extends (...args: infer Args) => infer Result ?
    C extends { role: "field" } ? Result :
    Result extends Later<infer Value> ? C extends { effect: "waits" } ?
      (...args: Extract<Deserialized<Args>, unknown[]>) => Promise<Deserialized<Value>> : Body :
    Body :
  never;

/** The members that `methodsOf` makes for the calls of one owner. */
export type Methods<D extends { calls: object }, Impl, Owner extends string> = {
  [
    Key in keyof D["calls"] as D["calls"][Key] extends
      | { lua: `${Owner}.${string}:${string}` }
      | { isLua: true }
      ? never
      : D["calls"][Key] extends { lua: `${Owner}${":" | "."}${string}` }
        ? Key
        : never
  ]: Method<D["calls"][Key], Impl[Key & keyof Impl]>;
};

/** The functions that a TypeScript room may return for a service's events. The room waits for an awaited one's promise. */
export type Callbacks<Events> = {
  -readonly [
    Key in keyof Events as Events[Key] extends { lua: string; isFromLua?: undefined } ? Key : never
  ]?: (...args: Extract<Deserialized<EventArguments<Events[Key]>>, unknown[]>) => unknown;
};

/** Set while a transaction's function runs. That function cannot wait, so no other code runs meanwhile. */
export const transactionFunction = { isRunning: false };

/** For a call that acts or waits. */
export function refuseInTransaction(name: string): void {
  if (transactionFunction.isRunning)
    throw new Error(`${name} is not allowed in a transaction, whose function may run more than once`);
}

export function deserializeData(bytes: unknown): unknown {
  // A room that the matchmaker has made has options of no bytes.
  return bytes === undefined || (bytes as Uint8Array).length === 0
    ? undefined
    : deserialize(bytes as Uint8Array);
}

/** Applies `convert` to each part of a value that is declared as `data`. */
export function mapData(declared: Type, value: unknown, convert: (part: unknown) => unknown): unknown {
  const { type } = unwrap(declared);
  if (type === "data") return convert(value);
  if (typeof type === "string" || value === undefined) return value;
  if ("list" in type) return [...(value as unknown[])].map((item) => mapData(type.list, item, convert));
  if (!("record" in type)) return value;
  const record = { ...(value as Record<string, unknown>) };
  for (const [key, field] of type.fields) record[key] = mapData(field, record[key], convert);
  return record;
}

/** The calls of one Lua owner, such as `DS.World`, as a TypeScript room has them. One that waits returns a promise. */
export function methodsOf<D extends Declaration & { calls: object }, Impl, const Owner extends string>(
  declaration: D,
  implementation: Impl,
  owner: Owner,
): Methods<D, Impl, Owner> {
  const members: Record<string, unknown> = {};
  for (const [key, call] of Object.entries<NonNullable<Declaration["calls"]>[string]>(declaration.calls)) {
    const { parameters = [], results = [] } = call;
    if (call.isLua || splitName(call.lua).owner !== owner) continue;
    const body = (implementation as Record<string, (...args: unknown[]) => unknown>)[key];
    const wait = (...args: unknown[]): Promise<unknown> =>
      new Promise((resolve, reject) => {
        const later = body(...parameters.map(([, type], at) => mapData(type, args[at], serialize)));
        (later as Later<unknown>)((result, problem) => {
          if (problem !== undefined) reject(new Error(problem));
          else resolve(results.length === 1 ? mapData(results[0][1], result, deserializeData) : result);
        });
      });
    const method = call.effect === "waits" ? wait : body;
    const guarded = (...args: unknown[]): unknown => (refuseInTransaction(key), method(...args));
    members[key] = call.role === "field" ? body() : call.effect === "reads" ? body : guarded;
  }
  return members as Methods<D, Impl, Owner>;
}
