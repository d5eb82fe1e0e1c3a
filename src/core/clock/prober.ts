import { zeros } from "../collections.js";
import type { Scheduler, Task, Timer } from "../time/scheduler.js";
import { PROBE_NUMBERS } from "./probe-format.js";

export const BURST_PROBES = 8;
const BURST_GAP_MS = 100;
const STEADY_GAP_MS = 1000;
/** While a client is idle, the gap doubles up to this. */
const LONGEST_IDLE_GAP_MS = 8000;
/** Unanswered probes back off between these two gaps, since a team's own server may never answer probes. */
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 600_000;

/** Decides when probes go, and remembers when each went. Once started, it allocates nothing. */
export class Prober {
  /** Until this is set, the prober backs off while its probes go unanswered. */
  isSteady = false;
  /** How many messages the game has sent in the present second. With more than one, the client is not idle. */
  messages = 0;
  /** When the game last read the clock or was busy sending, and when the last probe went. */
  private activeAt = 0;
  private probedAt = 0;
  private timer: Timer | undefined = undefined;
  private burstLeft = 0;
  private retryGap = FIRST_RETRY_MS;
  private sent = 0;
  /** The probes before this one are answered, or given up. */
  private awaitedFrom = 0;
  private readonly sentAt = zeros(PROBE_NUMBERS);
  private readonly onDue: Task = () => this.probe();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly beforeProbe: (this: void, now: number) => void,
    private readonly send: (this: void, number: number) => void,
  ) {}

  start(): void {
    this.stop();
    this.retryGap = FIRST_RETRY_MS;
    this.activeAt = this.scheduler.now();
    this.timer = this.scheduler.at(this.activeAt, this.onDue);
  }

  stop(): void {
    this.scheduler.cancel(this.timer);
    this.timer = undefined;
    this.isSteady = false;
    this.burstLeft = 0;
    this.giveUpWaiting();
  }

  /** Sends several probes in quick succession, from now. */
  burst(): void {
    if (this.timer === undefined) return;
    if (this.burstLeft === 0) this.scheduler.move(this.timer, this.scheduler.now());
    this.burstLeft = BURST_PROBES;
  }

  /** The game has read the clock. If the client was idle until now, a probe goes at once. */
  noteRead(now: number): void {
    const { timer } = this;
    this.activeAt = now;
    if (!this.isSteady || now - this.probedAt <= STEADY_GAP_MS) return;
    if (timer !== undefined && timer.deadline > now) this.scheduler.move(timer, now);
  }

  giveUpWaiting(): void {
    this.awaitedFrom = this.sent;
  }

  /**
   * Returns when this probe was sent, or undefined if it is no longer awaited: an answer that a later one has
   * overtaken is useless.
   */
  takeAnswered(number: number): number | undefined {
    if (number < 0 || number >= PROBE_NUMBERS) return undefined;
    const newest = this.sent - 1;
    const probe = newest - ((newest + PROBE_NUMBERS - number) % PROBE_NUMBERS);
    if (probe < this.awaitedFrom) return undefined;
    this.awaitedFrom = probe + 1;
    this.retryGap = FIRST_RETRY_MS;
    return this.sentAt[number];
  }

  private probe(): void {
    const now = this.scheduler.now();
    this.beforeProbe(now);
    // The host has held the timer back, as in a hidden tab, so the latest probes are old.
    if (this.isSteady && now - this.timer!.deadline > STEADY_GAP_MS) this.burstLeft = BURST_PROBES;
    if (this.messages > 1) this.activeAt = now;
    this.messages = 0;
    const idleGap = Math.min(this.probedAt - this.activeAt, LONGEST_IDLE_GAP_MS);
    const isSkipped = this.isSteady && this.burstLeft === 0 && now - this.probedAt < idleGap;
    if (this.burstLeft > 0) this.burstLeft--;
    // The timer runs each second even so, since that is how a sleep is noticed.
    this.scheduler.move(this.timer!, now + this.takeGap());
    if (isSkipped) return;
    this.probedAt = now;
    const number = this.sent % PROBE_NUMBERS;
    this.sentAt[number] = now;
    this.sent++;
    this.send(number);
  }

  private takeGap(): number {
    if (this.burstLeft > 0) return BURST_GAP_MS;
    if (this.isSteady) return STEADY_GAP_MS;
    const gap = this.retryGap;
    this.retryGap = Math.min(gap * 2, LONGEST_RETRY_MS);
    return gap;
  }
}
