export type LogLevel = "info" | "warn" | "error";

/** What a line is about, for a program that reads the log. */
export interface LogFields {
  /** Names a kind of line, such as `join`. Such a line's text has its other fields in it too. */
  event?: string;
  uid?: number;
  /** The name of the message whose handler has failed. */
  message?: string;
  reason?: string;
  address?: string;
  release?: number;
}

/** The text of a room's line starts with that `room` in brackets. */
export type Log = (this: void, level: LogLevel, text: string, room?: string, fields?: LogFields) => void;

/** Peers choose some of what is logged once, so the memory of it has to be bounded. */
const MOST_REMEMBERED = 1000;

/** Returns a function that logs each distinct warning the first time only. */
export function warnOnce(log: Log): (this: void, text: string) => void {
  const said = new Set<string>();
  return (text) => {
    if (said.size >= MOST_REMEMBERED || said.has(text)) return;
    said.add(text);
    log("warn", text);
  };
}
