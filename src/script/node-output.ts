import type { Log, LogFields } from "../core/log.js";
import type { Output } from "./script.js";

function escapeControls(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\n]/gu,
    (found) => `\\x${found.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
}

/** Players' text ends up in logs, where it must not drive the terminal or pass for a line of ours. */
export function asLogText(text: string): string {
  return escapeControls(text).replaceAll("\n", "\n    ");
}

/** Adds the player and the message that a script's error came from, for a log that has only text. */
export function withOrigin(text: string, { event, uid, message }: LogFields = {}): string {
  if (event !== undefined || uid === undefined) return text;
  return `${text}\n(${message === undefined ? "for" : `in ${message} from`} player ${uid})`;
}

/** What may wait in memory for a slow reader of one stream. */
const MOST_WAITING_BYTES = 32 * 1024 * 1024;
/** What Node keeps for each write that waits, besides its bytes. */
const WRITE_OVERHEAD_BYTES = 256;
/** A process that is ending gives its readers this long to take the last lines. */
const FLUSH_TIMEOUT_MS = 2000;

/**
 * Writes to a standard stream. Node keeps whatever a pipe's reader has not taken, so past a limit this drops
 * lines until the reader has caught up, and then says how many in the `log`.
 */
export function boundedWriter(stream: "stdout" | "stderr", log: Log): (text: string | Uint8Array) => void {
  let waitingBytes = 0;
  let dropped = 0;
  function reportDropped(): void {
    const count = dropped;
    waitingBytes = dropped = 0;
    log("warn", `${count} lines were dropped, because nothing was reading ${stream}`);
  }
  return (text) => {
    if (process[stream].writableLength === 0) waitingBytes = 0;
    if (waitingBytes <= MOST_WAITING_BYTES) {
      waitingBytes += text.length + WRITE_OVERHEAD_BYTES;
      process[stream].write(text);
    } else if (dropped++ === 0) process[stream].write("", reportDropped);
  };
}

/** Ends the process once its output has been read, or has not been for a while. */
export function exitAfterOutput(status: number): void {
  const exit = (): never => process.exit(status);
  setTimeout(exit, FLUSH_TIMEOUT_MS);
  process.stdout.write("", () => process.stderr.write("", exit));
}

export const standardLog: Log = (level, text, _, fields) =>
  writeError(`${level}: ${asLogText(withOrigin(text, fields))}\n`);

const writeOutput = boundedWriter("stdout", standardLog);
const writeError = boundedWriter("stderr", standardLog);

/** A stream may write later, by when Lua has reused the memory, so it gets a copy. */
export const standardOutput: Output = {
  print: (bytes) => writeOutput(Buffer.from(bytes)),
  printError: (bytes) => writeError(Buffer.from(bytes)),
  log: standardLog,
};

/** For a server in production, whose scripts may print what players have written. */
export const escapedOutput: Output = {
  print: (bytes) => writeOutput(escapeControls(Buffer.from(bytes).toString())),
  printError: (bytes) => writeError(escapeControls(Buffer.from(bytes).toString())),
  log: standardLog,
};
