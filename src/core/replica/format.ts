// What both ends of replication agree on. docs/wire-format.md describes every byte.

import type { Reader, Writer } from "../codec/adapter.js";

/** Reliable, from the server: what has become of the entities in one player's view. */
export const CHANGES_ID = -3;
/** Unreliable, from the server: poses, as differences from a keyframe that the client has acknowledged. */
export const POSES_ID = -4;
/** From a client: the number of the keyframe that it has just read. */
export const KEYFRAME_ACK_ID = -5;

/** From a client: it can predict, so the server may send it the next two. */
export const ASK_FOR_CONTROL_ID = -6;
/** Reliable, from the server: which entities the client is to predict, and what it needs for that. */
export const CONTROL_ID = -7;
/** Unreliable, from the server: where a predicted entity is after one of its inputs. */
export const SNAPSHOT_ID = -8;

export const enum Change {
  Add = 1,
  Remove = 2,
  State = 3,
  Jump = 4,
  Keyframe = 5,
}

/** In metres, on each axis. Any two positions then differ by less than an int32 of the wire's steps. */
export const FARTHEST = 1000000;
export const STEPS_PER_METRE = 100;
export const STEPS_PER_TURN = 256;
export const TURN = 2 * Math.PI;

/** On the wire and in keyframes these are whole steps; elsewhere metres and radians. */
export interface Pose {
  x: number;
  y: number;
  z: number;
  heading: number;
}

/** The same direction, from 0 up to 2π. */
export function wrapHeading(heading: number): number {
  const wrapped = heading - Math.floor(heading / TURN) * TURN;
  return wrapped >= 0 && wrapped < TURN ? wrapped : 0;
}

export function zeroPose(): Pose {
  return { x: 0, y: 0, z: 0, heading: 0 };
}

/** The shorter way round from one heading to another, in steps. */
export function turnBetween(from: number, to: number): number {
  return ((to - from + 384) % STEPS_PER_TURN) - 128;
}

export function writePose<Bytes>(writer: Writer<Bytes>, pose: Pose): void {
  writer.zigzag(0, pose.x);
  writer.zigzag(0, pose.y);
  writer.zigzag(0, pose.z);
  writer.varint(0, pose.heading);
}

export function readPose<Bytes>(reader: Reader<Bytes>): Pose {
  const x = reader.zigzag();
  const y = reader.zigzag();
  const z = reader.zigzag();
  return { x, y, z, heading: reader.varint(true) };
}
