/** A value that is not of its declared type. */
export class TypeMismatch extends Error {
  /** The place of the value within a table, such as `.items[2].name`. */
  path = "";

  /** `subject` says whose value it is: `bad argument #1 to View.Draw`. */
  about(subject: string): string {
    return `${subject}: ${this.path === "" ? "" : `${this.path.replace(/^\./, "")}: `}${this.message}`;
  }
}

/** Prepends a key to a mismatch's path, as the error propagates out of a table. */
export function within(step: string, thrown: unknown): unknown {
  if (thrown instanceof TypeMismatch) thrown.path = step + thrown.path;
  return thrown;
}

/** What a callback throws into the host's code. Its message ends with Lua's stack. */
export class ScriptError extends Error {
  override name = "ScriptError";
}

/** Matches stack frames of these modules: their folder and the recorder's in Node, and their bundle in a page. */
const OWN_FILES = /script\/host\/\w+\.[jt]s|recording\/[\w-]+\.[jt]s|tidewire\/page\.js/;
/** Matches a stack frame in V8's format, or in that of Firefox and Safari. */
const FRAME = /^\s+at |@.*:\d+:\d+$/;

/** An error's text, and its stack from where it was thrown down to where Lua called the host. */
export function reportOf(thrown: unknown): string {
  if (!(thrown instanceof Error)) return describeThrown(thrown);
  const stack = thrown.stack?.replace(thrown.message, "") ?? "";
  const frames = stack.split("\n").filter((line) => FRAME.test(line));
  const first = frames.findIndex((frame) => !OWN_FILES.test(frame));
  const end = frames.findIndex((frame, index) => index > first && OWN_FILES.test(frame));
  const shown = frames.slice(first, end === -1 ? undefined : end).filter((frame) => !frame.includes("wasm"));
  const isPlain = thrown.name === "Error" || thrown instanceof ScriptError;
  const text = isPlain ? thrown.message : String(thrown);
  return [text, ...shown.map((frame) => frame.trim())].join("\n\t");
}

function describeThrown(thrown: unknown): string {
  if (typeof thrown !== "object" || thrown === null) return String(thrown);
  return "message" in thrown ? String(thrown.message) : "the host threw an object that is no Error";
}
