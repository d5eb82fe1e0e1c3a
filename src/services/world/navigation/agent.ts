import { slideOnce } from "../../../core/navigation/slide.js";
import { Corner } from "./funnel.js";
import type { NavMesh } from "./mesh.js";
import {
  clamp,
  crossingOf,
  EPSILON,
  length,
  type Polygon,
  type Portal,
  type MeshPoint,
} from "../../../core/navigation/polygon.js";
import type { Route } from "./search.js";
import type { Agent, MoveResult, Point, ChaseTarget } from "./types.js";

/** When an agent enters a polygon, this many portals of its corridor are searched for that polygon. */
const LOOKAHEAD = 12;
/** An agent that has left its corridor rejoins it further on only if that makes its way at most this many times as long. */
const MOST_DETOUR = 1.02;

export interface Move {
  readonly target: ChaseTarget;
  readonly isChase: boolean;
  readonly radius: number;
  readonly onEnd: ((result: MoveResult) => void) | undefined;
  /** Undefined until the move is planned, and again once the mesh has changed. */
  route: Route | undefined;
  /** Where the target was when the route was last planned. */
  targetPosition: Point;
  /** The walkable point nearest to `targetPosition`. */
  goal: Point;
  /** The metres that the agent may still walk. Running out of them ends a move that only goes in circles. */
  distanceBudget: number;
}

/** An agent's place on the mesh, and its move. */
export class CrowdAgent implements Agent, ChaseTarget {
  x: number;
  y: number;
  z: number;
  /** Undefined off the mesh. On a link, this is the polygon at the link's far end. */
  polygon: Polygon | undefined = undefined;
  /** The far end of the link that the agent is crossing. */
  linkEnd: Point | undefined = undefined;
  move: Move | undefined = undefined;
  readonly corner = new Corner();
  velocityX = 0;
  velocityZ = 0;
  /** For how long the agent has stayed near (`stallX`, `stallZ`) while trying to walk. */
  stalledSeconds = 0;
  stallX = 0;
  stallZ = 0;
  /** A standing agent that is pushed makes way for others. This is for how much longer. */
  yieldSeconds = 0;
  /** Whether its move has ended in this step. Nobody may push the agent until the move's callback has seen its position. */
  hasJustEnded = false;
  hasMoved = false;
  isGone = false;

  constructor(
    position: Point,
    public speed: number,
    public heading: number,
  ) {
    this.x = position.x;
    this.y = position.y;
    this.z = position.z;
  }

  get isMoving(): boolean {
    return this.move !== undefined;
  }

  /** Where the agent's next route would start. */
  get routeStart(): MeshPoint | undefined {
    const { x, y, z } = this.linkEnd ?? this;
    return this.polygon && { x, y, z, polygon: this.polygon };
  }

  setPosition(x: number, y: number, z: number): void {
    if (Math.abs(x - this.x) + Math.abs(y - this.y) + Math.abs(z - this.z) > 1e-9) this.hasMoved = true;
    this.x = x;
    this.y = y;
    this.z = z;
  }

  /** Goes as close to (x, z) as the walls allow, and keeps the corridor starting where it stands. */
  slideTo(mesh: NavMesh, x: number, z: number): void {
    const start = this.polygon!;
    if (start.contains(x, z)) return this.setPosition(x, start.heightAt(x, z), z);
    const crossed: Polygon[] = [];
    const best = slideOnce(mesh, { x: this.x, y: this.y, z: this.z, polygon: start }, x, z, crossed);
    while (crossed.length > 0) this.enter(crossed.pop()!);
    this.setPosition(best.x, best.y, best.z);
  }

  /** Whether the walk to the next corner can go through a portal without a detour. */
  private isOnWay(portal: Portal): boolean {
    const { x, z, corner } = this;
    const along = clamp(crossingOf(portal, x, z, corner.x, corner.z), 0, 1);
    const viaX = portal.rightX + (portal.leftX - portal.rightX) * along;
    const viaZ = portal.rightZ + (portal.leftZ - portal.rightZ) * along;
    const viaPortal = length(viaX - x, viaZ - z) + length(corner.x - viaX, corner.z - viaZ);
    return viaPortal <= length(corner.x - x, corner.z - z) * MOST_DETOUR + EPSILON;
  }

  private enter(polygon: Polygon): void {
    const left = this.polygon!;
    this.polygon = polygon;
    const { move } = this;
    if (move?.route === undefined) return;
    const { corridor } = move.route;
    let first = corridor.length;
    while (first > 0 && corridor.length - first < LOOKAHEAD && corridor[first - 1].link === undefined)
      first--;
    for (let index = first; index < corridor.length; index++) {
      if (corridor[index].to !== polygon.id) continue;
      corridor.length = index;
      return;
    }
    for (let index = first; index < corridor.length; index++) {
      const shortcut = portalTo(polygon, corridor[index].to);
      if (shortcut === undefined || !this.isOnWay(shortcut)) continue;
      corridor.length = index;
      corridor.push(shortcut);
      return;
    }
    const back = portalTo(polygon, left.id);
    if (back === undefined) move.route = undefined;
    else corridor.push(back);
  }
}

function portalTo({ portals }: Polygon, id: number): Portal | undefined {
  return portals.find(({ to, link }) => to === id && link === undefined);
}
