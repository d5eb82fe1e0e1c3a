import { fanOf, intersect } from "./clip.js";
import { toPoint } from "./funnel.js";
import type { NavMesh } from "./mesh.js";
import {
  areaOf,
  cross,
  distance,
  distanceToPortal,
  EPSILON,
  Outline,
  type Polygon,
  type MeshPoint,
} from "../../../core/navigation/polygon.js";
import type { Point, Ray } from "./types.js";

const RANDOM_TRIES = 64;

/** How much of the line from `from` to `to` lies before it leaves a polygon, from 0 to 1. */
function exitOf({ vertices }: Polygon, from: Point, to: Point): number {
  let exit = 1;
  for (let last = vertices.length - 2, next = 0; next < vertices.length; last = next, next += 2) {
    const [edgeX, edgeZ] = [vertices[next] - vertices[last], vertices[next + 1] - vertices[last + 1]];
    const before = cross(edgeX, edgeZ, from.x - vertices[last], from.z - vertices[last + 1]);
    const after = cross(edgeX, edgeZ, to.x - vertices[last], to.z - vertices[last + 1]);
    if (after < -EPSILON && after < before) exit = Math.min(exit, before / (before - after));
  }
  return Math.max(exit, 0);
}

export function raycast(mesh: NavMesh, start: MeshPoint, to: Point): Ray {
  let farthest = { exit: 0, spot: start };
  // Through a corner the line enters several polygons at once.
  const entered = new Set([start.polygon]);
  for (const polygon of entered) {
    const exit = exitOf(polygon, start, to);
    const [x, z] = [start.x + (to.x - start.x) * exit, start.z + (to.z - start.z) * exit];
    if (exit >= farthest.exit) farthest = { exit, spot: polygon.pointAt(x, z) };
    if (exit === 1) break;
    for (const portal of polygon.portals) {
      if (portal.link === undefined && distanceToPortal(x, z, portal) < EPSILON)
        entered.add(mesh.polygons[portal.to]);
    }
  }
  const { exit, spot } = farthest;
  const isSameFloor = distance(mesh.nearest(to, Infinity) ?? spot, spot) <= mesh.floorTolerance;
  return { status: exit === 1 && isSameFloor ? "Clear" : "Hit", point: toPoint(spot) };
}

function pick<Item>(items: readonly Item[], weightOf: (item: Item) => number, random: () => number): Item {
  let rest = random() * items.reduce((sum, item) => sum + weightOf(item), 0);
  return items.find((item) => (rest -= weightOf(item)) < 0) ?? items[0];
}

/** Picks a point uniformly by area, from the polygons that can be reached through portals within the radius. */
export function randomPoint(mesh: NavMesh, random: () => number, start: MeshPoint, radius: number): Point {
  const { x, z } = start;
  const square = [
    x - radius,
    z - radius,
    x + radius,
    z - radius,
    x + radius,
    z + radius,
    x - radius,
    z + radius,
  ];
  const reached = new Set([start.polygon]);
  const parts: { polygon: Polygon; vertices: readonly number[]; area: number }[] = [];
  for (const polygon of reached) {
    const vertices = radius === Infinity ? polygon.vertices : intersect(polygon.vertices, square);
    if (vertices.length > 0) parts.push({ polygon, vertices, area: areaOf(vertices) });
    for (const portal of polygon.portals) {
      if (distanceToPortal(x, z, portal) <= radius) reached.add(mesh.polygons[portal.to]);
    }
  }
  for (let tries = 0; tries < RANDOM_TRIES && parts.length > 0; tries++) {
    const { polygon, vertices } = pick(parts, ({ area }) => area, random);
    const [ax, az, bx, bz, cx, cz] = pick(fanOf(vertices), areaOf, random);
    const [out, across] = [Math.sqrt(random()), random()];
    const spot = polygon.pointAt(
      ax + out * (bx - ax + across * (cx - bx)),
      az + out * (bz - az + across * (cz - bz)),
    );
    if (distance(spot, start) <= radius) return toPoint(spot);
  }
  return toPoint(start);
}

/** The walkable surface as triangles that face up. */
export function trianglesOf(mesh: NavMesh): Float32Array {
  const numbers: number[] = [];
  for (const polygon of mesh.walkable()) {
    const { triangles } = polygon.surface;
    for (let at = 0; at < triangles.length; at += 9) {
      const [ax, ay, az, bx, by, bz, cx, cy, cz] = triangles.slice(at, at + 9);
      const triangle = new Outline([ax, az, cx, cz, bx, bz]);
      if (!triangle.touches(polygon)) continue;
      // The polygon's own `heightAt` will not do, since a vertex on the edge of a step has two heights.
      const heightAt = (x: number, z: number): number =>
        ay +
        ((by - ay) * areaOf([ax, az, cx, cz, x, z]) + (cy - ay) * areaOf([ax, az, x, z, bx, bz])) /
          triangle.area;
      for (const part of fanOf(intersect(triangle.vertices, polygon.vertices)))
        for (const vertex of [0, 4, 2])
          numbers.push(part[vertex], heightAt(part[vertex], part[vertex + 1]), part[vertex + 1]);
    }
  }
  return Float32Array.from(numbers);
}
