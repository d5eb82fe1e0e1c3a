import type { NavMesh } from "./mesh.js";
import {
  clamp,
  cross,
  crossingOf,
  distance,
  distanceToPortal,
  EPSILON,
  length,
  type Portal,
} from "./polygon.js";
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

/** The corners of a route, with the points between them where the ground bends. */
export function pointsOf(mesh: NavMesh, start: Point, route: Route): Point[] {
  const { corridor } = route;
  const points = [toPoint(start)];
  const corner = new Corner();
  const add = (point: Point): void => {
    if (distance(point, points.at(-1)!) > EPSILON) points.push(toPoint(point));
  };
  for (let next = corridor.length - 1; ; next = corner.index - 1) {
    const from = points.at(-1)!;
    corner.find(from.x, from.z, route, next);
    const { x, z, index } = corner;
    const link = index < 0 ? undefined : corridor[index].link;
    const to = index < 0 ? route.end : (link?.from ?? mesh.polygons[corridor[index].to].pointAt(x, z));
    for (let passed = next; passed > index; passed--) {
      const portal = corridor[passed];
      const along = clamp(crossingOf(portal, from.x, from.z, x, z), 0, 1);
      const spot = mesh.polygons[portal.to].pointAt(
        portal.rightX + (portal.leftX - portal.rightX) * along,
        portal.rightZ + (portal.leftZ - portal.rightZ) * along,
      );
      const last = points.at(-1)!;
      const share = length(spot.x - last.x, spot.z - last.z) / length(x - last.x, z - last.z);
      if (share <= 1 && Math.abs(last.y + (to.y - last.y) * share - spot.y) > PATH_HEIGHT_TOLERANCE)
        add(spot);
    }
    add(to);
    if (link !== undefined) add(link.to);
    if (index < 0) return points;
  }
}

export function lengthOf(points: readonly Point[]): number {
  return points.reduce((sum, point, at) => (at === 0 ? 0 : sum + distance(points[at - 1], point)), 0);
}
