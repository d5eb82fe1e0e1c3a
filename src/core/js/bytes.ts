import type { ByteTools } from "../codec/adapter.js";
import { ByteReader } from "./byte-reader.js";
import { ByteWriter } from "./byte-writer.js";

const encoder = new TextEncoder();
const lenientDecoder = new TextDecoder();
const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Up to this many bytes, joining characters is quicker than a call to the decoder, and gives a flat string. */
const SHORT_TEXT = 12;

export const byteTools: ByteTools<Uint8Array> = {
  newWriter: () => new ByteWriter(),
  newReader: () => new ByteReader(),
  size: (bytes) => bytes.length,
  areEqual: (first, second) =>
    first.length === second.length && first.every((byte, at) => byte === second[at]),
  keep: (bytes) => new Uint8Array(bytes),
  fromText: (text) => encoder.encode(text),
  toText: (bytes) => lenientDecoder.decode(bytes),
  fromHex: (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16)),
};

function isAscii(bytes: Uint8Array, from: number, to: number): boolean {
  let bits = 0;
  for (let index = from; index < to; index++) bits |= bytes[index];
  return bits < 128;
}

/** The text in `bytes[from, to)`, or nothing if that is not UTF-8. */
export function decodeUtf8(bytes: Uint8Array, from: number, to: number): string | undefined {
  if (to - from <= SHORT_TEXT && isAscii(bytes, from, to)) {
    let text = "";
    let at = from;
    for (; at + 4 <= to; at += 4)
      text += String.fromCharCode(bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]);
    for (; at < to; at++) text += String.fromCharCode(bytes[at]);
    return text;
  }
  try {
    return strictDecoder.decode(bytes.subarray(from, to));
  } catch {
    return undefined;
  }
}

/** Several times quicker than decoding, for text that only passes through. */
export function isUtf8(bytes: Uint8Array, from: number, to: number): boolean {
  for (let at = from; at < to;) {
    const first = bytes[at];
    if (first < 0x80) {
      at++;
      while (at + 4 <= to && (bytes[at] | bytes[at + 1] | bytes[at + 2] | bytes[at + 3]) < 0x80) at += 4;
      continue;
    }
    const size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    if (first < 0xc2 || first > 0xf4 || at + size > to) return false;
    // The second byte's range rules out overlong forms, surrogates, and whatever is past U+10FFFF.
    const least = first === 0xe0 ? 0xa0 : first === 0xf0 ? 0x90 : 0x80;
    const most = first === 0xed ? 0x9f : first === 0xf4 ? 0x8f : 0xbf;
    if (bytes[at + 1] < least || bytes[at + 1] > most) return false;
    if (size > 2 && (bytes[at + 2] & 0xc0) !== 0x80) return false;
    if (size > 3 && (bytes[at + 3] & 0xc0) !== 0x80) return false;
    at += size;
  }
  return true;
}
