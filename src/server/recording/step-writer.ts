import { ByteWriter } from "../../core/js/byte-writer.js";
import type { Scheduler } from "../../core/time/scheduler.js";
import type { RoomOptions } from "../room/room.js";
import { Checksums } from "./checksums.js";
import {
  FIRST_LINE_START,
  FORMAT_VERSION,
  type Header,
  type Note,
  type RecordedEvent,
  STEPS_PER_MS,
  toBlock,
  writeChecksum,
  writeEvent,
  writeNote,
} from "./format.js";
import { Secrets } from "./secrets.js";
import { writeValue } from "./values.js";
import { ownVersion } from "./version.js";
import type { Waits } from "./waits.js";

/** Where a recording's bytes go. */
export interface RecordingSink {
  write(bytes: Uint8Array): void;
  /** Without a reason, the room has closed. */
  end(reason: string | undefined): void;
}

/** During a step the clock stands still, until the script reads it and finds it this much further on. */
const CLOCK_STEP_MS = 1;
/** The system's clock may be this far from where the recording has it. */
const MOST_DRIFT_MS = 4;
const MOST_BLOCK_BYTES = 64 * 1024;

let timeZone: string | undefined;

const roundUp = (time: number): number => Math.ceil(time * STEPS_PER_MS) / STEPS_PER_MS;

/** What the room is doing outside itself: a call, or the nth send of this step. */
type During = string | number | undefined;

/** Writes one room's steps, and is that room's clock. A failure ends the recording, and never reaches the room. */
export class StepWriter {
  readonly checksums = new Checksums();
  readonly secrets: Secrets;
  /** How many steps have begun. */
  count = 0;
  during: During = undefined;
  sends = 0;
  /** Set once the room exists. */
  waits: Waits | undefined;
  private readonly writer = new ByteWriter();
  private readonly scheduler: Scheduler;
  private readonly tickSeconds: number;
  /** Undefined once the recording has ended. */
  private sink: RecordingSink | undefined;
  /** How much of the writer's content is whole steps. */
  private wholeBytes = 0;
  private depth = 0;
  private time: number;
  private stepTime: number;
  private clockReadings = 0;
  private skew: RecordedState<number> | undefined;
  private hasNotedMask = false;
  /** Set when the recording is to end after the present step. */
  private ending: { reason: string | undefined } | undefined;

  constructor({ server, lease, settings }: RoomOptions, sink: RecordingSink) {
    this.sink = sink;
    this.secrets = new Secrets(server.game.settings.http.secrets.map((name) => process.env[name]));
    this.scheduler = server.scheduler;
    this.tickSeconds = 1 / settings.tickRate;
    this.time = this.stepTime = roundUp(server.scheduler.now());
    const header: Header = {
      madeBy: ownVersion(),
      lease,
      origin: server.scheduler.origin,
      openedAt: this.time,
      timeZone: (timeZone ??= Intl.DateTimeFormat().resolvedOptions().timeZone),
      isDev: server.isDev,
    };
    writeValue(this.writer, header, this.secrets);
    const firstLine = Buffer.from(`${FIRST_LINE_START}${FORMAT_VERSION}\n`);
    sink.write(Buffer.concat([firstLine, toBlock(this.writer.finish())]));
  }

  /** Whether the room's own code is running. */
  get isInRoom(): boolean {
    return this.depth > 0 && this.during === undefined;
  }

  /** What the room sets up before its `start` event has the time of that event. */
  now(): number {
    return this.depth > 0 || this.count === 0 ? this.time : Math.max(this.time, this.scheduler.now());
  }

  readClock(): number {
    if (this.depth === 0) return this.now();
    const now = this.scheduler.now();
    this.clockReadings++;
    if (now - this.time >= CLOCK_STEP_MS)
      this.note(["clock", this.clockReadings, (this.time = roundUp(now))]);
    return this.time;
  }

  /** The system's clock is recorded as its distance from the room's, which seldom changes. */
  unixTime(system: () => number): number {
    const { scheduler } = this;
    this.skew ??= new RecordedState(this, "skew", 0, (last) => {
      const skew = system() - scheduler.origin - scheduler.now();
      return Math.abs(skew - last) > MOST_DRIFT_MS ? Math.round(skew) : last;
    });
    return Math.floor(scheduler.origin + this.readClock() + this.skew.read());
  }

  /** An event reaches the room. `leave` must follow, with the result. */
  enter(event: RecordedEvent): During {
    const { during } = this;
    this.during = undefined;
    if (this.depth++ > 0) this.note(["event", event, during]);
    else this.beginStep(event);
    return during;
  }

  leave(during: During): void {
    this.during = during;
    if (--this.depth === 0) this.endStep();
  }

  run<Result>(event: RecordedEvent, handle: () => Result): Result {
    const during = this.enter(event);
    try {
      return handle();
    } finally {
      this.leave(during);
    }
  }

  /** Runs code that a replay does not run. */
  outside<Result>(during: string, body: () => Result): Result {
    const outer = this.during;
    this.during = during;
    try {
      return body();
    } finally {
      this.during = outer;
    }
  }

  note(note: Note): void {
    if (this.sink === undefined || this.depth === 0) return;
    try {
      writeNote(this.writer, note, this.secrets);
    } catch (error) {
      this.fail(error);
    }
  }

  /** Gives the sink the steps that have ended. */
  flush(): void {
    if (this.depth > 0 || this.wholeBytes === 0) return;
    this.wholeBytes = 0;
    this.sink?.write(toBlock(this.writer.finish()));
  }

  end(reason: string | undefined): void {
    this.ending ??= { reason };
    if (this.depth === 0) this.close(this.ending.reason);
  }

  /** Ends the recording before the present step, which cannot be written. */
  fail(error: unknown): void {
    if (this.sink === undefined) return;
    const whole = this.writer.finish().subarray(0, this.wholeBytes);
    this.writer.raw(whole);
    this.close(`a value cannot be recorded: ${error instanceof Error ? error.message : String(error)}`);
  }

  private beginStep(event: RecordedEvent): void {
    if (this.count++ > 0) this.time = Math.max(this.time, roundUp(this.scheduler.now()));
    const before = this.stepTime;
    const elapsed = (this.time - before) * STEPS_PER_MS;
    this.stepTime = this.time;
    this.clockReadings = this.sends = 0;
    if (this.sink === undefined) return;
    try {
      writeEvent(this.writer, event, elapsed, this.tickSeconds, this.secrets);
      const waited = this.waits?.measure(event, this.time, before);
      if (waited !== undefined) writeNote(this.writer, ["waited", waited], this.secrets);
    } catch (error) {
      this.fail(error);
    }
  }

  private endStep(): void {
    const { writer } = this;
    const { values } = this.checksums;
    if (this.sink === undefined) return;
    for (let checked = 0; checked < values.length; checked++) {
      if (values[checked] === 0) continue;
      writeChecksum(writer, checked, values[checked]);
      values[checked] = 0;
    }
    if (this.secrets.hasMasked && !this.hasNotedMask) {
      this.hasNotedMask = true;
      writeNote(writer, ["masked"], this.secrets);
    }
    this.wholeBytes = writer.size();
    if (this.ending !== undefined) this.close(this.ending.reason);
    else if (this.wholeBytes > MOST_BLOCK_BYTES || this.count === 1) this.flush();
  }

  private close(reason: string | undefined): void {
    const { sink, writer } = this;
    if (sink === undefined) return;
    this.sink = undefined;
    writeEvent(writer, { type: "end", reason }, 0, this.tickSeconds, this.secrets);
    sink.write(toBlock(writer.finish()));
    sink.end(reason);
  }
}

/** Something that a room reads from outside. It keeps its value during a step, and only its changes are written. */
export class RecordedState<Value> {
  private readInStep = -1;

  /** A replay starts from the same `value`. */
  constructor(
    private readonly steps: StepWriter,
    private readonly key: string,
    private value: Value,
    private readonly measure: (last: Value) => Value,
  ) {}

  read(): Value {
    const { steps } = this;
    if (!steps.isInRoom) return this.measure(this.value);
    if (this.readInStep === steps.count) return this.value;
    this.readInStep = steps.count;
    const value = this.measure(this.value);
    if (value !== this.value) steps.note(["state", this.key, (this.value = value)]);
    return value;
  }
}
