import { byteTools } from "../../core/js/bytes.js";
import { withOrigin } from "../../script/node-output.js";
import type { Output } from "../../script/script.js";
import type { LogLine } from "./api.js";
import { History, type HistoryItem } from "./history.js";
import { shorten } from "./text.js";

const LONGEST_LINE = 20_000;
const MOST_AT_ONCE = 100;

interface Entry extends HistoryItem {
  readonly line: LogLine;
}

/** The latest lines of the server's log and of the consoles. */
export class LogBuffer {
  revision = 0;
  errors = 0;
  private readonly history = new History<Entry>(
    { items: 2000, bytes: 4 * 2 ** 20 },
    { items: 200, bytes: 2 ** 19 },
  );

  /** Wraps an output so that its lines are also kept here. */
  tap(output: Output): Output {
    const keep = (bytes: Uint8Array): void =>
      // A character has at most four bytes.
      this.add("print", byteTools.toText(bytes.subarray(0, 4 * LONGEST_LINE + 4)).replace(/\n$/, ""));
    return {
      print: (bytes) => (keep(bytes), output.print(bytes)),
      printError: (bytes) => (keep(bytes), output.printError(bytes)),
      log: (level, text, room, fields) => {
        this.add(level, withOrigin(text, fields));
        output.log(level, text, room, fields);
      },
    };
  }

  /** With a `room`, the line belongs to that room's console. */
  add(kind: LogLine["kind"], text: string, room?: string): void {
    if (kind === "error" && room === undefined) this.errors++;
    // A slice would keep all of a long text alive.
    const kept = text.length > LONGEST_LINE ? structuredClone(shorten(text, LONGEST_LINE)) : text;
    const line = { number: ++this.revision, time: Date.now(), kind, text: kept, room };
    this.history.add({ line, group: `${room === undefined} ${kind}`, byteSize: kept.length });
  }

  /**
   * Returns the lines after a revision. Each kind has its own limit, so that an error is not lost among other
   * lines.
   */
  since(revision: number): LogLine[] {
    const counts = new Map<string, number>();
    const lines: LogLine[] = [];
    for (const { line, group } of this.history.items.toReversed()) {
      if (line.number <= revision) break;
      const count = (counts.get(group) ?? 0) + 1;
      counts.set(group, count);
      if (count <= MOST_AT_ONCE) lines.push(line);
    }
    return lines.reverse();
  }
}
