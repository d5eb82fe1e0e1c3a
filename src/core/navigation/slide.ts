// Sliding along a navmesh. A server and a client must get the same result from the same position, so this uses only
// arithmetic and square roots, and nothing in it depends on the order in which polygons are found.

import {
  distance,
  distanceToPortal,
  EPSILON,
  length,
  type MeshPoint,
  type Point,
  type Polygon,
} from "./polygon.js";

/** A navmesh, or the part of one that a client has. */
export interface Ground {
  /** Grows with each change of the polygons. */
  readonly version: number;
  /** A point this close to the mesh counts as on it. */
  readonly snapDistance: number;
  /** A move of at most this length is too short to slide around a wall. */
  readonly substep: number;
  polygonWithId(id: number): Polygon | undefined;
  /** At least the polygons whose bounds are within `range` of the point on both axes. */
  polygonsNear(x: number, z: number, range: number): readonly Polygon[];
}

/** A longer slide is cut short, so that it cannot stall the server. */
const MOST_SUBSTEPS = 4096;

/**
 * The point closest to (x, z) that can be reached from `from` in one substep. The polygons that lie on the way are
 * added to `crossed`, from the last to the first.
 */
export function slideOnce(
  ground: Ground,
  from: MeshPoint,
  x: number,
  z: number,
  crossed?: Polygon[],
): MeshPoint {
  let best = from.polygon.closestPoint(x, z);
  let bestGap = length(best.x - x, best.z - z);
  if (bestGap === 0) return best;
  const middleX = (from.x + x) / 2;
  const middleZ = (from.z + z) / 2;
  const range = length(x - middleX, z - middleZ) + EPSILON * 100;
  const reached = [from.polygon];
  const parents = [-1];
  let bestIndex = 0;
  for (let index = 0; index < reached.length && bestGap > 0; index++) {
    for (const portal of reached[index].portals) {
      if (portal.link !== undefined || distanceToPortal(middleX, middleZ, portal) > range) continue;
      const polygon = ground.polygonWithId(portal.to);
      if (polygon === undefined || reached.includes(polygon)) continue;
      reached.push(polygon);
      parents.push(index);
      const spot = polygon.closestPoint(x, z);
      const gap = length(spot.x - x, spot.z - z);
      if (gap >= bestGap) continue;
      best = spot;
      bestGap = gap;
      bestIndex = reached.length - 1;
    }
  }
  for (let index = bestIndex; index > 0; index = parents[index]) crossed?.push(reached[index]);
  return best;
}

/** The nearest point of the mesh. Of two that are equally near, it is the one on the polygon with the lower id. */
function locate(ground: Ground, point: Point): MeshPoint | undefined {
  let best: MeshPoint | undefined = undefined;
  let bestGap = ground.snapDistance;
  for (const polygon of ground.polygonsNear(point.x, point.z, bestGap)) {
    if (polygon.leastDistance(point.x, point.z) > bestGap + EPSILON) continue;
    const spot = polygon.closestPoint(point.x, point.z);
    const gap = distance(spot, point);
    if (gap > bestGap || (gap === bestGap && best !== undefined && best.polygon.id < polygon.id)) continue;
    best = spot;
    bestGap = gap;
  }
  return best;
}

/** Moves one entity along the ground. It remembers where the last slide ended only to spare the next one a search. */
export class Slider {
  private end: MeshPoint | undefined = undefined;
  private version = 0;

  /** Returns undefined if `from` is not near the ground. */
  slide(ground: Ground, from: Point, byX: number, byZ: number): MeshPoint | undefined {
    const start = this.resume(ground, from) ?? locate(ground, from);
    if (start === undefined) return undefined;
    const substeps = Math.ceil(length(byX, byZ) / ground.substep);
    let spot = start;
    for (let count = Math.min(substeps, MOST_SUBSTEPS); count > 0; count--) {
      const before = spot;
      spot = slideOnce(ground, before, before.x + byX / substeps, before.z + byZ / substeps);
      if (spot.x === before.x && spot.z === before.z) break;
    }
    this.end = spot;
    this.version = ground.version;
    return spot;
  }

  /** The last slide's end, if the entity is still there and `locate` could find no other polygon. */
  private resume(ground: Ground, { x, y, z }: Point): MeshPoint | undefined {
    const { end } = this;
    if (end === undefined || end.x !== x || end.y !== y || end.z !== z) return undefined;
    if (this.version !== ground.version || ground.polygonWithId(end.polygon.id) !== end.polygon)
      return undefined;
    for (const portal of end.polygon.portals)
      if (portal.link === undefined && distanceToPortal(x, z, portal) < EPSILON) return undefined;
    return end.polygon.contains(x, z) ? end : undefined;
  }
}
