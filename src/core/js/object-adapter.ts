import { type Long, NOT_TEXT, NOT_UTF8, type ValueSink, type ValueSource } from "../codec/adapter.js";
import type { Adapter } from "../codec/codec.js";
import type { MessageType } from "../codec/protocol.js";
import { ByteReader } from "./byte-reader.js";
import { ByteWriter } from "./byte-writer.js";
import { byteTools, decodeUtf8 } from "./bytes.js";
import { mapHashOf } from "./map-hash.js";
import { quoteText } from "./quote.js";

type Fields = Record<string, unknown>;

function describe(value: unknown): string {
  if (typeof value === "string") return quoteText(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  return Array.isArray(value)
    ? "an array"
    : `an object (${Object.prototype.toString.call(value).slice(8, -1)})`;
}

/** Arrays, maps, dates and promises are objects too, and would otherwise pass as empty messages. */
function isRecord(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return value.constructor === Object || Object.prototype.toString.call(value) === "[object Object]";
}

function getField(message: unknown, name: string): unknown {
  const value = (message as Fields)[name];
  // A field may be named like something that every object inherits, such as `constructor`.
  const mayBeInherited = typeof value === "function" || name === "__proto__";
  return value === null || (mayBeInherited && !Object.hasOwn(message as Fields, name)) ? undefined : value;
}

function asLong(value: unknown, unsigned: boolean): Long | undefined {
  if (typeof value === "bigint") {
    if (value === 0n) return 0;
    return (unsigned ? BigInt.asUintN(64, value) : BigInt.asIntN(64, value)) === value ? value : undefined;
  }
  return typeof value === "number" && Number.isSafeInteger(value) && !(unsigned && value < 0)
    ? value
    : undefined;
}

const prototypes = new WeakMap<MessageType, object>();
/** For each of those prototypes, the name of its type. A reload links each type anew, and keeps its name. */
const typeNames = new WeakMap<object, string>();

/** The defaults are not enumerable, so that `for...in` finds only a message's own fields. */
function newPrototype(type: MessageType, defaults: Fields): object {
  const prototype = {};
  for (const [name, value] of Object.entries(defaults))
    Object.defineProperty(prototype, name, { value, writable: true });
  prototypes.set(type, prototype);
  typeNames.set(prototype, type.name);
  return prototype;
}

const writer = new ByteWriter();
const reader = new ByteReader();

const source: ValueSource<unknown, Uint8Array> = {
  writer,
  firstIndex: 0,
  describe,
  identity: (container) => container,
  isMessage: isRecord,
  field: getField,
  inheritsDefaults: (message, type) => typeNames.get(Object.getPrototypeOf(message) as object) === type.name,
  ownField: (message, name) => (Object.hasOwn(message as Fields, name) ? getField(message, name) : undefined),
  hasOnly(message, count) {
    let keys = 0;
    for (const _ in message as Fields) keys++;
    // A class's getter is no key, and would make up for a wrong one in the count.
    return keys === count && (message as Fields).constructor === Object;
  },
  keys: (message) => Object.keys(message as Fields).filter((key) => (message as Fields)[key] !== undefined),
  listSize: (value) =>
    Array.isArray(value) || ArrayBuffer.isView(value) ? (value as ArrayLike<unknown>).length : undefined,
  item: (list, index) => (list as unknown[])[index] ?? undefined,
  isMap: (value) => value instanceof Map || isRecord(value),
  everyEntry(map, visit) {
    for (const [key, value] of map instanceof Map ? map : Object.entries(map as Fields)) {
      if (!visit(key, value)) return false;
    }
    return true;
  },
  asNumber: (value) => (typeof value === "number" ? value : undefined),
  asLong,
  asBoolean: (value) => (typeof value === "boolean" ? value : undefined),
  asName: (value) => (typeof value === "string" ? value : undefined),
  asBytes: (value) => (value instanceof Uint8Array ? value : undefined),
  writeText(tag, value, evenIfEmpty) {
    if (typeof value !== "string") return NOT_TEXT;
    return value === "" && !evenIfEmpty ? 0 : (writer.text(tag, value) ?? NOT_UTF8);
  },
};

const sink: ValueSink<unknown, Uint8Array> = {
  reader,
  newMessage: () => ({}),
  newMessageWithDefaults: (type, makeDefaults): unknown =>
    Object.create(prototypes.get(type) ?? newPrototype(type, makeDefaults(type) as Fields)),
  getField,
  setField(message, name, value) {
    if (name !== "__proto__") (message as Fields)[name] = value;
    else
      Object.defineProperty(message, name, { value, enumerable: true, writable: true, configurable: true });
  },
  clearField(message, name) {
    delete (message as Fields)[name];
  },
  getName: (message, name) => getField(message, name) as string | undefined,
  newList: () => [],
  listLength: (list) => (list as unknown[]).length,
  setItem(list, index, value) {
    (list as unknown[])[index] = value;
  },
  newMap: () => new Map(),
  setEntry(map, key, value) {
    (map as Map<unknown, unknown>).set(key, value);
  },
  // The complement collides as the hash does. Being negative, it is never taken for an index into a Lua array.
  hashOf: (key) => ~mapHashOf(key as Long),
  bucketOf: (hash, buckets) => (hash as number) & (buckets - 1),
  replace: (_stale, fresh) => fresh,
  fromInteger: (value) => value,
  fromLong: (value) => (typeof value === "bigint" ? value : BigInt(value)),
  fromDecimal: BigInt,
  fromFloat: (value) => value,
  fromBoolean: (value) => value,
  fromName: (name) => name,
  fromBytes: byteTools.keep,
  readText() {
    const end = reader.length();
    const from = reader.at;
    reader.at = end;
    return decodeUtf8(reader.bytes, from, end);
  },
};

/** The codec's adapter for JavaScript objects. */
export const objectAdapter: Adapter<unknown, Uint8Array> = { tools: byteTools, source, sink };
