// How far a ray goes until it meets a solid: 0 if it starts inside, and infinite if it misses. Directions have length 1.

import { EPSILON, type Point } from "../../../core/navigation/polygon.js";
import type { Obstacle } from "../navigation/types.js";

/** The stretch of a ray that lies inside a convex solid. Each limit of the solid shortens it. */
export class Span {
  enter = 0;
  leave = Infinity;

  /** Keeps the part that lies between two values on one axis. A ray along one of those planes is inside. */
  clipToSlab(origin: number, direction: number, least: number, most: number): this {
    const [below, above] = [least - EPSILON - origin, most + EPSILON - origin];
    if (direction === 0) return below <= 0 && above >= 0 ? this : this.clip(Infinity, 0);
    return direction > 0
      ? this.clip(below / direction, above / direction)
      : this.clip(above / direction, below / direction);
  }

  /** Keeps the part where `a t² + 2 b t + c` is not positive. `a` is not negative. */
  clipToQuadric(a: number, b: number, c: number): this {
    if (a === 0) return c <= 0 ? this : this.clip(Infinity, 0);
    const root = Math.sqrt(b * b - a * c);
    return Number.isNaN(root) ? this.clip(Infinity, 0) : this.clip((-b - root) / a, (-b + root) / a);
  }

  distance(): number {
    return this.enter <= this.leave ? this.enter : Infinity;
  }

  private clip(enter: number, leave: number): this {
    this.enter = Math.max(this.enter, enter);
    this.leave = Math.min(this.leave, leave);
    return this;
  }
}

export function distanceToBox(
  origin: Point,
  direction: Point,
  { position, size, heading = 0 }: Obstacle,
): number {
  const [sin, cos] = [Math.sin(heading), Math.cos(heading)];
  const [x, z] = [origin.x - position.x, origin.z - position.z];
  return new Span()
    .clipToSlab(x * cos - z * sin, direction.x * cos - direction.z * sin, -size.x / 2, size.x / 2)
    .clipToSlab(x * sin + z * cos, direction.x * sin + direction.z * cos, -size.z / 2, size.z / 2)
    .clipToSlab(origin.y, direction.y, position.y, position.y + size.y)
    .distance();
}

/** The solid is a ball around `position`; or with a height, an upright cylinder that stands there. */
export function distanceToRound(
  origin: Point,
  direction: Point,
  position: Point,
  radius: number,
  height: number | undefined,
): number {
  const [x, y, z] = [origin.x - position.x, origin.y - position.y, origin.z - position.z];
  const [along, outside] = [x * direction.x + z * direction.z, x * x + z * z - radius * radius];
  if (height === undefined)
    return new Span().clipToQuadric(1, along + y * direction.y, outside + y * y).distance();
  return new Span()
    .clipToQuadric(direction.x * direction.x + direction.z * direction.z, along, outside)
    .clipToSlab(y, direction.y, 0, height)
    .distance();
}
