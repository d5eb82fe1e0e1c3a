import { addWriter } from "./wasmoon/instance.js";
import type { LuaApi, State } from "./wasmoon/lua-api.js";

/** Returns the bytecode of the function on top of the stack, with its names and lines. */
export type Dump = (L: State) => Uint8Array;

/** Make one for each VM, since its writer is never freed. */
export function createDump(api: LuaApi): Dump {
  const bytecode: number[] = [];
  let memory: Uint8Array;
  const writer = addWriter(api, (_, from, size) => {
    for (let at = from; at < from + size; at++) bytecode.push(memory[at]);
    return 0;
  });
  return (L) => {
    // Dumping allocates nothing in Lua, so this view stays good.
    memory = new Uint8Array(api.memory.buffer);
    api.lua_dump(L, writer, 0, 0);
    return Uint8Array.from(bytecode.splice(0));
  };
}
