import { MinuteCount } from "../time/minute-count.js";
import type { LinkContext } from "./context.js";
import { LONGEST_REPORT } from "./frames.js";
import type { Dial } from "./socket.js";

/**
 * Errors from outside a session wait for the next one. The first few are kept, since later ones often follow from
 * them.
 */
const MOST_WAITING = 5;

/** What a reporter needs of a session's link. */
export interface ReportLink {
  readonly isOpen: boolean;
  reportError(report: string, skipped: number): void;
}

/** Sends the errors of a client's script to a server that has asked for them, at the rate that it allows. */
export class ErrorReporter {
  latest: string | undefined = undefined;
  private link: ReportLink | undefined = undefined;
  private perMinute = 0;
  private readonly errors = new MinuteCount();
  /** How many errors have not been sent since the last one that was. */
  private skipped = 0;
  private waiting: { report: string; mayGoAlone: boolean }[] = [];
  private sentAlone = 0;

  constructor(private readonly now: (this: void) => number) {}

  /** A session has begun, whose Welcome allows this many reports a minute. */
  connect(link: ReportLink, perMinute: number): void {
    const { waiting } = this;
    this.link = link;
    this.perMinute = perMinute;
    this.waiting = [];
    for (const { report } of waiting) this.add(report);
  }

  disconnect(): void {
    this.link = undefined;
  }

  /** Sends each waiting report on a connection of its own, for a script that may never get as far as a join. */
  sendWaiting(send: (this: void, report: string, take: (this: void) => boolean) => void): void {
    for (const entry of this.waiting) {
      if (!entry.mayGoAlone || this.sentAlone >= MOST_WAITING) continue;
      entry.mayGoAlone = false;
      this.sentAlone++;
      // A report whose connection never opens still waits for a session.
      send(entry.report, () => {
        const isWaiting = this.waiting.includes(entry);
        this.waiting = this.waiting.filter((other) => other !== entry);
        return isWaiting;
      });
    }
  }

  /** The reason for a rollback must wait for a session, since the server matches it with the Hello. */
  add(text: string, mayGoAlone = false): void {
    const { link } = this;
    const report = text.slice(0, LONGEST_REPORT);
    this.latest = report;
    if (link === undefined || !link.isOpen) {
      if (this.waiting.length < MOST_WAITING) this.waiting.push({ report, mayGoAlone });
      else this.skipped++;
      return;
    }
    if (this.errors.add(this.now()) > this.perMinute) this.skipped++;
    else {
      link.reportError(report, this.skipped);
      this.skipped = 0;
    }
  }
}

/**
 * For a script that has failed before it could join. The report gets a connection of its own, which the server
 * closes.
 */
export function reportWithoutSession<Bytes>(
  context: LinkContext<Bytes>,
  dial: Dial<Bytes>,
  text: string,
  release: number | undefined,
  isStillDue?: (this: void) => boolean,
): void {
  const ignore = (): void => undefined;
  const socket = dial({
    opened: () =>
      isStillDue?.() === false
        ? socket.close()
        : socket.send(context.writer.errorReport(text.slice(0, LONGEST_REPORT), 0, release)),
    receive: ignore,
    closed: ignore,
    violated: ignore,
  });
}
