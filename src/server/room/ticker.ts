import type { Share } from "../../core/time/fair-queue.js";
import type { Scheduler } from "../../core/time/scheduler.js";
import { MOST_TICKS_BEHIND, startTicker } from "../../core/time/ticker.js";

/** A room's tick, which rests while the room has no use for it. */
export class RoomTicker {
  private startedAt = 0;
  private stopTicker: (() => void) | undefined;
  private isResting = false;
  /** The ticks that have fallen due while the room waited for its turn. */
  private owed = 0;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly share: Share,
    private readonly rate: number,
    private readonly tick: (seconds: number) => void,
  ) {}

  get isRunning(): boolean {
    return this.stopTicker !== undefined;
  }

  start(): void {
    this.startedAt = this.scheduler.now();
    this.isResting = true;
    this.wake();
  }

  readonly wake = (): void => {
    if (!this.isResting) return;
    this.isResting = false;
    this.stopTicker = startTicker(this.scheduler, this.rate, this.onDue, this.startedAt);
  };

  /** Stops until the next `wake`. A ticker that has been stopped for good stays so. */
  rest(): void {
    if (this.stopTicker === undefined) return;
    this.stop();
    this.isResting = true;
  }

  stop(): void {
    this.stopTicker?.();
    this.stopTicker = undefined;
    this.isResting = false;
    this.owed = 0;
  }

  private readonly onDue = (): void => {
    this.owed = Math.min(this.owed + 1, MOST_TICKS_BEHIND);
    this.share.run(this.takeTurn);
  };

  private readonly takeTurn = (): void => {
    if (this.owed === 0) return;
    this.owed--;
    this.share.start();
    this.tick(1 / this.rate);
    this.share.charge();
    if (this.owed > 0) this.share.run(this.takeTurn);
  };
}
