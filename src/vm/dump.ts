import { addWriter } from "./wasmoon/instance.js";
import type { LuaApi, State } from "./wasmoon/lua-api.js";

/** Returns the bytecode of the function on top of the stack. */
export type Dump = (L: State) => Uint8Array;

/** Make one for each VM, since its writer is never freed. */
export function createDump(api: LuaApi): Dump {
  let bytecode = new Uint8Array(0);
  let length = 0;
  let memory: Uint8Array;
  const writer = addWriter(api, (_, from, size) => {
    if (length + size > bytecode.length) {
      const larger = new Uint8Array(2 * (length + size));
      larger.set(bytecode);
      bytecode = larger;
    }
    for (let at = from; at < from + size; at++) bytecode[length++] = memory[at];
    return 0;
  });
  return (L) => {
    // Dumping allocates nothing in Lua, so this view stays good.
    memory = new Uint8Array(api.memory.buffer);
    length = 0;
    api.lua_dump(L, writer, 0, 0);
    return bytecode.slice(0, length);
  };
}
