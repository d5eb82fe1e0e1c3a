import { STEPS_PER_METRE, STEPS_PER_TURN, TURN, zeroPose } from "../../../core/replica/format.js";
import type { SharedAnchor } from "./anchors.js";
import type { StateFields } from "./state-fields.js";

/** An entity, as replication knows it. */
export class Body {
  x = 0;
  y = 0;
  z = 0;
  /** From 0 up to 2π. */
  heading = 0;
  isGone = false;
  /** Its pose at the last tick, in the wire's steps. */
  readonly pose = zeroPose();
  /** The time of the last tick that changed `pose`. */
  movedAt = 0;
  /** How often it has teleported. */
  jumps = 0;
  /** The UIDs that may see it, besides its owner's. Undefined for everyone. */
  audience: ReadonlySet<number> | undefined = undefined;
  /** The time of the last tick in which it spawned, teleported or got another audience. */
  announcedAt = 0;
  /** The last anchor that a view has asked for. */
  anchor: SharedAnchor | undefined = undefined;
  /** Whether it has been placed since the last tick. */
  hasChanged = false;
  /** While this is set its pose is sent even if it stands, so that clients show it moving on in the very tick in which it does. */
  isHeldUp = false;
  /** Its cell in the grid, and its index there. */
  cell = -1;
  indexInCell = 0;
  /** Its index among its owner's bodies. */
  indexAmongOwned = 0;
  /** A view stamps the bodies that it already has before it looks for new ones. That is quicker than keeping a set. */
  markedBy = 0;

  constructor(
    readonly id: number,
    readonly kind: string,
    readonly owner: number | undefined,
    readonly state: StateFields | undefined,
  ) {}

  squaredDistanceTo(point: { x: number; y: number; z: number }): number {
    const x = this.x - point.x;
    const y = this.y - point.y;
    const z = this.z - point.z;
    return x * x + y * y + z * z;
  }

  /** Brings `pose` up to date. */
  endTick(time: number): void {
    const pose = this.pose;
    const x = toSteps(this.x * STEPS_PER_METRE);
    const y = toSteps(this.y * STEPS_PER_METRE);
    const z = toSteps(this.z * STEPS_PER_METRE);
    const heading = toSteps((this.heading / TURN) * STEPS_PER_TURN) % STEPS_PER_TURN;
    this.hasChanged = false;
    if (!this.isHeldUp && x === pose.x && y === pose.y && z === pose.z && heading === pose.heading) return;
    pose.x = x;
    pose.y = y;
    pose.z = z;
    pose.heading = heading;
    this.movedAt = time;
  }
}

function toSteps(value: number): number {
  return Math.floor(value + 0.5) | 0;
}
