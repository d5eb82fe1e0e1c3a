import type { LuaApi, Pointer, State } from "./lua-api.js";

// Lua 5.4's `lua_State` and `global_State` in the pinned 32-bit build, for what its API does not offer.
const StateField = { allowsHook: 7, global: 16, stackEnd: 24, stack: 28, hook: 88, errorHandler: 92 };
const GlobalField = { totalBytes: 8, debt: 12 };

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

/** The size of a thread's stack, which an error or a collection shrinks to about twice what is in use. */
export function stackBytesOf(api: LuaApi, thread: State): number {
  return wordAt(api, thread + StateField.stackEnd) - wordAt(api, thread + StateField.stack);
}

/** As `collectgarbage("count")`, in bytes. */
export function heapBytesOf(api: LuaApi, thread: State): number {
  const global = wordAt(api, thread + StateField.global);
  return wordAt(api, global + GlobalField.totalBytes) + wordAt(api, global + GlobalField.debt);
}
