import { InputError } from "../../../core/js/input-error.js";
import type { BakedPolygon } from "../navigation/mesh.js";
import { Outline } from "../../../core/navigation/polygon.js";
import { type CellVertex, FloorCells, type Heightfield } from "./floor-cells.js";
import { groundPatches, surfaceOf } from "./ground.js";
import { type Compact, type PolyMesh, recast } from "./recast.js";
import type { LevelSettings, Triple } from "./settings.js";
import { TILE_CELLS, type VoxelGrid } from "./voxels.js";

const MOST_VERTICES = 6;
const MOST_FLOORS = 63;
const NO_VERTEX = 0xffff;
/** How many cells a simplified outline may stray from the wall. */
const WALL_ERROR = 1.1;
const MERGED_REGION_CELLS = 400;

function check(succeeded: boolean, stage: string): void {
  if (!succeeded) throw new Error(`Recast could not ${stage}`);
}

/** The polygons' vertices, turning left. They are in whole cells of the level, so that neighbouring tiles agree on them exactly. */
function readPolygons(mesh: PolyMesh, column: number, row: number): CellVertex[][] {
  return Array.from({ length: mesh.npolys() }, (_, index) => {
    const vertices: CellVertex[] = [];
    for (let slot = MOST_VERTICES - 1; slot >= 0; slot--) {
      const vertex = mesh.polys(index * MOST_VERTICES * 2 + slot);
      if (vertex !== NO_VERTEX)
        vertices.push([
          column + mesh.verts(vertex * 3),
          mesh.verts(vertex * 3 + 1),
          row + mesh.verts(vertex * 3 + 2),
        ]);
    }
    return vertices;
  });
}

/** The arrays are views of Recast's memory, and last until it next allocates. Its own accessors make an object for each cell. */
function readHeightfield(compact: Compact, column: number, row: number): Heightfield {
  const { HEAPU32, getPointer } = recast.Raw.Module;
  const wordsFrom = (first: { raw: unknown }): Uint32Array => HEAPU32.subarray(getPointer(first.raw) / 4);
  return {
    column,
    row,
    width: compact.width(),
    cells: wordsFrom(compact.cells(0)),
    spans: wordsFrom(compact.spans(0)),
  };
}

function withGround(
  polygons: CellVertex[][],
  field: Heightfield,
  triangles: readonly number[],
  voxels: VoxelGrid,
): BakedPolygon[] {
  const { origin, cellSize } = voxels;
  const patches = groundPatches(triangles);
  return polygons.flatMap((polygon) => {
    const vertices = polygon.flatMap(([column, , row]) => [
      origin[0] + column * cellSize,
      origin[2] + row * cellSize,
    ]);
    const outline = new Outline(vertices);
    if (outline.area <= cellSize ** 2 / 4) return [];
    const surface = surfaceOf(outline, new FloorCells(field, polygon, voxels), patches);
    return surface === undefined ? [] : { vertices, surface };
  });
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
    const heightfield = readHeightfield(compact, column - border, row - border);
    return withGround(readPolygons(mesh, column, row), heightfield, triangles, voxels);
  } finally {
    recast.freePolyMesh(mesh);
    recast.freeContourSet(contours);
    recast.freeCompactHeightfield(compact);
    recast.freeHeightfield(field);
    for (const owned of [areas, indices, vertices, context]) owned.destroy();
  }
}
