import type { Writer } from "../../core/codec/adapter.js";
import { ByteWriter } from "../../core/js/byte-writer.js";
import { SNAPSHOT_ID } from "../../core/replica/format.js";
import type { Entity } from "../world/entity.js";
import type { FloatFields } from "./float-fields.js";
import { InputBuffer } from "./input-buffer.js";
import type { InputFormat } from "./input-format.js";
import type { Owner } from "./owner.js";
import { ControlMessage } from "./portable/format.js";
import { writeLayout } from "./portable/input-layout.js";
import { writeSnapshot } from "./portable/snapshot.js";

/** How one entity is stepped. With another protocol or definition, the entity gets a new control. */
export interface SetUp {
  readonly kind: string;
  readonly format: InputFormat;
  readonly rate: number;
  readonly floats: FloatFields | undefined;
}

/** Each snapshot repeats the fields that have changed since the last baseline, so past this size it becomes one. */
const LARGEST_SNAPSHOT_BYTES = 200;
/** A snapshot's time is a `uint` of milliseconds, so a control starts again before that runs out. */
const LONGEST_CONTROL_MS = 2 ** 30;
/** A control starts again if its first tick finds more than this many seconds of inputs, since all later ones would wait behind them. */
const LONGEST_FIRST_BURST_SECONDS = 0.5;

const scratch = new ByteWriter();

/** A predicted entity on the server: its inputs, and what its owner has been told of it. */
export class Control {
  buffer: InputBuffer;
  /** Undefined while no client predicts the entity. It then gets only fillers. */
  owner: Owner<Control> | undefined;
  /** What the owner knows the present run of inputs by. */
  number = 0;
  /** The shared clock's time at which that run started. */
  epoch = 0;
  /** How long before its step the last input's player saw what it saw, in milliseconds. Undefined after a filler. */
  viewAge: number | undefined;
  lateness = 0;
  disturbances = 0;
  /** Whether the room's Lua has been given `setUp`. */
  isSetUpKnown = false;
  private baselines = 0;
  private baselineVersion = 0;
  /** Under `dev`: the entity as its own last step left it. */
  private fingerprint = "";

  constructor(
    readonly entity: Entity,
    readonly setUp: SetUp,
    private readonly tickRate: number,
  ) {
    this.buffer = new InputBuffer(setUp.format, setUp.rate, tickRate);
  }

  needsStart(owner: Owner<Control>, time: number): boolean {
    const { ticks, received, hasFallenSilent } = this.buffer;
    const hasBegunLate =
      ticks === 1 && received / this.setUp.rate > LONGEST_FIRST_BURST_SECONDS + 1 / this.tickRate;
    return owner !== this.owner || hasFallenSilent || hasBegunLate || time - this.epoch > LONGEST_CONTROL_MS;
  }

  /** Begins a new run of inputs, and forgets those that wait. */
  start(owner: Owner<Control>, time: number, isDev: boolean): void {
    const { entity, setUp, buffer, tickRate } = this;
    const silentSeconds = owner === this.owner ? buffer.silentSeconds : 0;
    this.forgetOwner();
    this.buffer = new InputBuffer(setUp.format, setUp.rate, tickRate, buffer.credit, silentSeconds);
    this.owner = owner;
    this.number = ++owner.lastControl;
    this.epoch = time;
    this.baselines = this.baselineVersion = 0;
    owner.controls.set(this.number, this);
    owner.send(ControlMessage.Start, (writer) => {
      writer.varint(0, this.number);
      writer.varint(0, entity.id);
      for (const number of [setUp.rate, 1000 / tickRate, time]) writer.double(0, number);
      writer.varint(0, isDev ? 1 : 0);
      writeLayout(writer, setUp.format.layout.fields);
      this.writeBaseline(writer, time);
    });
  }

  stop(): void {
    this.owner?.send(ControlMessage.Stop, (writer) => writer.varint(0, this.number));
    this.forgetOwner();
  }

  forgetOwner(): void {
    this.owner?.controls.delete(this.number);
    this.owner = undefined;
  }

  sendSnapshot(owner: Owner<Control>, time: number): void {
    scratch.varint(0, this.number);
    this.writeSnapshot(scratch, time);
    if (scratch.size() <= LARGEST_SNAPSHOT_BYTES)
      return owner.member.link.push(SNAPSHOT_ID, scratch.finish(), true);
    scratch.reset();
    owner.send(ControlMessage.Baseline, (writer) => {
      writer.varint(0, this.number);
      this.writeBaseline(writer, time);
    });
  }

  /** Notes the entity as it is now. Unless its own step has just run, a change since the last call is a disturbance. */
  takeFingerprint(hasStepped: boolean): void {
    const { x, y, z, heading, jumps, state } = this.entity;
    const fingerprint = [x, y, z, heading, jumps, state?.version, this.buffer.dropped].join();
    if (!hasStepped && fingerprint !== this.fingerprint) this.disturbances++;
    this.fingerprint = fingerprint;
  }

  private writeBaseline(writer: Writer<Uint8Array>, time: number): void {
    this.baselines++;
    this.writeSnapshot(writer, time);
    this.baselineVersion = this.entity.state?.version ?? 0;
  }

  private writeSnapshot(writer: Writer<Uint8Array>, time: number): void {
    const { x, y, z, heading, jumps, state } = this.entity;
    const { stepped, received, due } = this.buffer;
    const { baselines, disturbances } = this;
    // prettier-ignore
    writeSnapshot(writer, {
      time: time - this.epoch, stepped, received, due, baselines, messages: this.owner!.messages, jumps, disturbances,
      x, y, z, heading,
    });
    if (state === undefined) writer.varint(0, 0);
    else state.writeSince(writer, this.baselineVersion);
  }
}
