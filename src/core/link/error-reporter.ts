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
  private waiting: string[] = [];

  constructor(private readonly now: (this: void) => number) {}

  /** A session has begun, whose Welcome allows this many reports a minute. */
  connect(link: ReportLink, perMinute: number): void {
    const { waiting } = this;
    this.link = link;
    this.perMinute = perMinute;
    this.waiting = [];
    for (const report of waiting) this.add(report);
  }

  disconnect(): void {
    this.link = undefined;
  }

  add(text: string): void {
    const { link } = this;
    const report = text.slice(0, LONGEST_REPORT);
    this.latest = report;
    if (link === undefined || !link.isOpen) {
      if (this.waiting.length < MOST_WAITING) this.waiting.push(report);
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
): void {
  const ignore = (): void => undefined;
  const socket = dial({
    opened: () => socket.send(context.writer.errorReport(text.slice(0, LONGEST_REPORT), 0)),
    receive: ignore,
    closed: ignore,
    violated: ignore,
  });
}
