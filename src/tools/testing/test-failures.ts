import type { Log } from "../../core/log.js";

const MOST_FAILURES = 5;
const LAST_LOG_LINES = 20;

/** A traceback says nothing if it has only the line that the message names. */
function withoutNoise(report: string): string {
  const text = report.replaceAll("\n\t(...tail calls...)", "");
  return text.replace(/\nstack traceback:(?:\n\t(.*?:\d+:).*)?$/, (trace, place?: string) =>
    place === undefined || text.split("\n", 1)[0].includes(place) ? "" : trace,
  );
}

/** What has gone wrong in one test. Any error that a script logs counts, unless the test expects it. */
export class TestFailures {
  private readonly failures: string[] = [];
  private readonly lines: string[] = [];
  private readonly expected: { text: string; place: string; hasCome: boolean }[] = [];

  readonly log: Log = (level, text) => {
    const wishes = level === "error" ? this.expected.filter((wish) => text.includes(wish.text)) : [];
    for (const wish of wishes) wish.hasCome = true;
    if (level === "error" && wishes.length === 0) this.fail(text);
    else if (this.lines.push(`${level}: ${text}`) > LAST_LOG_LINES) this.lines.shift();
  };

  fail(report: string): void {
    const text = withoutNoise(report);
    if (this.failures.length < MOST_FAILURES && !this.failures.includes(text)) this.failures.push(text);
  }

  expectError(text: string, place: string): void {
    this.expected.push({ text, place, hasCome: false });
  }

  /** Nothing, if the test has passed. */
  report(isPending: boolean): string | undefined {
    const missing = this.expected.find(({ hasCome }) => !hasCome);
    if (missing !== undefined && this.failures.length === 0 && !isPending)
      this.fail(`${missing.place}: no script logged an error with ${JSON.stringify(missing.text)}`);
    if (this.failures.length === 0) return undefined;
    return [...this.failures, ...(this.lines.length > 0 ? ["The log:", ...this.lines] : [])].join("\n");
  }
}
