import type { Log } from "../../core/log.js";

const MOST_FAILURES = 5;
const LAST_LOG_LINES = 20;

/** Drops a traceback whose only frame is the line that the message already names. */
function withoutRedundantTraceback(report: string): string {
  const text = report.replaceAll("\n\t(...tail calls...)", "");
  return text.replace(/\nstack traceback:(?:\n\t(.*?:\d+:).*)?$/, (trace, place?: string) =>
    place === undefined || text.split("\n", 1)[0].includes(place) ? "" : trace,
  );
}

/** What has gone wrong in one test. Any error that a script logs counts, unless the test expects it. */
export class TestFailures {
  private readonly failures: string[] = [];
  private readonly lines: string[] = [];
  private readonly expected: { text: string; place: string; wasLogged: boolean }[] = [];

  readonly log: Log = (level, text) => {
    const matches =
      level === "error" ? this.expected.filter((expectation) => text.includes(expectation.text)) : [];
    for (const expectation of matches) expectation.wasLogged = true;
    if (level === "error" && matches.length === 0) this.fail(text);
    else if (this.lines.push(`${level}: ${text}`) > LAST_LOG_LINES) this.lines.shift();
  };

  fail(report: string): void {
    const text = withoutRedundantTraceback(report);
    if (this.failures.length < MOST_FAILURES && !this.failures.includes(text)) this.failures.push(text);
  }

  expectError(text: string, place: string): void {
    this.expected.push({ text, place, wasLogged: false });
  }

  /** Undefined if the test has passed. */
  report(isPending: boolean): string | undefined {
    const missing = this.expected.find(({ wasLogged }) => !wasLogged);
    if (missing !== undefined && this.failures.length === 0 && !isPending)
      this.fail(`${missing.place}: no script logged an error with ${JSON.stringify(missing.text)}`);
    if (this.failures.length === 0) return undefined;
    return [...this.failures, ...(this.lines.length > 0 ? ["The log:", ...this.lines] : [])].join("\n");
  }
}
