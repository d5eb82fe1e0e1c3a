import { cross, length, Outline } from "../../../core/navigation/polygon.js";
import type { VoxelGrid } from "./voxels.js";

/** A tile's compact heightfield, with the bit fields that `rcCompactCell` and `rcCompactSpan` have in Recast.h. */
export interface Heightfield {
  /** The column and the row, in the whole level, of its first cell. */
  readonly column: number;
  readonly row: number;
  readonly width: number;
  /** For each cell, the index of its first span in 24 bits, and its number of spans in 8. */
  readonly cells: Uint32Array;
  /** Two words for each span: its height in the low 16 bits of the first, and 6 bits for each neighbour in the second. */
  readonly spans: Uint32Array;
}

/** A polygon's vertex in cells: the level's column, the height, and the level's row. */
export type CellVertex = readonly [column: number, height: number, row: number];

const NOT_CONNECTED = 63;
/** In the order of a span's neighbours. */
const DIRECTIONS = [
  [-1, 0],
  [0, 1],
  [1, 0],
  [0, -1],
];
/** A cell can touch a polygon if its centre is within this many cells of it. */
const HALF_DIAGONAL = 0.75;
const UNKNOWN = -1;

/**
 * The rough height of the floor in each cell that one polygon touches. A level can have many floors above one cell. This is
 * the polygon's own, found by walking through Recast's heightfield from the polygon's vertices.
 */
export class FloorCells {
  /** In metres. */
  readonly lowest: number;
  readonly highest: number;
  private readonly column: number;
  private readonly row: number;
  private readonly width: number;
  private readonly depth: number;
  /** In cells. */
  private readonly heights: Int32Array;

  constructor(
    field: Heightfield,
    vertices: readonly CellVertex[],
    readonly voxels: VoxelGrid,
  ) {
    const outline = new Outline(vertices.flatMap(([column, , row]) => [column, row]));
    this.column = outline.minX - 1;
    this.row = outline.minZ - 1;
    this.width = outline.maxX - outline.minX + 2;
    this.depth = outline.maxZ - outline.minZ + 2;
    this.heights = new Int32Array(this.width * this.depth).fill(UNKNOWN);
    const [lowest, highest] = this.flood(field, vertices, outline);
    this.lowest = this.toMetres(lowest);
    this.highest = this.toMetres(highest);
  }

  /** The top of the floor's voxel at a point, in metres. It is undefined away from the polygon. */
  heightAt(x: number, z: number): number | undefined {
    const { origin, cellSize } = this.voxels;
    const index = this.indexOf(
      Math.floor((x - origin[0]) / cellSize),
      Math.floor((z - origin[2]) / cellSize),
    );
    return index < 0 || this.heights[index] === UNKNOWN ? undefined : this.toMetres(this.heights[index]);
  }

  private toMetres(height: number): number {
    return this.voxels.origin[1] + height * this.voxels.cellHeight;
  }

  /** Returns -1 outside of `heights`. */
  private indexOf(column: number, row: number): number {
    const x = column - this.column;
    const z = row - this.row;
    return x < 0 || z < 0 || x >= this.width || z >= this.depth ? -1 : z * this.width + x;
  }

  /** Fills `heights`, and returns the least and the greatest. */
  private flood(field: Heightfield, vertices: readonly CellVertex[], outline: Outline): [number, number] {
    const { cells, spans } = field;
    const cellAt = (column: number, row: number): number =>
      cells[(row - field.row) * field.width + column - field.column];
    const touchesCell = touchTest(outline);
    let [lowest, highest] = [Infinity, -Infinity];
    const queue: number[] = [];
    const visit = (column: number, row: number, layer: number): void => {
      const index = this.indexOf(column, row);
      if (index < 0 || this.heights[index] !== UNKNOWN || !touchesCell(column, row)) return;
      const span = (cellAt(column, row) & 0xffffff) + layer;
      const height = (this.heights[index] = spans[span * 2] & 0xffff);
      lowest = Math.min(lowest, height);
      highest = Math.max(highest, height);
      queue.push(column, row, span);
    };
    for (const [column, height, row] of vertices) {
      for (let quarter = 0; quarter < 4; quarter++) {
        const [x, z] = [column - (quarter & 1), row - (quarter >> 1)];
        const cell = cellAt(x, z);
        for (let layer = 0; layer < cell >>> 24; layer++) {
          const gap = Math.abs((spans[((cell & 0xffffff) + layer) * 2] & 0xffff) - height);
          if (gap <= this.voxels.walkableClimb) visit(x, z, layer);
        }
      }
    }
    for (let at = 0; at < queue.length; at += 3) {
      for (let direction = 0; direction < 4; direction++) {
        const layer = (spans[queue[at + 2] * 2 + 1] >>> (direction * 6)) & 63;
        const step = DIRECTIONS[direction];
        if (layer !== NOT_CONNECTED) visit(queue[at] + step[0], queue[at + 1] + step[1], layer);
      }
    }
    return [lowest, highest];
  }
}

/** Returns the function that tells whether a cell touches an outline that is given in cells. */
function touchTest({ vertices }: Outline): (column: number, row: number) => boolean {
  return (column, row) => {
    for (let from = vertices.length - 2, to = 0; to < vertices.length; from = to, to += 2) {
      const edgeX = vertices[to] - vertices[from];
      const edgeZ = vertices[to + 1] - vertices[from + 1];
      const inward = cross(edgeX, edgeZ, column + 0.5 - vertices[from], row + 0.5 - vertices[from + 1]);
      if (inward < 0 && -inward > HALF_DIAGONAL * length(edgeX, edgeZ)) return false;
    }
    return true;
  };
}
