import type { Log } from "../../core/log.js";
import { TextCounts } from "./text-counts.js";

const REPEATS_SHOWN = 3;

/** Gives each bot a log that names it. A warning or an error that many bots share is shown only a few times. */
export function botLogs(log: Log): (number: number) => Log {
  const seen = new TextCounts();
  return (number) => (level, text) => {
    const repeats = level === "info" ? 0 : seen.add(text);
    if (repeats <= REPEATS_SHOWN) log(level, `[bot ${number}] ${text}`);
    else if (/^10+$/.test(String(repeats))) log(level, `[bot ${number}, ${repeats} times in all] ${text}`);
  };
}
