import { type Pose, STEPS_PER_METRE, STEPS_PER_TURN, TURN, turnBetween, zeroPose } from "./format.js";

/** A buffer only fills up to this size when the clock has stalled. */
export const MOST_SAMPLES = 64;

export interface ReceivedPose {
  time: number;
  readonly pose: Pose;
  readonly isJump: boolean;
}

interface Sample extends Pose {
  time: number;
  isJump: boolean;
}

/** One entity's poses, from the one that is being shown to the newest. Times are the server's, in milliseconds. */
export class InterpolationBuffer {
  readonly samples: Sample[];
  /** Dropped samples are reused for new poses, so a stream of poses makes no garbage, even if it arrives unevenly. */
  private readonly dropped: Sample[] = [];

  constructor(time: number, pose: Pose) {
    this.samples = [sampleOf(time, pose, false, undefined)];
  }

  /** Copies the pose. `shownTime` is the moment on show, and `period` the time between two ticks. */
  add({ time, pose, isJump }: ReceivedPose, shownTime: number, period: number): void {
    const { samples, dropped } = this;
    while (samples.length >= MOST_SAMPLES || (samples.length > 1 && samples[1].time <= shownTime)) {
      dropped.push(samples.shift()!);
    }
    // With one sample the entity has been shown standing still, so it moves in the last tick, and not from when it stopped.
    if (samples.length === 1) samples[0].time = Math.max(samples[0].time, time - period);
    const sample = sampleOf(time, pose, isJump, dropped.pop());
    let index = samples.length;
    while (index > 0 && samples[index - 1].time > time) index--;
    if (index === samples.length) samples.push(sample);
    else if (index > 0) samples.splice(index, 0, sample);
  }

  /** In metres and radians. It never extrapolates past the newest pose, which could lead through a wall. */
  poseAt(time: number, into: Pose = zeroPose()): Pose {
    const samples = this.samples;
    let from = samples[0];
    let to = from;
    for (let index = 1; to.time <= time && index < samples.length; index++) {
      to = samples[index];
      if (to.time <= time) from = to;
    }
    const { x, y, z, heading } = from;
    const fraction = to !== from && !to.isJump ? (time - from.time) / (to.time - from.time) : 0;
    const turned = heading + turnBetween(heading, to.heading) * fraction + STEPS_PER_TURN;
    into.x = (x + (to.x - x) * fraction) / STEPS_PER_METRE;
    into.y = (y + (to.y - y) * fraction) / STEPS_PER_METRE;
    into.z = (z + (to.z - z) * fraction) / STEPS_PER_METRE;
    into.heading = ((turned % STEPS_PER_TURN) * TURN) / STEPS_PER_TURN;
    return into;
  }
}

function sampleOf(time: number, pose: Pose, isJump: boolean, reused: Sample | undefined): Sample {
  const sample = reused ?? { time, isJump, x: 0, y: 0, z: 0, heading: 0 };
  sample.time = time;
  sample.isJump = isJump;
  sample.x = pose.x;
  sample.y = pose.y;
  sample.z = pose.z;
  sample.heading = pose.heading;
  return sample;
}
