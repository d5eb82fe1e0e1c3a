import type { Point } from "../navigation/types.js";
import type { Body } from "./body.js";

/** Cells this far apart share a key, which keeps keys small integers. That is harmless, since callers check each body's distance. */
const CELLS_ACROSS = 1 << 15;

/** Bodies by where they are, seen from above. */
export class Grid<Item extends Body> {
  private readonly cells = new Map<number, Item[]>();

  constructor(private readonly cellSize: number) {}

  /** Puts a new or moved body into its cell. */
  update(body: Item): void {
    const key = keyOf(this.indexOf(body.x), this.indexOf(body.z));
    if (key === body.cell) return;
    this.remove(body);
    const cell = this.cells.get(key) ?? [];
    this.cells.set(key, cell);
    body.cell = key;
    body.indexInCell = cell.push(body) - 1;
  }

  remove(body: Item): void {
    const cell = this.cells.get(body.cell);
    if (cell === undefined) return;
    const last = cell.pop()!;
    if (last !== body) cell[(last.indexInCell = body.indexInCell)] = last;
    if (cell.length === 0) this.cells.delete(body.cell);
    body.cell = -1;
  }

  /** The cells that may hold a body within this radius. */
  cellsAround({ x, z }: Point, radius: number): Item[][] {
    const [left, right] = [this.indexOf(x - radius), this.indexOf(x + radius)];
    const [near, far] = [this.indexOf(z - radius), this.indexOf(z + radius)];
    if ((right - left + 1) * (far - near + 1) >= this.cells.size) return [...this.cells.values()];
    const found: Item[][] = [];
    for (let column = left; column <= right; column++) {
      for (let row = near; row <= far; row++) {
        const cell = this.cells.get(keyOf(column, row));
        if (cell !== undefined) found.push(cell);
      }
    }
    return found;
  }

  private indexOf(coordinate: number): number {
    return Math.floor(coordinate / this.cellSize);
  }
}

function keyOf(column: number, row: number): number {
  return (column & (CELLS_ACROSS - 1)) * CELLS_ACROSS + (row & (CELLS_ACROSS - 1));
}
