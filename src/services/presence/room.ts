import type { Later } from "../../api/implementation.js";
import { methodsOf, refuseInTransaction } from "../../api/typescript-methods.js";
import type { MessageTypes, NameOf, Untyped } from "../../core/js/typed.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import { encodeByName, luaCodec } from "../messaging/encoded.js";
import { room as declaration } from "./declaration.js";
import { Presence } from "./presence.js";

export interface PlayerPushes<P extends MessageTypes<P> = Untyped> {
  /** Pushes a message to a player in whichever room. Returns 0, or a `NetError` code if it cannot go. */
  sendToPlayer<Name extends NameOf<P>>(uid: number, name: Name, message: P[Name]["write"]): number;
}

function sharedCalls({ server }: RoomContext) {
  return {
    findPlayer: (uid: number) => server.shared(Presence).find(uid),
    movePlayer: (uid: number, room: string): Later<boolean> => server.shared(Presence).move(uid, room),
  };
}

export const presence = defineRoomService(
  declaration,
  (room) => ({
    ...luaCodec(room),
    ...sharedCalls(room),
    locate: (uids: Iterable<number>) => room.server.shared(Presence).locate(uids),
    push: (uid: number, id: number, bytes: Uint8Array | undefined) =>
      room.server.shared(Presence).push(uid, room.game.protocol.route(id)!.constant, bytes),
  }),
  (room) => ({
    ...methodsOf(declaration, sharedCalls(room), "DS.Players"),
    /** The rooms of up to 1,000 players, in one round trip: by UID, for those who are in a room. */
    findPlayers: (uids: Iterable<number>) =>
      new Promise<Map<number, string>>((resolve, reject) => {
        refuseInTransaction("findPlayers");
        room.server.shared(Presence).locate(uids)((found, problem) => {
          if (found === undefined) reject(new Error(problem));
          else resolve(new Map(found.map((player) => [player.uid, player.room])));
        });
      }),
    sendToPlayer(uid: number, name: string, message: unknown): number {
      refuseInTransaction("Sending a message");
      return room.server.shared(Presence).push(uid, name, encodeByName(room, name, message)?.bytes);
    },
  }),
);
