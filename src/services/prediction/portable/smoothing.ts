import { type Pose, wrapHeading, zeroPose } from "../../../core/replica/format.js";
import { angleBetween, type Frame } from "./difference.js";

/** A correction fades from the screen with this time constant. */
const FADE_MS = 50;

/** Where a predicted entity is shown: between its last two steps, plus what is left of the corrections. */
export class Smoothing<Bytes> {
  previous: Frame<Bytes>;
  current: Frame<Bytes>;
  private offset = zeroPose();
  private offsetAt = 0;

  constructor(frame: Frame<Bytes>) {
    this.previous = frame;
    this.current = frame;
  }

  add(frame: Frame<Bytes>): void {
    const hasJumped = frame.jumps !== this.current.jumps;
    this.previous = hasJumped ? frame : this.current;
    this.current = frame;
    if (hasJumped) this.offset = zeroPose();
  }

  /** `fraction` is how much of the last step has passed. */
  poseAt(now: number, fraction: number, into: Pose): Pose {
    const { previous, current, offset } = this;
    const left = Math.exp(Math.min(this.offsetAt - now, 0) / FADE_MS);
    const behind = 1 - fraction;
    into.x = current.x + (previous.x - current.x) * behind + offset.x * left;
    into.y = current.y + (previous.y - current.y) * behind + offset.y * left;
    into.z = current.z + (previous.z - current.z) * behind + offset.z * left;
    into.heading = wrapHeading(
      current.heading + angleBetween(current.heading, previous.heading) * behind + offset.heading * left,
    );
    return into;
  }

  /** Replaces the frames by those that `stepAgain` adds after `truth`. The entity stays where it is shown, unless it has teleported. */
  correct(now: number, fraction: number, truth: Frame<Bytes>, stepAgain: (this: void) => void): void {
    const before = this.poseAt(now, fraction, zeroPose());
    const { jumps } = this.current;
    this.previous = truth;
    this.current = truth;
    this.offset = zeroPose();
    stepAgain();
    if (this.current.jumps !== jumps) return;
    const after = this.poseAt(now, fraction, zeroPose());
    this.offset = {
      x: before.x - after.x,
      y: before.y - after.y,
      z: before.z - after.z,
      heading: angleBetween(after.heading, before.heading),
    };
    this.offsetAt = now;
  }
}
