import { Heap } from "./heap.js";
import type { NavMesh } from "./mesh.js";
import {
  clamp,
  crossingOf,
  distance,
  length,
  type Polygon,
  type Portal,
  type MeshPoint,
} from "../../../core/navigation/polygon.js";
import type { Point } from "./types.js";

export interface Route {
  /** The portals to pass, the next one last. */
  readonly corridor: Portal[];
  end: MeshPoint;
  /** If false, `end` is the closest point to the goal that can be reached. */
  readonly isComplete: boolean;
  /** An upper bound for the route's length, in metres. */
  readonly cost: number;
  /** How many polygons the search visited. */
  readonly visited: number;
}

/** What a search knows of one polygon. Fractions as initial values make V8 store those fields as doubles from the start. */
class Node {
  search = 0;
  isClosed = false;
  cost = 0.5;
  estimate = 0.5;
  x = 0.5;
  z = 0.5;
  parent: Node | undefined = undefined;
  entrance: Portal | undefined = undefined;
}

// A search ends before the next begins, so all rooms share one set of nodes and one open list.
const nodes: Node[] = [];
const open = new Heap();
let searches = 0;

function routeTo(end: MeshPoint, isComplete: boolean, visited: number): Route {
  const last = nodes[end.polygon.id];
  const corridor: Portal[] = [];
  for (let node = last; node.parent !== undefined; node = node.parent) corridor.push(node.entrance!);
  return { corridor, end, isComplete, visited, cost: last.cost + length(end.x - last.x, end.z - last.z) };
}

function closestReached(mesh: NavMesh, start: MeshPoint, goal: Point): MeshPoint {
  let best = start;
  let bestGap = distance(start, goal);
  for (const polygon of mesh.polygons) {
    if (nodes[polygon.id].search !== searches || polygon.leastDistance(goal.x, goal.z) >= bestGap) continue;
    const spot = polygon.closestPoint(goal.x, goal.z);
    const gap = distance(spot, goal);
    if (gap >= bestGap) continue;
    best = spot;
    bestGap = gap;
  }
  return best;
}

function relax(from: Node, portal: Portal, goal: Point): void {
  const node = nodes[portal.to];
  const isKnown = node.search === searches;
  if (isKnown && node.isClosed) return;
  // Midpoints of portals, the usual choice, would make a path wander across large polygons.
  const { link, rightX, rightZ, leftX, leftZ } = portal;
  const along = clamp(crossingOf(portal, from.x, from.z, goal.x, goal.z), 0.05, 0.95);
  let x = rightX + (leftX - rightX) * along;
  let z = rightZ + (leftZ - rightZ) * along;
  let cost = from.cost + length(x - from.x, z - from.z);
  if (link !== undefined) {
    cost += distance(link.from, link.to);
    ({ x, z } = link.to);
  }
  const estimate = cost + length(goal.x - x, goal.z - z);
  if (isKnown && estimate >= node.estimate) return;
  node.search = searches;
  node.isClosed = false;
  node.cost = cost;
  node.estimate = estimate;
  node.x = x;
  node.z = z;
  node.parent = from;
  node.entrance = portal;
  open.push(portal.to, estimate);
}

/** A* that never gives up early, so an incomplete route proves that there is no path. A goal without a polygon is under an obstacle. */
export function findRoute(
  mesh: NavMesh,
  start: MeshPoint,
  goal: Point,
  goalPolygon: Polygon | undefined,
): Route {
  while (nodes.length < mesh.polygons.length) nodes.push(new Node());
  const first = nodes[start.polygon.id];
  first.search = ++searches;
  first.isClosed = false;
  first.cost = 0;
  first.x = start.x;
  first.z = start.z;
  first.parent = undefined;
  open.size = 0;
  open.push(start.polygon.id, 0);
  let visited = 0;
  while (open.size > 0) {
    const polygon = mesh.polygons[open.pop()];
    if (polygon === goalPolygon) return routeTo({ x: goal.x, y: goal.y, z: goal.z, polygon }, true, visited);
    const node = nodes[polygon.id];
    if (node.isClosed) continue;
    node.isClosed = true;
    visited++;
    for (const portal of polygon.portals) relax(node, portal, goal);
  }
  return routeTo(closestReached(mesh, start, goal), false, visited);
}
