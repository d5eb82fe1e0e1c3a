import type { ByteTools, Reader, Writer } from "../../../core/codec/adapter.js";
import type { MessageType } from "../../../core/codec/protocol.js";
import { Slider } from "../../../core/navigation/slide.js";
import type { Pose } from "../../../core/replica/format.js";
import type { Prediction, SeenEntity } from "../../../core/replica/seen-entity.js";
import { joinFields, readFields, type StateField } from "../../../core/replica/state-bytes.js";
import type { Comparer, Difference, Frame } from "./difference.js";
import { WINDOW_SECONDS } from "./format.js";
import { InputLayout, readLayout } from "./input-layout.js";
import { InputSender } from "./input-sender.js";
import { Smoothing } from "./smoothing.js";
import { readSnapshot, type Snapshot } from "./snapshot.js";

/** What a predicted entity needs of its predictor. */
export interface PredictedContext<Bytes> {
  readonly tools: ByteTools<Bytes>;
  readonly writer: Writer<Bytes>;
  readonly comparer: Comparer<Bytes>;
  /** The moment that is being shown, by the scheduler's clock. */
  shownTime(): number;
  stateTypeOf(entity: SeenEntity<Bytes>): MessageType | undefined;
  /** These two run the game's functions. */
  sample(predicted: PredictedEntity<Bytes>, viewTime: number): Bytes;
  step(predicted: PredictedEntity<Bytes>, input: Bytes, isResimulating: boolean): void;
}

/** One run of an entity's inputs, from a Start to the next. Times are in milliseconds. */
export interface Control<Bytes> {
  readonly number: number;
  readonly rate: number;
  readonly tickPeriod: number;
  /** The shared clock's time at the start. */
  readonly epoch: number;
  readonly isDev: boolean;
  readonly sender: InputSender<Bytes>;
}

interface PendingStep<Bytes> {
  readonly number: number;
  readonly input: Bytes;
  after: Frame<Bytes>;
}

/** After a longer pause, as in a hidden tab, the missed inputs are not made up. */
const LONGEST_CATCH_UP_MS = 250;
/** An input keeps the view time that follows from the one before, unless that is off by more than this. */
const VIEW_TOLERANCE_MS = 4;
/** For each input that waits on the server past its time, the client samples this much slower, up to the most. */
const SLOWDOWN_PER_INPUT = 0.02;
const MOST_SLOWDOWN = 0.1;
/** Each frame pulls the steps this far towards falling between two frames, so that at equal rates every frame has one. */
const PHASE_PULL = 0.005;

export function readControl<Bytes>(
  reader: Reader<Bytes>,
  number: number,
  tools: ByteTools<Bytes>,
): Control<Bytes> {
  const rate = reader.double();
  const tickPeriod = reader.double();
  const epoch = reader.double();
  const isDev = reader.bool();
  const layout = new InputLayout(readLayout(reader), tools);
  const sender = new InputSender(layout, number, (rate * tickPeriod) / 1000, tools);
  return { number, rate, tickPeriod, epoch, isDev, sender };
}

/** An entity that this client steps ahead of the server. */
export class PredictedEntity<Bytes> implements Prediction<Bytes> {
  /** Undefined until the entity is in view. */
  entity: SeenEntity<Bytes> | undefined = undefined;
  /** Set while `Sample` or `Step` runs: what they read, and what `Step` changes. */
  working: Frame<Bytes> | undefined = undefined;
  /** The state that the game was last told of. */
  announced: Bytes | undefined = undefined;
  readonly slider = new Slider();
  /** When the next input is to be sampled, by the scheduler's clock. */
  nextAt = -Infinity;
  snapshot: Snapshot | undefined = undefined;
  /** These three are for the reports under `dev`. */
  corrections = 0;
  largestCorrection = 0;
  drift: Difference | undefined = undefined;
  private steps: PendingStep<Bytes>[] = [];
  private readonly smoothing: Smoothing<Bytes>;
  /** The frame after the last input that the server has stepped. */
  private confirmed: Frame<Bytes> = { x: 0, y: 0, z: 0, heading: 0, jumps: -1, state: undefined };
  private baseline: StateField<Bytes>[] = [];
  private baselines = 0;
  private period = 1;

  constructor(
    private readonly context: PredictedContext<Bytes>,
    readonly entityId: number,
    public control: Control<Bytes>,
  ) {
    this.smoothing = new Smoothing(this.confirmed);
  }

  restart(control: Control<Bytes>): void {
    this.control = control;
    this.steps = [];
    this.snapshot = undefined;
    this.baseline = [];
    this.baselines = 0;
  }

  state(): Bytes | undefined {
    return this.smoothing.current.state;
  }

  poseInto(pose: Pose): Pose {
    const { working } = this;
    if (working === undefined) {
      const now = this.context.shownTime();
      return this.smoothing.poseAt(now, this.fractionAt(now), pose);
    }
    pose.x = working.x;
    pose.y = working.y;
    pose.z = working.z;
    pose.heading = working.heading;
    return pose;
  }

  /** Samples and steps the inputs that are due. `viewTime` is the server's time that the screen shows. */
  advance(now: number, viewTime: number, isFrame: boolean): void {
    const { control, period } = this;
    if (now - this.nextAt > LONGEST_CATCH_UP_MS) this.nextAt = isFrame ? now - period / 2 : now;
    while (this.nextAt <= now && this.entity !== undefined) {
      if (this.steps.length < control.rate * WINDOW_SECONDS) {
        this.nextAt += period;
        this.stepNew(viewTime);
      } else {
        this.nextAt = now + LONGEST_CATCH_UP_MS;
        control.sender.repeat(false);
      }
    }
    if (isFrame) this.nextAt += (this.fractionAt(now) - 0.5) * period * PHASE_PULL;
  }

  /** Reads a snapshot and its fields. `messages` is how many pushes with `CONTROL_ID` have arrived. */
  read(reader: Reader<Bytes>, isBaseline: boolean, messages: number): void {
    const snapshot = readSnapshot(reader);
    const fields = readFields(reader, this.context.tools, this.baseline);
    const before = this.snapshot;
    if (isBaseline) {
      this.baseline = fields;
      this.baselines = snapshot.baselines;
    }
    if (snapshot.baselines !== this.baselines || (before !== undefined && snapshot.time <= before.time))
      return;
    const { x, y, z, heading, jumps, stepped, received, due } = snapshot;
    const backlog = Math.max(Math.min(Math.floor(due), received) - stepped, 0);
    this.snapshot = snapshot;
    this.period = (1000 / this.control.rate) * (1 + Math.min(backlog * SLOWDOWN_PER_INPUT, MOST_SLOWDOWN));
    this.control.sender.acknowledge(received, due);
    while (this.steps.length > 0 && this.steps[0].number <= stepped)
      this.confirmed = this.steps.shift()!.after;

    const truth = { x, y, z, heading, jumps, state: joinFields(this.context.writer, fields) };
    if (before === undefined || this.entity === undefined) return this.stepAgainFrom(truth);
    const difference = this.context.comparer.firstDifference(
      this.context.stateTypeOf(this.entity),
      this.confirmed,
      truth,
    );
    if (difference === undefined) return;
    // A message that is still on its way may be new ground, which would explain the difference.
    if (snapshot.disturbances === before.disturbances && snapshot.messages <= messages)
      this.drift ??= difference;
    this.noteCorrection(this.confirmed, truth);
    this.stepAgainFrom(truth);
  }

  /** Without `truth`, it is for ground that has changed under the steps. */
  stepAgainFrom(truth = this.confirmed): void {
    const now = this.context.shownTime();
    this.confirmed = truth;
    this.smoothing.correct(now, this.fractionAt(now), truth, () => {
      for (const step of this.steps) step.after = this.run(step.input, true);
    });
  }

  private noteCorrection(ours: Frame<Bytes>, truth: Frame<Bytes>): void {
    const distance = Math.sqrt((ours.x - truth.x) ** 2 + (ours.y - truth.y) ** 2 + (ours.z - truth.z) ** 2);
    this.corrections++;
    if (ours.jumps === truth.jumps) this.largestCorrection = Math.max(this.largestCorrection, distance);
  }

  private fractionAt(now: number): number {
    return Math.max(0, Math.min(1 - (this.nextAt - now) / this.period, 1));
  }

  private stepNew(viewTime: number): void {
    const { sender, epoch, rate } = this.control;
    const { layout } = sender;
    const number = sender.newest + 1;
    const nominal = epoch + (number * 1000) / rate;
    const kept = sender.values.slots[layout.timeSlot];
    const offset =
      Math.abs(viewTime - nominal - kept) <= VIEW_TOLERANCE_MS ? kept : Math.floor(viewTime - nominal + 0.5);
    this.working = this.smoothing.current;
    const sampled = this.context.sample(this, nominal + offset);
    this.working = undefined;
    sender.add(layout.split(sampled, offset));
    const input = layout.join(sender.values);
    this.steps.push({ number, input, after: this.run(input, false) });
  }

  private run(input: Bytes, isResimulating: boolean): Frame<Bytes> {
    const { x, y, z, heading, jumps, state } = this.smoothing.current;
    const frame = { x, y, z, heading, jumps, state };
    this.working = frame;
    this.context.step(this, input, isResimulating);
    this.working = undefined;
    this.smoothing.add(frame);
    return frame;
  }
}
