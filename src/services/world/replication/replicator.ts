import { ByteReader } from "../../../core/js/byte-reader.js";
import { MOST_TICKS_BEHIND } from "../../../core/time/ticker.js";
import type { Body } from "./body.js";
import { entryWriter } from "./entry-writer.js";
import type { Scene } from "./scene.js";
import { type Tick, View, type Viewer } from "./view.js";

const KEYFRAME_INTERVAL_MS = 200;
const reader = new ByteReader();

/** The server's half of replication, for one room. */
export class Replicator {
  /** The length of a tick, in milliseconds. */
  period = 0;
  private readonly views = new Map<number, View>();
  private dueAt = -Infinity;
  private epoch: number | undefined;
  private time = 0;
  private keyframesDueAt = -Infinity;

  constructor(
    private readonly scene: Scene,
    /** Hears of the room's first player who sees nothing because its view has no centre. */
    private onMissingView?: (uid: number) => void,
  ) {}

  /** A player has a seat, so the game can choose its view. Nothing is sent before `join`. */
  expect(uid: number): void {
    this.scene.addInterest(uid);
  }

  join(uid: number, viewer: Viewer): void {
    this.views.set(uid, new View(this.scene, this.scene.addInterest(uid), viewer));
  }

  leave(uid: number): void {
    this.views.delete(uid);
    this.scene.interests.delete(uid);
  }

  /** Takes the body of a message with `KEYFRAME_ACK_ID`. Malformed bytes do no harm. */
  acknowledge(uid: number, bytes: Uint8Array | undefined): void {
    if (bytes !== undefined) reader.open(bytes);
    this.views.get(uid)?.acknowledge(bytes && reader.varint(true));
  }

  /** Sends one tick. `now` is the shared clock's time, and `period` the tick's length, both in milliseconds. Returns whether every client is up to date. */
  send(now: number, period: number): boolean {
    // Every tick moves things equally far, so a tick that runs late is stamped with when it was due.
    const isOnSchedule = now - this.dueAt <= (MOST_TICKS_BEHIND + 2) * period;
    this.dueAt = isOnSchedule ? Math.min(this.dueAt + period, now) : now;
    const epoch = (this.epoch ??= Math.floor(now) - 1);
    const previousTime = this.time;
    this.time = Math.max(Math.round(this.dueAt - epoch), this.time + 1);
    this.period = period;
    const tick = this.startTick(epoch, previousTime, period);
    let isUpToDate = true;
    for (const view of this.views.values()) {
      isUpToDate = view.send(tick) && isUpToDate;
      if (!view.interest.lacksView) continue;
      this.onMissingView?.(view.interest.uid);
      this.onMissingView = undefined;
    }
    return isUpToDate;
  }

  /** The shared clock's time with which the last tick was stamped. */
  get tickTime(): number {
    return (this.epoch ?? 0) + this.time;
  }

  /** An upper bound on a player's recent round trips, in milliseconds. Undefined for a UID that has no view. */
  slowestRoundTrip(uid: number): number | undefined {
    const view = this.views.get(uid);
    return view && view.slowestAnswer + this.period;
  }

  /**
   * The moment of a body's past that a player's screen shows at a render time. A client has no poses from before the body
   * came into its view, so it holds the first one until the render time gets there.
   */
  shownTime(uid: number, body: Body, renderTime: number): number {
    const epoch = this.epoch ?? 0;
    const enteredAt = this.views.get(uid)?.enteredAfter(body, renderTime - epoch);
    return enteredAt === undefined ? renderTime : epoch + enteredAt;
  }

  /** Call this when ticks pause, so that the first tick after the pause does not count as late. */
  rest(): void {
    this.dueAt = -Infinity;
  }

  private startTick(epoch: number, previousTime: number, period: number): Tick {
    const { time } = this;
    if (time - this.keyframesDueAt >= KEYFRAME_INTERVAL_MS) this.keyframesDueAt = time;
    this.scene.endTick(time);
    entryWriter.startTick(time);
    return { epoch, time, previousTime, period: Math.ceil(period), keyframesDueAt: this.keyframesDueAt };
  }
}
