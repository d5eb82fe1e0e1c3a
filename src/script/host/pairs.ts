import { LuaType } from "../../vm/wasmoon/lua-api.js";
import type { Vm } from "../../vm/vm.js";

/** Stack slots for the three results of `__pairs`, the copy, and a call of the iterator. */
const SLOTS = 7;

/**
 * `lua_next` is raw, and finds nothing in a proxy such as an entity's `State`. This puts a table of what its
 * `__pairs` gives in its place on the stack. It needs two free slots.
 */
export function applyPairs(vm: Vm, table: number): void {
  const { api, L } = vm;
  if (api.luaL_getmetafield(L, table, vm.cString("__pairs")) === LuaType.Nil) return;
  const iterator = api.lua_gettop(L);
  const [key, copy] = [iterator + 2, iterator + 3];
  api.luaL_checkstack(L, SLOTS, 0);
  api.lua_pushvalue(L, table);
  api.lua_callk(L, 1, 3, 0, 0);
  api.lua_createtable(L, 0, 0);
  for (;;) {
    for (let slot = iterator; slot <= key; slot++) api.lua_pushvalue(L, slot);
    api.lua_callk(L, 2, 2, 0, 0);
    if (api.lua_type(L, -2) === LuaType.Nil) break;
    api.lua_copy(L, -2, key);
    api.lua_rawset(L, copy);
  }
  api.lua_copy(L, copy, table);
  api.lua_settop(L, iterator - 1);
}
