import type { ByteTools, Reader, Writer } from "../codec/adapter.js";
import { Baseline } from "./baseline.js";
import { type Pose, zeroPose } from "./format.js";
import { InterpolationBuffer } from "./interpolation-buffer.js";
import type { Playback } from "./playback.js";
import { joinFields, readFields, type StateField } from "./state-bytes.js";

/** What a client shows of an entity that it predicts, in place of what the server has sent. */
export interface Prediction<Bytes> {
  state(): Bytes | undefined;
  poseInto(pose: Pose): Pose;
}

export interface Identity {
  readonly id: number;
  readonly kind: string;
  readonly owner: number | undefined;
  /** The full name of its state's message. */
  readonly stateType: string | undefined;
}

/** An entity in a client's view. */
export class SeenEntity<Bytes> implements Identity {
  readonly id: number;
  readonly kind: string;
  readonly owner: number | undefined;
  readonly stateType: string | undefined;
  /** Its state's message, encoded. */
  state: Bytes | undefined = undefined;
  readonly interpolationBuffer: InterpolationBuffer;
  baseline: Baseline;
  predicted: Prediction<Bytes> | undefined = undefined;
  /** The projectile of the client's own that the game has in place of this entity, and that projectile's id for this entity. */
  shownAs: SeenEntity<Bytes> | undefined = undefined;
  serverId: number | undefined = undefined;
  private fields: StateField<Bytes>[] = [];

  constructor(
    { id, kind, owner, stateType }: Identity,
    readonly playback: Playback,
    time: number,
    pose: Pose,
  ) {
    this.id = id;
    this.kind = kind;
    this.owner = owner;
    this.stateType = stateType;
    this.interpolationBuffer = new InterpolationBuffer(time, pose);
    this.baseline = new Baseline(time, pose);
  }

  /** Where to show it now, in metres and radians. */
  pose(): Pose {
    return this.predicted?.poseInto(zeroPose()) ?? this.interpolationBuffer.poseAt(this.playback.time());
  }

  readState(reader: Reader<Bytes>, writer: Writer<Bytes>, tools: ByteTools<Bytes>): void {
    this.fields = readFields(reader, tools, this.fields);
    this.state = tools.keep(joinFields(writer, this.fields));
  }
}
