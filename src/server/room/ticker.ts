import type { Scheduler } from "../../core/time/scheduler.js";
import { startTicker } from "../../core/time/ticker.js";

/** A room's tick, which rests while the room has no use for it. */
export class RoomTicker {
  private startedAt = 0;
  private stopTicker: (() => void) | undefined;
  private isResting = false;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly rate: number,
    private readonly tick: (seconds: number) => void,
  ) {}

  start(): void {
    this.startedAt = this.scheduler.now();
    this.isResting = true;
    this.wake();
  }

  readonly wake = (): void => {
    if (!this.isResting) return;
    this.isResting = false;
    this.stopTicker = startTicker(this.scheduler, this.rate, this.tick, this.startedAt);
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
  }
}
