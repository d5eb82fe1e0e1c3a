const MOST_GROUPS = 200;
const MOST_PLAYERS_KEPT = 20;
const LONGEST_PLACE = 120;
const LONGEST_SAMPLE = 4000;

/** The errors that have come from one place in one release. Times are Unix milliseconds. */
export interface ErrorGroup {
  /** A `rollback` is an error that kept its release from starting on a device. */
  source: "room" | "client" | "rollback";
  /** Only an installed game has one. */
  release?: number;
  place: string;
  count: number;
  firstAt: number;
  lastAt: number;
  /** The latest report, and the room that it came from. */
  text: string;
  room?: string;
  /** The latest players who had the error. */
  uids: number[];
}

export type ErrorReport = Pick<ErrorGroup, "source" | "release" | "text" | "room"> & { uid?: number };

/** The first file and line that a report names; or else its first line, without the numbers, which often vary. */
export function placeOf(text: string): string {
  const place = /(?<![\p{L}\p{N}_./-])[\p{L}\p{N}_./-]{1,100}\.(?:lua|[jt]s):\d{1,7}/u.exec(text)?.[0];
  return place ?? text.slice(0, LONGEST_PLACE).split("\n", 1)[0].replace(/\d+/g, "#").toWellFormed();
}

export function keyOfGroup({
  source,
  release,
  place,
}: Pick<ErrorGroup, "source" | "release" | "place">): string {
  return `${source} ${release} ${place}`;
}

/** Counts errors by place and release, for as long as the process runs. */
export class ErrorGroups {
  /** The group whose latest error is the oldest comes first. */
  private readonly groups = new Map<string, ErrorGroup>();

  all(): ErrorGroup[] {
    return [...this.groups.values()];
  }

  add({ source, release, text: whole, room, uid }: ErrorReport, now: number): ErrorGroup {
    // A slice would keep all of a long text alive.
    const text = structuredClone(whole.slice(0, LONGEST_SAMPLE)).toWellFormed();
    const place = placeOf(text);
    const key = keyOfGroup({ source, release, place });
    const group = this.groups.get(key) ?? {
      source,
      release,
      place,
      count: 0,
      firstAt: now,
      lastAt: now,
      text,
      uids: [],
    };
    if (!this.groups.delete(key) && this.groups.size === MOST_GROUPS) this.evict();
    this.groups.set(key, Object.assign(group, { count: group.count + 1, lastAt: now, text, room }));
    if (uid !== undefined)
      group.uids = [uid, ...group.uids.filter((other) => other !== uid)].slice(0, MOST_PLAYERS_KEPT);
    return group;
  }

  /** One client can make up any number of places, so an error that several players have had outlasts those. */
  private evict(): void {
    const [key] = [...this.groups].reduce((least, entry) =>
      entry[1].uids.length < least[1].uids.length ? entry : least,
    );
    this.groups.delete(key);
  }
}
