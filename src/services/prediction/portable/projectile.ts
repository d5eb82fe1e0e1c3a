import type { Point } from "../../../core/navigation/polygon.js";
import { type Pose, zeroPose } from "../../../core/replica/format.js";
import type { Prediction, SeenEntity } from "../../../core/replica/seen-entity.js";

/** The server's entity is shown later than the client's own, so a projectile flies this much slower until the two meet. */
const MERGE_SHARE = 0.3;
/** In metres a second, for a projectile that hardly moves. */
const LEAST_MERGE_SPEED = 2;

export interface Launch {
  /** The control and the input whose step has launched it. */
  readonly control: number;
  readonly input: number;
  /** By the scheduler's clock. */
  readonly time: number;
  readonly pose: Pose;
  readonly velocity: Point;
}

/** What a `Step` has launched on this client. It flies by itself until the server's entity takes its place. */
export class Projectile<Bytes> implements Prediction<Bytes> {
  /** When the server said which entity is its own, by the scheduler's clock. */
  confirmedAt: number | undefined = undefined;
  private server: SeenEntity<Bytes> | undefined = undefined;
  /** The server's time of that entity's first pose. */
  private spawnedAt = 0;
  private offset: Point = { x: 0, y: 0, z: 0 };
  private offsetAt = 0;
  private mergeMs = 1;

  constructor(
    readonly entity: SeenEntity<Bytes>,
    readonly launch: Launch,
    private readonly now: (this: void) => number,
  ) {}

  state(): Bytes | undefined {
    return this.server?.state;
  }

  poseInto(pose: Pose): Pose {
    const { server, launch, offset } = this;
    const now = this.now();
    if (server === undefined) {
      pose.heading = launch.pose.heading;
      return place(pose, launch.pose, launch.velocity, Math.max(now - launch.time, 0) / 1000);
    }
    const time = server.playback.time();
    server.interpolationBuffer.poseAt(time, pose);
    place(pose, pose, launch.velocity, Math.min(time - this.spawnedAt, 0) / 1000);
    return place(pose, pose, offset, Math.max(0, 1 - (now - this.offsetAt) / this.mergeMs));
  }

  /** From now on it follows this entity, from where it is shown. */
  follow(server: SeenEntity<Bytes>): void {
    const own = this.poseInto(zeroPose());
    this.server = server;
    this.spawnedAt = server.interpolationBuffer.samples[0].time;
    this.offsetAt = this.now();
    const { x, y, z } = this.poseInto(zeroPose());
    this.offset = { x: own.x - x, y: own.y - y, z: own.z - z };
    const speed = Math.max(lengthOf(this.launch.velocity) * MERGE_SHARE, LEAST_MERGE_SPEED);
    this.mergeMs = Math.max((lengthOf(this.offset) / speed) * 1000, 1);
    server.shownAs = this.entity;
  }
}

function lengthOf({ x, y, z }: Point): number {
  return Math.sqrt(x * x + y * y + z * z);
}

function place(pose: Pose, from: Point, along: Point, factor: number): Pose {
  pose.x = from.x + along.x * factor;
  pose.y = from.y + along.y * factor;
  pose.z = from.z + along.z * factor;
  return pose;
}
