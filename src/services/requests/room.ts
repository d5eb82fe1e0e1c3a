import type { Implementation } from "../../api/implementation.js";
import { InputError } from "../../core/js/input-error.js";
import { findRoute } from "../../core/js/typed.js";
import { NetError } from "../../core/rpc/net-error.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import { decode, luaCodec } from "../messaging/encoded.js";
import { room as declaration } from "./declaration.js";
import { handleRequests, LONGEST_TIMEOUT_SECONDS, type Reply, sendRequest } from "./exchange.js";
import { RoomRequests } from "./typed-requests.js";

function implementForLua(room: RoomContext): Implementation<typeof declaration> {
  const unanswered = new Map<number, (reply: Reply) => void>();
  let lastTicket = 0;
  const routeOf = (id: number) => room.game.protocol.route(id)!;

  function withId({ code, name, bytes }: Reply): object {
    if (name === undefined) return { code };
    const id = findRoute(room.game.protocol, name)?.id;
    return id === undefined ? { code: NetError.E_BAD_REPLY } : { code, id, bytes };
  }

  return {
    ...luaCodec(room),
    decode: (id, bytes) => decode(room, routeOf(id), bytes),
    listen: (handle) =>
      handleRequests(room, ({ from, name, bytes }, reply) => {
        const id = findRoute(room.game.protocol, name)?.id;
        if (id === undefined) return reply({ code: NetError.E_NO_HANDLER });
        const ticket = ++lastTicket;
        unanswered.set(ticket, reply);
        room.receive({ type: "result", handle, values: [ticket, from, id, bytes] });
        return () => void unanswered.delete(ticket);
      }),
    send(to, id, bytes, seconds) {
      if (seconds !== undefined && !(seconds > 0 && seconds <= LONGEST_TIMEOUT_SECONDS))
        throw new InputError(`Timeout must be above 0 and at most ${LONGEST_TIMEOUT_SECONDS} seconds`);
      const message = { name: routeOf(id).constant, bytes };
      return (done) => sendRequest(room, to, message, seconds, (reply) => done(withId(reply)));
    },
    reply(ticket, code, id, bytes) {
      unanswered.get(ticket)?.(id === undefined ? { code } : { code, name: routeOf(id).constant, bytes });
      return unanswered.delete(ticket);
    },
  };
}

export const requests = defineRoomService(declaration, implementForLua, (room) => ({
  rooms: new RoomRequests(room),
}));
