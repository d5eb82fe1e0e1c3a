import { cross } from "../../../core/navigation/polygon.js";
import { gridIndex } from "../../../core/navigation/surface.js";
import type { Triple } from "./settings.js";
import { boundsOf } from "./shape.js";

export const [X, Y, Z] = [0, 1, 2];

/** Where a line that runs along an axis meets a triangle. */
export interface Crossing {
  readonly triangle: number;
  /** From the line's point, in the axis's direction. It is negative behind the point. */
  readonly distance: number;
  /** 1 if the triangle's front faces in the axis's direction, and otherwise -1. */
  readonly facing: number;
}

/** The triangles, sorted into strips by one of their coordinates. */
class Strips {
  private readonly strips: number[][];
  private readonly width: number;

  constructor(
    triangles: readonly number[],
    private readonly axis: number,
    private readonly min: number,
    max: number,
  ) {
    this.strips = Array.from({ length: Math.ceil(Math.sqrt(triangles.length / 9)) }, () => []);
    this.width = (max - min) / this.strips.length;
    for (let at = axis; at < triangles.length; at += 9) {
      const [a, b, c] = [triangles[at], triangles[at + 3], triangles[at + 6]];
      const last = this.indexOf(Math.max(a, b, c));
      for (let strip = this.indexOf(Math.min(a, b, c)); strip <= last; strip++)
        this.strips[strip].push((at - axis) / 9);
    }
  }

  at(point: Triple): number[] {
    return this.strips[this.indexOf(point[this.axis])];
  }

  private indexOf(coordinate: number): number {
    return gridIndex(coordinate - this.min, this.width, this.strips.length);
  }
}

/** Finds the triangles of a level that lines along the three axes pass through. */
export class AxisRays {
  private readonly byX: Strips;
  private readonly byZ: Strips;

  constructor(private readonly triangles: readonly number[]) {
    const { min, max } = boundsOf(triangles);
    this.byX = new Strips(triangles, X, min[X], max[X]);
    this.byZ = new Strips(triangles, Z, min[Z], max[Z]);
  }

  crossings(point: Triple, axis: number): Crossing[] {
    const { triangles } = this;
    const [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
    const crossings: Crossing[] = [];
    for (const triangle of (axis === X ? this.byZ : this.byX).at(point)) {
      const relative = (vertex: number, along: number): number =>
        triangles[triangle * 9 + vertex * 3 + along] - point[along];
      const weight = (from: number, to: number): number =>
        cross(relative(from, u), relative(from, v), relative(to, u), relative(to, v));
      const [a, b, c] = [weight(1, 2), weight(2, 0), weight(0, 1)];
      if (!(a > 0 && b > 0 && c > 0) && !(a < 0 && b < 0 && c < 0)) continue;
      const distance = (a * relative(0, axis) + b * relative(1, axis) + c * relative(2, axis)) / (a + b + c);
      crossings.push({ triangle, distance, facing: Math.sign(a) });
    }
    return crossings;
  }
}
