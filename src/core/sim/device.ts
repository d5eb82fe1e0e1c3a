import { Scheduler, type Timer } from "../time/scheduler.js";

/** A player's machine, run by the `world`'s scheduler: its clock drifts, and it may sleep or throttle its timers. */
export class Device {
  readonly scheduler: Scheduler;
  private offset: number;
  private readonly rate: number;
  private asleepUntil = -Infinity;
  private timerGrain = 0;
  private alarm: Timer | undefined = undefined;

  /** `drift` is how much faster its clock runs: 0.0001 for 100 ppm. */
  constructor(
    private readonly world: Scheduler,
    drift: number,
  ) {
    this.rate = 1 + drift;
    this.offset = -world.now() * this.rate;
    this.scheduler = new Scheduler(
      () => Math.max(world.now(), this.asleepUntil) * this.rate + this.offset,
      (deadline) => this.setAlarm(Math.min(deadline, this.scheduler.nextDeadline())),
    );
  }

  /** It runs no timer for `seconds`, of which its clock counts `counted`. Cut its network for as long. */
  sleep(seconds: number, counted: number): void {
    this.asleepUntil = this.world.now() + seconds * 1000;
    this.offset += (counted - seconds) * 1000 * this.rate;
    this.setAlarm();
  }

  /** Its timers fire only every so many seconds, as in a hidden tab. 0 ends that. */
  throttle(seconds: number): void {
    this.timerGrain = seconds * 1000;
    this.setAlarm();
  }

  private setAlarm(deadline = this.scheduler.nextDeadline()): void {
    const { world, scheduler, timerGrain } = this;
    world.cancel(this.alarm);
    if (deadline === Infinity) return;
    // A hair late, since rounding could otherwise ring it for ever just short of the deadline.
    const due = (deadline - this.offset) / this.rate + 0.000001;
    const allowed = timerGrain > 0 ? Math.ceil(due / timerGrain) * timerGrain : due;
    this.alarm = world.at(Math.max(allowed, this.asleepUntil), () => {
      scheduler.run();
      this.setAlarm();
    });
  }
}
