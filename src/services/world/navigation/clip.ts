import { areaOf, cross, EPSILON, length, Outline } from "../../../core/navigation/polygon.js";

/** A convex shape: pairs of x and z, turning left. */
export type Vertices = readonly number[];

/** The part of a convex shape where a linear function of x and z is positive; empty if that has no area. */
export function clip(vertices: Vertices, valueAt: (x: number, z: number) => number): number[] {
  const side = (at: number): number => {
    const value = valueAt(vertices[at], vertices[at + 1]);
    return Math.abs(value) < EPSILON / 10 ? 0 : value;
  };
  const kept: number[] = [];
  for (let from = vertices.length - 2, to = 0; to < vertices.length; from = to, to += 2) {
    const before = side(from);
    const after = side(to);
    if (before * after < 0) {
      const along = before / (before - after);
      kept.push(
        vertices[from] + (vertices[to] - vertices[from]) * along,
        vertices[from + 1] + (vertices[to + 1] - vertices[from + 1]) * along,
      );
    }
    if (after >= 0) kept.push(vertices[to], vertices[to + 1]);
  }
  return areaOf(kept) > EPSILON ** 2 ? kept : [];
}

/** The part of a convex shape to the left of the line between two of `cutter`'s vertices. */
function leftOf(shape: Vertices, cutter: Vertices, from: number, to: number): Vertices {
  const edgeX = cutter[to] - cutter[from];
  const edgeZ = cutter[to + 1] - cutter[from + 1];
  const size = length(edgeX, edgeZ);
  return clip(shape, (x, z) => cross(edgeX, edgeZ, x - cutter[from], z - cutter[from + 1]) / size);
}

/** The part that two convex shapes share. The convex parts of `shape` around it are added to `outside`. */
export function intersect(shape: Vertices, cutter: Vertices, outside?: Vertices[]): Vertices {
  let inside = shape;
  for (let from = cutter.length - 2, to = 0; to < cutter.length && inside.length > 0; from = to, to += 2) {
    // Rounding decides the direction of so short an edge.
    if (length(cutter[to] - cutter[from], cutter[to + 1] - cutter[from + 1]) < EPSILON) continue;
    const part = outside === undefined ? [] : leftOf(inside, cutter, to, from);
    if (part.length > 0) outside!.push(part);
    inside = leftOf(inside, cutter, from, to);
  }
  return inside;
}

/** What is left of a convex shape without the cutters, as convex parts. `applies` may exempt an overlap. */
export function subtract<Cutter extends Outline>(
  shape: Vertices,
  cutters: readonly Cutter[],
  applies: (cutter: Cutter, overlap: Vertices) => boolean = () => true,
): Vertices[] {
  const remains: Vertices[] = [];
  const pending = [{ vertices: shape, candidates: cutters }];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const { vertices } = next;
    const outline = new Outline(vertices);
    // Each part takes along only the cutters near it, which keeps many cutters from costing quadratic time.
    const near = next.candidates.filter((cutter) => cutter.touches(outline));
    const outside: Vertices[] = [];
    const index = near.findIndex((cutter) => {
      outside.length = 0;
      const overlap = cutter.overlaps(outline) ? intersect(vertices, cutter.vertices, outside) : [];
      return overlap.length > 0 && applies(cutter, overlap);
    });
    const candidates = near.slice(index + 1);
    if (index < 0) remains.push(vertices);
    else for (const part of outside) pending.push({ vertices: part, candidates });
  }
  return remains;
}

/** Splits a convex shape into triangles. */
export function fanOf(vertices: Vertices): number[][] {
  return Array.from({ length: Math.max(0, vertices.length / 2 - 2) }, (_, at) => [
    ...vertices.slice(0, 2),
    ...vertices.slice(at * 2 + 2, at * 2 + 6),
  ]);
}

/** The mean of a convex shape's vertices, which lies inside it. */
export function centreOf(vertices: Vertices): [x: number, z: number] {
  const mean = (axis: number): number =>
    vertices.reduce((sum, value, at) => (at % 2 === axis ? sum + value : sum), 0) / (vertices.length / 2);
  return [mean(0), mean(1)];
}
