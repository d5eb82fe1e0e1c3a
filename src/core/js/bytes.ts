import type { ByteTools } from "../codec/adapter.js";
import { ByteReader } from "./byte-reader.js";
import { ByteWriter } from "./byte-writer.js";

const encoder = new TextEncoder();
const lenientDecoder = new TextDecoder();
const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Up to here, joining characters is quicker than a call to the decoder, and gives a flat string. */
const SHORT_TEXT = 12;
/** Up to here, looking at each byte is quicker than that call. */
const SCANNED_TEXT = 256;

export const byteTools: ByteTools<Uint8Array> = {
  newWriter: () => new ByteWriter(),
  newReader: () => new ByteReader(),
  size: (bytes) => bytes.length,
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
    for (let index = from; index < to; index++) text += String.fromCharCode(bytes[index]);
    return text;
  }
  try {
    return strictDecoder.decode(bytes.subarray(from, to));
  } catch {
    return undefined;
  }
}

export function isUtf8(bytes: Uint8Array, from: number, to: number): boolean {
  return (to - from <= SCANNED_TEXT && isAscii(bytes, from, to)) || decodeUtf8(bytes, from, to) !== undefined;
}
