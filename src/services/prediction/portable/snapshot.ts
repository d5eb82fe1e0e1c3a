import type { Reader, Writer } from "../../../core/codec/adapter.js";
import type { Pose } from "../../../core/replica/format.js";
import { DUE_STEPS } from "./format.js";

/** What a tick tells the owner of a predicted entity. The fields of its state follow. */
export interface Snapshot extends Pose {
  /** The tick's, in milliseconds since its control started. */
  readonly time: number;
  /** The last input that has been stepped, the last that has arrived, and the last that the tick was to step. */
  readonly stepped: number;
  readonly received: number;
  readonly due: number;
  /** How many baselines the control has had. The state's fields are those that have changed since the last. */
  readonly baselines: number;
  /** How many pushes with `CONTROL_ID` the player had been sent by then. */
  readonly messages: number;
  readonly jumps: number;
  /** Under `dev`, this grows whenever anything but the client's own inputs has changed the entity. */
  readonly disturbances: number;
}

export function writeSnapshot<Bytes>(writer: Writer<Bytes>, snapshot: Snapshot): void {
  const { stepped } = snapshot;
  writer.varint(0, snapshot.time);
  writer.varint(0, stepped);
  writer.varint(0, snapshot.received - stepped);
  writer.zigzag(0, Math.floor((snapshot.due - stepped) * DUE_STEPS));
  writer.varint(0, snapshot.baselines);
  writer.varint(0, snapshot.messages);
  writer.varint(0, snapshot.jumps);
  writer.varint(0, snapshot.disturbances);
  writer.double(0, snapshot.x);
  writer.double(0, snapshot.y);
  writer.double(0, snapshot.z);
  writer.double(0, snapshot.heading);
}

export function readSnapshot<Bytes>(reader: Reader<Bytes>): Snapshot {
  const time = reader.varint(true);
  const stepped = reader.varint(true);
  const received = stepped + reader.varint(true);
  const due = stepped + reader.zigzag() / DUE_STEPS;
  const baselines = reader.varint(true);
  const messages = reader.varint(true);
  const jumps = reader.varint(true);
  const disturbances = reader.varint(true);
  const x = reader.double();
  const y = reader.double();
  const z = reader.double();
  return {
    time,
    stepped,
    received,
    due,
    baselines,
    messages,
    jumps,
    disturbances,
    x,
    y,
    z,
    heading: reader.double(),
  };
}
