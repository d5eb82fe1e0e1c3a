import { wrapHeading } from "../../../core/replica/format.js";
import type { Point } from "../navigation/types.js";
import type { Body } from "./body.js";
import { Grid } from "./grid.js";

const NOTHING: readonly never[] = [];

/** A room's bodies: by id, by owner and by place. */
export class Scene<Item extends Body = Body> {
  /** In order of spawning. */
  readonly bodies = new Map<number, Item>();
  readonly grid: Grid<Item>;
  /** Counts the events after which views must check visibility at once: a spawn, a teleport, or the removal of an owned body. */
  structureChanges = 0;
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
    this.structureChanges++;
    if (body.owner === undefined) return;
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
    this.structureChanges++;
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
    this.structureChanges++;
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

  /** Fixes the poses of this tick. */
  endTick(time: number): void {
    for (const body of this.changed) body.endTick(time);
    this.changed = [];
  }
}
