import { isUtf8 } from "node:buffer";
import { refuse } from "../place.js";
import type { Constant } from "./syntax.js";

const ESCAPED: Partial<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "\\": "\\",
  "?": "?",
  "'": "'",
  '"': '"',
};

// A run of \u escapes is one piece, so that a surrogate pair makes one character.
const PIECE =
  /\\([0-7]{1,3})|\\[xX]([\da-fA-F]{1,2})|((?:\\u[\da-fA-F]{4})+)|\\U([\da-fA-F]{8})|\\(.)|[^\\]+/g;

export function spelling({ negative, tokens }: Constant): string {
  return (negative ? "-" : "") + tokens.map((token) => token.text).join(" ");
}

export function integerOf({ negative, tokens: [{ text }] }: Constant): bigint | undefined {
  if (!/^(0[xX][\da-fA-F]+|0[0-7]*|[1-9]\d*)$/.test(text)) return undefined;
  const magnitude = BigInt(text.replace(/^0(?=\d)/, "0o"));
  return negative ? -magnitude : magnitude;
}

export function floatOf(constant: Constant): number | undefined {
  const [{ text }] = constant.tokens;
  const sign = constant.negative ? -1 : 1;
  if (text === "inf") return sign * Infinity;
  if (text === "nan") return NaN;
  const magnitude = Number(integerOf({ ...constant, negative: false }) ?? text);
  return Number.isNaN(magnitude) || constant.tokens[0].kind !== "number" ? undefined : sign * magnitude;
}

export function bytesOf({ negative, tokens, place }: Constant): Buffer {
  if (negative || tokens[0].kind !== "string") refuse(place, "expected a string in quotes");
  const pieces = tokens.flatMap((token) => [...token.text.slice(1, -1).matchAll(PIECE)]);
  return Buffer.concat(
    pieces.map(([text, octal, hex, units, codePoint, letter]) => {
      if (octal) return Buffer.of(parseInt(octal, 8));
      if (hex) return Buffer.of(parseInt(hex, 16));
      if (units) {
        const codes = units.split("\\u").slice(1);
        return Buffer.from(String.fromCharCode(...codes.map((code) => parseInt(code, 16))));
      }
      if (codePoint && parseInt(codePoint, 16) <= 0x10ffff) {
        return Buffer.from(String.fromCodePoint(parseInt(codePoint, 16)));
      }
      if (text.includes("\ufffd")) refuse(place, "this string is not UTF-8; save the file as UTF-8");
      if (!text.startsWith("\\")) return Buffer.from(text);
      return Buffer.from(ESCAPED[letter] ?? refuse(place, `${text} is not an escape; a backslash is \\\\`));
    }),
  );
}

export function textOf(constant: Constant): string {
  const bytes = bytesOf(constant);
  if (!isUtf8(bytes)) refuse(constant.place, "this string is not UTF-8; only a bytes field holds other data");
  return bytes.toString();
}
