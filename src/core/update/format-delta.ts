// A delta, as docs/release-format.md has it. Its steps are text, so that Lua applies it with substrings alone.

/** Appends the delta's next `literal` bytes, then `copied` bytes of the old file from `offset` on. */
export interface DeltaStep {
  literal: number;
  offset: number;
  copied: number;
}

/** @noSelf */
export interface DeltaTools<Bytes> {
  length: (bytes: Bytes) => number;
  slice: (bytes: Bytes, start: number, end: number) => Bytes;
  join: (parts: Bytes[]) => Bytes;
  toText: (bytes: Bytes) => string;
}

const LENGTH_DIGITS = 10;

/** The part of a delta that comes before its literal bytes. */
export function writeDeltaHead(steps: DeltaStep[]): string {
  const text = steps.map(({ literal, offset, copied }) => `${literal} ${offset} ${copied}`).join(" ");
  return `${text.length}`.padStart(LENGTH_DIGITS, "0") + text;
}

function isCount(value: number | undefined, most: number): boolean {
  return value !== undefined && value >= 0 && value <= most && Math.floor(value) === value;
}

/** Returns nothing unless the delta fits `old` and makes exactly `size` bytes. */
export function applyDelta<Bytes>(
  tools: DeltaTools<Bytes>,
  old: Bytes,
  delta: Bytes,
  size: number,
): Bytes | undefined {
  const oldLength = tools.length(old);
  const deltaLength = tools.length(delta);
  if (deltaLength < LENGTH_DIGITS) return undefined;
  const textLength = Number(tools.toText(tools.slice(delta, 0, LENGTH_DIGITS)));
  if (!isCount(textLength, deltaLength - LENGTH_DIGITS)) return undefined;
  let at = LENGTH_DIGITS + textLength;
  const words = tools.toText(tools.slice(delta, LENGTH_DIGITS, at)).split(" ");
  const numbers = words.map((word) => Number(word));
  const parts: Bytes[] = [];
  let made = 0;
  for (let index = 0; index < numbers.length; index += 3) {
    const [literal, offset, copied] = [numbers[index], numbers[index + 1], numbers[index + 2]];
    if (!isCount(literal, deltaLength - at) || !isCount(offset, oldLength)) return undefined;
    if (!isCount(copied, oldLength - offset)) return undefined;
    made += literal + copied;
    if (made > size) return undefined;
    parts.push(tools.slice(delta, at, at + literal), tools.slice(old, offset, offset + copied));
    at += literal;
  }
  return made === size ? tools.join(parts) : undefined;
}
