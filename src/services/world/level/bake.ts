import { InputError } from "../../../core/js/input-error.js";
import type { BakedPolygon } from "../navigation/mesh.js";
import { cross, heightOn } from "../navigation/polygon.js";
import { recast } from "./recast.js";
import type { LevelSettings } from "./settings.js";
import { explainEmptyLevel } from "./shape.js";
import { bakeTile } from "./tile.js";
import { chooseVoxelGrid, TILE_CELLS, type VoxelGrid } from "./voxels.js";

/** The triangles that reach each tile or its border, row by row. */
function sortIntoTiles(
  triangles: readonly number[],
  voxels: VoxelGrid,
  columns: number,
  rows: number,
): number[][] {
  const tiles = Array.from({ length: columns * rows }, (): number[] => []);
  for (let at = 0; at < triangles.length; at += 9) {
    const span = (axis: number, count: number): number[] => {
      const cells = [0, 3, 6].map(
        (corner) => (triangles[at + corner + axis] - voxels.origin[axis]) / voxels.cellSize,
      );
      return [
        Math.max(0, Math.floor((Math.min(...cells) - voxels.border) / TILE_CELLS)),
        Math.min(count - 1, Math.floor((Math.max(...cells) + voxels.border) / TILE_CELLS)),
      ];
    };
    const [[firstColumn, lastColumn], [firstRow, lastRow]] = [span(0, columns), span(2, rows)];
    for (let row = firstRow; row <= lastRow; row++) {
      for (let column = firstColumn; column <= lastColumn; column++)
        tiles[row * columns + column].push(...triangles.slice(at, at + 9));
    }
  }
  return tiles;
}

function isFloorAt(triangles: readonly number[], at: number, x: number, z: number): boolean {
  for (let from = at + 6, to = at; to < at + 9; from = to, to += 3) {
    const edgeX = triangles[to] - triangles[from];
    const edgeZ = triangles[to + 2] - triangles[from + 2];
    if (cross(edgeX, edgeZ, x - triangles[from], z - triangles[from + 2]) > 0) return false;
  }
  return true;
}

/** Recast rounds heights up to whole cells, which would leave characters hovering. */
function lowerToGround(
  { surface }: BakedPolygon,
  triangles: readonly number[],
  mostGap: number,
  known: Map<string, number>,
): void {
  for (let vertex = 0; vertex < surface.length; vertex += 3) {
    const [x, y, z] = surface.slice(vertex, vertex + 3);
    const key = `${x} ${y} ${z}`;
    if (!known.has(key)) {
      let [ground, gap] = [y, mostGap];
      for (let at = 0; at < triangles.length; at += 9) {
        if (!isFloorAt(triangles, at, x, z)) continue;
        const height = heightOn(triangles.slice(at, at + 9), x, z);
        if (Math.abs(height - y) < gap) [ground, gap] = [height, Math.abs(height - y)];
      }
      known.set(key, ground);
    }
    surface[vertex + 1] = known.get(key)!;
  }
}

/** Turns triangles, of nine numbers each, into walkable polygons. Progress goes from 0 to 1. */
export async function bake(
  triangles: readonly number[],
  settings: LevelSettings,
  onProgress?: (share: number) => void,
): Promise<BakedPolygon[]> {
  if (triangles.length === 0) throw new InputError(explainEmptyLevel(triangles, settings));
  const voxels = chooseVoxelGrid(triangles, settings);
  await recast.init();
  const [columns, rows] = [Math.ceil(voxels.width / TILE_CELLS), Math.ceil(voxels.depth / TILE_CELLS)];
  const polygons = sortIntoTiles(triangles, voxels, columns, rows).flatMap((tile, index) => {
    onProgress?.(index / (columns * rows));
    if (tile.length === 0) return [];
    const baked = bakeTile(
      tile,
      voxels,
      settings,
      (index % columns) * TILE_CELLS,
      Math.floor(index / columns) * TILE_CELLS,
    );
    const known = new Map<string, number>();
    for (const polygon of baked)
      lowerToGround(polygon, tile, (voxels.walkableClimb + 2) * voxels.cellHeight, known);
    return baked;
  });
  if (polygons.length === 0) throw new InputError(explainEmptyLevel(triangles, settings));
  return polygons;
}
