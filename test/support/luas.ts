import { beforeEach, describe } from "vitest";
import { programs } from "./programs.js";

export interface Lua {
  name: string;
  program: string;
  /** The arguments that come before a script's. */
  flags: string[];
  /** As in Lua's C header. Below 503, all numbers are doubles. */
  version: number;
}

/** The Luas of native engines. One that is not installed has no program. */
export const LUAS = [
  { name: "Lua 5.4", program: programs.lua, flags: [], version: 504 },
  { name: "LuaJIT", program: programs.luajit, flags: [], version: 501 },
  { name: "LuaJIT with the JIT off", program: programs.luajit, flags: ["-joff"], version: 501 },
  { name: "Lua 5.1", program: programs.lua51, flags: [], version: 501 },
  { name: "Lua 5.3", program: programs.lua53, flags: [], version: 503 },
  { name: "Lua 5.5", program: programs.lua55, flags: [], version: 505 },
] as Lua[];

/** Skips the tests of the enclosing suite whose own names match. */
export function leaveOut(names: RegExp): void {
  beforeEach(({ task, skip }) => skip(names.test(task.name)));
}

/** Declares the same tests for each Lua, or for each that `isWanted` picks. */
export function onEachLua(suite: (lua: Lua) => void, isWanted: (lua: Lua) => boolean = () => true): void {
  for (const lua of LUAS.filter(isWanted))
    describe.skipIf(!lua.program)(`on stock ${lua.name}`, () => {
      suite(lua);
    });
}
