import { LONGEST_REPORT } from "../core/link/frames.js";
import type { Log } from "../core/log.js";

/** What a Welcome allows one session. An honest client keeps to it, and the rest of another's reports are dropped. */
const PER_SESSION_A_MINUTE = 60;
/** The most that all clients together can add to the log. */
const LOGGED_A_MINUTE = 300;
/** Every client runs the same code, so one mistake comes from all of them at once. It is logged once in this time. */
const GROUP_MS = 2000;
const MINUTE_MS = 60_000;

/** A client in a session. One whose script failed before it could join is anonymous. */
export interface ReportSource {
  readonly uid: number;
  readonly roomName: string;
}

/** Counts what has happened in the present minute. */
class MinuteCount {
  private count = 0;
  private endsAt = -Infinity;

  add(now: number): number {
    if (now >= this.endsAt) [this.count, this.endsAt] = [0, now + MINUTE_MS];
    return ++this.count;
  }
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
  /** For the Welcome. With 0, clients send none. */
  readonly reportsPerMinute: number;
  private readonly bySource = new WeakMap<ReportSource, MinuteCount>();
  private readonly logged = new MinuteCount();
  /** When each report was last logged, and how often it has come since. The least recently logged comes first. */
  private readonly groups = new Map<string, { loggedAt: number; skipped: number }>();

  constructor(
    isEnabled: boolean,
    private readonly now: () => number,
    private readonly log: Log,
  ) {
    this.reportsPerMinute = isEnabled ? PER_SESSION_A_MINUTE : 0;
  }

  /** `skipped` is how many errors the client has left out before this one. */
  receive(source: ReportSource | undefined, text: string, skipped: number): void {
    const now = this.now();
    if (this.reportsPerMinute === 0 || (source !== undefined && !this.isWithinRate(source, now))) return;
    const report = asReportText(text);
    const group = this.groups.get(report);
    if (group !== undefined && now - group.loggedAt < GROUP_MS) return void group.skipped++;
    const count = this.logged.add(now);
    if (count === LOGGED_A_MINUTE + 1)
      this.log(
        "warn",
        `Clients report more than ${LOGGED_A_MINUTE} errors a minute, and the rest are not logged`,
      );
    if (count > LOGGED_A_MINUTE) return;

    this.groups.delete(report);
    this.groups.set(report, { loggedAt: now, skipped: 0 });
    if (this.groups.size > LOGGED_A_MINUTE) this.groups.delete(this.groups.keys().next().value!);
    const others = skipped + (group?.skipped ?? 0);
    const said = `reports${others > 0 ? `, after ${others} more that are not logged` : ""}: ${report}`;
    if (source === undefined) this.log("error", `A client that could not start ${said}`);
    else
      this.log("error", `[${source.roomName}] The client of player ${source.uid} ${said}`, source.roomName);
  }

  private isWithinRate(source: ReportSource, now: number): boolean {
    if (!this.bySource.has(source)) this.bySource.set(source, new MinuteCount());
    return this.bySource.get(source)!.add(now) <= this.reportsPerMinute;
  }
}
