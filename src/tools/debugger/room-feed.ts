import { Queue } from "../../core/collections.js";
import type { RoomEvent } from "../../server/room/events.js";
import type { Room } from "../../server/room/room.js";
import type { Feed } from "./yielding.js";

/** Keeps a stopped room's events until it runs again, and its players' requests from timing out. */
export class RoomFeed implements Feed {
  private readonly held = new Queue<RoomEvent>();

  /** `letGo` ends the room's stop for good. */
  constructor(
    private readonly room: Room,
    private readonly letGo: () => void,
  ) {
    room.hooks.onClosed.push(() => room.server.stops.end(room));
  }

  onAttach(): void {
    this.room.boundary?.stop("a debugger has attached");
  }

  pause(): void {
    const { room } = this;
    room.hold = (event) => this.hold(event);
    room.scheduler.pause();
    room.server.stops.begin(room);
    // Later, since the manager has yet to learn that the stopped handler has not answered.
    room.server.scheduler.soon(() => {
      for (const { uid } of room.members.connected())
        for (const replyId of room.runtime.manager.unanswered(uid)) this.extendTimeout(uid, replyId);
    });
  }

  resume(): void {
    const { room, held } = this;
    room.hold = undefined;
    room.scheduler.resume();
    room.server.stops.end(room);
    while (held.size > 0 && !this.isPaused()) this.pass(held.shift()!);
  }

  private isPaused(): boolean {
    return this.room.hold !== undefined;
  }

  private hold(event: RoomEvent): boolean {
    if (event.type === "tick" || event.type === "input") return true;
    // The seat must count at once. `OnPlayerJoin` waits at its first line.
    if (event.type === "join") return false;
    if (event.type === "stop" || event.type === "drain") {
      this.letGo();
      return false;
    }
    if (event.type !== "message") this.held.push(event);
    // The clock and replication have negative ids, and run no Lua.
    else if (event.id < 0 && event.replyId === 0) return false;
    else {
      this.held.push({ ...event, bytes: event.bytes && new Uint8Array(event.bytes) });
      if (event.replyId !== 0) this.extendTimeout(event.uid, event.replyId);
    }
    return true;
  }

  private pass(event: RoomEvent): void {
    const { room } = this;
    const problem = room.receive(event);
    if (event.type !== "prepareReload") return;
    const finish = this.held.shift() as RoomEvent & { type: "finishReload" };
    if (problem !== undefined)
      room.log("error", `The room has not taken the edit that was saved while it stood: ${problem}`);
    room.receive({ ...finish, takesEdit: finish.takesEdit && problem === undefined });
  }

  private extendTimeout(uid: number, replyId: number): void {
    const { members, runtime } = this.room;
    runtime.manager.extendTimeout(members.find(uid)!.peer, replyId, Infinity);
  }
}
