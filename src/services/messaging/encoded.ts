// Messages of the protocol as they go from one room to another. They go by name, since the two rooms may differ in
// their ids during a reload or a deploy.

import type { Route } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { checkOutcome, routeFinder } from "../../core/js/typed.js";
import { checkId } from "../../core/port.js";
import { describeFault, downLimits, encodeFailure } from "../../core/rpc/calls.js";
import type { RoomContext } from "../../server/room/context.js";

export interface Encoded {
  name: string;
  bytes: Uint8Array;
}

/** The message's bytes; or undefined if it is too large, which is logged; or the text of the caller's mistake. */
function encode(room: RoomContext, route: Route, message: unknown): Uint8Array | string | undefined {
  const { codec } = room.runtime;
  const bytes = codec.encode(route.type, message, downLimits(room.settings.limits));
  if (bytes !== undefined) return new Uint8Array(bytes);
  const outcome = encodeFailure({ codec, log: room.log }, route);
  return typeof outcome === "string" ? outcome : undefined;
}

/** For a TypeScript room. Gives undefined for a message that is too large. */
export function encodeByName(room: RoomContext, name: string, message: unknown): Encoded | undefined {
  const bytes = encode(room, routeFinder(room.game.protocol)(name), message);
  if (typeof bytes === "string") checkOutcome(bytes);
  return bytes instanceof Uint8Array ? { name, bytes } : undefined;
}

/** Gives undefined, and logs why, for bytes that do not fit this room's protocol. */
export function decode(room: RoomContext, route: Route, bytes: Uint8Array): unknown {
  const { codec } = room.runtime;
  const message = codec.decode(route.type, bytes, downLimits(room.settings.limits));
  if (message === undefined)
    room.log("warn", `Another room's message cannot be read: ${describeFault(route, codec.decodeFault())}`);
  return message;
}

export function luaCodec(room: RoomContext) {
  // In a reload's dry run, only the script has the new protocol.
  const { protocol } = room.runtime.script!.environment;
  return {
    checkId: (id: number | undefined) => checkId(protocol, id),
    encode(id: number, message: unknown): Uint8Array | undefined {
      const bytes = encode(room, protocol.route(id)!, message);
      if (typeof bytes === "string") throw new InputError(bytes);
      return bytes;
    },
  };
}
