import { InputError } from "../../core/js/input-error.js";
import { FARTHEST } from "../../core/replica/format.js";
import type { Point } from "./navigation/types.js";

export function checkNumber(value: number, what: string): number {
  if (!Number.isFinite(value)) throw new InputError(`${what} must be a finite number, not ${String(value)}`);
  return value;
}

export function checkNotNegative(value: number, what: string): number {
  if (checkNumber(value, what) < 0) throw new InputError(`${what} must be 0 or more, not ${value}`);
  return value;
}

/** A copy, which the caller cannot change afterwards. */
export function checkPoint(point: Point, what: string): Point {
  if (isCoordinate(point?.x) && isCoordinate(point.y) && isCoordinate(point.z))
    return { x: point.x, y: point.y, z: point.z };
  const given = [point?.x, point?.y, point?.z].map(String).join(", ");
  throw new InputError(`${what} must be three numbers from -${FARTHEST} to ${FARTHEST}, not (${given})`);
}

export function checkSize(size: Point): Point {
  const copy = checkPoint(size, "the size");
  checkNotNegative(Math.min(copy.x, copy.y, copy.z), "each side of the size");
  return copy;
}

export function checkRadius(radius: number): number {
  return radius === Infinity ? radius : checkNotNegative(radius, "the radius");
}

/** The same direction, from -π to π. */
export function checkHeading(heading: number): number {
  checkNumber(heading, "the heading");
  return Math.abs(heading) <= Math.PI ? heading : Math.atan2(Math.sin(heading), Math.cos(heading));
}

export function isCoordinate(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) <= FARTHEST;
}
