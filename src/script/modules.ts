import type { Module as AnyModule } from "../core/client/modules.js";
import { luaSource } from "../vm/source.js";

export { SCRIPT_MODULE } from "../core/client/modules.js";

export type Module = AnyModule<Uint8Array>;

const sources = new WeakMap<Uint8Array, Uint8Array>();

/** The same object each time, by which a VM finds the module's bytecode. */
export function sourceOf({ code }: Module): Uint8Array {
  if (!sources.has(code)) sources.set(code, luaSource(code));
  return sources.get(code)!;
}

const versions = new WeakMap<Uint8Array, string>();

/** Changes whenever a module's path or text does. Two 32-bit hashes, since a page has no quick synchronous digest. */
export function versionOf({ path, code }: Module): string {
  if (!versions.has(code)) {
    let first = 0x811c9dc5;
    let second = code.length;
    // A `for...of` is several times as slow until it has been optimised, and this runs once for each file.
    for (let at = 0; at < code.length; at++) {
      const byte = code[at];
      first = Math.imul(first ^ byte, 0x01000193);
      second = Math.imul(second ^ (second >>> 15) ^ byte, 0x85ebca6b);
    }
    versions.set(code, `${first} ${second}`);
  }
  return `${path} ${versions.get(code)}`;
}
