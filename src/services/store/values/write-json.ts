// Protobuf to the JSON that is stored. Fields have their names from the .proto file, and zeros are written out, so
// that SQL finds them. Bytes are base64, and an enum is its number. A number that JSON's readers would round or
// refuse is a string: an integer beyond 2^53, "NaN", "Infinity", "-Infinity" and "-0".

import type { Long } from "../../../core/codec/adapter.js";
import { type Field, Kind, type MessageType } from "../../../core/codec/protocol.js";
import { ByteReader } from "../../../core/js/byte-reader.js";
import { decodeUtf8 } from "../../../core/js/bytes.js";
import { InputError } from "../../../core/js/input-error.js";
import { LIMITS } from "../document.js";

/** `isExact` is false if reading the JSON would give more than the bytes hold. */
export type JsonWriter = (bytes: Uint8Array) => { json: string; isExact: boolean };

/** The reader has just taken the field's tag. `end` is where the enclosing message ends. */
type Write = (end: number) => string;

interface Member {
  readonly field: Field;
  /** Its name and a colon, as the first member and as a later one. */
  readonly heads: [string, string];
  /** Undefined if an absent field is left out. */
  readonly zero: string | undefined;
  readonly write: Write;
}

const reader = new ByteReader();
let isExact = true;

function longToJson(value: Long): string {
  return Number.isSafeInteger(Number(value)) ? `${Number(value)}` : `"${value}"`;
}

function floatToJson(value: number): string {
  return Object.is(value, -0) ? '"-0"' : Number.isFinite(value) ? `${value}` : `"${value}"`;
}

function readText(): string {
  const end = reader.length();
  const text = decodeUtf8(reader.bytes, reader.at, end)!;
  reader.at = end;
  return text;
}

function readBase64(): string {
  const { buffer, byteOffset, length } = reader.slice(reader.length());
  return `"${Buffer.from(buffer, byteOffset, length).toString("base64")}"`;
}

function scalarWriter({ kind, unsigned }: Field): Write {
  // prettier-ignore
  switch (kind) {
    case Kind.Zigzag32: return () => `${reader.zigzag()}`;
    case Kind.Fixed32: return () => `${reader.fixed32(unsigned)}`;
    case Kind.Varint64: return () => longToJson(reader.varint64(unsigned));
    case Kind.Zigzag64: return () => longToJson(reader.zigzag64());
    case Kind.Fixed64: return () => longToJson(reader.fixed64(unsigned));
    case Kind.Float: return () => floatToJson(reader.float());
    case Kind.Double: return () => floatToJson(reader.double());
    case Kind.Bool: return () => `${reader.bool()}`;
    case Kind.String: return () => JSON.stringify(readText());
    case Kind.Bytes: return readBase64;
    default: return () => `${reader.varint(unsigned)}`;
  }
}

function zeroOf({ kind, item, explicit }: Field): string | undefined {
  if (item !== undefined) return kind === Kind.Map ? "{}" : "[]";
  if (explicit) return undefined;
  return kind === Kind.Bool ? "false" : kind === Kind.String || kind === Kind.Bytes ? '""' : "0";
}

/** Empty sub-messages take two bytes each as protobuf, and any length as JSON. */
export function checkJsonLength(length: number): void {
  if (length > LIMITS.jsonLength)
    throw new InputError(`a transaction writes at most ${LIMITS.jsonLength} characters of JSON`);
}

function listWriter({ kind, tag }: Field, writeItem: Write): Write {
  return (end) => {
    const packedEnd = kind === Kind.PackedList ? reader.length() : undefined;
    let text = `[${writeItem(end)}`;
    while (packedEnd === undefined ? reader.takeTag(tag, end) : reader.at < packedEnd) {
      text += `,${writeItem(end)}`;
      checkJsonLength(text.length);
    }
    return `${text}]`;
  };
}

/** The entries are sorted, since Lua's order changes from run to run, and equal documents must have equal texts. */
function mapWriter({ tag, key }: Field, writeValue: Write): Write {
  const writeKey = scalarWriter(key!);
  return (end) => {
    const entries: [name: string, value: string][] = [];
    let length = 0;
    do {
      const entryEnd = reader.length();
      reader.tag(entryEnd);
      const name = writeKey(entryEnd);
      reader.tag(entryEnd);
      const value = writeValue(entryEnd);
      entries.push([name.startsWith('"') ? name : `"${name}"`, value]);
      checkJsonLength((length += value.length));
    } while (reader.takeTag(tag, end));
    entries.sort((first, second) => (first[0] < second[0] ? -1 : 1));
    let text = "";
    for (const [name, value] of entries) text += `${text === "" ? "{" : ","}${name}:${value}`;
    return `${text}}`;
  };
}

/** The fields that were attached to a message, unless the script has used it as a message of another type. */
function readUnknown(type: MessageType): Map<string, unknown> | undefined {
  const text = readText();
  if (!text.startsWith(`${type.name} `)) return undefined;
  return new Map(Object.entries(JSON.parse(text.slice(type.name.length)) as object));
}

function writeMessage(type: MessageType, members: Member[], end: number): string {
  const unknown = reader.takeTag(type.fields[0].tag, end) ? readUnknown(type) : undefined;
  let text = "";
  for (const { field, heads, zero, write } of members) {
    let value = zero;
    if (reader.takeTag(field.tag, end)) {
      value = write(end);
      unknown?.delete(field.name);
    } else if (unknown?.has(field.name) === true) {
      // A reload has added the field since the message was read.
      value = undefined;
      isExact = false;
    }
    if (value !== undefined) text += (text === "" ? heads[0] : heads[1]) + value;
  }
  if (unknown === undefined || unknown.size === 0) return text === "" ? "{}" : `${text}}`;
  // These come first, so that a oneof's member which the script has set wins over an unknown one.
  const first = JSON.stringify(Object.fromEntries(unknown));
  return text === "" ? first : `${first.slice(0, -1)},${text.slice(1)}}`;
}

/** `root` is a lenient type. The bytes are the encoder's own, so they are whole, and in the order of the fields. */
export function jsonWriter(root: MessageType): JsonWriter {
  const membersByType = new Map<MessageType, Member[]>([[root, []]]);

  function writerOf(field: Field): Write {
    const { item, message } = field;
    if (item !== undefined) return (field.kind === Kind.Map ? mapWriter : listWriter)(field, writerOf(item));
    if (message === undefined) return scalarWriter(field);
    const members = membersByType.get(message) ?? [];
    membersByType.set(message, members);
    return () => writeMessage(message, members, reader.length());
  }

  // This loop also sees the types that it adds.
  for (const [type, members] of membersByType) {
    for (const field of type.fields.slice(1)) {
      const head = `${JSON.stringify(field.name)}:`;
      members.push({ field, heads: [`{${head}`, `,${head}`], zero: zeroOf(field), write: writerOf(field) });
    }
  }

  return (bytes) => {
    isExact = true;
    const json = writeMessage(root, membersByType.get(root)!, reader.open(bytes));
    return { json, isExact };
  };
}
