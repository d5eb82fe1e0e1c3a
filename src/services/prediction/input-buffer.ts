import type { Reader } from "../../core/codec/adapter.js";
import type { InputFormat } from "./input-format.js";
import { LARGEST_INPUT_BYTES, LONG_GAP, MASK_UNIT, RUN, WINDOW_SECONDS } from "./portable/format.js";
import type { InputValues } from "./portable/input-layout.js";

/** Equal inputs in a row share one. */
export interface Input {
  /** Undefined for an input that must not be stepped. */
  readonly bytes: Uint8Array | undefined;
  /** The time that its player's screen showed, less its own nominal time, in milliseconds. Undefined for a filler. */
  readonly viewOffset: number | undefined;
}

/** It is encoded when it is first stepped, since a client can send many more inputs than are stepped. */
class ReceivedInput implements Input {
  private encoded: Uint8Array | undefined = undefined;

  constructor(
    private readonly format: InputFormat,
    private readonly values: InputValues<Uint8Array>,
  ) {}

  get bytes(): Uint8Array | undefined {
    return (this.encoded ??= this.format.encode(this.values));
  }

  get viewOffset(): number {
    return this.values.slots[this.format.layout.timeSlot];
  }
}

/** What is stepped while a player's own inputs do not come. */
export const FILLER: Input = { bytes: new Uint8Array(0), viewOffset: undefined };

/** The buffer is deep enough for this share of the packets of the last seconds. */
const SHARE_IN_TIME = 0.9;
const HISTORY_SECONDS = 2;
/** A packet that is later than this was held up. Waiting as long for every packet would delay all of a player's actions. */
const DEEPEST_MS = 30;
/** The buffer gives up an input only if it is this much of one deeper than that needs, so that it does not flicker. */
const HYSTERESIS = 0.1;
/** Inputs are waited for this long, which outlasts a retransmission. Then fillers are stepped. */
const PATIENCE_SECONDS = 0.5;
/** After this long without an input, those that still come are too old to be stepped. */
const SILENCE_SECONDS = 1.25;
/** A client that sends less than this share of its inputs gets fillers between them, so that it cannot hover in slow motion. */
const SLOWEST_PACE = 0.5;
const ROUNDING = 1e-6;

const isRun = (head: number): boolean => head % MASK_UNIT >= RUN;

/**
 * One entity's inputs, from their arrival to their step. It lets a tick step an even number of them, as early as
 * their jitter allows, and never more than the time that has passed.
 */
export class InputBuffer {
  /** The last input that has arrived, that has been stepped, and that the present tick is to step. */
  received = 0;
  stepped = 0;
  due = 0;
  /** How many inputs were dropped because too many waited. */
  dropped = 0;
  /** How many ticks there have been since the first input, and how many of them found too few. */
  ticks = 0;
  lateTicks = 0;
  private readonly queue: Input[] = [];
  private values: InputValues<Uint8Array>;
  private latest: Input = { bytes: FILLER.bytes, viewOffset: 0 };
  /** Each recent packet's arrival, less the nominal time of its last input. */
  private readonly delays: number[] = [];
  private lastArrival = -Infinity;
  /** The least of those delays, and the one that the buffer waits for. */
  private quickest = 0;
  private awaited = 0;
  private hasNewDelays = false;
  private ready = 0;
  private fillers = 0;
  /** How many seconds the steps are behind the slowest pace. */
  private shortfall = 0;
  private readonly period: number;

  /** `credit` is how many steps the time that has passed still allows. */
  constructor(
    private readonly format: InputFormat,
    private readonly rate: number,
    private readonly tickRate: number,
    public credit = 0,
    public silentSeconds = 0,
  ) {
    this.values = format.layout.empty;
    this.period = 1000 / rate;
  }

  /** Whether inputs are overdue, and may yet come all at once. */
  get isStarved(): boolean {
    return this.received > 0 && this.silentSeconds > 0 && !this.hasFallenSilent;
  }

  get hasFallenSilent(): boolean {
    return this.received > 0 && this.silentSeconds > SILENCE_SECONDS + 1 / this.rate;
  }

  /** How long a packet that comes quickly waits for its step, in milliseconds. */
  get depth(): number {
    return this.awaited - this.quickest;
  }

  /** How much longer than the quickest packet the last stepped input has taken until now, in milliseconds. */
  lateness(now: number): number {
    return now - this.stepped * this.period - this.quickest;
  }

  /** Reads the changes of a packet that ends with input `last`. Returns false, and takes nothing, if it is malformed. */
  receive(reader: Reader<Uint8Array>, end: number, last: number, now: number): boolean {
    const { queue, format } = this;
    const window = Math.ceil(this.rate * WINDOW_SECONDS);
    if (last <= this.received) return true;
    if (last - this.received > window) return false;
    const waiting = queue.length;
    const indexOf = waiting - this.received - 1;
    let { values, latest } = this;
    let isSound = true;
    let head = 0;
    for (let number = 0; isSound && (isRun(head) ? number < last : reader.position() < end);) {
      if (isRun(head)) number++;
      else {
        head = reader.varint(true);
        const gap = (head % RUN) + (head % RUN === LONG_GAP ? reader.varint(true) : 0);
        number = number === 0 ? last - gap : number + gap + 1;
      }
      const changed = format.layout.readChange(reader, Math.floor(head / MASK_UNIT), values);
      isSound =
        number > Math.max(last - window, 0) &&
        number <= last &&
        reader.position() <= end &&
        changed.rest.length <= LARGEST_INPUT_BYTES;
      if (!isSound || number <= this.received) continue;
      while (queue.length < indexOf + number) queue.push(latest);
      values = changed;
      latest = new ReceivedInput(format, values);
    }
    if (!isSound) {
      queue.length = waiting;
      return false;
    }
    while (queue.length <= indexOf + last) queue.push(latest);
    this.values = values;
    this.latest = latest;
    this.noteArrival(last, now);
    const excess = Math.max(queue.length - window, 0);
    if (excess > 0) queue.splice(0, excess);
    this.stepped += excess;
    this.dropped += excess;
    return true;
  }

  /** Decides how many inputs this tick steps. */
  beginTick(now: number, seconds: number): void {
    const { queue, rate } = this;
    const perTick = rate * seconds;
    const patience = PATIENCE_SECONDS + 1 / rate;
    this.credit = Math.min(this.credit + perTick, patience * rate + perTick);
    this.silentSeconds = queue.length > 0 ? 0 : this.silentSeconds + seconds;
    this.shortfall = Math.max(this.shortfall, 0) + seconds;
    const isTooSlow = this.shortfall - queue.length / (rate * SLOWEST_PACE) > patience + seconds;
    this.fillers = this.silentSeconds > patience || isTooSlow ? (this.fillers % 1) + perTick : 0;
    if (this.received === 0) return;
    this.moveDue(now, perTick);
    const wanted = Math.floor(this.due + ROUNDING) - this.stepped;
    this.ready = Math.min(wanted, queue.length, Math.floor(this.credit + ROUNDING));
    this.ticks++;
    if (queue.length < wanted) this.lateTicks++;
  }

  /** The next input of this tick. */
  take(): Input | undefined {
    if (this.ready > 0) {
      this.ready--;
      this.countStep();
      this.stepped++;
      return this.queue.shift();
    }
    if (this.fillers < 1) return undefined;
    this.fillers--;
    this.countStep();
    return FILLER;
  }

  private countStep(): void {
    this.credit--;
    this.shortfall -= 1 / (this.rate * SLOWEST_PACE);
  }

  private noteArrival(last: number, now: number): void {
    const { delays } = this;
    const perTick = this.rate / this.tickRate;
    // The time that passed before a client's first input is not its to spend.
    if (this.received === 0) this.credit = Math.min(this.credit, 2 * perTick + 1);
    // Packets that come in one burst were held up by the first.
    if (now - this.lastArrival >= 1) {
      if (delays.push(now - last * this.period) > HISTORY_SECONDS * Math.min(this.rate, this.tickRate))
        delays.shift();
      this.hasNewDelays = true;
    }
    this.lastArrival = now;
    this.received = last;
  }

  /** The due input moves on by a tick's worth, and by whole inputs more or less where the buffer's depth should change. */
  private moveDue(now: number, perTick: number): void {
    if (this.hasNewDelays) this.measureDelays();
    const arrived = (now - this.awaited) / this.period;
    this.due = this.ticks === 0 ? Math.floor(arrived) : this.due + perTick;
    const slack = arrived - this.due;
    if (slack < -ROUNDING) this.due += Math.floor(slack);
    else if (slack > 1 + HYSTERESIS) this.due += Math.ceil((slack - HYSTERESIS - 1) / 2);
  }

  private measureDelays(): void {
    const { delays } = this;
    let quickest = Infinity;
    for (const delay of delays) quickest = Math.min(quickest, delay);
    // Taking off the few slowest one by one is cheaper than sorting them all.
    let awaited = quickest + DEEPEST_MS;
    for (let skipped = Math.floor(delays.length * (1 - SHARE_IN_TIME) + ROUNDING); skipped >= 0; skipped--) {
      let slowest = quickest;
      for (const delay of delays) if (delay < awaited && delay > slowest) slowest = delay;
      awaited = slowest;
    }
    this.quickest = quickest;
    this.awaited = awaited;
    this.hasNewDelays = false;
  }
}
