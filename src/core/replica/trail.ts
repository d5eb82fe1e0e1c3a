import { type Pose, STEPS_PER_METRE, STEPS_PER_TURN, TURN, turnBetween } from "./format.js";

/** Only a stalled clock lets this many wait. */
export const MOST_SAMPLES = 64;

interface Sample {
  time: number;
  readonly pose: Pose;
  readonly isJump: boolean;
}

/** One entity's poses, from the one that is being shown to the newest. Times are the server's, in milliseconds. */
export class Trail {
  readonly samples: Sample[];

  constructor(time: number, pose: Pose) {
    this.samples = [{ time, pose, isJump: false }];
  }

  /** `shownTime` is the moment on show, and `period` the time between two ticks. */
  add(sample: Sample, shownTime: number, period: number): void {
    const samples = this.samples;
    while (samples.length >= MOST_SAMPLES || (samples.length > 1 && samples[1].time <= shownTime)) {
      samples.shift();
    }
    // It has been shown standing still, so it sets off from now, and not from when it stopped.
    if (samples.length === 1) {
      samples[0].time = Math.max(samples[0].time, Math.min(shownTime, sample.time - period));
    }
    let index = samples.length;
    while (index > 0 && samples[index - 1].time > sample.time) index--;
    if (index === samples.length) samples.push(sample);
    else if (index > 0) samples.splice(index, 0, sample);
  }

  /** In metres and radians. It never guesses past the newest pose, which could lead through a wall. */
  poseAt(time: number): Pose {
    const samples = this.samples;
    let index = 0;
    while (index + 1 < samples.length && samples[index + 1].time <= time) index++;
    const from = samples[index];
    const to = index + 1 < samples.length ? samples[index + 1] : from;
    const glides = to !== from && !to.isJump && time > from.time;
    return blend(from.pose, to.pose, glides ? (time - from.time) / (to.time - from.time) : 0);
  }
}

function blend(from: Pose, to: Pose, fraction: number): Pose {
  const heading = from.heading + turnBetween(from.heading, to.heading) * fraction + STEPS_PER_TURN;
  return {
    x: (from.x + (to.x - from.x) * fraction) / STEPS_PER_METRE,
    y: (from.y + (to.y - from.y) * fraction) / STEPS_PER_METRE,
    z: (from.z + (to.z - from.z) * fraction) / STEPS_PER_METRE,
    heading: ((heading % STEPS_PER_TURN) * TURN) / STEPS_PER_TURN,
  };
}
