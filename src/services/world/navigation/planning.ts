import { toPoint } from "./funnel.js";
import type { NavMesh } from "./mesh.js";
import { distance, type MeshPoint } from "../../../core/navigation/polygon.js";
import { findRoute, type Route } from "./search.js";
import type { MoveResult, Point } from "./types.js";
import { type Move, CrowdAgent } from "./agent.js";

/** A move ends in "Blocked" once it has walked this many times its route's length, and `SPARE_SECONDS` more. */
const DETOUR_FACTOR = 4;
const SPARE_SECONDS = 30;
/** A chase plans again when its target has moved by this share of the remaining distance. */
const STALE_SHARE = 0.1;
const EXACT_SECONDS = 0.1;

/** Returns undefined for a target that is off the `baked` mesh. A target under an obstacle gets an incomplete route. */
export function planRoute(
  mesh: NavMesh,
  baked: NavMesh,
  start: MeshPoint,
  target: Point,
): { route: Route; goal: Point } | undefined {
  const ground = baked.nearest(target);
  if (ground === undefined) return undefined;
  const spot = mesh === baked ? ground : mesh.nearest(ground, mesh.size.agentRadius);
  const goal = spot ?? ground;
  return { route: findRoute(mesh, start, goal, spot?.polygon), goal };
}

/** Gives a move a route that is up to date, or returns why it can have none. */
export function plan(agent: CrowdAgent, move: Move, mesh: NavMesh, baked: NavMesh): MoveResult | undefined {
  const { target, route } = move;
  if (route !== undefined && !move.isChase) return undefined;
  if (target.isGone === true) return "TargetGone";
  const targetPosition = (target instanceof CrowdAgent ? target.linkEnd : undefined) ?? target;
  if (route !== undefined) {
    // Close to its end, a chase must be exact, or it would arrive where the target no longer is.
    const margin = distance(agent, route.end) - move.radius - agent.speed * EXACT_SECONDS;
    if (distance(targetPosition, move.targetPosition) <= Math.max(margin, 0) * STALE_SHARE) return undefined;
  }
  const start = agent.routeStart;
  const planned =
    start && Number.isFinite(targetPosition.x + targetPosition.y + targetPosition.z)
      ? planRoute(mesh, baked, start, targetPosition)
      : undefined;
  if (planned === undefined) return "OffMesh";
  move.route = planned.route;
  move.goal = planned.goal;
  move.targetPosition = toPoint(targetPosition);
  move.distanceBudget = planned.route.cost * DETOUR_FACTOR + agent.speed * SPARE_SECONDS;
  return undefined;
}
