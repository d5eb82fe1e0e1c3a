import { plain } from "./funnel.js";
import type { Mesh } from "./mesh.js";
import { distance, type Spot } from "./polygon.js";
import { findRoute, type Route } from "./search.js";
import type { MoveResult, Point } from "./types.js";
import { type Move, Walker } from "./walker.js";

/** A move may take this many times its route's length, and these seconds more. */
const DETOUR_FACTOR = 4;
const SPARE_SECONDS = 30;
/** A chase looks again when its quarry has moved by this share of the distance to it. */
const STALE_SHARE = 0.1;
const EXACT_SECONDS = 0.1;

/** `baked` tells a target that an obstacle covers, which cannot be reached, from one that is off the mesh. */
export function planRoute(
  mesh: Mesh,
  baked: Mesh,
  start: Spot,
  target: Point,
): { route: Route; goal: Point } | undefined {
  const ground = baked.nearest(target);
  if (ground === undefined) return undefined;
  const spot = mesh === baked ? ground : mesh.nearest(ground, mesh.size.agentRadius);
  const goal = spot ?? ground;
  return { route: findRoute(mesh, start, goal, spot?.polygon), goal };
}

/** Gives a move a route that is up to date, or returns why it can have none. */
export function plan(walker: Walker, move: Move, mesh: Mesh, baked: Mesh): MoveResult | undefined {
  const { target, route } = move;
  if (route !== undefined && !move.isChase) return undefined;
  if (target.isGone === true) return "TargetGone";
  const aim = (target instanceof Walker ? target.landing : undefined) ?? target;
  if (route !== undefined) {
    // Close to its end, a chase must be exact, or it would arrive where the quarry no longer is.
    const margin = distance(walker, route.end) - move.radius - walker.speed * EXACT_SECONDS;
    if (distance(aim, move.aim) <= Math.max(margin, 0) * STALE_SHARE) return undefined;
  }
  const start = walker.spot;
  const planned =
    start && Number.isFinite(aim.x + aim.y + aim.z) ? planRoute(mesh, baked, start, aim) : undefined;
  if (planned === undefined) return "OffMesh";
  move.route = planned.route;
  move.goal = planned.goal;
  move.aim = plain(aim);
  move.allowance = planned.route.cost * DETOUR_FACTOR + walker.speed * SPARE_SECONDS;
  return undefined;
}
