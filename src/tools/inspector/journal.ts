import { byteTools } from "../../core/js/bytes.js";
import type { Output } from "../../script/script.js";
import type { Line } from "./api.js";
import { History, type Kept } from "./history.js";
import { shorten } from "./text.js";

const LONGEST_LINE = 20_000;
const MOST_AT_ONCE = 100;

interface Entry extends Kept {
  readonly line: Line;
}

/** The latest lines of the server's log and of the consoles. */
export class Journal {
  revision = 0;
  errors = 0;
  private readonly history = new History<Entry>(
    { items: 2000, bytes: 4 * 2 ** 20 },
    { items: 200, bytes: 2 ** 19 },
  );

  /** The same output, whose lines are also kept here. */
  tap(output: Output): Output {
    const keep = (bytes: Uint8Array): void =>
      // A character has at most four bytes.
      this.add("print", byteTools.toText(bytes.subarray(0, 4 * LONGEST_LINE + 4)).replace(/\n$/, ""));
    return {
      print: (bytes) => (keep(bytes), output.print(bytes)),
      printError: (bytes) => (keep(bytes), output.printError(bytes)),
      log: (level, text) => (this.add(level, text), output.log(level, text)),
    };
  }

  /** With a `room` the line is its console's. */
  add(kind: Line["kind"], text: string, room?: string): void {
    if (kind === "error" && room === undefined) this.errors++;
    // A slice would keep all of a long text alive.
    const kept = text.length > LONGEST_LINE ? structuredClone(shorten(text, LONGEST_LINE)) : text;
    const line = { number: ++this.revision, time: Date.now(), kind, text: kept, room };
    this.history.add({ line, group: `${room === undefined} ${kind}`, weight: kept.length });
  }

  /** The newest of each kind, so that an error is not lost among other lines. */
  since(revision: number): Line[] {
    const counts = new Map<string, number>();
    const lines: Line[] = [];
    for (const { line, group } of this.history.items.toReversed()) {
      if (line.number <= revision) break;
      const count = (counts.get(group) ?? 0) + 1;
      counts.set(group, count);
      if (count <= MOST_AT_ONCE) lines.push(line);
    }
    return lines.reverse();
  }
}
