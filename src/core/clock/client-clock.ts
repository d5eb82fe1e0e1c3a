import type { ByteTools } from "../codec/adapter.js";
import { CLOCK_ID, type ToDs } from "../rpc/calls.js";
import type { Scheduler } from "../time/scheduler.js";
import type { Clock } from "./clock.js";
import { OffsetEstimator } from "./offset-estimator.js";
import { ProbeFormat } from "./probe-format.js";
import { BURST_PROBES, Prober } from "./prober.js";

const ANSWERS_UNTIL_READY = 5;
/** A correction makes the clock run this much faster or slower, unless it is too large to wait for. */
const SLEW = 0.05;
const LARGEST_SLEWED_MS = 250;
/** The prober reads the device's clock each second, so a gap longer than this means that the device has slept. */
const LONGEST_TRUSTED_GAP_MS = 5000;
/** Some hosts tell the date only to the second. */
const DATE_RESOLUTION_MS = 1100;

/** A client's estimate of the server's time. Its own times are in milliseconds. */
export class ClientClock<Bytes> implements Clock {
  private readonly offsetEstimator = new OffsetEstimator();
  private readonly format: ProbeFormat<Bytes>;
  private readonly prober: Prober;
  private peer: ToDs<Bytes> | undefined = undefined;
  private hasEstimate = false;
  /** How many probes have been answered in this session. */
  private answers = 0;
  /** For this many more answers the estimate is new, and is followed without slewing. */
  private answersUntilSlewing = 0;
  /** How far the clock was ahead of the estimate when that last changed. */
  private lead = 0;
  private correctedAt = 0;
  private lastReadAt = 0;
  /**
   * A device's clock may count a sleep as too long, and our time cannot go back. So a sleep counts only once the
   * server has answered.
   */
  private unconfirmedSleep = 0;
  private latestReturned = -Infinity;
  private dateLeadAtAnswer = 0;

  constructor(
    private readonly scheduler: Scheduler,
    tools: ByteTools<Bytes>,
    private readonly onReady: (this: void) => void,
  ) {
    this.format = new ProbeFormat(tools);
    this.prober = new Prober(
      scheduler,
      (now) => this.detectSleep(now),
      (number) => this.sendProbe(number),
    );
  }

  now(): number {
    return this.monotonicTime(this.scheduler.now());
  }

  isReady(): boolean {
    return this.answers >= ANSWERS_UNTIL_READY;
  }

  roundTrip(): number {
    this.prober.noteRead(this.scheduler.now());
    return this.offsetEstimator.roundTrip / 1000;
  }

  oneWayDelay(): number {
    return this.roundTrip() / 2;
  }

  errorBound(): number {
    const now = this.scheduler.now();
    const offset = this.monotonicTime(now) - now;
    // Some devices' clocks stand still during a sleep, which then shows only in their date.
    const mayHaveSlept =
      this.unconfirmedSleep > 0 || this.dateLead(now) - this.dateLeadAtAnswer > DATE_RESOLUTION_MS;
    return this.isReady() && !mayHaveSlept ? this.offsetEstimator.errorBound(offset, now) / 1000 : Infinity;
  }

  /** A session has begun. Unless it is with the server of the last one, the estimate starts afresh. */
  start(peer: ToDs<Bytes>, isSameServer = false): void {
    if (!isSameServer) this.stop();
    this.peer = peer;
    this.prober.start();
    if (!this.isReady()) return;
    this.prober.isSteady = true;
    // Each session has its event, and the game must first hear of the join.
    this.scheduler.soon(() => {
      if (this.peer === peer) this.onReady();
    });
  }

  /** The client is changing rooms. The clock stays usable, and sends no probes until `start`. */
  pause(): void {
    this.prober.stop();
    this.peer = undefined;
  }

  /** The game has sent a message. A room may want the present round trip of a client that sends many. */
  noteMessage(): void {
    this.prober.messages++;
  }

  /** The link is back, perhaps over another network. */
  resume(): void {
    this.prober.burst();
  }

  stop(): void {
    this.prober.stop();
    this.offsetEstimator.clear();
    this.peer = undefined;
    this.answers = 0;
    this.unconfirmedSleep = 0;
  }

  /** Takes the body of a push with `CLOCK_ID`, whatever it holds. */
  receive(bytes: Bytes): void {
    const { format, prober } = this;
    const now = this.scheduler.now();
    this.detectSleep(now);
    const sentAt = format.readAnswer(bytes) ? prober.takeAnswered(format.number) : undefined;
    if (sentAt === undefined) return;
    this.correct(sentAt, format.serverTime, now);
    this.answers++;
    if (this.answers !== ANSWERS_UNTIL_READY) return;
    prober.isSteady = true;
    this.latestReturned = -Infinity;
    this.onReady();
  }

  private sendProbe(number: number): void {
    const { format } = this;
    const roundTrip =
      this.answers > 0 && format.asksForRoundTrip ? this.offsetEstimator.roundTrip : undefined;
    this.peer!.request(CLOCK_ID, 0, format.probe(number, roundTrip));
  }

  private correct(sentAt: number, serverTime: number, now: number): void {
    const before = this.offsetAt(now);
    const isContinuous = this.offsetEstimator.add(sentAt, serverTime, now);
    if (!isContinuous) this.prober.burst();
    if (!isContinuous || this.unconfirmedSleep > 0) this.answersUntilSlewing = BURST_PROBES;
    const lead = before - this.offsetEstimator.offsetAt(now);
    this.lead = this.answersUntilSlewing > 0 || Math.abs(lead) > LARGEST_SLEWED_MS ? 0 : lead;
    this.answersUntilSlewing = Math.max(this.answersUntilSlewing - 1, 0);
    this.correctedAt = now;
    this.unconfirmedSleep = 0;
    this.dateLeadAtAnswer = this.dateLead(now);
    this.hasEstimate = true;
  }

  private dateLead(now: number): number {
    const { date } = this.scheduler;
    return date === undefined ? 0 : date() - now;
  }

  /** The estimated server time. Where the estimate steps backwards, this stands still until it has caught up. */
  private monotonicTime(now: number): number {
    this.detectSleep(now);
    this.prober.noteRead(now);
    const time = now + this.offsetAt(now) - this.unconfirmedSleep;
    if (!this.isReady() || time > this.latestReturned) this.latestReturned = time;
    return this.latestReturned;
  }

  private offsetAt(now: number): number {
    if (!this.hasEstimate) return this.scheduler.origin;
    const slewed = SLEW * (now - this.correctedAt);
    return this.offsetEstimator.offsetAt(now) + this.lead - Math.max(-slewed, Math.min(slewed, this.lead));
  }

  private detectSleep(now: number): void {
    const gap = now - this.lastReadAt;
    this.lastReadAt = now;
    if (gap <= LONGEST_TRUSTED_GAP_MS || !this.isReady()) return;
    this.unconfirmedSleep += gap;
    this.prober.giveUpWaiting();
  }
}
