import { clamp, EPSILON, type Outline } from "../../../core/navigation/polygon.js";

/** Finds the shapes near a place. */
export class Grid<Shape extends Outline> {
  private readonly minX: number;
  private readonly minZ: number;
  private readonly cellSize: number;
  private readonly columns: number;
  private readonly rows: number;
  private readonly cells: Shape[][];

  constructor(readonly shapes: readonly Shape[]) {
    this.minX = shapes.reduce((least, { minX }) => Math.min(least, minX), Infinity);
    this.minZ = shapes.reduce((least, { minZ }) => Math.min(least, minZ), Infinity);
    const width = shapes.reduce((most, { maxX }) => Math.max(most, maxX - this.minX), 0);
    const depth = shapes.reduce((most, { maxZ }) => Math.max(most, maxZ - this.minZ), 0);
    this.cellSize = Math.sqrt((width * depth) / shapes.length);
    this.columns = Math.ceil(width / this.cellSize);
    this.rows = Math.ceil(depth / this.cellSize);
    this.cells = Array.from({ length: this.columns * this.rows }, () => []);
    for (const shape of shapes) {
      const { minX, minZ, maxX, maxZ } = shape;
      this.eachCell(minX - EPSILON, minZ - EPSILON, maxX + EPSILON, maxZ + EPSILON, (cell) =>
        cell.push(shape),
      );
    }
  }

  /** Visits the cells that a rectangle touches. They may hold shapes outside the rectangle, and a shape may be in several cells. */
  eachCell(minX: number, minZ: number, maxX: number, maxZ: number, visit: (cell: Shape[]) => void): void {
    const [firstColumn, lastColumn, lastRow] = [this.column(minX), this.column(maxX), this.row(maxZ)];
    for (let row = this.row(minZ); row <= lastRow; row++) {
      for (let column = firstColumn; column <= lastColumn; column++)
        visit(this.cells[row * this.columns + column]);
    }
  }

  near(outline: Outline): Set<Shape> {
    const found = new Set<Shape>();
    this.eachCell(outline.minX, outline.minZ, outline.maxX, outline.maxZ, (cell) => {
      for (const other of cell) if (outline.touches(other)) found.add(other);
    });
    return found;
  }

  private column(x: number): number {
    return clamp(Math.floor((x - this.minX) / this.cellSize), 0, this.columns - 1);
  }

  private row(z: number): number {
    return clamp(Math.floor((z - this.minZ) / this.cellSize), 0, this.rows - 1);
  }
}
