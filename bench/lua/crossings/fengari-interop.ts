import { createRequire } from "node:module";
import { Counter, luaCode, luaLoops, summing, type Workloads } from "./workloads.js";

// Neither has types.
const require = createRequire(import.meta.url);
const { lua, lauxlib, lualib, to_luastring } = require("fengari");
const interop = require("fengari-interop");

/** Between the two languages, a function's first argument in Lua is its `this` in JavaScript. */
export default function fengariInterop(): Workloads {
  const L = lauxlib.luaL_newstate();
  lualib.luaL_openlibs(L);
  lauxlib.luaL_requiref(L, to_luastring("js"), interop.luaopen_js, 1);
  const globals = {
    Add: (a: number, b: number) => a + b,
    Total: (point: { get(key: string): number }) => point.get("x") + point.get("y") + point.get("z"),
    counter: new Counter(),
  };
  for (const [name, value] of Object.entries(globals)) {
    interop.push(L, value);
    lua.lua_setglobal(L, to_luastring(name));
  }
  if (lauxlib.luaL_dostring(L, to_luastring(luaCode("nil, ")))) throw new Error(lua.lua_tojsstring(L, -1));

  function find(name: string): (a: number, b?: number) => number {
    lua.lua_getglobal(L, to_luastring(name));
    const wrapper = interop.tojs(L, -1);
    lua.lua_pop(L, 1);
    return (a, b) => wrapper.call(a, b);
  }
  return { "call-in": summing(find("Sum")), ...luaLoops(find) };
}
