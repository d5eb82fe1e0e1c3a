import { heightAt, type Surface } from "./surface.js";

/** In metres, with Y up. A method that takes a point throws an `InputError` if a coordinate is more than 1,000 km from 0. */
export interface Point {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** A length below this is taken for a rounding error. */
export const EPSILON = 1e-6;

/** A point on a polygon. */
export interface MeshPoint extends Point {
  readonly polygon: Polygon;
}

/** A way into the polygon `to`, with its ends named as an agent that walks through sees them. A link is a portal without width. */
export interface Portal {
  readonly to: number;
  readonly rightX: number;
  readonly rightZ: number;
  readonly leftX: number;
  readonly leftZ: number;
  readonly link: { readonly from: Point; readonly to: Point } | undefined;
}

/** Positive if b lies to the left of a. */
export function cross(ax: number, az: number, bx: number, bz: number): number {
  return ax * bz - az * bx;
}

/** `Math.hypot` is several times slower. */
export function length(x: number, z: number): number {
  return Math.sqrt(x * x + z * z);
}

export function distance(a: Point, b: Point): number {
  return Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2);
}

export function clamp(value: number, least: number, most: number): number {
  return value < least ? least : value > most ? most : value;
}

/** How far along a segment, from 0 to 1, its closest point to (x, z) is. All arguments are relative to the segment's start. */
function fractionAlong(x: number, z: number, endX: number, endZ: number): number {
  const squared = endX * endX + endZ * endZ;
  return squared === 0 ? 0 : clamp((x * endX + z * endZ) / squared, 0, 1);
}

export function distanceToPortal(x: number, z: number, { rightX, rightZ, leftX, leftZ }: Portal): number {
  const along = fractionAlong(x - rightX, z - rightZ, leftX - rightX, leftZ - rightZ);
  return length(rightX + (leftX - rightX) * along - x, rightZ + (leftZ - rightZ) * along - z);
}

/** Where a line meets a portal, from 0 at its right end to 1 at its left. */
export function crossingOf(portal: Portal, x: number, z: number, towardX: number, towardZ: number): number {
  const right = cross(towardX - x, towardZ - z, portal.rightX - x, portal.rightZ - z);
  const left = cross(towardX - x, towardZ - z, portal.leftX - x, portal.leftZ - z);
  return right === left ? 0.5 : right / (right - left);
}

/** The signed area of a polygon: negative if its outline turns right. */
export function areaOf(vertices: readonly number[]): number {
  const [x, z] = vertices;
  let sum = 0;
  for (let at = 2; at + 2 < vertices.length; at += 2) {
    sum += cross(vertices[at] - x, vertices[at + 1] - z, vertices[at + 2] - x, vertices[at + 3] - z);
  }
  return sum / 2;
}

/** A convex shape, as seen from above. */
export class Outline {
  readonly minX: number = Infinity;
  readonly maxX: number = -Infinity;
  readonly minZ: number = Infinity;
  readonly maxZ: number = -Infinity;
  readonly area: number;

  /** `vertices` has pairs of x and z, turning left. */
  constructor(readonly vertices: readonly number[]) {
    for (let at = 0; at < vertices.length; at += 2) {
      this.minX = Math.min(this.minX, vertices[at]);
      this.maxX = Math.max(this.maxX, vertices[at]);
      this.minZ = Math.min(this.minZ, vertices[at + 1]);
      this.maxZ = Math.max(this.maxZ, vertices[at + 1]);
    }
    this.area = areaOf(vertices);
  }

  contains(x: number, z: number): boolean {
    const { vertices } = this;
    for (let from = vertices.length - 2, to = 0; to < vertices.length; from = to, to += 2) {
      const ax = vertices[from];
      const az = vertices[from + 1];
      if (cross(vertices[to] - ax, vertices[to + 1] - az, x - ax, z - az) < -1e-10) return false;
    }
    return true;
  }

  /** Whether the two shapes' bounding rectangles touch. */
  touches({ minX, minZ, maxX, maxZ }: Outline): boolean {
    return Math.max(this.minX - maxX, minX - this.maxX, this.minZ - maxZ, minZ - this.maxZ) <= EPSILON;
  }

  /** Whether the two shapes share some area, and not just an edge. */
  overlaps(other: Outline): boolean {
    return !this.hasEdgeAgainst(other) && !other.hasEdgeAgainst(this);
  }

  /** Whether one of this shape's edges has all of the other shape on its outer side. */
  private hasEdgeAgainst({ vertices: theirs }: Outline): boolean {
    const { vertices } = this;
    for (let from = vertices.length - 2, to = 0; to < vertices.length; from = to, to += 2) {
      const edgeX = vertices[to] - vertices[from];
      const edgeZ = vertices[to + 1] - vertices[from + 1];
      const size = length(edgeX, edgeZ);
      let deepest = -Infinity;
      for (let at = 0; at < theirs.length; at += 2)
        deepest = Math.max(
          deepest,
          cross(edgeX, edgeZ, theirs[at] - vertices[from], theirs[at + 1] - vertices[from + 1]),
        );
      if (size >= EPSILON && deepest < (size * EPSILON) / 10) return true;
    }
    return false;
  }
}

/** A convex piece of walkable ground. */
export class Polygon extends Outline {
  portals: Portal[] = [];

  constructor(
    readonly id: number,
    vertices: readonly number[],
    readonly surface: Surface,
  ) {
    super(vertices);
  }

  heightAt(x: number, z: number): number {
    return heightAt(this.surface, x, z);
  }

  /** A lower bound for the distance from (x, z) to this polygon. */
  leastDistance(x: number, z: number): number {
    return length(x - clamp(x, this.minX, this.maxX), z - clamp(z, this.minZ, this.maxZ));
  }

  /** The point of this polygon that is closest to (x, z), ignoring height. */
  closestPoint(x: number, z: number): MeshPoint {
    if (this.contains(x, z)) return this.pointAt(x, z);
    const { vertices } = this;
    let best = Infinity;
    let bestX = vertices[0];
    let bestZ = vertices[1];
    for (let from = vertices.length - 2, to = 0; to < vertices.length; from = to, to += 2) {
      const edgeX = vertices[to] - vertices[from];
      const edgeZ = vertices[to + 1] - vertices[from + 1];
      const along = fractionAlong(x - vertices[from], z - vertices[from + 1], edgeX, edgeZ);
      const nearX = vertices[from] + edgeX * along;
      const nearZ = vertices[from + 1] + edgeZ * along;
      const gap = length(nearX - x, nearZ - z);
      if (gap >= best) continue;
      best = gap;
      bestX = nearX;
      bestZ = nearZ;
    }
    return this.pointAt(bestX, bestZ);
  }

  pointAt(x: number, z: number): MeshPoint {
    return { x, y: this.heightAt(x, z), z, polygon: this };
  }

  /** Adds a portal for the stretch of edge that it shares with `other`, if they are at about one height there. */
  connectTo(other: Polygon, floorTolerance: number): void {
    const [ours, theirs] = [this.vertices, other.vertices];
    for (let from = ours.length - 2, to = 0; to < ours.length; from = to, to += 2) {
      const x = ours[from];
      const z = ours[from + 1];
      const size = length(ours[to] - x, ours[to + 1] - z);
      const alongX = (ours[to] - x) / size;
      const alongZ = (ours[to + 1] - z) / size;
      for (let last = theirs.length - 2, next = 0; next < theirs.length; last = next, next += 2) {
        if (Math.abs(cross(alongX, alongZ, theirs[last] - x, theirs[last + 1] - z)) > EPSILON) continue;
        if (Math.abs(cross(alongX, alongZ, theirs[next] - x, theirs[next + 1] - z)) > EPSILON) continue;
        const start = Math.max(0, (theirs[next] - x) * alongX + (theirs[next + 1] - z) * alongZ);
        const end = Math.min(size, (theirs[last] - x) * alongX + (theirs[last + 1] - z) * alongZ);
        if (!(end - start > EPSILON)) continue;
        const middleX = x + (alongX * (start + end)) / 2;
        const middleZ = z + (alongZ * (start + end)) / 2;
        if (Math.abs(this.heightAt(middleX, middleZ) - other.heightAt(middleX, middleZ)) > floorTolerance)
          continue;
        this.portals.push({
          to: other.id,
          rightX: x + alongX * start,
          rightZ: z + alongZ * start,
          leftX: x + alongX * end,
          leftZ: z + alongZ * end,
          link: undefined,
        });
      }
    }
  }
}
