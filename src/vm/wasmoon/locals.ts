import type { Pointer } from "./lua-api.js";

// Lua 5.4's `LClosure` and `Proto` in the pinned 32-bit build.
const PROTOTYPE_OFFSET = 12;
const PrototypeField = { childCount: 28, localCount: 32, children: 56 };

/**
 * Drops the names of a function's locals, and of those of the functions in it, before it is dumped. Lua's own
 * stripping would also drop the lines, the chunk's name and the names of upvalues, which the library needs.
 */
export function stripLocals(words: Uint32Array, closure: Pointer): void {
  const pending = [words[(closure + PROTOTYPE_OFFSET) >> 2]];
  for (const prototype of pending) {
    words[(prototype + PrototypeField.localCount) >> 2] = 0;
    const first = words[(prototype + PrototypeField.children) >> 2] >> 2;
    pending.push(...words.subarray(first, first + words[(prototype + PrototypeField.childCount) >> 2]));
  }
}
