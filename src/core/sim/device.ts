import { Scheduler, type Timer } from "../time/scheduler.js";

/**
 * A simulated player's machine, driven by the `outer` scheduler, which has the true time. Its clock drifts, and
 * it may sleep or throttle its timers.
 */
export class Device {
  readonly scheduler: Scheduler;
  private offset: number;
  private readonly rate: number;
  private asleepUntil = -Infinity;
  private timerResolution = 0;
  private wakeTimer: Timer | undefined = undefined;

  /** `drift` is how much faster its clock runs: 0.0001 for 100 ppm. */
  constructor(
    private readonly outer: Scheduler,
    drift: number,
  ) {
    this.rate = 1 + drift;
    this.offset = -outer.now() * this.rate;
    this.scheduler = new Scheduler(
      () => Math.max(outer.now(), this.asleepUntil) * this.rate + this.offset,
      (deadline) => this.setWakeTimer(Math.min(deadline, this.scheduler.nextDeadline())),
    );
    this.scheduler.date = outer.now;
  }

  /** It runs no timer for `seconds`, of which its clock counts `counted`. Cut its network for as long. */
  sleep(seconds: number, counted: number): void {
    this.asleepUntil = this.outer.now() + seconds * 1000;
    this.offset += (counted - seconds) * 1000 * this.rate;
    this.setWakeTimer();
  }

  /** Its timers fire only every so many seconds, as in a hidden tab. 0 ends that. */
  throttle(seconds: number): void {
    this.timerResolution = seconds * 1000;
    this.setWakeTimer();
  }

  private setWakeTimer(deadline = this.scheduler.nextDeadline()): void {
    const { outer, scheduler, timerResolution } = this;
    outer.cancel(this.wakeTimer);
    if (deadline === Infinity) return;
    // The timer is set slightly late. With rounding, it could otherwise fire for ever just before the deadline.
    const due = (deadline - this.offset) / this.rate + 0.000001;
    const allowed = timerResolution > 0 ? Math.ceil(due / timerResolution) * timerResolution : due;
    this.wakeTimer = outer.at(Math.max(allowed, this.asleepUntil), () => {
      scheduler.run();
      this.setWakeTimer();
    });
  }
}
