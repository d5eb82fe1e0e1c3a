import type { Ground } from "../../../core/navigation/slide.js";
import { Grid } from "./grid.js";
import { distance, Polygon, type MeshPoint, type Point } from "../../../core/navigation/polygon.js";
import type { Surface } from "../../../core/navigation/surface.js";

/** In metres. */
export interface AgentSize {
  readonly agentRadius: number;
  readonly agentHeight: number;
  readonly maxStep: number;
}

/** The plain data from which a `Polygon` is made. */
export interface BakedPolygon {
  readonly vertices: number[];
  readonly surface: Surface;
}

/** A baked navmesh never changes. A room's `Carving` keeps a second one, which shares the polygons that it has not touched. */
export class NavMesh implements Ground {
  version = 0;
  readonly substep: number;
  /** A point this close to the mesh counts as on it. */
  readonly snapDistance: number;
  /** Two heights within this distance belong to one floor, since stacked floors are at least an agent's height apart. */
  readonly floorTolerance: number;

  constructor(
    readonly size: AgentSize,
    /** Indexed by polygon id. An id that a `Carving` has freed keeps its last polygon, which no portal leads to. */
    readonly polygons: readonly Polygon[],
    /** The spatial index of the baked polygons. */
    readonly grid: Grid<Polygon>,
    /** For each baked polygon that has been cut or copied, the polygons that replace it. */
    readonly pieces: ReadonlyMap<Polygon, readonly Polygon[]> = new Map(),
  ) {
    this.substep = size.agentRadius;
    this.snapDistance = Math.max(size.agentHeight, size.agentRadius * 5);
    this.floorTolerance = Math.max(size.maxStep, size.agentHeight / 2);
  }

  static of(baked: readonly BakedPolygon[], size: AgentSize): NavMesh {
    const polygons = baked.map(({ vertices, surface }, id) => new Polygon(id, vertices, surface));
    const mesh = new NavMesh(size, polygons, new Grid(polygons));
    for (const polygon of polygons) {
      for (const other of mesh.grid.near(polygon))
        if (other !== polygon) polygon.connectTo(other, mesh.floorTolerance);
    }
    return mesh;
  }

  nearest(point: Point, within = this.snapDistance): MeshPoint | undefined {
    const { x, z } = point;
    let best: MeshPoint | undefined;
    let bestGap = within;
    const consider = (polygon: Polygon): void => {
      if (polygon.leastDistance(x, z) > bestGap) return;
      const spot = polygon.closestPoint(x, z);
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
    // The point's own cell nearly always has the answer, so searching it first keeps the second search small.
    this.grid.eachCell(x, z, x, z, visit);
    if (bestGap > 0) this.grid.eachCell(x - bestGap, z - bestGap, x + bestGap, z + bestGap, visit);
    return best;
  }

  polygonWithId(id: number): Polygon {
    return this.polygons[id];
  }

  polygonsNear(x: number, z: number, range: number): Polygon[] {
    const baked = new Set<Polygon>();
    this.grid.eachCell(x - range, z - range, x + range, z + range, (cell) =>
      cell.forEach((each) => baked.add(each)),
    );
    return [...baked].flatMap((polygon) => this.pieces.get(polygon) ?? polygon);
  }

  walkable(): Polygon[] {
    return this.grid.shapes.flatMap((polygon) => this.pieces.get(polygon) ?? polygon);
  }
}
