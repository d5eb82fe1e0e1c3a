import { Grid } from "./grid.js";
import { distance, Polygon, type Spot } from "./polygon.js";
import type { Point } from "./types.js";

/** In metres. */
export interface AgentSize {
  readonly agentRadius: number;
  readonly agentHeight: number;
  readonly maxStep: number;
}

/** What a bake gives: plain data, for `Polygon`. */
export interface BakedPolygon {
  readonly corners: number[];
  readonly surface: number[];
}

/** A navmesh, which never changes. Obstacles and links give another, which shares all that they leave alone. */
export class Mesh {
  /** A point this close to the mesh counts as on it. */
  readonly reach: number;
  /** Floors above each other are a whole agent apart, so edges within this height belong to one floor. */
  readonly mostRise: number;

  constructor(
    readonly size: AgentSize,
    /** By id. */
    readonly polygons: readonly Polygon[],
    /** Of the baked polygons. */
    readonly grid: Grid,
    /** What has taken the place of baked polygons. */
    readonly pieces: ReadonlyMap<Polygon, readonly Polygon[]> = new Map(),
  ) {
    this.reach = Math.max(size.agentHeight, size.agentRadius * 5);
    this.mostRise = Math.max(size.maxStep, size.agentHeight / 2);
  }

  static of(baked: readonly BakedPolygon[], size: AgentSize): Mesh {
    const polygons = baked.map(({ corners, surface }, id) => new Polygon(id, corners, surface));
    const mesh = new Mesh(size, polygons, new Grid(polygons));
    for (const polygon of polygons) {
      for (const other of mesh.grid.near(polygon))
        if (other !== polygon) polygon.connectTo(other, mesh.mostRise);
    }
    return mesh;
  }

  nearest(point: Point, within = this.reach): Spot | undefined {
    const { x, z } = point;
    let best: Spot | undefined;
    let bestGap = within;
    const consider = (polygon: Polygon): void => {
      if (polygon.leastDistance(x, z) > bestGap) return;
      const spot = polygon.closestSpot(x, z);
      const gap = distance(spot, point);
      if (gap > bestGap) return;
      best = spot;
      bestGap = gap;
    };
    const visit = (cell: Polygon[]): void => {
      for (const polygon of cell) {
        const pieces = this.pieces.get(polygon);
        if (pieces === undefined) consider(polygon);
        else pieces.forEach(consider);
      }
    };
    // The point's own cell nearly always has the answer, which then leaves little else to look at.
    this.grid.eachCell(x, z, x, z, visit);
    if (bestGap > 0) this.grid.eachCell(x - bestGap, z - bestGap, x + bestGap, z + bestGap, visit);
    return best;
  }

  walkable(): Polygon[] {
    return this.polygons.filter((polygon) => !this.pieces.has(polygon));
  }
}
