import { Heap } from "../navigation/heap.js";

/** Vertices count as one if they agree to a millimetre. */
const WELDS_PER_METRE = 1000;

/** Gives each of the triangles' vertices a number, which is the same for those in one place. */
function weld(triangles: readonly number[]): Int32Array {
  const numbers = new Map<string, number>();
  const rounded = (at: number): number => Math.round(triangles[at] * WELDS_PER_METRE);
  return new Int32Array(triangles.length / 3).map((_, vertex) => {
    const key = `${rounded(vertex * 3)} ${rounded(vertex * 3 + 1)} ${rounded(vertex * 3 + 2)}`;
    if (!numbers.has(key)) numbers.set(key, numbers.size);
    return numbers.get(key)!;
  });
}

/**
 * For each triangle, the height above which its shell has no opening. That is `-Infinity` for a closed solid, the height of
 * its base for a box without a bottom, and the height of its top for a wall that stands free.
 *
 * A triangle with an edge that no other shares is part of no closed shell. So such triangles are peeled off, starting with the
 * highest edges, and each gets the height at which it came off.
 */
export function openingHeights(triangles: readonly number[]): Float64Array {
  const vertices = weld(triangles);
  const heights = new Float64Array(triangles.length / 9).fill(-Infinity);
  const edgeNumbers = new Map<number, number>();
  const edgeOfSide = new Int32Array(vertices.length);
  const tops = new Float64Array(vertices.length);
  const triangleCounts = new Int32Array(vertices.length);
  /** The exclusive or of the indices of an edge's triangles. Once only one triangle is left, this is its index. */
  const lastTriangles = new Int32Array(vertices.length);
  for (let side = 0; side < vertices.length; side++) {
    const triangle = Math.floor(side / 3);
    const next = triangle * 3 + ((side + 1) % 3);
    const key =
      Math.min(vertices[side], vertices[next]) * vertices.length + Math.max(vertices[side], vertices[next]);
    if (!edgeNumbers.has(key)) edgeNumbers.set(key, edgeNumbers.size);
    const edge = (edgeOfSide[side] = edgeNumbers.get(key)!);
    tops[edge] = Math.max(triangles[side * 3 + 1], triangles[next * 3 + 1]);
    triangleCounts[edge]++;
    lastTriangles[edge] ^= triangle;
  }

  const freeEdges = new Heap();
  for (let edge = 0; edge < edgeNumbers.size; edge++)
    if (triangleCounts[edge] === 1) freeEdges.push(edge, -tops[edge]);
  let height = Infinity;
  while (freeEdges.size > 0) {
    const free = freeEdges.pop();
    if (triangleCounts[free] !== 1) continue;
    const triangle = lastTriangles[free];
    height = heights[triangle] = Math.min(height, tops[free]);
    for (let side = triangle * 3; side < triangle * 3 + 3; side++) {
      const edge = edgeOfSide[side];
      lastTriangles[edge] ^= triangle;
      if (--triangleCounts[edge] === 1) freeEdges.push(edge, -tops[edge]);
    }
  }
  return heights;
}
