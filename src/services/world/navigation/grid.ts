import { clamp, EPSILON, type Polygon } from "./polygon.js";

/** Finds the polygons near a place. */
export class Grid {
  private readonly minX: number;
  private readonly minZ: number;
  private readonly cellSize: number;
  private readonly columns: number;
  private readonly rows: number;
  private readonly cells: Polygon[][];

  constructor(polygons: readonly Polygon[]) {
    this.minX = polygons.reduce((least, { minX }) => Math.min(least, minX), Infinity);
    this.minZ = polygons.reduce((least, { minZ }) => Math.min(least, minZ), Infinity);
    const width = polygons.reduce((most, { maxX }) => Math.max(most, maxX - this.minX), 0);
    const depth = polygons.reduce((most, { maxZ }) => Math.max(most, maxZ - this.minZ), 0);
    this.cellSize = Math.sqrt((width * depth) / polygons.length);
    this.columns = Math.ceil(width / this.cellSize);
    this.rows = Math.ceil(depth / this.cellSize);
    this.cells = Array.from({ length: this.columns * this.rows }, () => []);
    for (const polygon of polygons) {
      const { minX, minZ, maxX, maxZ } = polygon;
      this.eachCell(minX - EPSILON, minZ - EPSILON, maxX + EPSILON, maxZ + EPSILON, (cell) =>
        cell.push(polygon),
      );
    }
  }

  /** Visits the cells that a rectangle touches. They may hold polygons outside the rectangle, and a polygon may be in several cells. */
  eachCell(minX: number, minZ: number, maxX: number, maxZ: number, visit: (cell: Polygon[]) => void): void {
    const [firstColumn, lastColumn, lastRow] = [this.column(minX), this.column(maxX), this.row(maxZ)];
    for (let row = this.row(minZ); row <= lastRow; row++) {
      for (let column = firstColumn; column <= lastColumn; column++)
        visit(this.cells[row * this.columns + column]);
    }
  }

  near(shape: Polygon): Set<Polygon> {
    const found = new Set<Polygon>();
    this.eachCell(shape.minX, shape.minZ, shape.maxX, shape.maxZ, (cell) => {
      for (const other of cell) if (shape.touches(other)) found.add(other);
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
