import type { LogLine } from "../../api.js";
import { isAtEnd, make, scrollToEnd } from "../dom.js";

const MOST_OF_ONE_KIND = 200;

/** Adds lines to the log or the console, and follows them unless the reader has scrolled up. */
export function appendLines(list: HTMLElement, lines: LogLine[], label: (line: LogLine) => string): void {
  if (lines.length === 0) return;
  const follows = isAtEnd(list);
  for (const line of lines)
    list.append(make("div", line.kind, make("span", "", label(line)), make("pre", "", line.text)));
  // Each kind has its own limit, so that ordinary lines do not push errors out.
  for (const kind of new Set(lines.map((line) => line.kind))) {
    for (const old of [...list.getElementsByClassName(kind)].slice(0, -MOST_OF_ONE_KIND)) old.remove();
  }
  if (follows) scrollToEnd(list);
}
