import type { Room } from "../../server/room/room.js";
import type { Playback } from "../replay/playback.js";
import { Debuggee, type Stop } from "./debuggee.js";

/**
 * Stands still by blocking the thread, which only a replay can afford. In return it stops at any line, and the room's
 * events, its order of calls and even its addresses stay those of the record.
 */
export class BlockingDebuggee extends Debuggee {
  private readonly playback: Playback;

  constructor(
    room: Room,
    folder: string,
    private readonly waitUntil: (isDone: () => boolean) => void,
  ) {
    super(`room ${room.lease.name}`, room.runtime.script!, folder, true);
    this.playback = room.boundary as Playback;
  }

  /** An expression must not use up the recorded answers and readings of the clock. */
  protected override aside<Result>(body: () => Result): Result {
    const { playback } = this;
    const { isInRoom } = playback;
    const checksums = playback.checksums.values.slice();
    playback.isInRoom = false;
    const result = super.aside(body);
    playback.isInRoom = isInRoom;
    playback.checksums.values.set(checksums);
    return result;
  }

  protected stopAtLine(stop: Stop): boolean {
    this.begin(stop);
    this.waitUntil(() => this.stop === undefined);
    return true;
  }

  protected stopAtError(stop: Stop): boolean {
    this.stopAtLine(stop);
    return false;
  }

  protected run(): void {}

  protected onLineWhileStopped(): void {}
}
