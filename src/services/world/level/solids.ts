// Recast sees only surfaces, so it takes the floor inside a tall block for walkable ground.

import { centreOf } from "../navigation/clip.js";
import { type AgentSize, type BakedPolygon, NavMesh } from "../navigation/mesh.js";
import type { Polygon } from "../../../core/navigation/polygon.js";
import { openingHeights } from "./openings.js";
import { AxisRays, type Crossing, X, Y, Z } from "./rays.js";
import type { Triple } from "./settings.js";

/** Rays start this far from a polygon's centre, so that they miss the edges of a level that is built on a grid. */
const OFF_GRID: Triple = [Math.SQRT2 / 1000, Math.PI / 1000, Math.E / 1000];
/** Of two faces in one place, a ray meets first the one that it enters by. A two-sided wall then encloses nothing. */
const ENTRY_BIAS = 1e-3;

/** Polygons that are joined by portals. */
interface Island {
  readonly polygons: Polygon[];
  readonly lowest: number;
  readonly highest: number;
}

function islandsOf({ polygons }: NavMesh): Island[] {
  const unvisited = new Set(polygons);
  return Array.from(unvisited, (first) => {
    const island = [first];
    unvisited.delete(first);
    let [lowest, highest] = [Infinity, -Infinity];
    for (const { portals, surface } of island) {
      for (const { to } of portals) if (unvisited.delete(polygons[to])) island.push(polygons[to]);
      for (let at = Y; at < surface.triangles.length; at += 3) {
        lowest = Math.min(lowest, surface.triangles[at]);
        highest = Math.max(highest, surface.triangles[at]);
      }
    }
    return { polygons: island, lowest, highest };
  });
}

/** How many shells a ray leaves without having entered them. `direction` is 1 along the crossings' axis, and -1 against it. */
function shellsLeft(crossings: Crossing[], direction: number): number {
  const ahead = crossings
    .map(({ distance, facing }) => ({ distance: distance * direction, exits: facing * direction }))
    .filter(({ distance }) => distance > 0)
    .sort((first, second) => first.distance - second.distance + (first.exits - second.exits) * ENTRY_BIAS);
  let [left, most] = [0, 0];
  for (const { exits } of ahead) most = Math.max(most, (left += exits));
  return most;
}

class Solids {
  private readonly rays: AxisRays;
  /** This is slow to compute, and a level with nothing above its ground never needs it. */
  private openings: Float64Array | undefined;

  constructor(
    private readonly triangles: readonly number[],
    private readonly size: AgentSize,
  ) {
    this.rays = new AxisRays(triangles);
  }

  /** The number of closed shells, with their faces outward, that are around all of an island. */
  around(island: Island): number {
    let least = Infinity;
    for (const polygon of island.polygons)
      if (least > 0) least = Math.min(least, this.aroundPolygon(polygon, island));
    return least;
  }

  private aroundPolygon(polygon: Polygon, { lowest, highest }: Island): number {
    const { agentHeight, maxStep } = this.size;
    const [x, z] = centreOf(polygon.vertices);
    const point: Triple = [
      x + OFF_GRID[X],
      polygon.heightAt(x, z) + agentHeight / 2 + OFF_GRID[Y],
      z + OFF_GRID[Z],
    ];
    const tops = this.rays.crossings(point, Y).filter(({ facing }) => facing > 0);
    if (!tops.some(({ distance }) => distance > 0)) return 0;
    const openings = (this.openings ??= openingHeights(this.triangles));
    const isUpstairs = tops.some(({ distance }) => distance < -agentHeight);
    const isClosed = ({ triangle }: Crossing): boolean => {
      const opening = openings[triangle];
      // An opening under the ground is buried. Under an upper floor it may be the door of a house with one-sided walls.
      const mayBeDoor = isUpstairs && opening > -Infinity && opening < lowest - maxStep;
      return opening <= highest + maxStep && !mayBeDoor;
    };
    if (!tops.some((top) => top.distance > 0 && isClosed(top))) return 0;
    const counts = [X, Z].flatMap((axis) => {
      const crossings = this.rays.crossings(point, axis).filter(isClosed);
      return [shellsLeft(crossings, 1), shellsLeft(crossings, -1)];
    });
    return Math.min(...counts);
  }
}

/** Drops the polygons that lie inside closed solids. */
export function withoutFloorsInSolids(
  baked: BakedPolygon[],
  triangles: readonly number[],
  size: AgentSize,
): BakedPolygon[] {
  const solids = new Solids(triangles, size);
  const islands = islandsOf(NavMesh.of(baked, size)).map((island) => ({
    ...island,
    shells: solids.around(island),
  }));
  // A shell around all of the lowest ground is a sky box or a room with its faces outward, and the level is inside it.
  const bottom = islands.reduce((least, { lowest }) => Math.min(least, lowest), Infinity);
  const aroundLevel = islands
    .filter(({ lowest }) => lowest < bottom + size.agentHeight)
    .reduce((least, { shells }) => Math.min(least, shells), Infinity);
  const enclosed = islands.flatMap(({ polygons, shells }) => (shells > aroundLevel ? polygons : []));
  const enclosedIds = new Set(enclosed.map(({ id }) => id));
  return baked.filter((_, id) => !enclosedIds.has(id));
}
