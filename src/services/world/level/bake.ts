import { InputError } from "../../../core/js/input-error.js";
import type { BakedPolygon } from "../navigation/mesh.js";
import { recast } from "./recast.js";
import type { LevelSettings } from "./settings.js";
import { explainEmptyLevel } from "./shape.js";
import { withoutFloorsInSolids } from "./solids.js";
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
    return bakeTile(
      tile,
      voxels,
      settings,
      (index % columns) * TILE_CELLS,
      Math.floor(index / columns) * TILE_CELLS,
    );
  });
  if (polygons.length === 0) throw new InputError(explainEmptyLevel(triangles, settings));
  return withoutFloorsInSolids(polygons, triangles, settings);
}
