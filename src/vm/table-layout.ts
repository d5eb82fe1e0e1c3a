import type { Pointer } from "./lua-api.js";

// Lua 5.4's `Table` and `Node` in the pinned 32-bit build. `lua_next` hashes each key again to find its
// place, which made counting a message's keys a tenth of a small request.
const LOG_NODES_OFFSET = 7;
const ARRAY_OFFSET = 12;
const NODES_OFFSET = 16;
const METATABLE_OFFSET = 24;
const NODE_BYTES = 24;
const NODE_TAG_OFFSET = 8;
/** The low bits of a tag are its type, which is 0 for every kind of nil. */
const TYPE_MASK = 15;

/** The number of keys of a table that has neither an array part nor a metatable; otherwise nothing. */
export function countPlainKeys(bytes: Uint8Array, words: Uint32Array, table: Pointer): number | undefined {
  if (words[(table + ARRAY_OFFSET) >> 2] !== 0 || words[(table + METATABLE_OFFSET) >> 2] !== 0)
    return undefined;
  const first = words[(table + NODES_OFFSET) >> 2] + NODE_TAG_OFFSET;
  const end = first + (NODE_BYTES << bytes[table + LOG_NODES_OFFSET]);
  let count = 0;
  for (let tag = first; tag < end; tag += NODE_BYTES) if ((bytes[tag] & TYPE_MASK) !== 0) count++;
  return count;
}
