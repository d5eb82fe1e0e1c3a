import { InputError } from "../../core/js/input-error.js";
import { RoomWatcher } from "../../server/room-watcher.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import { room as declaration } from "./declaration.js";
import { Lobby, type RoomTerms, type SeatOptions } from "./lobby.js";

/** Returns the function that has a room told when another has closed. */
function watcherOf(room: RoomContext): (name: string) => void {
  const watched = new Map<string, () => void>();
  room.hooks.onClosed.push(() => watched.forEach((stop) => stop()));
  return (name) => {
    if (typeof name !== "string") throw new InputError("expected a room's name");
    if (watched.has(name) || room.state === "closed") return;
    const onClosed = (reason: string): void => {
      watched.delete(name);
      room.inbox.post(() => room.receive({ type: "roomClosed", name, reason }));
    };
    watched.set(name, room.server.shared(RoomWatcher).watch(name, onClosed));
  };
}

export const rooms = defineRoomService(declaration, (room) => {
  let watch: ((name: string) => void) | undefined;
  const watchRoom = (name: string): void => (watch ??= watcherOf(room))(name);
  return {
    name: () => room.lease.name,
    kind: () => room.lease.kind,
    epoch: () => room.lease.epoch,
    close: (reason: string = "the room has closed") => room.close(reason),
    lock: () => room.lock(true),
    unlock: () => room.lock(false),
    createRoom: (kind: string, options?: Uint8Array, terms?: RoomTerms) =>
      room.server.shared(Lobby).createRoom(kind, options, terms, watchRoom),
    listRooms: (kind: string, most?: number) => room.server.shared(Lobby).listRooms(kind, most),
    addSeats: (name: string, uids: Iterable<number>, options?: SeatOptions) =>
      room.server.shared(Lobby).addSeats(name, uids, options),
    isSpectator: (uid: number) => room.seats.isSpectator(uid),
    watchRoom,
    markLoaded: () => room.markLoaded(),
  };
});
