import type { Crowd } from "./crowd.js";
import { isOnPortal, lengthOf, pointsOf } from "./funnel.js";
import type { NavMesh } from "./mesh.js";
import { clamp, distance, EPSILON, length } from "../../../core/navigation/polygon.js";
import type { MoveResult } from "./types.js";
import type { Move, CrowdAgent } from "./agent.js";

const TURN_RADIANS_PER_SECOND = 12;
const BLOCKED_AFTER_SECONDS = 5;
/** A walk is made of substeps of at most this many agent radii, which is too short to slide around a wall. */
const LONGEST_SUBSTEP_RADII = 2;
const MOST_SUBSTEPS = 64;

function turn(agent: CrowdAgent, directionX: number, directionZ: number, seconds: number): void {
  const wrap = (angle: number): number => angle - Math.round(angle / (2 * Math.PI)) * 2 * Math.PI;
  const most = TURN_RADIANS_PER_SECOND * seconds;
  agent.heading = wrap(
    agent.heading + clamp(wrap(Math.atan2(directionX, directionZ) - agent.heading), -most, most),
  );
}

/** Takes an agent along the link that it is on, which it finishes even if its move has ended. */
export function crossLink(agent: CrowdAgent, seconds: number): void {
  const { x, y, z } = agent;
  const linkEnd = agent.linkEnd!;
  const rest = distance(agent, linkEnd);
  const share = rest <= agent.speed * seconds ? 1 : (agent.speed * seconds) / rest;
  agent.setPosition(x + (linkEnd.x - x) * share, y + (linkEnd.y - y) * share, z + (linkEnd.z - z) * share);
  if (agent.x !== x || agent.z !== z) turn(agent, linkEnd.x - x, linkEnd.z - z, seconds);
  if (share === 1) agent.linkEnd = undefined;
}

/** Walks along the route for a short while. `index` is the agent's index in the crowd. */
export function walk(agent: CrowdAgent, index: number, mesh: NavMesh, crowd: Crowd, seconds: number): void {
  const { corner, x, z } = agent;
  let rest = agent.speed * seconds;
  for (let substep = 0; substep < MOST_SUBSTEPS && rest > 0; substep++) {
    const { route } = agent.move!;
    if (route === undefined) break;
    const { corridor } = route;
    while (corridor.length > 0 && isOnPortal(corridor[corridor.length - 1], agent.x, agent.z)) {
      agent.polygon = mesh.polygons[corridor.pop()!.to];
    }
    corner.find(agent.x, agent.z, route);
    const ahead = length(corner.x - agent.x, corner.z - agent.z);
    if (ahead < EPSILON) {
      const portal = corner.index < 0 ? undefined : corridor[corner.index];
      if (portal?.link !== undefined) {
        corridor.length = corner.index;
        agent.linkEnd = portal.link.to;
        agent.polygon = mesh.polygons[portal.to];
      }
      break;
    }
    const directionX = (corner.x - agent.x) / ahead;
    const directionZ = (corner.z - agent.z) / ahead;
    const stride = Math.min(rest, ahead, mesh.size.agentRadius * LONGEST_SUBSTEP_RADII);
    const avoidance = stride === ahead ? 0 : crowd.avoidance(index, directionX, directionZ, ahead);
    const scale = stride / length(1, avoidance);
    agent.slideTo(
      mesh,
      agent.x + (directionX - directionZ * avoidance) * scale,
      agent.z + (directionZ + directionX * avoidance) * scale,
    );
    rest -= stride;
  }
  agent.velocityX = (agent.x - x) / seconds;
  agent.velocityZ = (agent.z - z) / seconds;
  if (length(agent.x - x, agent.z - z) > EPSILON) turn(agent, agent.velocityX, agent.velocityZ, seconds);
}

/** The result of a move that has arrived or can get no closer. It is undefined while the move goes on. */
export function arrivalOf(
  agent: CrowdAgent,
  { route, goal, radius }: Move,
  mesh: NavMesh,
): MoveResult | undefined {
  if (route === undefined || agent.linkEnd !== undefined) return undefined;
  const { end, isComplete, corridor } = route;
  if (length(end.x - agent.x, end.z - agent.z) < EPSILON * 100) {
    if (corridor.length === 0 || Math.abs(end.y - agent.y) < mesh.floorTolerance) {
      return isComplete || distance(agent, goal) <= radius ? "Arrived" : "Unreachable";
    }
  }
  if (radius === 0 || distance(agent, goal) > radius) return undefined;
  // The radius is measured along the path, so that nobody arrives through a wall or a ceiling.
  return lengthOf(pointsOf(mesh, agent.routeStart!, route)) + distance(end, goal) <= radius
    ? "Arrived"
    : undefined;
}

export function isBlocked(agent: CrowdAgent, move: Move, mesh: NavMesh, seconds: number): boolean {
  const leastProgress = Math.min(mesh.size.agentRadius * 2, agent.speed / 4);
  agent.stalledSeconds += seconds;
  const isCrossing = agent.linkEnd !== undefined && agent.speed > 0;
  if (isCrossing || length(agent.x - agent.stallX, agent.z - agent.stallZ) > leastProgress) {
    agent.stallX = agent.x;
    agent.stallZ = agent.z;
    agent.stalledSeconds = 0;
  }
  if (!isCrossing) move.distanceBudget -= agent.speed * seconds;
  return agent.stalledSeconds > BLOCKED_AFTER_SECONDS || move.distanceBudget < 0;
}
