import { methodsOf } from "../../api/typescript-methods.js";
import { defineRoomService } from "../../server/room/context.js";
import { room as declaration } from "./declaration.js";

export const players = defineRoomService(
  declaration,
  ({ members }) => ({
    players: () => members.uids(),
    kick: (uid: number, reason: string = "kicked") => members.kick(uid, reason),
    roundTrip: (uid: number) => (members.find(uid)?.roundTrip ?? 0) / 1000,
  }),
  (room, implement) => {
    const own = implement(room);
    return {
      ...methodsOf(declaration, own, "DS"),
      /** In seconds, as the player's own clock has measured it; 0 until that is known. */
      roundTrip: own.roundTrip,
    };
  },
);
