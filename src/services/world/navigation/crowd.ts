import type { Mesh } from "./mesh.js";
import { cross, length } from "./polygon.js";
import type { Walker } from "./walker.js";

/** In agents' radii: how far one looks for others. */
const SIGHT = 5;
/** In radii too: the room that one keeps when it passes another. */
const BERTH = 2.3;
/** Two that come closer than the first distance are parted to the second, so that a throng settles in few rounds. */
const CLOSEST = 2.02;
const PARTED = 2.1;
/** Two this close may be pushed into each other. */
const NEAR = 3;
const MOST_NEIGHBOURS = 16;
const SEPARATION_ROUNDS = 6;

/** Held up for this long, an agent pushes those that stand in its way; and then squeezes past. */
const PUSH_AFTER_SECONDS = 0.5;
const SQUEEZE_AFTER_SECONDS = 2;
const YIELD_SECONDS = 0.3;

/** Keeps walkers out of each other: they veer before they meet, and are parted where they still overlap. */
export class Crowd {
  private walkers: readonly Walker[] = [];
  private x = new Float64Array(0);
  private y = new Float64Array(0);
  private z = new Float64Array(0);
  /** A spatial hash: each bucket's first walker, and each walker's next. */
  private heads = new Int32Array(0);
  private nexts = new Int32Array(0);
  private neighbours = new Int32Array(0);
  private counts = new Uint8Array(0);
  /** Pairs of walkers that may touch. */
  private readonly contacts: number[] = [];
  private radius = 0;

  /** Notes who is near whom, for `veer` and `separate`. */
  survey(walkers: readonly Walker[], { size }: Mesh): void {
    this.walkers = walkers;
    this.radius = size.agentRadius;
    if (walkers.length > this.x.length) this.grow(2 ** Math.ceil(Math.log2(walkers.length)));
    const { x, y, z, heads, nexts, neighbours, counts } = this;
    const sight = this.radius * SIGHT;
    const cell = sight * 2;
    const bucketOf = (column: number, row: number): number =>
      (column + Math.imul(row, 7919)) & (heads.length - 1);
    heads.fill(-1);
    counts.fill(0);
    for (let index = 0; index < walkers.length; index++) {
      const walker = walkers[index];
      if (walker.polygon === undefined || walker.landing !== undefined) continue;
      x[index] = walker.x;
      y[index] = walker.y;
      z[index] = walker.z;
      const bucket = bucketOf(Math.floor(walker.x / cell), Math.floor(walker.z / cell));
      nexts[index] = heads[bucket];
      heads[bucket] = index;
    }
    for (let index = 0; index < walkers.length; index++) {
      const walker = walkers[index];
      if (!isActive(walker)) continue;
      const column = Math.floor((x[index] - sight) / cell);
      const row = Math.floor((z[index] - sight) / cell);
      const first = index * MOST_NEIGHBOURS;
      let count = 0;
      for (let quarter = 0; quarter < 4; quarter++) {
        const bucket = bucketOf(column + (quarter & 1), row + (quarter >> 1));
        for (let other = heads[bucket]; other >= 0; other = nexts[other]) {
          const squared = (x[other] - x[index]) ** 2 + (z[other] - z[index]) ** 2;
          if (squared > sight * sight || other === index) continue;
          if (Math.abs(y[other] - y[index]) > size.agentHeight * 0.9) continue;
          // In a throng, half of the places are kept for those that it touches.
          const isClose = squared < (this.radius * NEAR) ** 2;
          if (count < (isClose ? MOST_NEIGHBOURS : MOST_NEIGHBOURS / 2)) neighbours[first + count++] = other;
        }
      }
      counts[index] = count;
    }
  }

  /** The tangent of the angle, leftward, by which a walker should turn from its way to a corner `ahead` metres off. */
  veer(index: number, wayX: number, wayZ: number, ahead: number): number {
    const { x, z, walkers, radius } = this;
    const { speed, corner, move, stalledSeconds } = walkers[index];
    if (stalledSeconds > SQUEEZE_AFTER_SECONDS) return 0;
    const berth = radius * BERTH;
    let turn = 0;
    for (let slot = 0; slot < this.counts[index]; slot++) {
      const otherIndex = this.neighbours[index * MOST_NEIGHBOURS + slot];
      const other = walkers[otherIndex];
      const toX = x[otherIndex] - x[index];
      const toZ = z[otherIndex] - z[index];
      const forward = toX * wayX + toZ * wayZ;
      if (forward <= 0 || other === move?.target) continue;
      // Veering from whoever is at the goal, or past it, would mean circling for ever.
      if (
        corner.index < 0 &&
        (forward > ahead || length(other.x - corner.x, other.z - corner.z) < radius * 2)
      )
        continue;
      const closingX = wayX * speed - other.velocityX;
      const closingZ = wayZ * speed - other.velocityZ;
      const closing = length(closingX, closingZ);
      if (toX * closingX + toZ * closingZ <= 0) continue;
      const miss = cross(closingX, closingZ, toX, toZ) / closing;
      if (Math.abs(miss) >= berth) continue;
      const urgency =
        ((berth - Math.abs(miss)) / Math.max(length(toX, toZ) - radius, radius)) *
        Math.min(closing / speed, 1);
      turn += miss >= 0 ? -urgency : urgency;
    }
    return Math.max(-2, Math.min(turn, 2));
  }

  separate(mesh: Mesh): void {
    const { x, z, walkers, contacts } = this;
    for (let index = 0; index < walkers.length; index++) {
      x[index] = walkers[index].x;
      z[index] = walkers[index].z;
    }
    this.findContacts();
    for (let round = 0; round < SEPARATION_ROUNDS; round++) {
      let isSettled = true;
      for (let at = 0; at < contacts.length; at += 2)
        if (this.part(contacts[at], contacts[at + 1], mesh)) isSettled = false;
      if (isSettled) return;
    }
  }

  /** Returns whether the two had to be parted. `a` is active. */
  private part(a: number, b: number, mesh: Mesh): boolean {
    const { x, z, radius } = this;
    const gap = length(x[b] - x[a], z[b] - z[a]);
    if (gap >= radius * CLOSEST) return false;
    const walker = this.walkers[a];
    const other = this.walkers[b];
    const stalled = Math.max(walker.stalledSeconds, other.stalledSeconds);
    const isFixed = other.speed === 0 || other.hasJustEnded;
    if (!isFixed && stalled > SQUEEZE_AFTER_SECONDS) return false;
    const pushes = stalled > PUSH_AFTER_SECONDS || other.yieldSeconds > 0 || !walker.isMoving;
    if (pushes && !isFixed && !other.isMoving) other.yieldSeconds = YIELD_SECONDS;

    // Two on one spot part in a direction of their own.
    const awayX = gap > 0 ? (x[b] - x[a]) / gap : Math.cos(a + b);
    const awayZ = gap > 0 ? (z[b] - z[a]) / gap : Math.sin(a + b);
    const overlap = radius * PARTED - gap;
    if (!isFixed && isActive(other)) {
      const share = walker.isMoving === other.isMoving ? 0.5 : Number(walker.isMoving);
      this.push(b, awayX * overlap * share, awayZ * overlap * share, mesh);
    }
    // Whatever a wall has kept the other from giving.
    const rest = Math.min(radius * PARTED - length(x[b] - x[a], z[b] - z[a]), radius);
    if (rest > 0) this.push(a, -awayX * rest, -awayZ * rest, mesh);
    return true;
  }

  private push(index: number, byX: number, byZ: number, mesh: Mesh): void {
    const walker = this.walkers[index];
    walker.slideTo(mesh, walker.x + byX, walker.z + byZ);
    this.x[index] = walker.x;
    this.z[index] = walker.z;
  }

  private findContacts(): void {
    const { x, z, walkers, contacts, radius } = this;
    contacts.length = 0;
    for (let a = 0; a < walkers.length; a++) {
      if (!isActive(walkers[a])) continue;
      for (let slot = 0; slot < this.counts[a]; slot++) {
        const b = this.neighbours[a * MOST_NEIGHBOURS + slot];
        if (length(x[b] - x[a], z[b] - z[a]) > radius * NEAR || walkers[b].landing !== undefined) continue;
        if (a < b || !isActive(walkers[b])) contacts.push(a, b);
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

function isActive({ move, yieldSeconds, polygon, landing, speed }: Walker): boolean {
  return (
    (move !== undefined || yieldSeconds > 0) && speed > 0 && polygon !== undefined && landing === undefined
  );
}
