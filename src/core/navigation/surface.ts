/** A server has typed arrays, which it reads from its cache without parsing. Lua has none. */
export type Numbers = number[] | Float64Array | Uint32Array;

/**
 * The ground under one polygon of a navmesh: triangles that do not overlap, and a grid that finds them.
 * It is plain data, and `heightAt` uses only arithmetic, so that every host would compute the same heights.
 */
export interface Surface {
  /** Nine numbers for each triangle: x, y and z of its vertices. */
  readonly triangles: Numbers;
  /** Whether all of the ground lies in the plane of the first triangle. */
  readonly isPlanar: boolean;
  readonly minX: number;
  readonly minZ: number;
  readonly cellSize: number;
  readonly columns: number;
  readonly rows: number;
  /** For each cell, row by row, the offsets in `triangles` of those that reach it. One more cell at the end lists them all. */
  readonly offsets: Numbers;
  /** Where each cell's part of `offsets` starts, and where the last part ends. */
  readonly starts: Numbers;
}

/** A point on an edge may come out this far outside its triangle, in barycentric coordinates. */
const ROUNDING = 1e-7;

/** The column or row that a distance from the grid's origin falls into. */
export function gridIndex(distance: number, cellSize: number, count: number): number {
  return Math.max(0, Math.min(Math.floor(distance / cellSize), count - 1));
}

/** The ground's height. Over a crack between the level's triangles, it is a height of the nearest triangle. */
export function heightAt(surface: Surface, x: number, z: number): number {
  const { triangles, cellSize, columns, rows, offsets, starts, isPlanar } = surface;
  let cell = isPlanar
    ? 0
    : gridIndex(z - surface.minZ, cellSize, rows) * columns + gridIndex(x - surface.minX, cellSize, columns);
  if (starts[cell] === starts[cell + 1]) cell = columns * rows;
  let best = -Infinity;
  let nearestHeight = 0;
  for (let index = starts[cell]; index < starts[cell + 1]; index++) {
    const at = offsets[index];
    const px = x - triangles[at];
    const pz = z - triangles[at + 2];
    const bx = triangles[at + 3] - triangles[at];
    const bz = triangles[at + 5] - triangles[at + 2];
    const cx = triangles[at + 6] - triangles[at];
    const cz = triangles[at + 8] - triangles[at + 2];
    const area = bx * cz - bz * cx;
    const b = (px * cz - pz * cx) / area;
    const c = (bx * pz - bz * px) / area;
    const ay = triangles[at + 1];
    const by = triangles[at + 4];
    const cy = triangles[at + 7];
    const height = ay + b * (by - ay) + c * (cy - ay);
    if (isPlanar) return height;
    const inside = Math.min(b, c, 1 - b - c);
    if (inside >= -ROUNDING) return height;
    if (inside > best) {
      best = inside;
      nearestHeight = Math.max(Math.min(ay, by, cy), Math.min(height, Math.max(ay, by, cy)));
    }
  }
  return nearestHeight;
}
