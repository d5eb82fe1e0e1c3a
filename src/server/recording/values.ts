// Plain data in a recording: a byte for the type, and then the value. docs/replay.md describes the format.

import type { ByteReader } from "../../core/js/byte-reader.js";
import type { ByteWriter } from "../../core/js/byte-writer.js";

/** These numbers are stored, so a new type goes at the end. */
const enum Type {
  Undefined,
  Null,
  False,
  True,
  Int32,
  Double,
  BigInt,
  Text,
  Bytes,
  List,
  Object,
  Map,
  Function,
  HostReference,
}

/** Lua takes no deeper data either. */
const DEEPEST = 110;

/** Stands for one of the host's objects, or for a script's function that the host holds. */
export class HostReference {
  constructor(
    /** An object's number, or a function's handle. */
    readonly id: number,
    /** The name under which its class is exposed; `function` for a function; or empty. */
    readonly exposedAs: string,
    /** The name of its class in JavaScript, which errors show. */
    readonly className: string,
    /** The object or the function itself. It is not stored. */
    readonly target?: object,
  ) {}
}

/** Replaces what must not be stored. */
export interface Mask {
  /** Sees each field before any is written, since a field's name may show that it holds a secret. */
  field(name: unknown, value: unknown): unknown;
  /** Only the sender's own credentials are looked for, since messages are so frequent. */
  message(uid: number, bytes: Uint8Array): Uint8Array;
  text(text: string): string;
  bytes(bytes: Uint8Array): Uint8Array;
}

export function writeBytes(writer: ByteWriter, bytes: Uint8Array): void {
  writer.delimited(0, bytes, 0, bytes.length);
}

export function readBytes(reader: ByteReader): Uint8Array {
  return reader.slice(reader.length());
}

function writeNumber(writer: ByteWriter, value: number): void {
  if (Object.is(value | 0, value)) {
    writer.varint(0, Type.Int32);
    writer.zigzag(0, value);
  } else writer.double(Type.Double, value);
}

function writeObject(writer: ByteWriter, value: object, mask: Mask | undefined, depth: number): void {
  if (depth > DEEPEST) throw new TypeError("a value contains itself");
  if (value instanceof Uint8Array) {
    writer.varint(0, Type.Bytes);
    writeBytes(writer, mask?.bytes(value) ?? value);
  } else if (Array.isArray(value) || value instanceof Float32Array) {
    writer.varint(Type.List, value.length);
    for (const item of value) writeValue(writer, item, mask, depth + 1);
  } else if (value instanceof HostReference) {
    writer.varint(0, Type.HostReference);
    for (const field of [value.id, value.exposedAs, value.className]) writeValue(writer, field);
  } else {
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    writer.varint(value instanceof Map ? Type.Map : Type.Object, entries.length);
    if (mask !== undefined) for (const entry of entries) entry[1] = mask.field(entry[0], entry[1]);
    for (const entry of entries) for (const part of entry) writeValue(writer, part, mask, depth + 1);
  }
}

export function writeValue(writer: ByteWriter, value: unknown, mask?: Mask, depth = 0): void {
  if (typeof value === "number") writeNumber(writer, value);
  else if (typeof value === "string") writer.text(Type.Text, (mask?.text(value) ?? value).toWellFormed());
  else if (typeof value === "boolean") writer.varint(0, value ? Type.True : Type.False);
  else if (typeof value === "bigint") writer.text(Type.BigInt, String(value));
  else if (value === undefined) writer.varint(0, Type.Undefined);
  else if (value === null) writer.varint(0, Type.Null);
  else if (typeof value === "object") writeObject(writer, value, mask, depth);
  else writer.varint(0, Type.Function);
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const doNothing = (): void => undefined;

function readList<Item>(reader: ByteReader, readItem: () => Item): Item[] {
  const length = reader.varint(true);
  if (length > reader.bytes.length - reader.at) throw new RangeError("a list is longer than its block");
  return Array.from({ length }, readItem);
}

export function readValue(reader: ByteReader): unknown {
  const readEntry = (): [string, unknown] => [readValue(reader) as string, readValue(reader)];
  const type: Type = reader.varint(true);
  // prettier-ignore
  switch (type) {
    case Type.Undefined: return undefined;
    case Type.Null: return null;
    case Type.False: return false;
    case Type.True: return true;
    case Type.Int32: return reader.zigzag();
    case Type.Double: return reader.double();
    case Type.BigInt: return BigInt(decoder.decode(readBytes(reader)));
    case Type.Text: return decoder.decode(readBytes(reader));
    case Type.Bytes: return readBytes(reader);
    case Type.List: return readList(reader, () => readValue(reader));
    case Type.Object: return Object.fromEntries(readList(reader, readEntry));
    case Type.Map: return new Map(readList(reader, readEntry));
    case Type.Function: return doNothing;
    case Type.HostReference:
      return new HostReference(readValue(reader) as number, readValue(reader) as string, readValue(reader) as string);
    default: throw new RangeError(`a value has the unknown type ${String(type)}`);
  }
}
