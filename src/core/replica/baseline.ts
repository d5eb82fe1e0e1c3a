import type { Reader } from "../codec/adapter.js";
import { type Pose, STEPS_PER_TURN, turnBetween } from "./format.js";

/** An entity that has been in no keyframe for this long has stopped, so its speed is no longer applied. */
const LONGEST_PREDICTION_MS = 1000;
/** A speed is a whole number of steps per this many milliseconds. Integers make every language predict alike. */
const SPEED_SPAN_MS = 1024;
/** Speeds are clamped to this, which keeps every difference within an int32. */
const FASTEST = 100000;

const HAS_X = 1;
const HAS_Y = 2;
const HAS_Z = 4;
const HAS_HEADING = 8;
/** An entry starts with one number: the handles skipped since the entry before, times this, plus its flags. */
export const FLAGS_END = 16;

/** Where an entity was in one keyframe, and how fast it had come there from the one before. */
export class Anchor {
  time = 0;
  private x = 0;
  private y = 0;
  private z = 0;
  private heading = 0;
  private speedX = 0;
  private speedY = 0;
  private speedZ = 0;

  place(time: number, pose: Pose): void {
    this.time = time;
    this.x = pose.x;
    this.y = pose.y;
    this.z = pose.z;
    this.heading = pose.heading;
  }

  follow(before: Anchor, time: number, pose: Pose): void {
    const span = Math.max(time - before.time, 1);
    this.place(time, pose);
    this.speedX = speedOf(pose.x - before.x, span);
    this.speedY = speedOf(pose.y - before.y, span);
    this.speedZ = speedOf(pose.z - before.z, span);
  }

  /** Works out how a pose differs from what this predicts for its time, and returns the flags of that entry. */
  compare(time: number, pose: Pose, difference: Pose): number {
    const age = this.ageAt(time);
    const x = (difference.x = pose.x - predict(this.x, this.speedX, age));
    const y = (difference.y = pose.y - predict(this.y, this.speedY, age));
    const z = (difference.z = pose.z - predict(this.z, this.speedZ, age));
    const turn = (difference.heading = turnBetween(this.heading, pose.heading));
    return (
      (x !== 0 ? HAS_X : 0) + (y !== 0 ? HAS_Y : 0) + (z !== 0 ? HAS_Z : 0) + (turn !== 0 ? HAS_HEADING : 0)
    );
  }

  /** Turns a difference into the pose that it stands for, in place. */
  resolve(time: number, difference: Pose): void {
    const age = this.ageAt(time);
    difference.x += predict(this.x, this.speedX, age);
    difference.y += predict(this.y, this.speedY, age);
    difference.z += predict(this.z, this.speedZ, age);
    difference.heading = (this.heading + difference.heading + STEPS_PER_TURN) % STEPS_PER_TURN;
  }

  private ageAt(time: number): number {
    return time - this.time > LONGEST_PREDICTION_MS ? 0 : time - this.time;
  }
}

export function readDifference<Bytes>(reader: Reader<Bytes>, flags: number, into: Pose): void {
  into.x = flags % (2 * HAS_X) >= HAS_X ? reader.zigzag() : 0;
  into.y = flags % (2 * HAS_Y) >= HAS_Y ? reader.zigzag() : 0;
  into.z = flags % (2 * HAS_Z) >= HAS_Z ? reader.zigzag() : 0;
  into.heading = flags % FLAGS_END >= HAS_HEADING ? reader.zigzag() : 0;
}

function predict(start: number, speed: number, age: number): number {
  // Most things keep their height, and in Lua rounding is a call.
  return speed === 0 ? start : start + Math.floor((speed * age) / SPEED_SPAN_MS + 0.5);
}

function speedOf(steps: number, span: number): number {
  return Math.max(-FASTEST, Math.min(Math.floor((steps * SPEED_SPAN_MS) / span), FASTEST));
}

/** One entity's anchors, as a client keeps them. Two are enough, since one keyframe at most is unacknowledged. */
export class Baseline {
  latest = new Anchor();
  private earlier = new Anchor();
  private latestKeyframe = 0;

  constructor(time: number, pose: Pose) {
    this.latest.place(time, pose);
  }

  /** The anchor as it was once this keyframe had been read. */
  at(keyframe: number): Anchor {
    return keyframe >= this.latestKeyframe ? this.latest : this.earlier;
  }

  advance(keyframe: number, time: number, pose: Pose): void {
    const { latest, earlier } = this;
    earlier.follow(latest, time, pose);
    this.latest = earlier;
    this.earlier = latest;
    this.latestKeyframe = keyframe;
  }
}
