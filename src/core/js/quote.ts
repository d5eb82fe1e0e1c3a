const LONGEST_QUOTED = 40;

/** Escapes a character as Lua does: a backslash and three decimal digits. */
function escape(character: string): string {
  return `\\${String(character.charCodeAt(0)).padStart(3, "0")}`;
}

/** The start of some text, fit for one line of a log. lua/native/adapter.lua does the same. */
export function quoteText(text: string): string {
  const start = Array.from(text.slice(0, 2 * LONGEST_QUOTED)).slice(0, LONGEST_QUOTED);
  return `"${start.join("").replace(/[^ -~\u0080-\uffff]|["\\]/g, escape)}"`;
}

/** The same, for bytes that are not UTF-8. */
export function quoteBytes(bytes: Uint8Array): string {
  return `"${String.fromCharCode(...bytes.subarray(0, LONGEST_QUOTED)).replace(/[^ -~]|["\\]/g, escape)}"`;
}
