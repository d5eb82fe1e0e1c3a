import { InputError } from "../../../core/js/input-error.js";
import type { BakedPolygon } from "../navigation/mesh.js";
import { areaOf } from "../navigation/polygon.js";
import { type PolyMesh, type PolyMeshDetail, recast } from "./recast.js";
import type { LevelSettings, Triple } from "./settings.js";
import { TILE_CELLS, type VoxelGrid } from "./voxels.js";

const MOST_VERTICES = 6;
const MOST_FLOORS = 63;
const NO_VERTEX = 0xffff;
/** How many cells a simplified outline may stray from the wall. */
const WALL_ERROR = 1.1;
/** The cells between two samples of the ground's height. */
const SAMPLE_DISTANCE = 4;
const MERGED_REGION_CELLS = 400;

function check(succeeded: boolean, stage: string): void {
  if (!succeeded) throw new Error(`Recast could not ${stage}`);
}

function readPolygons(
  mesh: PolyMesh,
  detail: PolyMeshDetail,
  voxels: VoxelGrid,
  column: number,
  row: number,
): BakedPolygon[] {
  const { origin, cellSize } = voxels;
  const tileOrigin = [origin[0] + column * cellSize, origin[1], origin[2] + row * cellSize];
  return Array.from({ length: mesh.npolys() }, (_, index) => {
    const vertices: number[] = [];
    for (let slot = MOST_VERTICES - 1; slot >= 0; slot--) {
      const vertex = mesh.polys(index * MOST_VERTICES * 2 + slot);
      if (vertex === NO_VERTEX) continue;
      // A vertex is computed from whole cells, so that neighbouring tiles agree on it exactly.
      vertices.push(
        origin[0] + (column + mesh.verts(vertex * 3)) * cellSize,
        origin[2] + (row + mesh.verts(vertex * 3 + 2)) * cellSize,
      );
    }
    const [firstVertex, firstTriangle, count] = [0, 2, 3].map((field) => detail.meshes(index * 4 + field));
    const surface: number[] = [];
    for (let triangle = firstTriangle; triangle < firstTriangle + count; triangle++) {
      for (let slot = 0; slot < 3; slot++) {
        const vertex = firstVertex + detail.tris(triangle * 4 + slot);
        surface.push(...tileOrigin.map((offset, axis) => offset + detail.verts(vertex * 3 + axis)));
      }
    }
    return { vertices, surface };
  }).filter(({ vertices, surface }) => surface.length > 0 && areaOf(vertices) > cellSize ** 2 / 4);
}

/** Bakes the tile whose first cell is at `column` and `row`. Recast sees it at the origin, where its 32-bit numbers are precise. */
export function bakeTile(
  triangles: readonly number[],
  voxels: VoxelGrid,
  { level, maxSlope }: LevelSettings,
  column: number,
  row: number,
): BakedPolygon[] {
  const {
    origin,
    cellSize,
    cellHeight,
    border,
    walkableRadius: radius,
    walkableHeight: height,
    walkableClimb: climb,
  } = voxels;
  const tileOrigin = [origin[0] + column * cellSize, origin[1], origin[2] + row * cellSize];
  const width = Math.min(TILE_CELLS, voxels.width - column) + border * 2;
  const depth = Math.min(TILE_CELLS, voxels.depth - row) + border * 2;
  const min: Triple = [-border * cellSize, 0, -border * cellSize];
  const max: Triple = [(width - border) * cellSize, voxels.height * cellHeight, (depth - border) * cellSize];
  const count = triangles.length / 9;

  const context = new recast.RecastBuildContext(true);
  const vertices = new recast.VerticesArray();
  const indices = new recast.TrianglesArray();
  const areas = new recast.TriangleAreasArray();
  const field = recast.allocHeightfield();
  const compact = recast.allocCompactHeightfield();
  const contours = recast.allocContourSet();
  const mesh = recast.allocPolyMesh();
  const detail = recast.allocPolyMeshDetail();
  try {
    vertices.copy(triangles.map((value, at) => value - tileOrigin[at % 3]));
    indices.copy(Array.from({ length: count * 3 }, (_, at) => at));
    areas.copy(new Uint8Array(count));
    check(
      recast.createHeightfield(context, field, width, depth, min, max, cellSize, cellHeight),
      "make a heightfield",
    );
    // Recast leaves out a slope of exactly the limit.
    recast.markWalkableTriangles(context, maxSlope + 0.01, vertices, count * 3, indices, count, areas);
    check(
      recast.rasterizeTriangles(context, vertices, count * 3, indices, areas, count, field, climb),
      "rasterize",
    );
    recast.filterLowHangingWalkableObstacles(context, climb, field);
    recast.filterLedgeSpans(context, height, climb, field);
    recast.filterWalkableLowHeightSpans(context, height, field);
    check(recast.buildCompactHeightfield(context, height, climb, field, compact), "compact the heightfield");
    // With too many floors Recast still reports success: it only logs, and drops the upper floors.
    if (context.logs.some(({ msg }) => msg.includes("too many layers"))) {
      throw new InputError(
        `${level} has more than ${MOST_FLOORS} floors above one another, near x = ${Math.round(tileOrigin[0])}, z = ${Math.round(tileOrigin[2])}. Remove some, or leave them out with "world.bounds".`,
      );
    }
    check(recast.erodeWalkableArea(context, radius, compact), "erode");
    check(recast.buildDistanceField(context, compact), "measure distances");
    check(
      recast.buildRegions(context, compact, border, (radius * 2) ** 2, MERGED_REGION_CELLS),
      "find regions",
    );
    check(recast.buildContours(context, compact, WALL_ERROR, 0, contours), "trace contours");
    check(recast.buildPolyMesh(context, contours, MOST_VERTICES, mesh), "make polygons");
    check(
      recast.buildPolyMeshDetail(context, mesh, compact, cellSize * SAMPLE_DISTANCE, cellHeight, detail),
      "sample heights",
    );
    return readPolygons(mesh, detail, voxels, column, row);
  } finally {
    recast.freePolyMeshDetail(detail);
    recast.freePolyMesh(mesh);
    recast.freeContourSet(contours);
    recast.freeCompactHeightfield(compact);
    recast.freeHeightfield(field);
    for (const owned of [areas, indices, vertices, context]) owned.destroy();
  }
}
