import type { NavMesh } from "./mesh.js";
import { cross, length } from "../../../core/navigation/polygon.js";
import type { CrowdAgent } from "./agent.js";

/** How far an agent looks for others. This and the next four distances are in agent radii. */
const NEIGHBOUR_RANGE = 5;
/** The distance that an agent keeps when it passes another. */
const CLEARANCE = 2.3;
/** Agents closer than `OVERLAP_DISTANCE` are pushed apart to `SEPARATED_DISTANCE`. The margin lets a dense crowd settle in few rounds. */
const OVERLAP_DISTANCE = 2.02;
const SEPARATED_DISTANCE = 2.1;
/** Agents this close may end up overlapping when others push them, so each round checks them. */
const CONTACT_RANGE = 3;
const MOST_NEIGHBOURS = 16;
const SEPARATION_ROUNDS = 6;

/** An agent that has been held up for this long pushes standing agents aside. */
const PUSH_AFTER_SECONDS = 0.5;
/** An agent that has been held up for this long walks through the others. */
const SQUEEZE_AFTER_SECONDS = 2;
const YIELD_SECONDS = 0.3;

/** Keeps agents out of each other: they steer aside before they meet, and are pushed apart where they still overlap. */
export class Crowd {
  private agents: readonly CrowdAgent[] = [];
  private x = new Float64Array(0);
  private y = new Float64Array(0);
  private z = new Float64Array(0);
  /** A spatial hash: each bucket's first agent, and each agent's next. */
  private heads = new Int32Array(0);
  private nexts = new Int32Array(0);
  private neighbours = new Int32Array(0);
  private counts = new Uint8Array(0);
  /** Pairs of agents that may touch. */
  private readonly contacts: number[] = [];
  private radius = 0;

  /** Notes who is near whom, for `avoidance` and `separate`. */
  findNeighbours(agents: readonly CrowdAgent[], { size }: NavMesh): void {
    this.agents = agents;
    this.radius = size.agentRadius;
    if (agents.length > this.x.length) this.grow(2 ** Math.ceil(Math.log2(agents.length)));
    const { x, y, z, heads, nexts, neighbours, counts } = this;
    const range = this.radius * NEIGHBOUR_RANGE;
    const cell = range * 2;
    const bucketOf = (column: number, row: number): number =>
      (column + Math.imul(row, 7919)) & (heads.length - 1);
    heads.fill(-1);
    counts.fill(0);
    for (let index = 0; index < agents.length; index++) {
      const agent = agents[index];
      if (agent.polygon === undefined || agent.linkEnd !== undefined) continue;
      x[index] = agent.x;
      y[index] = agent.y;
      z[index] = agent.z;
      const bucket = bucketOf(Math.floor(agent.x / cell), Math.floor(agent.z / cell));
      nexts[index] = heads[bucket];
      heads[bucket] = index;
    }
    for (let index = 0; index < agents.length; index++) {
      const agent = agents[index];
      if (!isActive(agent)) continue;
      const column = Math.floor((x[index] - range) / cell);
      const row = Math.floor((z[index] - range) / cell);
      const first = index * MOST_NEIGHBOURS;
      let count = 0;
      for (let quarter = 0; quarter < 4; quarter++) {
        const bucket = bucketOf(column + (quarter & 1), row + (quarter >> 1));
        for (let other = heads[bucket]; other >= 0; other = nexts[other]) {
          const squared = (x[other] - x[index]) ** 2 + (z[other] - z[index]) ** 2;
          if (squared > range * range || other === index) continue;
          if (Math.abs(y[other] - y[index]) > size.agentHeight * 0.9) continue;
          // Half of the slots are kept for close neighbours, so that distant ones cannot fill them in a dense crowd.
          const isClose = squared < (this.radius * CONTACT_RANGE) ** 2;
          if (count < (isClose ? MOST_NEIGHBOURS : MOST_NEIGHBOURS / 2)) neighbours[first + count++] = other;
        }
      }
      counts[index] = count;
    }
  }

  /** The tangent of the angle, leftward, by which an agent should turn from its way to a corner `ahead` metres off. */
  avoidance(index: number, directionX: number, directionZ: number, ahead: number): number {
    const { x, z, agents, radius } = this;
    const { speed, corner, move, stalledSeconds } = agents[index];
    if (stalledSeconds > SQUEEZE_AFTER_SECONDS) return 0;
    const clearance = radius * CLEARANCE;
    let turn = 0;
    for (let slot = 0; slot < this.counts[index]; slot++) {
      const otherIndex = this.neighbours[index * MOST_NEIGHBOURS + slot];
      const other = agents[otherIndex];
      const toX = x[otherIndex] - x[index];
      const toZ = z[otherIndex] - z[index];
      const forward = toX * directionX + toZ * directionZ;
      if (forward <= 0 || other === move?.target) continue;
      // Avoiding an agent that stands at the goal, or beyond it, would mean circling for ever.
      if (
        corner.index < 0 &&
        (forward > ahead || length(other.x - corner.x, other.z - corner.z) < radius * 2)
      )
        continue;
      const closingX = directionX * speed - other.velocityX;
      const closingZ = directionZ * speed - other.velocityZ;
      const closing = length(closingX, closingZ);
      if (toX * closingX + toZ * closingZ <= 0) continue;
      const miss = cross(closingX, closingZ, toX, toZ) / closing;
      if (Math.abs(miss) >= clearance) continue;
      const urgency =
        ((clearance - Math.abs(miss)) / Math.max(length(toX, toZ) - radius, radius)) *
        Math.min(closing / speed, 1);
      turn += miss >= 0 ? -urgency : urgency;
    }
    return Math.max(-2, Math.min(turn, 2));
  }

  separate(mesh: NavMesh): void {
    const { x, z, agents, contacts } = this;
    for (let index = 0; index < agents.length; index++) {
      x[index] = agents[index].x;
      z[index] = agents[index].z;
    }
    this.findContacts();
    for (let round = 0; round < SEPARATION_ROUNDS; round++) {
      let isSettled = true;
      for (let at = 0; at < contacts.length; at += 2)
        if (this.separatePair(contacts[at], contacts[at + 1], mesh)) isSettled = false;
      if (isSettled) return;
    }
  }

  /** Pushes two agents apart, and returns whether they overlapped. `a` must be active. */
  private separatePair(a: number, b: number, mesh: NavMesh): boolean {
    const { x, z, radius } = this;
    const gap = length(x[b] - x[a], z[b] - z[a]);
    if (gap >= radius * OVERLAP_DISTANCE) return false;
    const agent = this.agents[a];
    const other = this.agents[b];
    const stalled = Math.max(agent.stalledSeconds, other.stalledSeconds);
    const isFixed = other.speed === 0 || other.hasJustEnded;
    if (!isFixed && stalled > SQUEEZE_AFTER_SECONDS) return false;
    const pushes = stalled > PUSH_AFTER_SECONDS || other.yieldSeconds > 0 || !agent.isMoving;
    if (pushes && !isFixed && !other.isMoving) other.yieldSeconds = YIELD_SECONDS;

    // Agents on the very same point have no direction between them, so their indices choose one.
    const awayX = gap > 0 ? (x[b] - x[a]) / gap : Math.cos(a + b);
    const awayZ = gap > 0 ? (z[b] - z[a]) / gap : Math.sin(a + b);
    const overlap = radius * SEPARATED_DISTANCE - gap;
    if (!isFixed && isActive(other)) {
      const share = agent.isMoving === other.isMoving ? 0.5 : Number(agent.isMoving);
      this.push(b, awayX * overlap * share, awayZ * overlap * share, mesh);
    }
    // The first agent moves by the remaining overlap, which is more than its share if a wall stopped the other.
    const rest = Math.min(radius * SEPARATED_DISTANCE - length(x[b] - x[a], z[b] - z[a]), radius);
    if (rest > 0) this.push(a, -awayX * rest, -awayZ * rest, mesh);
    return true;
  }

  private push(index: number, byX: number, byZ: number, mesh: NavMesh): void {
    const agent = this.agents[index];
    agent.slideTo(mesh, agent.x + byX, agent.z + byZ);
    this.x[index] = agent.x;
    this.z[index] = agent.z;
  }

  private findContacts(): void {
    const { x, z, agents, contacts, radius } = this;
    contacts.length = 0;
    for (let a = 0; a < agents.length; a++) {
      if (!isActive(agents[a])) continue;
      for (let slot = 0; slot < this.counts[a]; slot++) {
        const b = this.neighbours[a * MOST_NEIGHBOURS + slot];
        if (length(x[b] - x[a], z[b] - z[a]) > radius * CONTACT_RANGE || agents[b].linkEnd !== undefined)
          continue;
        if (a < b || !isActive(agents[b])) contacts.push(a, b);
      }
    }
  }

  private grow(capacity: number): void {
    this.x = new Float64Array(capacity);
    this.y = new Float64Array(capacity);
    this.z = new Float64Array(capacity);
    this.heads = new Int32Array(Math.max(capacity * 2, 64));
    this.nexts = new Int32Array(capacity);
    this.neighbours = new Int32Array(capacity * MOST_NEIGHBOURS);
    this.counts = new Uint8Array(capacity);
  }
}

function isActive({ move, yieldSeconds, polygon, linkEnd, speed }: CrowdAgent): boolean {
  return (
    (move !== undefined || yieldSeconds > 0) && speed > 0 && polygon !== undefined && linkEnd === undefined
  );
}
