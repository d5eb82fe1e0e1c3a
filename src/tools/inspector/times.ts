import type { TimeOrder, TimeRow } from "./api.js";

const COSTLIEST_FIRST: TimeOrder = { column: "total", isAscending: false };

function compare(column: TimeOrder["column"], first: TimeRow, second: TimeRow): number {
  if (column === "name")
    return `${first.name} ${first.place}`.localeCompare(`${second.name} ${second.place}`);
  if (column === "mean") return first.total / first.calls - second.total / second.calls;
  return first[column] - second[column];
}

/** How long each of a room's handlers and callbacks has run, or those of all rooms. */
export class Times {
  /** By name and then by place, since two kinds of room may handle one message in different files. */
  private readonly byName = new Map<string, Map<string, TimeRow>>();

  constructor(private readonly overall?: Times) {}

  add(name: string, place: string, duration: number): void {
    let byPlace = this.byName.get(name);
    if (byPlace === undefined) this.byName.set(name, (byPlace = new Map<string, TimeRow>()));
    let row = byPlace.get(place);
    if (row === undefined) byPlace.set(place, (row = { name, place, calls: 0, total: 0, longest: 0 }));
    row.calls++;
    row.total += duration;
    row.longest = Math.max(row.longest, duration);
    this.overall?.add(name, place, duration);
  }

  rows({ column, isAscending } = COSTLIEST_FIRST): TimeRow[] {
    const rows = [...this.byName.values()].flatMap((byPlace) => [...byPlace.values()]);
    return rows.sort((first, second) => compare(column, first, second) * (isAscending ? 1 : -1));
  }

  reset(): void {
    this.byName.clear();
  }
}
