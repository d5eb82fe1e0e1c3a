import { LuaType, type Pointer } from "./lua-api.js";

// Lua 5.4's `Table` and `Node` in the pinned 32-bit build. `lua_next` hashes each key again to find its
// place, which made counting a message's keys a tenth of a small request.
const LOG_NODES_OFFSET = 7;
const FLAGS_OFFSET = 6;
const LIMIT_OFFSET = 8;
const ARRAY_OFFSET = 12;
const NODES_OFFSET = 16;
const METATABLE_OFFSET = 24;
const NODE_BYTES = 24;
const VALUE_BYTES = 16;
/** In a node, and in a value of the array part. */
const TAG_OFFSET = 8;
const KEY_TAG_OFFSET = 9;
const NEXT_OFFSET = 12;
const KEY_OFFSET = 16;
const SHORT_STRING_TAG = 68;
const STRING_HASH_OFFSET = 8;
/** With this flag the array part reaches from its limit to the next power of two. */
const HAS_ROUNDED_SIZE = 128;
/** The low bits of a tag are its type, which is 0 for every kind of nil. */
const TYPE_MASK = 15;

/** The address of a table's own value under a short string, or 0 if it has no such key. */
export function findField(bytes: Uint8Array, words: Uint32Array, table: Pointer, key: Pointer): Pointer {
  const bucket = words[(key + STRING_HASH_OFFSET) >> 2] & ((1 << bytes[table + LOG_NODES_OFFSET]) - 1);
  let node = words[(table + NODES_OFFSET) >> 2] + bucket * NODE_BYTES;
  while (words[(node + KEY_OFFSET) >> 2] !== key || bytes[node + KEY_TAG_OFFSET] !== SHORT_STRING_TAG) {
    const step = words[(node + NEXT_OFFSET) >> 2] | 0;
    if (step === 0) return 0;
    node += step * NODE_BYTES;
  }
  return node;
}

export function arrayPartOf(words: Uint32Array, table: Pointer): Pointer {
  return words[(table + ARRAY_OFFSET) >> 2];
}

/** The number of keys of a table that has neither an array part nor a metatable; otherwise nothing. */
export function countPlainKeys(bytes: Uint8Array, words: Uint32Array, table: Pointer): number | undefined {
  if (words[(table + ARRAY_OFFSET) >> 2] !== 0 || words[(table + METATABLE_OFFSET) >> 2] !== 0)
    return undefined;
  const first = words[(table + NODES_OFFSET) >> 2] + TAG_OFFSET;
  const end = first + (NODE_BYTES << bytes[table + LOG_NODES_OFFSET]);
  let count = 0;
  for (let tag = first; tag < end; tag += NODE_BYTES) if ((bytes[tag] & TYPE_MASK) !== 0) count++;
  return count;
}

/** Whether all of a table's keys and values are of the types below tables: booleans, numbers and strings. */
export function isFlat(bytes: Uint8Array, words: Uint32Array, table: Pointer): boolean {
  const limit = words[(table + LIMIT_OFFSET) >> 2];
  const isRounded = (bytes[table + FLAGS_OFFSET] & HAS_ROUNDED_SIZE) !== 0 && limit > 1;
  const size = isRounded ? 2 ** (32 - Math.clz32(limit - 1)) : limit;
  const array = words[(table + ARRAY_OFFSET) >> 2];
  for (let value = array; value < array + size * VALUE_BYTES; value += VALUE_BYTES)
    if ((bytes[value + TAG_OFFSET] & TYPE_MASK) >= LuaType.Table) return false;
  const first = words[(table + NODES_OFFSET) >> 2];
  const end = first + (NODE_BYTES << bytes[table + LOG_NODES_OFFSET]);
  for (let node = first; node < end; node += NODE_BYTES) {
    const type = bytes[node + TAG_OFFSET] & TYPE_MASK;
    if (type !== 0 && Math.max(type, bytes[node + KEY_TAG_OFFSET] & TYPE_MASK) >= LuaType.Table) return false;
  }
  return true;
}
