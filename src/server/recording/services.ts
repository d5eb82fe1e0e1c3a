// Which of a service's calls leave the room. A recording has their answers, and a replay makes the others again.

import type { Declaration, InternalCall } from "../../api/declare.js";
import type { RoomContext, RoomService } from "../room/context.js";

export type Body = (...args: unknown[]) => unknown;

/** A call leaves the room unless its declaration says otherwise, so a new service is recorded as it is. */
export function outsideCallsOf({ calls, internal, isLocal }: Declaration): Map<string, InternalCall> {
  const all = Object.entries<InternalCall & { isLua?: true }>({ ...calls, ...internal });
  return new Map(
    all.filter(
      ([, call]) =>
        call.isLua !== true &&
        (call.effect === "waits" || !(isLocal ?? call.isLocal ?? call.isPure ?? false)),
    ),
  );
}

/** Where a call has the handle of a function of Lua's, or -1. An edited script may number its handles differently. */
export function handleIndexOf({ parameters = [] }: InternalCall): number {
  return parameters.findIndex(([name]) => name === "handle");
}

/** A view of `target` with some other members. Its methods still act on `target` itself. */
export function withMembers<Target extends object>(target: Target, members: Partial<Target>): Target {
  return new Proxy(target, {
    get(_, key) {
      if (key in members) return members[key as keyof Target];
      const value: unknown = Reflect.get(target, key);
      return typeof value === "function" ? (value as Body).bind(target) : value;
    },
  });
}

/** Makes a service whose calls out of the room go through `wrap`. Such a service gets `outside` as its room. */
export function implementAcross(
  name: string,
  { declaration, implement }: RoomService<unknown>,
  room: RoomContext,
  outside: () => RoomContext,
  wrap: (name: string, call: InternalCall, body: Body) => Body,
): object {
  const calls = outsideCallsOf(declaration);
  if (calls.size === 0) return implement(room);
  const own = implement(outside()) as Record<string, Body>;
  const wrapped = [...calls].map(([key, call]) => [key, wrap(`${name}.${key}`, call, own[key])] as const);
  return Object.assign(Object.create(own) as object, Object.fromEntries(wrapped));
}
