import type { Scheduler } from "../../core/time/scheduler.js";
import { startTicker } from "../../core/time/ticker.js";

/** A room's tick, which rests while the room has no use for it. */
export class RoomTicker {
  private startedAt = 0;
  private stopTicker: (() => void) | undefined;
  private isResting = false;

  /** `tick` returns whether another is needed. */
  constructor(
    private readonly scheduler: Scheduler,
    private readonly rate: number,
    private readonly tick: (seconds: number) => boolean,
  ) {}

  start(): void {
    this.startedAt = this.scheduler.now();
    this.isResting = true;
    this.wake();
  }

  readonly wake = (): void => {
    if (!this.isResting) return;
    this.isResting = false;
    const onTick = (seconds: number): void => {
      if (this.tick(seconds) || this.stopTicker === undefined) return;
      this.stop();
      this.isResting = true;
    };
    this.stopTicker = startTicker(this.scheduler, this.rate, onTick, this.startedAt);
  };

  stop(): void {
    this.stopTicker?.();
    this.stopTicker = undefined;
    this.isResting = false;
  }
}
