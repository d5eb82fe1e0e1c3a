import type { MessageType } from "./protocol.js";

/** A 64-bit integer as the host holds it: in Lua, a plain integer, or what lua/native/numbers makes of it. */
export type Long = number | bigint;

/**
 * Builds one run of bytes at a time. Each write starts with `tag`, unless that is 0.
 * @noSelf
 */
export interface Writer<Bytes> {
  /** Forgets whatever was written since the last `finish`. */
  reset: () => void;
  /** An int32 or a uint32. A negative one takes ten bytes, as protobuf has it. */
  varint: (tag: number, value: number) => void;
  zigzag: (tag: number, value: number) => void;
  fixed32: (tag: number, value: number) => void;
  varint64: (tag: number, value: Long) => void;
  zigzag64: (tag: number, value: Long) => void;
  fixed64: (tag: number, value: Long) => void;
  float: (tag: number, value: number) => void;
  double: (tag: number, value: number) => void;
  /** Bytes as they are, with no tag or length. */
  raw: (bytes: Bytes) => void;
  /** Starts a part that its length precedes, and returns the mark that `end` needs. */
  begin: (tag: number) => number;
  /** Returns the number of bytes written so far. */
  end: (mark: number) => number;
  /** The number of bytes written so far. */
  size: () => number;
  /** The result never changes afterwards. */
  finish: () => Bytes;
}

export const END_OF_INPUT = -1;
export const MALFORMED = -2;

/**
 * Reads one run of bytes at a time. A read that fails gives a zero value and moves the position
 * past every end, so that the next `tag` reports it.
 * @noSelf
 */
export interface Reader<Bytes> {
  /** Returns the position of the end. */
  open: (bytes: Bytes) => number;
  position: () => number;
  /** The next tag; `END_OF_INPUT` exactly at `end`; `MALFORMED` past it, or for more than 32 bits. */
  tag: (end: number) => number;
  /** Moves past the next tag if it is this one. */
  takeTag: (tag: number, end: number) => boolean;
  /** The low 32 bits of a varint. */
  varint: (unsigned: boolean) => number;
  zigzag: () => number;
  fixed32: (unsigned: boolean) => number;
  varint64: (unsigned: boolean) => Long;
  zigzag64: () => Long;
  fixed64: (unsigned: boolean) => Long;
  bool: () => boolean;
  float: () => number;
  double: () => number;
  /** Reads a length, and returns the position at which that many bytes end. */
  length: () => number;
  skipTo: (position: number) => void;
  /** The bytes from here to `end`, which may share the input's memory. */
  slice: (end: number) => Bytes;
}

/** @noSelf */
export interface ByteTools<Bytes> {
  newWriter: () => Writer<Bytes>;
  newReader: () => Reader<Bytes>;
  size: (bytes: Bytes) => number;
  areEqual: (first: Bytes, second: Bytes) => boolean;
  /** The same bytes, without holding on to a larger buffer that they were part of. */
  keep: (bytes: Bytes) => Bytes;
  fromText: (text: string) => Bytes;
  toText: (bytes: Bytes) => string;
  fromHex: (hex: string) => Bytes;
}

export const NOT_TEXT = -1;
export const NOT_UTF8 = -2;

/**
 * Reads a host's values for the encoder, and holds none of its rules. A value read from a container
 * lasts until the next read from that container or from one around it, so it may be a stack slot.
 * @noSelf
 */
export interface ValueSource<Value, Bytes> {
  readonly writer: Writer<Bytes>;
  /** How the host's language numbers a list's first item. */
  readonly firstIndex: number;
  /** A short description of a value, for an error: `3.5`, `"abc"`, `a table`. */
  describe: (value: Value) => string;
  /** Equal for the same container, and only for it. */
  identity: (container: Value) => unknown;

  isMessage: (value: Value) => boolean;
  field: (message: Value, name: string) => Value | undefined;
  /** Whether the message came from `ValueSink.newMessageWithDefaults`, for a type of this name. */
  inheritsDefaults: (message: Value, type: MessageType) => boolean;
  /** As `field`, but without what the message inherits. */
  ownField: (message: Value, name: string) => Value | undefined;
  /** True when the message surely has `count` keys and no more. */
  hasOnly: (message: Value, count: number) => boolean;
  /** The keys that hold a value; one that is not valid text comes as its description in brackets. */
  keys: (message: Value) => string[];
  /** The number of items that the value must have to be a list; undefined if it cannot be one. */
  listSize: (value: Value) => number | undefined;
  /** Counts from 0. */
  item: (list: Value, index: number) => Value | undefined;
  isMap: (value: Value) => boolean;
  /** Stops, and returns false, when `visit` does. */
  everyEntry: (map: Value, visit: (this: void, key: Value, value: Value) => boolean) => boolean;

  asNumber: (value: Value) => number | undefined;
  /** Undefined unless the value is an integer that fits, exactly. Zero is never a bigint. */
  asLong: (value: Value, unsigned: boolean) => Long | undefined;
  asBoolean: (value: Value) => boolean | undefined;
  asName: (value: Value) => string | undefined;
  asBytes: (value: Value) => Bytes | undefined;
  /** Returns the number of bytes written so far, `NOT_TEXT` or `NOT_UTF8`. */
  writeText: (tag: number, value: Value, evenIfEmpty: boolean) => number;
}

/**
 * Makes a host's values for the decoder. Values are stored in the reverse order of their making,
 * and storing one uses it up, so it may be a stack slot.
 * @noSelf
 */
export interface ValueSink<Value, Bytes> {
  readonly reader: Reader<Bytes>;

  newMessage: (type: MessageType) => Value;
  /**
   * A message that inherits its type's declared defaults, so that they can be read but are not its own keys.
   * `makeDefaults` returns a message that holds them, and is called once for each type.
   */
  newMessageWithDefaults: (
    type: MessageType,
    makeDefaults: (this: void, type: MessageType) => Value,
  ) => Value;
  getField: (message: Value, name: string) => Value | undefined;
  setField: (message: Value, name: string, value: Value) => void;
  clearField: (message: Value, name: string) => void;
  /** Reads a field that holds a name. */
  getName: (message: Value, name: string) => string | undefined;
  newList: () => Value;
  listLength: (list: Value) => number;
  /** Counts from 0. */
  setItem: (list: Value, index: number, value: Value) => void;
  newMap: () => Value;
  setEntry: (map: Value, key: Value, value: Value) => void;
  /** The hash of an integer key, as the host's maps compute it. This does not use the key up. */
  hashOf: (key: Value) => Long;
  /** The bucket, from 0, that a hash has in a map with this many buckets. That number is a power of two. */
  bucketOf: (hash: Long, buckets: number) => number;
  /** Returns `fresh`, in the place of `stale`. */
  replace: (stale: Value, fresh: Value) => Value;

  fromInteger: (value: number) => Value;
  fromLong: (value: Long) => Value;
  fromDecimal: (digits: string) => Value;
  fromFloat: (value: number) => Value;
  fromBoolean: (value: boolean) => Value;
  /** Only for text from the schema. There is a fixed amount of that, so an adapter may cache it. */
  fromName: (name: string) => Value;
  fromBytes: (bytes: Bytes) => Value;
  /** Reads a length and that much text; undefined if it is not UTF-8. */
  readText: () => Value | undefined;
}
