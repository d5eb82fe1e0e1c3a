// Decoded messages as text. It is JSON, in which 64-bit integers have all their digits and bytes are hexadecimal.

import { type Field, Kind, type MessageType } from "../../core/codec/protocol.js";

/** An object or list that is longer than this gets a line for each member. */
const WIDTH = 44;

/** What would not show, or would reorder the text around it. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

export interface Formatted {
  text: string;
  isWhole: boolean;
}

/** Stops after about `most` characters, so that the cost does not grow with the message. */
export function formatMessage(
  type: MessageType | undefined,
  value: unknown,
  most: number,
  layout: "line" | "lines",
): Formatted {
  let left = most;
  let isWhole = true;

  function leaf(text: string): string {
    left -= text.length + 2;
    return text;
  }

  function cutMark(size: number, shown: number, unit: string): string {
    if (size <= shown) return "";
    isWhole = false;
    return `… (${size} ${unit})`;
  }

  function formatText(text: string): string {
    const shown = Math.max(left, 0);
    return leaf(quote(text.slice(0, shown)) + cutMark(text.length, shown, "characters"));
  }

  function formatBytes(bytes: Uint8Array): string {
    const shown = Math.max(Math.ceil(left / 3), 0);
    const hex = Buffer.from(bytes.subarray(0, shown)).toString("hex");
    return leaf(`"${hex.replace(/..(?!$)/g, "$& ")}"${cutMark(bytes.length, shown, "bytes")}`);
  }

  function group<Item>(brackets: string, items: Iterable<Item>, format: (item: Item) => string): string {
    const parts: string[] = [];
    leaf(brackets);
    for (const item of items) {
      if (left <= 0) {
        isWhole = false;
        parts.push("…");
        break;
      }
      parts.push(format(item));
    }
    const line = parts.join(", ");
    if (layout === "line" || line.length <= WIDTH) return brackets[0] + line + brackets[1];
    const isNumbers = brackets === "[]" && !/["{]/.test(line);
    const body = isNumbers ? line : parts.join(",\n").replaceAll("\n", "\n  ");
    // The indentation of deep nesting would otherwise multiply the length.
    left -= body.length - line.length;
    return `${brackets[0]}\n  ${body}\n${brackets[1]}`;
  }

  function formatFields({ fields }: MessageType, message: Record<string, unknown>): string {
    const present = fields.filter(({ name }) => Object.hasOwn(message, name) && message[name] !== undefined);
    return group(
      "{}",
      present,
      (field) => `${leaf(quote(field.name))}: ${formatField(field, message[field.name])}`,
    );
  }

  function formatField(field: Field, held: unknown): string {
    if (field.kind === Kind.Map) {
      return group("{}", held as Map<unknown, unknown>, ([key, item]) => {
        return `${formatText(String(key))}: ${formatField(field.item!, item)}`;
      });
    }
    if (field.item !== undefined)
      return group("[]", held as unknown[], (item) => formatField(field.item!, item));
    if (field.message !== undefined) return formatFields(field.message, held as Record<string, unknown>);
    if (held instanceof Uint8Array) return formatBytes(held);
    if (typeof held === "string") return formatText(held);
    return leaf(typeof held === "number" ? formatNumber(held, field.kind === Kind.Float) : String(held));
  }

  const text =
    type === undefined
      ? formatBytes(value as Uint8Array)
      : formatFields(type, value as Record<string, unknown>);
  return { text, isWhole };
}

function quote(text: string): string {
  return JSON.stringify(text).replace(INVISIBLE, (character) =>
    character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

/** A float gets the fewest digits that give it back: 0.1, not 0.10000000149011612. */
function formatNumber(number: number, isFloat: boolean): string {
  if (!Number.isFinite(number)) return `"${number}"`;
  if (Object.is(number, -0)) return "-0.0";
  if (!isFloat) return String(number);
  for (let digits = 6; digits <= 9; digits++) {
    const short = Number(number.toPrecision(digits));
    if (Math.fround(short) === number) return String(short);
  }
  return String(number);
}
