import { defineRoomService } from "../../server/room/context.js";
import { room as declaration } from "./declaration.js";

export const players = defineRoomService(declaration, ({ members }) => ({
  players: () => members.uids(),
  kick: (uid: number, reason: string = "kicked") => members.kick(uid, reason),
}));
