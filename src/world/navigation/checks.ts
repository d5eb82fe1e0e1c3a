import { InputError } from "../../core/js/input-error.js";
import type { Point } from "./types.js";

/** Beyond this, squares lose the precision that tells one place from another. */
const LARGEST = 1e12;

export function checkNumber(value: number, name: string, least = -Infinity): number {
  if (Number.isFinite(value) && value >= least) return value;
  const range = least === -Infinity ? "" : `, ${least} or more`;
  throw new InputError(`${name} must be a finite number${range}, and is ${String(value)}`);
}

/** A copy, which the caller cannot change afterwards. */
export function checkPoint(point: Point, name: string, least = -Infinity): Point {
  const check = (axis: keyof Point): number => {
    const value = point?.[axis];
    if (!(Number.isFinite(value) && value >= least)) checkNumber(value, `${name}'s ${axis}`, least);
    return Math.max(-LARGEST, Math.min(value, LARGEST));
  };
  return { x: check("x"), y: check("y"), z: check("z") };
}

export function checkRadius(radius: number): number {
  return radius === Infinity ? radius : checkNumber(radius, "the radius", 0);
}

export function checkHeading(heading: number): number {
  checkNumber(heading, "the heading");
  return Math.abs(heading) <= Math.PI ? heading : Math.atan2(Math.sin(heading), Math.cos(heading));
}
