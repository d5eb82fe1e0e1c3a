import type { Crowd } from "./crowd.js";
import { isUnderfoot, lengthOf, pointsOf } from "./funnel.js";
import type { Mesh } from "./mesh.js";
import { clamp, distance, EPSILON, length } from "./polygon.js";
import type { MoveResult } from "./types.js";
import type { Move, Walker } from "./walker.js";

const TURN_RADIANS_PER_SECOND = 12;
const BLOCKED_AFTER_SECONDS = 5;
/** A walk is made of hops, each of them too short to get around a wall. */
const LONGEST_HOP_RADII = 2;
const MOST_HOPS = 64;

function turn(walker: Walker, wayX: number, wayZ: number, seconds: number): void {
  const wrap = (angle: number): number => angle - Math.round(angle / (2 * Math.PI)) * 2 * Math.PI;
  const most = TURN_RADIANS_PER_SECOND * seconds;
  walker.heading = wrap(walker.heading + clamp(wrap(Math.atan2(wayX, wayZ) - walker.heading), -most, most));
}

/** Takes a walker along the link that it is on, which it finishes even if its move has ended. */
export function crossLink(walker: Walker, seconds: number): void {
  const { x, y, z } = walker;
  const landing = walker.landing!;
  const rest = distance(walker, landing);
  const share = rest <= walker.speed * seconds ? 1 : (walker.speed * seconds) / rest;
  walker.setPosition(x + (landing.x - x) * share, y + (landing.y - y) * share, z + (landing.z - z) * share);
  if (walker.x !== x || walker.z !== z) turn(walker, landing.x - x, landing.z - z, seconds);
  if (share === 1) walker.landing = undefined;
}

/** Walks along the route for a short while. `index` is the walker's in the crowd. */
export function walk(walker: Walker, index: number, mesh: Mesh, crowd: Crowd, seconds: number): void {
  const { corner, x, z } = walker;
  let rest = walker.speed * seconds;
  for (let hop = 0; hop < MOST_HOPS && rest > 0; hop++) {
    const { route } = walker.move!;
    if (route === undefined) break;
    const { corridor } = route;
    while (corridor.length > 0 && isUnderfoot(corridor[corridor.length - 1], walker.x, walker.z)) {
      walker.polygon = mesh.polygons[corridor.pop()!.to];
    }
    corner.find(walker.x, walker.z, route);
    const ahead = length(corner.x - walker.x, corner.z - walker.z);
    if (ahead < EPSILON) {
      const portal = corner.index < 0 ? undefined : corridor[corner.index];
      if (portal?.link !== undefined) {
        corridor.length = corner.index;
        walker.landing = portal.link.to;
        walker.polygon = mesh.polygons[portal.to];
      }
      break;
    }
    const wayX = (corner.x - walker.x) / ahead;
    const wayZ = (corner.z - walker.z) / ahead;
    const stride = Math.min(rest, ahead, mesh.size.agentRadius * LONGEST_HOP_RADII);
    const veer = stride === ahead ? 0 : crowd.veer(index, wayX, wayZ, ahead);
    const scale = stride / length(1, veer);
    walker.slideTo(mesh, walker.x + (wayX - wayZ * veer) * scale, walker.z + (wayZ + wayX * veer) * scale);
    rest -= stride;
  }
  walker.velocityX = (walker.x - x) / seconds;
  walker.velocityZ = (walker.z - z) / seconds;
  if (length(walker.x - x, walker.z - z) > EPSILON) turn(walker, walker.velocityX, walker.velocityZ, seconds);
}

/** The result of a move that has got as far as it can or need. */
export function arrivalOf(walker: Walker, { route, goal, radius }: Move, mesh: Mesh): MoveResult | undefined {
  if (route === undefined || walker.landing !== undefined) return undefined;
  const { end, isComplete, corridor } = route;
  if (length(end.x - walker.x, end.z - walker.z) < EPSILON * 100) {
    if (corridor.length === 0 || Math.abs(end.y - walker.y) < mesh.mostRise) {
      return isComplete || distance(walker, goal) <= radius ? "Arrived" : "Unreachable";
    }
  }
  if (radius === 0 || distance(walker, goal) > radius) return undefined;
  // As the walk goes, so that nobody arrives through a wall or a ceiling.
  return lengthOf(pointsOf(mesh, walker, route)) + distance(end, goal) <= radius ? "Arrived" : undefined;
}

export function isBlocked(walker: Walker, move: Move, mesh: Mesh, seconds: number): boolean {
  const headway = Math.min(mesh.size.agentRadius * 2, walker.speed / 4);
  walker.stalledSeconds += seconds;
  const isCrossing = walker.landing !== undefined && walker.speed > 0;
  if (isCrossing || length(walker.x - walker.anchorX, walker.z - walker.anchorZ) > headway) {
    walker.anchorX = walker.x;
    walker.anchorZ = walker.z;
    walker.stalledSeconds = 0;
  }
  if (!isCrossing) move.allowance -= walker.speed * seconds;
  return walker.stalledSeconds > BLOCKED_AFTER_SECONDS || move.allowance < 0;
}
