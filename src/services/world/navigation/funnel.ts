import type { NavMesh } from "./mesh.js";
import {
  clamp,
  cross,
  crossingOf,
  distance,
  distanceToPortal,
  EPSILON,
  length,
  type MeshPoint,
  type Polygon,
  type Portal,
} from "../../../core/navigation/polygon.js";
import type { Route } from "./search.js";
import type { Point } from "./types.js";

/** A path gets an extra point where its straight line is further than this above or below the ground. */
const PATH_HEIGHT_TOLERANCE = 0.05;

const EDGE_ON = 1e-8;

/** Whether (x, z) lies on a portal. Seen from there the portal has no left and right, so it counts as passed. */
export function isOnPortal(portal: Portal, x: number, z: number): boolean {
  return portal.link === undefined && distanceToPortal(x, z, portal) < EPSILON * 10;
}

/** Where a straight walk along a route must turn, take a link, or end. */
export class Corner {
  x = 0.5;
  z = 0.5;
  /** The index of this corner's portal in the corridor, or -1 at the route's end. */
  index = -1;

  /** The funnel algorithm: finds the first corner seen from (x, z), through the portal `next` and those after it. */
  find(x: number, z: number, { corridor, end }: Route, next = corridor.length - 1): void {
    while (next >= 0 && isOnPortal(corridor[next], x, z)) next--;
    let leftX = 0;
    let leftZ = 0;
    let rightX = 0;
    let rightZ = 0;
    let leftIndex = next;
    let rightIndex = next;
    for (let index = next; ; index--) {
      const portal = index < 0 ? undefined : corridor[index];
      let newLeftX = (portal === undefined ? end.x : portal.leftX) - x;
      let newLeftZ = (portal === undefined ? end.z : portal.leftZ) - z;
      let newRightX = (portal === undefined ? end.x : portal.rightX) - x;
      let newRightZ = (portal === undefined ? end.z : portal.rightZ) - z;
      // Seen edge-on, a portal has no left and right, and every way to it passes its nearer end.
      const isPoint =
        Math.abs(cross(newRightX, newRightZ, newLeftX, newLeftZ)) < EDGE_ON &&
        newLeftX * newRightX + newLeftZ * newRightZ >= 0;
      if (isPoint && length(newLeftX, newLeftZ) < length(newRightX, newRightZ))
        [newRightX, newRightZ] = [newLeftX, newLeftZ];
      else if (isPoint) [newLeftX, newLeftZ] = [newRightX, newRightZ];
      const narrowsRight = cross(rightX, rightZ, newRightX, newRightZ) >= 0;
      const narrowsLeft = cross(leftX, leftZ, newLeftX, newLeftZ) <= 0;
      if (narrowsRight && cross(leftX, leftZ, newRightX, newRightZ) > 0) {
        return this.set(x + leftX, z + leftZ, leftIndex);
      }
      if (narrowsLeft && cross(rightX, rightZ, newLeftX, newLeftZ) < 0) {
        return this.set(x + rightX, z + rightZ, rightIndex);
      }
      if (isPoint) {
        if (!narrowsRight) return this.set(x + rightX, z + rightZ, rightIndex);
        if (!narrowsLeft) return this.set(x + leftX, z + leftZ, leftIndex);
        return this.set(x + newLeftX, z + newLeftZ, index);
      }
      if (narrowsRight) {
        rightX = newRightX;
        rightZ = newRightZ;
        rightIndex = index;
      }
      if (narrowsLeft) {
        leftX = newLeftX;
        leftZ = newLeftZ;
        leftIndex = index;
      }
    }
  }

  private set(x: number, z: number, index: number): void {
    this.x = x;
    this.z = z;
    this.index = index;
  }
}

export function toPoint({ x, y, z }: Point): Point {
  return { x, y, z };
}

/** Adds the points of a straight walk within one polygon that come before its end. Hilly ground is sampled every `spacing` metres. */
function addSamples(samples: Point[], polygon: Polygon, from: Point, to: Point, spacing: number): void {
  if (polygon.surface.isPlanar) return;
  const count = Math.ceil(length(to.x - from.x, to.z - from.z) / spacing);
  for (let sample = 1; sample < count; sample++)
    samples.push(
      polygon.pointAt(
        from.x + ((to.x - from.x) * sample) / count,
        from.z + ((to.z - from.z) * sample) / count,
      ),
    );
}

/** Of the samples between two on a straight walk, adds those that a line needs to follow the ground (Douglas and Peucker's method). */
function addBends(samples: readonly Point[], first: number, last: number, add: (point: Point) => void): void {
  const [from, to] = [samples[first], samples[last]];
  const span = length(to.x - from.x, to.z - from.z);
  if (span < EPSILON) return;
  let farthest = -1;
  let largestGap = PATH_HEIGHT_TOLERANCE;
  for (let index = first + 1; index < last; index++) {
    const { x, y, z } = samples[index];
    const share = length(x - from.x, z - from.z) / span;
    const gap = Math.abs(from.y + (to.y - from.y) * share - y);
    if (share > 1 || gap <= largestGap) continue;
    farthest = index;
    largestGap = gap;
  }
  if (farthest < 0) return;
  addBends(samples, first, farthest, add);
  add(samples[farthest]);
  addBends(samples, farthest, last, add);
}

/** The corners of a route, with the points between them where the ground bends. */
export function pointsOf(mesh: NavMesh, start: MeshPoint, route: Route): Point[] {
  const { corridor } = route;
  const spacing = mesh.size.agentRadius / 2;
  const points = [toPoint(start)];
  const corner = new Corner();
  const add = (point: Point): void => {
    if (distance(point, points.at(-1)!) > EPSILON) points.push(toPoint(point));
  };
  let polygon = start.polygon;
  for (let next = corridor.length - 1; ; next = corner.index - 1) {
    const from = points.at(-1)!;
    corner.find(from.x, from.z, route, next);
    const { x, z, index } = corner;
    const link = index < 0 ? undefined : corridor[index].link;
    const to = index < 0 ? route.end : (link?.from ?? mesh.polygons[corridor[index].to].pointAt(x, z));
    const samples = [from];
    for (let passed = next; passed > index; passed--) {
      const portal = corridor[passed];
      const along = isOnPortal(portal, from.x, from.z)
        ? undefined
        : clamp(crossingOf(portal, from.x, from.z, x, z), 0, 1);
      const entered = mesh.polygons[portal.to];
      if (along !== undefined) {
        const crossing = entered.pointAt(
          portal.rightX + (portal.leftX - portal.rightX) * along,
          portal.rightZ + (portal.leftZ - portal.rightZ) * along,
        );
        addSamples(samples, polygon, samples.at(-1)!, crossing, spacing);
        samples.push(crossing);
      }
      polygon = entered;
    }
    addSamples(samples, polygon, samples.at(-1)!, to, spacing);
    addBends(samples, 0, samples.push(to) - 1, add);
    add(to);
    if (index < 0) return points;
    if (link !== undefined) add(link.to);
    polygon = mesh.polygons[corridor[index].to];
  }
}

export function lengthOf(points: readonly Point[]): number {
  return points.reduce((sum, point, at) => (at === 0 ? 0 : sum + distance(points[at - 1], point)), 0);
}
