import { areaOf, cross, EPSILON, length } from "./polygon.js";

type Vertices = readonly number[];

/** The part of a convex shape to the left of the line from a to b; empty if it has no area. */
function leftOf(vertices: Vertices, ax: number, az: number, bx: number, bz: number): number[] {
  const size = length(bx - ax, bz - az);
  const side = (at: number): number => {
    const offset = cross(bx - ax, bz - az, vertices[at] - ax, vertices[at + 1] - az) / size;
    return Math.abs(offset) < EPSILON / 10 ? 0 : offset;
  };
  const kept: number[] = [];
  for (let from = vertices.length - 2, to = 0; to < vertices.length; from = to, to += 2) {
    const [before, after] = [side(from), side(to)];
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

/** Cuts one convex shape with another, into convex parts. */
export function cut(shape: Vertices, cutter: Vertices): { inside: Vertices; outside: Vertices[] } {
  const outside: Vertices[] = [];
  let inside = shape;
  for (let from = cutter.length - 2, to = 0; to < cutter.length && inside.length > 0; from = to, to += 2) {
    const part = leftOf(inside, cutter[to], cutter[to + 1], cutter[from], cutter[from + 1]);
    if (part.length > 0) outside.push(part);
    inside = leftOf(inside, cutter[from], cutter[from + 1], cutter[to], cutter[to + 1]);
  }
  return { inside, outside };
}
