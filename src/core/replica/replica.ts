import type { Clock } from "../clock/clock.js";
import type { ByteTools, Reader, Writer } from "../codec/adapter.js";
import type { ToDs } from "../rpc/calls.js";
import { Baseline, FLAGS_END, readDifference } from "./baseline.js";
import { Change, KEYFRAME_ACK_ID, readPose, zeroPose } from "./format.js";
import { Playback } from "./playback.js";
import { SeenEntity } from "./seen-entity.js";
import type { ReceivedPose } from "./interpolation-buffer.js";

/** What one tick has done to a client's view. Movement causes no event. */
export interface EntityEvents<Bytes> {
  readonly removed: SeenEntity<Bytes>[];
  readonly added: SeenEntity<Bytes>[];
  readonly changed: SeenEntity<Bytes>[];
}

/** A client's half of replication, for one session. */
export class Replica<Bytes> {
  /** By handle. An entity gets a new handle whenever it is added or jumps, so no late or early pose is misread. */
  private readonly entities = new Map<number, SeenEntity<Bytes>>();
  readonly playback: Playback;
  private readonly reader: Reader<Bytes>;
  private readonly writer: Writer<Bytes>;
  private readonly received: ReceivedPose = { time: 0, pose: zeroPose(), isJump: false };
  private lastHandle = 0;
  private keyframe = 0;

  constructor(
    private readonly tools: ByteTools<Bytes>,
    clock: Clock,
    private readonly peer: ToDs<Bytes>,
  ) {
    this.playback = new Playback(clock);
    this.reader = tools.newReader();
    this.writer = tools.newWriter();
  }

  all(): SeenEntity<Bytes>[] {
    return [...this.entities.values()].map((entity) => entity.shownAs ?? entity);
  }

  withId(id: number): SeenEntity<Bytes> | undefined {
    return [...this.entities.values()].find((entity) => entity.id === id);
  }

  /** Takes the body of a push with `CHANGES_ID`. */
  readChanges(bytes: Bytes): EntityEvents<Bytes> {
    const { reader, playback } = this;
    const events: EntityEvents<Bytes> = { removed: [], added: [], changed: [] };
    const end = reader.open(bytes);
    const time = reader.double();
    playback.period = reader.varint(true);
    playback.onPacket(time);
    while (reader.position() < end) {
      const change: Change = reader.varint(true);
      if (change === Change.Add) events.added.push(this.readAdd(time));
      else if (change === Change.Keyframe) this.readKeyframe(time, end);
      else if (!this.readChangeOfKnown(change, time, events)) break;
    }
    return events;
  }

  /** Takes the body of a push with `POSES_ID`. */
  readPoses(bytes: Bytes): void {
    const end = this.reader.open(bytes);
    const time = this.reader.double();
    const keyframe = this.reader.varint(true);
    // The anchors of so old a keyframe are gone, and a later keyframe has brought newer poses anyway.
    if (keyframe < this.keyframe - 1) return;
    this.playback.onPacket(time);
    this.readEntries(time, end, keyframe, false);
  }

  private readAdd(time: number): SeenEntity<Bytes> {
    const { reader, tools } = this;
    const id = reader.varint(true);
    const kind = tools.toText(reader.slice(reader.length()));
    const owner = reader.bool() ? reader.zigzag() : undefined;
    const typeName = tools.toText(reader.slice(reader.length()));
    const stateType = typeName === "" ? undefined : typeName;
    const entity = new SeenEntity<Bytes>(
      { id, kind, owner, stateType },
      this.playback,
      time,
      readPose(reader),
    );
    if (stateType !== undefined) entity.readState(reader, this.writer, tools);
    this.giveHandle(entity);
    return entity;
  }

  /** Returns false for an unknown handle or an unknown type of change. */
  private readChangeOfKnown(change: Change, time: number, events: EntityEvents<Bytes>): boolean {
    const { reader, playback } = this;
    const handle = reader.varint(true);
    const entity = this.entities.get(handle);
    if (entity === undefined) return false;
    if (change === Change.State) {
      entity.readState(reader, this.writer, this.tools);
      events.changed.push(entity);
    } else if (change === Change.Remove) {
      this.entities.delete(handle);
      events.removed.push(entity);
    } else if (change === Change.Jump) {
      const pose = readPose(reader);
      entity.baseline = new Baseline(time, pose);
      entity.interpolationBuffer.add({ time, pose, isJump: true }, playback.oldestNeeded(), playback.period);
      this.entities.delete(handle);
      this.giveHandle(entity);
    } else return false;
    return true;
  }

  private giveHandle(entity: SeenEntity<Bytes>): void {
    this.lastHandle++;
    this.entities.set(this.lastHandle, entity);
  }

  private readKeyframe(time: number, end: number): void {
    this.keyframe++;
    this.readEntries(time, end, this.keyframe, true);
    this.writer.varint(0, this.keyframe);
    this.peer.request(KEYFRAME_ACK_ID, 0, this.writer.finish());
  }

  private readEntries(time: number, end: number, keyframe: number, isKeyframe: boolean): void {
    const { reader, received, playback } = this;
    const { pose } = received;
    received.time = time;
    const shownTime = playback.oldestNeeded();
    let handle = 0;
    while (reader.position() < end) {
      const head = reader.varint(true);
      handle += Math.floor(head / FLAGS_END) + 1;
      readDifference(reader, head % FLAGS_END, pose);
      const entity = this.entities.get(handle);
      if (entity !== undefined && reader.position() <= end) {
        entity.baseline.at(keyframe).resolve(time, pose);
        if (isKeyframe) entity.baseline.advance(keyframe, time, pose);
        entity.interpolationBuffer.add(received, shownTime, playback.period);
      }
    }
  }
}
