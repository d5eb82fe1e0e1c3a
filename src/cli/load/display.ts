import { standardOutput } from "../../script/node-output.js";
import type { Output } from "../../script/script.js";
import { Footer } from "./footer.js";
import type { Rows, Summary } from "./summary.js";

const REDRAW_SECONDS = 1;
const LINE_SECONDS = 5;

function table(rows: Rows): string[] {
  return rows.map(([label, text]) => `${label.padEnd(9)}${text}`);
}

/** Shows a run's summary on standard error: redrawn on a terminal, and in plain lines otherwise. */
export class Display {
  /** The bots write through this, so that what they write does not garble the summary. */
  readonly output: Output = standardOutput;
  private readonly footer: Footer | undefined;
  private readonly timer: NodeJS.Timeout;

  constructor(private readonly summary: Summary) {
    if (!process.stderr.isTTY || process.env.TERM === "dumb") {
      const line = (): string =>
        summary
          .recent()
          .map((row) => row.join(" "))
          .join(" | ");
      this.timer = setInterval(() => process.stderr.write(`${line()}\n`), LINE_SECONDS * 1000);
      return;
    }
    const footer = (this.footer = new Footer(process.stderr));
    const { print, printError, log } = standardOutput;
    this.output = {
      print: process.stdout.isTTY ? (bytes) => footer.above(() => print(bytes), bytes) : print,
      printError: (bytes) => footer.above(() => printError(bytes), bytes),
      log: (level, text) => footer.above(() => log(level, text)),
    };
    this.timer = setInterval(() => footer.show(["", ...table(summary.recent())]), REDRAW_SECONDS * 1000);
  }

  stop(): void {
    clearInterval(this.timer);
    this.footer?.show([]);
  }

  showFinal(): void {
    process.stderr.write(`\n${table(this.summary.final()).join("\n")}\n`);
  }
}
