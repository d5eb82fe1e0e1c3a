import { type Hello, LONGEST_REPORT } from "../core/link/frames.js";
import type { Log } from "../core/log.js";
import { MinuteCount } from "../core/time/minute-count.js";
import { rollbackPrefix } from "../core/update/rollback-report.js";
import { countRelease } from "./counters.js";
import { ErrorGroups, keyOfGroup } from "./error-groups.js";
import type { RoomEvent } from "./room/events.js";

/** What a Welcome allows one session. An honest client keeps to it, and the rest of another's reports are dropped. */
export const REPORTS_A_MINUTE = 60;
/** The most that all clients together can add to the log. */
const LOGGED_A_MINUTE = 300;
/** The most that is taken from all clients without a session. */
const ANONYMOUS_A_MINUTE = 600;
/** Every client runs the same code, so one mistake comes from all of them at once. It is logged once in this time. */
const QUIET_MS = { dev: 2000, production: 60_000 };

/** A client in a session. One whose script failed before it could join is anonymous. */
export interface ReportSource {
  readonly uid: number;
  readonly roomName: string;
  readonly hello?: Pick<Hello, "release" | "rolledBack">;
  readonly room?: { receive(event: RoomEvent): unknown };
}

/** Cuts a client's text to the length of a report, and escapes whatever could drive a terminal or reorder a line. */
export function asReportText(text: string): string {
  return text
    .slice(0, LONGEST_REPORT)
    .toWellFormed()
    .replace(
      /[^\P{Cc}\t\n]|[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
      (found) => `\\u{${found.charCodeAt(0).toString(16)}}`,
    );
}

/** Takes the errors of clients' scripts. They are untrusted, so their size and rate are limited here too. */
export class ClientErrors {
  readonly groups = new ErrorGroups();
  readonly countsByRelease = new Map<string, number>();
  private readonly bySource = new WeakMap<ReportSource, MinuteCount>();
  private readonly anonymous = new MinuteCount();
  private readonly logged = new MinuteCount();
  /** When each error was last logged, and how often it has come since. The least recently logged comes first. */
  private readonly repeats = new Map<string, { loggedAt: number; skipped: number }>();

  /** `now` gives Unix milliseconds. */
  constructor(
    private readonly isDev: boolean,
    private readonly now: () => number,
    private readonly log: Log | undefined,
  ) {}

  /** `skipped` is how many errors the client has left out before this one. Only an anonymous client has an `ownRelease`. */
  receive(source: ReportSource | undefined, given: string, skipped: number, ownRelease?: number): void {
    const now = this.now();
    if (!this.isWithinRate(source, now)) return;
    const whole = asReportText(given);
    const { uid, roomName: room, hello = { release: ownRelease } } = source ?? {};
    const prefix = rollbackPrefix(hello.rolledBack ?? 0);
    const isRollback = (hello.rolledBack ?? 0) > 0 && whole.startsWith(prefix);
    const [text, release] = isRollback
      ? [whole.slice(prefix.length), hello.rolledBack]
      : [whole, hello.release];
    const group = this.groups.add(
      { source: isRollback ? "rollback" : "client", release, text, room, uid },
      now,
    );
    countRelease(this.countsByRelease, release);
    // A developer wants to see each new text at once, and an operator each place now and then.
    this.logUnlessRepeated(this.isDev ? whole : keyOfGroup(group), source, whole, release, skipped);
    const report = { text, place: group.place, release, isRollback };
    source?.room?.receive({ type: "clientError", uid: source.uid, report });
  }

  private logUnlessRepeated(
    key: string,
    source: ReportSource | undefined,
    text: string,
    release: number | undefined,
    skipped: number,
  ): void {
    const { log, isDev } = this;
    const now = this.now();
    const repeats = this.repeats.get(key);
    if (log === undefined) return;
    if (repeats !== undefined && now - repeats.loggedAt < QUIET_MS[isDev ? "dev" : "production"])
      return void repeats.skipped++;
    const count = this.logged.add(now);
    if (count === LOGGED_A_MINUTE + 1)
      log("warn", `Clients report more than ${LOGGED_A_MINUTE} errors a minute, and the rest are not logged`);
    if (count > LOGGED_A_MINUTE) return;

    this.repeats.delete(key);
    this.repeats.set(key, { loggedAt: now, skipped: 0 });
    if (this.repeats.size > LOGGED_A_MINUTE) this.repeats.delete(this.repeats.keys().next().value!);
    const others = skipped + (repeats?.skipped ?? 0);
    const who =
      source === undefined
        ? "A client that has not joined"
        : `[${source.roomName}] The client of player ${source.uid}`;
    const line = `${who} reports${others > 0 ? `, after ${others} more that are not logged` : ""}: ${text}`;
    // Anyone can send a report, so in production one must not set off the alarms that watch for errors.
    log(isDev ? "error" : "warn", line, source?.roomName, {
      event: "client error",
      uid: source?.uid,
      release,
    });
  }

  private isWithinRate(source: ReportSource | undefined, now: number): boolean {
    if (source === undefined) return this.anonymous.add(now) <= ANONYMOUS_A_MINUTE;
    if (!this.bySource.has(source)) this.bySource.set(source, new MinuteCount());
    return this.bySource.get(source)!.add(now) <= REPORTS_A_MINUTE;
  }
}
