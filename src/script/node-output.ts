import type { Log } from "../core/log.js";
import type { Output } from "./script.js";

/** Players' text ends up in logs, where it must not drive the terminal or pass for a line of ours. */
export function asLogText(text: string): string {
  return text
    .replace(/[^\P{Cc}\t\n]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`)
    .replaceAll("\n", "\n    ");
}

export const standardLog: Log = (level, text) => {
  process.stderr.write(`${level}: ${asLogText(text)}\n`);
};

/** A stream may write later, by when Lua has reused the memory, so it gets a copy. */
export const standardOutput: Output = {
  print: (bytes) => void process.stdout.write(Buffer.from(bytes)),
  printError: (bytes) => void process.stderr.write(Buffer.from(bytes)),
  log: standardLog,
};
