import { InputError } from "../../../core/js/input-error.js";
import { BUFFERED_TICKS } from "../../../core/replica/playback.js";
import { checkNotNegative, checkNumber, checkPoint } from "../checks.js";
import type { Entity } from "../entity.js";
import type { Navigation, Point } from "../navigation/types.js";
import type { Replicator } from "../replication/replicator.js";
import { Rewind } from "./rewind.js";
import { distanceToRound } from "./shapes.js";

export interface Hit {
  /** Undefined for the level or an obstacle. */
  entity: Entity | undefined;
  point: Point;
  distance: number;
}

/** What a player's input says of its screen. Both are in milliseconds. */
export interface ViewClaim {
  /** How long ago the moment was that the screen showed. */
  readonly age: number;
  /** How much longer than the player's quickest inputs this one has taken to be stepped. The server measures that. */
  readonly lateness: number;
}

interface TracerContext {
  readonly now: () => number;
  readonly replicator: Replicator;
  /** Undefined without a level. */
  readonly navigation: () => Navigation | undefined;
  /** In milliseconds, as the player's client reports it. */
  readonly roundTripOf: (uid: number) => number;
}

/** An honest claim can exceed the measured delay by this much, since keyframes measure it only five times a second. */
const CLAIM_MARGIN_MS = 100;

/** Rays against a room's entities and its level, now or as a player saw them. */
export class Tracer {
  readonly rewind: Rewind;
  /** The entities that have a radius. */
  readonly targets = new Set<Entity>();
  /** Prediction sets this. It returns undefined for a player who sends no inputs. */
  claimOf: ((uid: number) => ViewClaim | undefined) | undefined;

  constructor(
    private readonly context: TracerContext,
    longestRewindMs: number,
  ) {
    this.rewind = new Rewind(longestRewindMs);
  }

  trace(
    origin: Point,
    direction: Point,
    most: number,
    viewer: number | undefined,
    ignored: readonly number[],
  ): Hit | undefined {
    checkPoint(origin, "the origin");
    checkNotNegative(most, "the distance");
    const { x, y, z } = checkPoint(direction, "the direction");
    const size = Math.hypot(x, y, z);
    if (size === 0) return undefined;
    const unit = { x: x / size, y: y / size, z: z / size };
    const time = viewer === undefined ? Infinity : this.context.now() - this.viewAge(viewer);
    let distance = this.context.navigation()?.trace(origin, unit, most) ?? Infinity;
    let entity: Entity | undefined;
    for (const target of this.targets) {
      const position = viewer === undefined ? target : this.positionSeenBy(viewer, target, time);
      const reach = distanceToRound(origin, unit, position, target.radius!, target.height);
      if (reach >= distance || ignored.includes(target.id)) continue;
      distance = reach;
      entity = target;
    }
    if (distance > most) return undefined;
    const point = {
      x: origin.x + unit.x * distance,
      y: origin.y + unit.y * distance,
      z: origin.z + unit.z * distance,
    };
    return { entity, point, distance };
  }

  positionAt(entity: Entity, time: number): Point {
    const { rewind } = this;
    checkNumber(time, "the time");
    if (!entity.isGone && !rewind.isTracked(entity))
      throw new InputError(
        "past positions are kept only for an entity that is predicted or was spawned with a radius",
      );
    const { x, y, z } = entity.isGone
      ? entity
      : rewind.positionAt(entity, Math.max(time, this.context.now() - rewind.longestMs));
    return { x, y, z };
  }

  private positionSeenBy(uid: number, target: Entity, renderTime: number): Point {
    // A player sees the entities that it predicts in the present.
    if (target.isPredicted && target.owner === uid) return target;
    return this.rewind.positionAt(target, this.context.replicator.shownTime(uid, target, renderTime));
  }

  /** How many milliseconds ago the world was as this player sees it. A client's word counts only as far as is plausible. */
  private viewAge(uid: number): number {
    const { replicator, roundTripOf } = this.context;
    const measured = replicator.slowestRoundTrip(uid);
    if (measured === undefined) return 0;
    const playback = BUFFERED_TICKS * replicator.period;
    const { age, lateness } = this.claimOf?.(uid) ?? { age: roundTripOf(uid) + playback, lateness: 0 };
    return Math.min(age, measured + playback + lateness + CLAIM_MARGIN_MS, this.rewind.longestMs);
  }
}
