import type { CrowdAgent, Move } from "./agent.js";
import type { NavMesh } from "./mesh.js";
import { plan } from "./planning.js";

/** A step stops planning once its searches have visited this many polygons, which takes a few milliseconds. */
const POLYGONS_PER_STEP = 10_000;
/** Finding a route's ends takes about as long as visiting this many polygons. */
const POLYGONS_PER_PLAN = 20;

/**
 * The moves that need a new route because the mesh has changed. One door can be on the way of a thousand agents, so
 * each step plans only some. The budget counts work and not time, so that every run of a room plans alike.
 */
export class ReplanQueue {
  /** Moves that have lost their route, and whose agents stand until they get another. */
  private readonly broken = new Map<Move, CrowdAgent>();
  /** Moves whose route can still be walked, but may no longer be the best. */
  private readonly outdated = new Map<Move, CrowdAgent>();

  addBroken(agent: CrowdAgent, move: Move): void {
    move.route = undefined;
    this.outdated.delete(move);
    this.broken.set(move, agent);
  }

  addOutdated(agent: CrowdAgent, move: Move): void {
    this.outdated.set(move, agent);
  }

  has(move: Move): boolean {
    return this.broken.has(move) || this.outdated.has(move);
  }

  /** Returns whether the move was in the queue. */
  delete(move: Move): boolean {
    return this.broken.delete(move) || this.outdated.delete(move);
  }

  /** Plans the moves that have waited longest. A move that gets no route learns why when its agent next walks. */
  planSome(mesh: NavMesh, baked: NavMesh): void {
    let budget = POLYGONS_PER_STEP;
    for (const queue of [this.broken, this.outdated]) {
      for (const [move, agent] of queue) {
        if (budget <= 0) return;
        queue.delete(move);
        move.route = undefined;
        plan(agent, move, mesh, baked);
        budget -= POLYGONS_PER_PLAN + polygonsVisitedFor(move);
      }
    }
  }
}

function polygonsVisitedFor({ route }: Move): number {
  return route?.visited ?? 0;
}
