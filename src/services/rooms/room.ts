import { defineRoomService } from "../../server/room/context.js";
import { room as declaration } from "./declaration.js";
import { Lobby, type RoomTerms } from "./lobby.js";

export const rooms = defineRoomService(declaration, (room) => ({
  name: () => room.lease.name,
  kind: () => room.lease.kind,
  epoch: () => room.lease.epoch,
  close: (reason: string = "the room has closed") => room.close(reason),
  lock: () => room.lock(true),
  unlock: () => room.lock(false),
  createRoom: (kind: string, options?: Uint8Array, terms?: RoomTerms) =>
    room.server.shared(Lobby).createRoom(kind, options, terms),
  listRooms: (kind: string, most?: number) => room.server.shared(Lobby).listRooms(kind, most),
  markLoaded: () => room.markLoaded(),
}));
