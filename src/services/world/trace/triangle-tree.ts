// A bounding volume hierarchy over a level's triangles, for rays. The bake builds it, and all rooms share it.

import { EPSILON, type Point } from "../../../core/navigation/polygon.js";
import { Span } from "./shapes.js";

export interface TreeData {
  /** Nine numbers for each triangle, in the order of the leaves. */
  readonly triangles: Float64Array;
  /**
   * For each node, depth first: the least and the most of x, y and z; its first triangle; how many it has, which is 0
   * unless it is a leaf; and the offset of the node that follows all of its own.
   */
  readonly nodes: Float64Array;
}

const NODE_SIZE = 9;
const LEAF_TRIANGLES = 8;
/** Below this depth a node is split into equal halves, so that no level can make the recursion deep. */
const DEEPEST_SPATIAL_SPLIT = 32;
/** A ray that meets a triangle at a smaller angle runs along it, as a shot from a hero's feet runs along the floor. */
const GRAZING_RADIANS = 1e-4;

export function buildTree(triangles: readonly number[]): TreeData {
  const order = Uint32Array.from({ length: triangles.length / 9 }, (_, index) => index * 9);
  const nodes: number[] = [];
  const centre = (at: number, axis: number): number =>
    (triangles[at + axis] + triangles[at + 3 + axis] + triangles[at + 6 + axis]) / 3;

  /** Moves the triangles on one side of their centres' middle to the front, and returns where the others start. */
  function partition(from: number, to: number): number {
    const bounds = boundsOf(from, to, 3, (at, index) => centre(at, index));
    const sizes = [0, 1, 2].map((axis) => bounds[axis * 2 + 1] - bounds[axis * 2]);
    const axis = sizes.indexOf(Math.max(...sizes));
    const middle = bounds[axis * 2] + sizes[axis] / 2;
    let split = from;
    for (let index = from; index < to; index++) {
      const at = order[index];
      if (centre(at, axis) >= middle) continue;
      order[index] = order[split];
      order[split++] = at;
    }
    return split;
  }

  function boundsOf(
    from: number,
    to: number,
    count: number,
    coordinate: (at: number, index: number) => number,
  ): number[] {
    const bounds = [Infinity, -Infinity, Infinity, -Infinity, Infinity, -Infinity];
    for (let triangle = from; triangle < to; triangle++) {
      for (let index = 0; index < count; index++) {
        const value = coordinate(order[triangle], index);
        const least = (index % 3) * 2;
        if (value < bounds[least]) bounds[least] = value;
        if (value > bounds[least + 1]) bounds[least + 1] = value;
      }
    }
    return bounds;
  }

  function addNode(from: number, to: number, depth: number): void {
    const at = nodes.length;
    if (to - from <= LEAF_TRIANGLES) {
      nodes.push(
        ...boundsOf(from, to, 9, (triangle, index) => triangles[triangle + index]),
        from,
        to - from,
        at + NODE_SIZE,
      );
      return;
    }
    const spatial = depth < DEEPEST_SPATIAL_SPLIT ? partition(from, to) : from;
    const split = spatial > from && spatial < to ? spatial : (from + to) >>> 1;
    nodes.push(0, 0, 0, 0, 0, 0, from, 0, 0);
    addNode(from, split, depth + 1);
    const [first, second] = [at + NODE_SIZE, nodes.length];
    addNode(split, to, depth + 1);
    for (let index = 0; index < 6; index++)
      nodes[at + index] = (index % 2 === 0 ? Math.min : Math.max)(
        nodes[first + index],
        nodes[second + index],
      );
    nodes[at + 8] = nodes.length;
  }

  addNode(0, order.length, 0);
  const sorted = new Float64Array(triangles.length);
  order.forEach((from, index) => {
    for (let number = 0; number < 9; number++) sorted[index * 9 + number] = triangles[from + number];
  });
  return { triangles: sorted, nodes: Float64Array.from(nodes) };
}

export class TriangleTree {
  constructor(private readonly data: TreeData) {}

  /** How far a ray goes until it meets a triangle, from either side. Infinite if it meets none within `most`. */
  trace(origin: Point, direction: Point, most: number): number {
    const { nodes } = this.data;
    let nearest = Infinity;
    for (let at = 0; at < nodes.length;) {
      const distance = new Span()
        .clipToSlab(origin.x, direction.x, nodes[at], nodes[at + 1])
        .clipToSlab(origin.y, direction.y, nodes[at + 2], nodes[at + 3])
        .clipToSlab(origin.z, direction.z, nodes[at + 4], nodes[at + 5])
        .distance();
      if (distance > Math.min(nearest, most)) at = nodes[at + 8];
      else {
        for (let triangle = nodes[at + 6]; triangle < nodes[at + 6] + nodes[at + 7]; triangle++)
          nearest = Math.min(nearest, this.distanceTo(triangle * 9, origin, direction));
        at += NODE_SIZE;
      }
    }
    return nearest <= most ? nearest : Infinity;
  }

  private distanceTo(at: number, origin: Point, { x, y, z }: Point): number {
    const t = this.data.triangles;
    const [ux, uy, uz] = [t[at + 3] - t[at], t[at + 4] - t[at + 1], t[at + 5] - t[at + 2]];
    const [vx, vy, vz] = [t[at + 6] - t[at], t[at + 7] - t[at + 1], t[at + 8] - t[at + 2]];
    const [nx, ny, nz] = [uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx];
    const approach = -(x * nx + y * ny + z * nz);
    if (Math.abs(approach) <= GRAZING_RADIANS * Math.sqrt(nx * nx + ny * ny + nz * nz)) return Infinity;
    const [ox, oy, oz] = [origin.x - t[at], origin.y - t[at + 1], origin.z - t[at + 2]];
    const distance = (ox * nx + oy * ny + oz * nz) / approach;
    // A ray that starts on a surface is stopped by it only if it leads into its front.
    if (distance < (approach > 0 ? -EPSILON : EPSILON)) return Infinity;
    const [cx, cy, cz] = [oy * z - oz * y, oz * x - ox * z, ox * y - oy * x];
    const alongU = (vx * cx + vy * cy + vz * cz) / approach;
    const alongV = -(ux * cx + uy * cy + uz * cz) / approach;
    return Math.min(alongU, alongV, 1 - alongU - alongV) >= -EPSILON ? Math.max(distance, 0) : Infinity;
  }
}
