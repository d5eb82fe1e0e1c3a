import type { Room } from "../room/room.js";
import type { RecordedEvent } from "./format.js";

/** A timer that comes sooner than this after its deadline counts as punctual. */
const PUNCTUAL_MS = 25;
/** The same for a tick that comes within this many periods of the tick before. */
const PUNCTUAL_PERIODS = 1.25;

/**
 * Measures how long a room has waited for each timer and tick. Without that, a replay of edited scripts could not tell
 * a late event from one that the recorded scripts did not need, and would add events that the room never had.
 */
export class Waits {
  private timerDueSince: number | undefined;
  private tickingSince: number | undefined;
  private lastTick = -Infinity;

  constructor(private readonly room: Pick<Room, "scheduler" | "isTicking">) {}

  /** Call this as each step begins. `before` is the time of the step before. Returns the wait, unless it is usual. */
  measure(event: RecordedEvent, time: number, before: number): number | undefined {
    const deadline = this.room.scheduler.nextDeadline();
    this.timerDueSince = deadline > time ? undefined : (this.timerDueSince ?? Math.max(deadline, before));
    this.tickingSince = this.room.isTicking ? (this.tickingSince ?? before) : undefined;
    if (event.type === "timer") {
      const waited = time - (this.timerDueSince ?? time);
      this.timerDueSince = undefined;
      return waited > PUNCTUAL_MS ? Math.ceil(waited) : undefined;
    }
    if (event.type !== "tick") return undefined;
    const isPunctual = time - this.lastTick <= event.seconds * 1000 * PUNCTUAL_PERIODS;
    const waited = time - (this.tickingSince ?? time);
    this.tickingSince = undefined;
    this.lastTick = time;
    return isPunctual ? undefined : Math.ceil(waited);
  }
}
