import { wrapHeading } from "../../../core/replica/format.js";
import type { Point } from "../navigation/types.js";
import type { Body } from "./body.js";
import { Grid } from "./grid.js";
import { type Focus, Interest } from "./interest.js";

const NOTHING: readonly never[] = [];
/** Stands for the time of a tick that has yet to run. */
const NEXT_TICK = -1;

/** A room's bodies: by id, by owner and by place; and who may see which. */
export class Scene<Item extends Body = Body> {
  /** In order of spawning. */
  readonly bodies = new Map<number, Item>();
  readonly grid: Grid<Item>;
  /** By UID, for each player in the room. */
  readonly interests = new Map<number, Interest>();
  /** The bodies that any view may have to add at once in this tick: those that have spawned, teleported or got another audience. */
  announced: readonly Item[] = NOTHING;
  private toAnnounce: Item[] = [];
  private hasOwners = false;
  private readonly owned = new Map<number, Item[]>();
  private changed: Item[] = [];

  constructor(
    readonly viewRange: number,
    private readonly onChange: () => void,
  ) {
    this.grid = new Grid(viewRange);
  }

  /** The caller must then call `place`. */
  add(body: Item): void {
    this.bodies.set(body.id, body);
    this.announce(body);
    if (body.owner === undefined) return;
    this.hasOwners = true;
    const owned = this.owned.get(body.owner) ?? [];
    this.owned.set(body.owner, owned);
    body.indexAmongOwned = owned.push(body) - 1;
  }

  remove(body: Item): void {
    body.isGone = true;
    this.onChange();
    this.bodies.delete(body.id);
    this.grid.remove(body);
    if (body.owner === undefined) return;
    this.interests.get(body.owner)?.lose(body);
    const owned = this.owned.get(body.owner)!;
    const last = owned.pop()!;
    if (last !== body) owned[(last.indexAmongOwned = body.indexAmongOwned)] = last;
    if (owned.length === 0) this.owned.delete(body.owner);
  }

  place(body: Item, { x, y, z }: Point, heading: number): void {
    body.x = x;
    body.y = y;
    body.z = z;
    body.heading = wrapHeading(heading);
    this.grid.update(body);
    if (this.changed.length === 0) this.onChange();
    if (!body.hasChanged) this.changed.push(body);
    body.hasChanged = true;
  }

  /** Makes clients show the body at its new place at once, without interpolating. */
  markJump(body: Item): void {
    body.jumps++;
    this.announce(body);
  }

  setAudience(body: Item, audience: ReadonlySet<number> | undefined): void {
    if (areEqual(body.audience, audience)) return;
    body.audience = audience;
    this.announce(body);
    this.onChange();
  }

  /** Starts to keep what a player may see, unless that has begun. Deleting from `interests` ends it. */
  addInterest(uid: number): Interest {
    if (!this.interests.has(uid)) this.interests.set(uid, new Interest(uid, this.viewRange));
    return this.interests.get(uid)!;
  }

  /** Returns whether the player is in the room. */
  setFocus(uid: number, focus: Focus | undefined): boolean {
    this.interests.get(uid)?.setFocus(focus);
    this.onChange();
    return this.interests.has(uid);
  }

  /** The result is in no particular order. */
  ownedBy(uid: number): readonly Item[] {
    return this.owned.get(uid) ?? NOTHING;
  }

  /** The bodies within a radius, nearest first. */
  within(point: Point, radius: number): Item[] {
    return this.grid
      .cellsAround(point, radius)
      .flatMap((cell) => cell.filter((body) => body.squaredDistanceTo(point) <= radius * radius))
      .toSorted((a, b) => a.squaredDistanceTo(point) - b.squaredDistanceTo(point) || a.id - b.id);
  }

  /** Fixes the poses of this tick, and where each player looks. */
  endTick(time: number): void {
    for (const body of this.changed) body.endTick(time);
    this.changed = [];
    this.announced = this.toAnnounce;
    this.toAnnounce = [];
    for (const body of this.announced) body.announcedAt = time;
    for (const interest of this.interests.values())
      interest.update(time, this.ownedBy(interest.uid), this.hasOwners);
  }

  private announce(body: Item): void {
    if (body.announcedAt !== NEXT_TICK) this.toAnnounce.push(body);
    body.announcedAt = NEXT_TICK;
  }
}

function areEqual(a: ReadonlySet<number> | undefined, b: ReadonlySet<number> | undefined): boolean {
  if (a === undefined || b === undefined) return a === b;
  return a.size === b.size && [...a].every((uid) => b.has(uid));
}
