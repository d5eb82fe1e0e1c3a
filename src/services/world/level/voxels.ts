import { InputError } from "../../../core/js/input-error.js";
import { clamp } from "../../../core/navigation/polygon.js";
import type { Bounds, LevelSettings, Triple } from "./settings.js";
import { boundsOf, describeSize } from "./shape.js";

export const TILE_CELLS = 128;
const MOST_CELLS = 300_000_000;
/** Recast keeps a character's headroom in a byte, and twice its radius in another. */
const MOST_HEADROOM = 255;
const MOST_RADIUS = 127;
/** Recast keeps a height in 13 bits. */
const MOST_HEIGHT = 8000;

/** The grid that Recast works in. `origin`, `cellSize` and `cellHeight` are in metres, and the rest in cells. */
export interface VoxelGrid {
  readonly origin: Triple;
  readonly cellSize: number;
  readonly cellHeight: number;
  readonly width: number;
  readonly depth: number;
  readonly height: number;
  /** How far a tile is baked beyond its edges, so that it agrees with its neighbours there. */
  readonly border: number;
  readonly walkableRadius: number;
  readonly walkableHeight: number;
  readonly walkableClimb: number;
}

function intersect(extent: Bounds, { min, max }: Bounds = extent): Bounds {
  return {
    min: extent.min.map((least, axis) => Math.max(least, min[axis])) as Triple,
    max: extent.max.map((most, axis) => Math.min(most, max[axis])) as Triple,
  };
}

/** Throws if the bake would not fit in memory, or would overflow one of Recast's integer fields. */
export function chooseVoxelGrid(triangles: readonly number[], settings: LevelSettings): VoxelGrid {
  const { agentRadius, agentHeight, maxStep, maxSlope } = settings;
  const bounds = intersect(boundsOf(triangles), settings.bounds);
  const [width, height, depth] = bounds.max.map((most, axis) => Math.max(0, most - bounds.min[axis]));
  // Recast takes a slope for a ledge if it rises by more than a step over two cells.
  const risePerCell = 2 * Math.tan((maxSlope * Math.PI) / 180);
  const cellSize = settings.cellSize ?? clamp(maxStep / risePerCell, agentRadius / 4, agentRadius / 2);
  const cellHeight = Math.min(cellSize / 2, agentHeight / 8);
  const cells = (metres: number, size: number): number => Math.ceil(metres / size - 1e-6);
  const radius = cells(agentRadius, cellSize);
  const headroom = cells(agentHeight, cellHeight);
  const voxels: VoxelGrid = {
    origin: [bounds.min[0], bounds.min[1] - cellHeight / 2, bounds.min[2]],
    cellSize,
    cellHeight,
    width: cells(width, cellSize),
    depth: cells(depth, cellSize),
    height: cells(height, cellHeight) + 2,
    border: radius + 3,
    walkableRadius: radius,
    walkableHeight: headroom,
    walkableClimb: Math.min(
      Math.max(-cells(-maxStep, cellHeight), cells(risePerCell * cellSize, cellHeight)),
      headroom - 1,
    ),
  };
  const perTile = (TILE_CELLS + voxels.border * 2) ** 2;
  const total = Math.ceil(voxels.width / TILE_CELLS) * Math.ceil(voxels.depth / TILE_CELLS) * perTile;
  if (radius > MOST_RADIUS || headroom > MOST_HEADROOM) {
    const least = Math.max(agentRadius / MOST_RADIUS, (2 * agentHeight) / MOST_HEADROOM);
    throw new InputError(
      `${settings.level}: the cells are too small for characters of this size; raise "world.cellSize" to ${Math.ceil(least * 1000) / 1000} or more.`,
    );
  }
  if (total > MOST_CELLS || voxels.height > MOST_HEIGHT) {
    throw new InputError(
      `${settings.level} is ${describeSize(bounds)}, which in cells of ${Number(cellSize.toPrecision(3))} m needs more memory than a bake has. ` +
        'Check that it is in metres, raise "world.cellSize", or bake a part of it with "world.bounds".',
    );
  }
  return voxels;
}
