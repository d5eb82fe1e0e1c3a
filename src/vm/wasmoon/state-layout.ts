import type { LuaApi, Pointer, State } from "./lua-api.js";

// Lua 5.4's `lua_State` and `global_State` in the pinned 32-bit build, for what its API does not offer.
export const StateField = {
  /** `lua_getextraspace`, which a new coroutine copies from the main one. */
  extraSpace: -4,
  status: 6,
  allowsHook: 7,
  top: 12,
  global: 16,
  call: 20,
  stackEnd: 24,
  stack: 28,
  hook: 88,
  errorHandler: 92,
};
export const CallField = { function: 0, previous: 8, programCounter: 16, status: 34 };
/** Bits of a call's status: its function is in C; it is a `pcall` inside a coroutine; it is a tail call. */
const CallStatus = { c: 2, yieldablePcall: 16, tail: 32 };
export const GlobalField = { totalBytes: 8, debt: 12, allObjects: 88 };

const VALUE_BYTES = 16;
const TAG_OFFSET = 8;
const C_UPVALUES_OFFSET = 16;
export const Tag = { nil: 0, false: 1, integer: 3, float: 19, table: 69, thread: 8 };
/** The low bits of a tag are its type. */
export const TYPE_MASK = 15;

/**
 * The address of the value at a positive or negative index of the running C function, or 0 if there is none. Reading
 * it there saves two calls into WebAssembly for each argument. A pseudo-index is not allowed.
 */
export function slotAt(words: Uint32Array, thread: State, index: number): Pointer {
  const top = words[(thread + StateField.top) >> 2];
  const base = index > 0 ? slotOfFunction(words, thread) : top;
  const slot = base + index * VALUE_BYTES;
  return slot < top ? slot : 0;
}

/** Pushes a number, given as its two halves. The caller must have made room for it. */
export function pushHalves(words: Uint32Array, thread: State, tag: number, low: number, high: number): void {
  const slot = words[(thread + StateField.top) >> 2];
  const tagWord = (slot + TAG_OFFSET) >> 2;
  words[slot >> 2] = low;
  words[(slot >> 2) + 1] = high;
  words[tagWord] = (words[tagWord] & ~0xff) | tag;
  words[(thread + StateField.top) >> 2] = slot + VALUE_BYTES;
}

/** As `lua_gettop`. */
export function stackSizeOf(words: Uint32Array, thread: State): number {
  return (words[(thread + StateField.top) >> 2] - slotOfFunction(words, thread)) / VALUE_BYTES - 1;
}

/** The light userdata that is the first upvalue of the running C function. */
export function firstUpvalueOf(words: Uint32Array, thread: State): Pointer {
  return words[(words[slotOfFunction(words, thread) >> 2] + C_UPVALUES_OFFSET) >> 2];
}

function slotOfFunction(words: Uint32Array, thread: State): Pointer {
  return words[words[(thread + StateField.call) >> 2] >> 2];
}

export function tagOf(words: Uint32Array, slot: Pointer): number {
  return slot === 0 ? Tag.nil : words[(slot + TAG_OFFSET) >> 2] & 0xff;
}

function wordAt({ memory }: LuaApi, address: Pointer): number {
  return new DataView(memory.buffer).getInt32(address, true);
}

export function hookEventOf(api: LuaApi, record: Pointer): number {
  return wordAt(api, record);
}

/** Sets a hook that also runs in a finalizer, where Lua turns hooks off. A thread that has this hook keeps its mask. */
export function forceHook(api: LuaApi, thread: State, hook: number, mask: number): void {
  new Uint8Array(api.memory.buffer)[thread + StateField.allowsHook] = 1;
  if (wordAt(api, thread + StateField.hook) !== hook) api.lua_sethook(thread, hook, mask, 1);
}

/** The next error skips the message handler of the innermost `xpcall`. Lua restores the outer one when it catches that. */
export function skipErrorHandler({ memory }: LuaApi, thread: State): void {
  new DataView(memory.buffer).setInt32(thread + StateField.errorHandler, 0, true);
}

/**
 * Makes the next error pass the innermost `pcall`s of a coroutine, for as long as `mayPass` accepts the Lua function
 * that has called each. Lua takes time for the whole stack at each catch, and a recursion may have nested thousands.
 */
export function skipCatches({ memory }: LuaApi, thread: State, mayPass: (call: Pointer) => boolean): void {
  const view = new DataView(memory.buffer);
  const statusOf = (call: Pointer): number => view.getUint16(call + CallField.status, true);
  const catches: Pointer[] = [];
  let call = view.getUint32(thread + StateField.call, true);
  for (; call !== 0; call = view.getUint32(call + CallField.previous, true)) {
    if ((statusOf(call) & CallStatus.yieldablePcall) !== 0) catches.push(call);
    if ((statusOf(call) & CallStatus.c) !== 0 || catches.length === 0) continue;
    if (!mayPass(call)) return;
    for (const passed of catches.splice(0))
      view.setUint16(passed + CallField.status, statusOf(passed) & ~CallStatus.yieldablePcall, true);
  }
}

/** Runs `body` while a call does not look like a tail call. */
export function ignoringTailCall({ memory }: LuaApi, call: Pointer, body: () => void): void {
  const view = new DataView(memory.buffer);
  const status = view.getUint16(call + CallField.status, true);
  view.setUint16(call + CallField.status, status & ~CallStatus.tail, true);
  body();
  view.setUint16(call + CallField.status, status, true);
}

/** The size of a thread's stack, which an error or a collection shrinks to about twice what is in use. */
export function stackBytesOf(api: LuaApi, thread: State): number {
  return wordAt(api, thread + StateField.stackEnd) - wordAt(api, thread + StateField.stack);
}

/** As `collectgarbage("count")`, in bytes. */
export function heapBytesOf(api: LuaApi, thread: State): number {
  const global = wordAt(api, thread + StateField.global);
  return wordAt(api, global + GlobalField.totalBytes) + wordAt(api, global + GlobalField.debt);
}
