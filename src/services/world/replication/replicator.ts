import { ByteReader } from "../../../core/js/byte-reader.js";
import { MOST_TICKS_BEHIND } from "../../../core/time/ticker.js";
import type { Scene } from "./scene.js";
import { View, type Viewer } from "./view.js";

const reader = new ByteReader();

/** The server's half of replication, for one room. */
export class Replicator {
  private readonly views = new Map<number, View>();
  private dueAt = -Infinity;
  private epoch: number | undefined;
  private time = 0;

  constructor(private readonly scene: Scene) {}

  join(uid: number, viewer: Viewer): void {
    this.views.set(uid, new View(this.scene, uid, viewer));
  }

  leave(uid: number): void {
    this.views.delete(uid);
  }

  /** Takes the body of a message with `KEYFRAME_ACK_ID`, whatever it holds. */
  acknowledge(uid: number, bytes: Uint8Array): void {
    reader.open(bytes);
    this.views.get(uid)?.acknowledge(reader.varint(true));
  }

  /** Sends one tick. `now` is the shared clock's time, and `period` the tick's length, both in milliseconds. Returns whether nothing is left to tell. */
  send(now: number, period: number): boolean {
    // Every tick moves things equally far, so one that runs late is stamped with when it was due.
    const isOnSchedule = now - this.dueAt <= (MOST_TICKS_BEHIND + 2) * period;
    this.dueAt = isOnSchedule ? Math.min(this.dueAt + period, now) : now;
    const epoch = (this.epoch ??= Math.floor(now) - 1);
    this.time = Math.max(Math.round(this.dueAt - epoch), this.time + 1);
    const tick = { epoch, time: this.time, period: Math.ceil(period) };
    this.scene.endTick(this.time);
    let isTold = true;
    for (const view of this.views.values()) isTold = view.send(tick) && isTold;
    return isTold;
  }

  /** The next tick is not late, however long it takes to come. */
  rest(): void {
    this.dueAt = -Infinity;
  }
}
