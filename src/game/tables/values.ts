// Turns what a designer has written into the values of a message's fields.

import { type Field, Kind, type MessageType } from "../../core/codec/protocol.js";
import { quoteText } from "../../core/js/quote.js";
import { didYouMean } from "../../core/nearest.js";
import { parseJson } from "./json.js";
import { type DecimalMark, isFraction, readNumber } from "./numbers.js";
import { Mistake, Numeral, type Written } from "./written.js";

/** Names match whatever their letter case, spaces and underscores. */
export function fold(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]/g, "");
}

export function findField({ fields }: MessageType, name: string): Field | undefined {
  return (
    fields.find((field) => field.name === name) ?? fields.find((field) => fold(field.name) === fold(name))
  );
}

export function noSuchField(type: MessageType, name: string, taken: readonly Field[] = []): string {
  const names = type.fields.filter((field) => !taken.includes(field)).map((field) => field.name);
  return `${type.name} has no field ${quoteText(name)}${didYouMean(name, names)}`;
}

const TRUE = /^(true|yes|y|1|wahr|vrai|verdadero|vero)$/i;
const FALSE = /^(false|no|n|0|falsch|faux|falso)$/i;

/** The first of these that a cell has is what separates its items. */
const SEPARATORS = [/\n/, /\|/, /[;；]/, /[,，]/];

function describe(value: Written): string {
  if (value instanceof Numeral) return value.text;
  if (value instanceof Date)
    return "a date. If the spreadsheet made one of your text, format the cell as text";
  if (Array.isArray(value)) return "a list";
  if (value instanceof Map) return "named values";
  return typeof value === "string" ? quoteText(value) : String(value);
}

function expected(what: string, value: Written): never {
  throw new Mistake(`expected ${what}, got ${describe(value)}`);
}

function within<Result>(step: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (error instanceof Mistake) error.path = `${step}${error.path}`;
    throw error;
  }
}

function asText(value: Written): string | undefined {
  if (typeof value === "string") return value;
  return value instanceof Numeral ? value.text : undefined;
}

export class ValueReader {
  constructor(
    private readonly mark?: DecimalMark,
    private readonly isMarkAssumed = false,
  ) {}

  message(type: MessageType, written: Written): Record<string, unknown> {
    let value = openJson(written);
    if (asText(value) !== undefined)
      value = asText(value)!
        .split(":")
        .map((part) => part.trim());
    if (Array.isArray(value)) {
      if (value.length > type.fields.length)
        expected(`at most ${type.fields.length} values for ${type.name}`, written);
      value = new Map(value.map((item, index) => [type.fields[index].name, item === "" ? null : item]));
    }
    if (!(value instanceof Map)) expected(`the fields of ${type.name}`, value);
    const entries = new Map<string, unknown>();
    for (const [name, item] of value) {
      const field = findField(type, name);
      if (field === undefined) throw new Mistake(noSuchField(type, name));
      if (entries.has(field.name)) throw new Mistake(`${field.name} is given twice`);
      if (item !== null)
        entries.set(
          field.name,
          within(`.${field.name}`, () => this.field(field, item)),
        );
    }
    return Object.fromEntries(entries);
  }

  field(field: Field, value: Written): unknown {
    if (field.key !== undefined) return this.map(field, openJson(value));
    if (field.item !== undefined) return this.list(field.item, openJson(value));
    if (field.message !== undefined) return this.message(field.message, value);
    if (field.enum !== undefined) return readEnum(field, value);
    if (field.kind === Kind.Bool) return readBoolean(value);
    if (field.kind === Kind.String) return readString(value);
    if (field.kind === Kind.Bytes) return new TextEncoder().encode(readString(value));
    if (typeof value !== "string" && !(value instanceof Numeral)) expected("a number", value);
    // A whole number is seldom written as 1.000, so a mere assumption must not turn a thousand into one.
    const isDoubtful =
      this.isMarkAssumed &&
      !isFraction(field) &&
      typeof value === "string" &&
      value.includes(`${this.mark}000`);
    return readNumber(field, value, isDoubtful ? undefined : this.mark);
  }

  private list(item: Field, value: Written): unknown[] {
    const items =
      typeof value === "string" ? this.split(item, value) : Array.isArray(value) ? value : [value];
    return items.map((each, index) => within(`[${index + 1}]`, () => this.field(item, each)));
  }

  private map({ key, item }: Field, value: Written): Map<unknown, unknown> {
    let entries: [Written, Written][];
    if (value instanceof Map) entries = [...value];
    else if (Array.isArray(value)) entries = value.map((each, index) => [String(index + 1), each]);
    else if (typeof value !== "string") expected("entries such as a: 1, b: 2", value);
    else {
      entries = this.split(item!, value).map((entry) => {
        const [, name, rest] =
          /^([^:=]*)[:=](.*)$/s.exec(entry) ?? expected("a key, a colon and a value", entry);
        return [name.trim(), rest.trim()];
      });
    }
    const map = new Map<unknown, unknown>();
    for (const [name, each] of entries) {
      within(`[${describe(name)}]`, () => {
        const own = this.field(key!, name);
        if (map.has(own)) throw new Mistake("this key is given twice");
        map.set(own, this.field(item!, each));
      });
    }
    return map;
  }

  private split(item: Field, text: string): string[] {
    const separator = SEPARATORS.find((each) => each.test(text)) ?? SEPARATORS[0];
    const mayBeOneNumber = isFraction(item) && this.mark !== "." ? /\d,\d/ : /\d,0\d\d/;
    if (separator === SEPARATORS.at(-1) && item.kind <= Kind.Double && mayBeOneNumber.test(text))
      throw new Mistake(`in ${quoteText(text)} a comma could be part of a number. Put | after each item`);
    // A list that has a line for each item may also end each line with a comma.
    const parts = text.split(separator).map((part) => part.trim().replace(/[,;|]$/, ""));
    return parts.filter((part) => part !== "");
  }
}

/** A cell may hold a list, a map or a message as JSON. */
function openJson(value: Written): Written {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  return parseJson(value, (_, problem) => {
    throw new Mistake(problem);
  }).value;
}

function readEnum(field: Field, value: Written): string {
  const { name, names, nameOf, numberOf } = field.enum!;
  const text = asText(value)?.trim() ?? expected(`a name of the enum ${name}`, value);
  if (numberOf[text] !== undefined) return nameOf[numberOf[text]]!;
  // Protobuf's style starts each value with the enum's name, which a designer may leave out.
  const prefix = fold(name.split(".").at(-1)!);
  const found = /^-?\d+$/.test(text)
    ? nameOf[Number(text)]
    : names.find((each) => [fold(text), prefix + fold(text)].includes(fold(each)));
  if (found === undefined)
    throw new Mistake(`${quoteText(text)} is not in the enum ${name}${didYouMean(text, names)}`);
  return nameOf[numberOf[found]!]!;
}

function readBoolean(value: Written): boolean {
  if (typeof value === "boolean") return value;
  const text = asText(value)?.trim() ?? "";
  return TRUE.test(text) || (FALSE.test(text) ? false : expected("true or false", value));
}

function readString(value: Written): string {
  if (value instanceof Date) return value.toISOString().replace(/T00:00:00\.000Z$|\.000Z$|Z$/, "");
  if (value instanceof Numeral) value.expectAllDigits();
  return typeof value === "boolean" ? String(value) : (asText(value) ?? expected("text", value));
}
