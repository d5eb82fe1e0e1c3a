import type { TimeRow } from "./api.js";

/** How long each of a room's handlers and callbacks has run, or those of all rooms. */
export class Times {
  private readonly byName = new Map<string, TimeRow>();

  constructor(private readonly overall?: Times) {}

  add(name: string, place: string, duration: number): void {
    let row = this.byName.get(name);
    if (row === undefined) this.byName.set(name, (row = { name, place, calls: 0, total: 0, longest: 0 }));
    row.place = place;
    row.calls++;
    row.total += duration;
    row.longest = Math.max(row.longest, duration);
    this.overall?.add(name, place, duration);
  }

  /** The costliest first. */
  rows(): TimeRow[] {
    return [...this.byName.values()].sort((first, second) => second.total - first.total);
  }

  reset(): void {
    this.byName.clear();
  }
}
