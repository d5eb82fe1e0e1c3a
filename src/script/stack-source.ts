import { NOT_TEXT, NOT_UTF8, type ValueSource } from "../core/codec/adapter.js";
import { ByteWriter } from "../core/js/byte-writer.js";
import { decodeUtf8, isUtf8 } from "../core/js/bytes.js";
import { quoteBytes, quoteText } from "../core/js/quote.js";
import { LUA_TYPE_NAMES, LuaType, MIN_STACK } from "../vm/wasmoon/lua-api.js";
import { toBigInt, type Vm } from "../vm/vm.js";

/** A message's field, a map's iterator, key and value, and room to look at them. */
export const SLOTS_PER_LEVEL = 8;

/** The metatable that gives a decoded message its defaults has the name of the message's type under this key. */
export const MESSAGE_TYPE_KEY = "messageType";

const writer = new ByteWriter();

/** Reads messages straight from a VM's stack. A value is a stack index. */
export function stackSource(vm: Vm): ValueSource<number, Uint8Array> {
  const api = vm.api;
  const { lua_type, lua_settop, lua_getfield, lua_pushnil, lua_next, lua_tolstring, lua_getmetatable } = api;
  const out = vm.outParameter;

  function isTable(value: number): boolean {
    if (value + SLOTS_PER_LEVEL > MIN_STACK) api.luaL_checkstack(vm.L, SLOTS_PER_LEVEL, 0);
    return lua_type(vm.L, value) === LuaType.Table;
  }

  function countKeys(table: number): number {
    const L = vm.L;
    let count = 0;
    lua_settop(L, table);
    for (lua_pushnil(L); lua_next(L, table) !== 0; lua_settop(L, table + 1)) count++;
    return count;
  }

  function asText(value: number): string | undefined {
    if (lua_type(vm.L, value) !== LuaType.String) return undefined;
    const from = lua_tolstring(vm.L, value, out);
    return decodeUtf8(vm.memory(), from, from + vm.outValue());
  }

  function describe(value: number): string {
    const type = lua_type(vm.L, value);
    if (type === LuaType.String) {
      const text = asText(value);
      return text === undefined ? quoteBytes(vm.bytesAt(value)) : quoteText(text);
    }
    if (type !== LuaType.Number && type !== LuaType.Boolean) return `a ${LUA_TYPE_NAMES[type]}`;
    api.luaL_tolstring(vm.L, value, 0);
    const text = vm.textAt(-1);
    lua_settop(vm.L, -2);
    return text;
  }

  function everyEntry(map: number, visit: (key: number, value: number) => boolean): boolean {
    const L = vm.L;
    lua_settop(L, map);
    if (api.luaL_getmetafield(L, map, vm.cString("__pairs")) === LuaType.Nil) {
      for (lua_pushnil(L); lua_next(L, map) !== 0; lua_settop(L, map + 1)) {
        if (!visit(map + 1, map + 2)) return false;
      }
      return true;
    }
    // As a generic `for` does: the iterator, its state and the last key stay above the map.
    api.lua_pushvalue(L, map);
    api.lua_callk(L, 1, 3, 0, 0);
    for (;;) {
      for (let slot = 1; slot <= 3; slot++) api.lua_pushvalue(L, map + slot);
      api.lua_callk(L, 2, 2, 0, 0);
      if (lua_type(L, map + 4) === LuaType.Nil) return true;
      if (!visit(map + 4, map + 5)) return false;
      api.lua_copy(L, map + 4, map + 3);
      lua_settop(L, map + 3);
    }
  }

  return {
    writer,
    firstIndex: 1,
    describe,
    identity: (container) => api.lua_topointer(vm.L, container),
    isMessage: isTable,
    field(message, name) {
      const L = vm.L;
      lua_settop(L, message);
      return lua_getfield(L, message, vm.cString(name)) === LuaType.Nil ? undefined : message + 1;
    },
    inheritsDefaults(message, type) {
      if (api.luaL_getmetafield(vm.L, message, vm.cString(MESSAGE_TYPE_KEY)) !== LuaType.String) return false;
      api.lua_pushstring(vm.L, vm.cString(type.name));
      // Lua interns only short strings, so the texts are compared if the pointers differ.
      return api.lua_topointer(vm.L, -1) === api.lua_topointer(vm.L, -2) || vm.textAt(-2) === type.name;
    },
    ownField(message, name) {
      const L = vm.L;
      lua_settop(L, message);
      api.lua_pushstring(L, vm.cString(name));
      return api.lua_rawget(L, message) === LuaType.Nil ? undefined : message + 1;
    },
    // A field that came through `__index` would make up for a wrong key in the count.
    hasOnly: (message, count) =>
      (vm.countPlainKeys(message) ?? (lua_getmetatable(vm.L, message) === 0 && countKeys(message))) === count,
    keys(message) {
      const keys: string[] = [];
      everyEntry(message, (key) => keys.push(asText(key) ?? `[${describe(key)}]`) > 0);
      return keys;
    },
    listSize(value) {
      if (!isTable(value)) return undefined;
      if (lua_getmetatable(vm.L, value) === 0) return countKeys(value);
      const has = (name: string): boolean =>
        api.luaL_getmetafield(vm.L, value, vm.cString(name)) !== LuaType.Nil;
      // A state's map with integer keys has a length, and may have keys beyond it.
      if (has("__len") && !has("__isMap")) return Number(api.luaL_len(vm.L, value));
      let count = 0;
      everyEntry(value, () => ++count > 0);
      return count;
    },
    item(list, index) {
      const L = vm.L;
      lua_settop(L, list);
      return api.lua_geti(L, list, toBigInt(index + 1)) === LuaType.Nil ? undefined : list + 1;
    },
    isMap: isTable,
    everyEntry,
    asNumber: (value) => vm.numberAt(value),
    asLong(value) {
      if (lua_type(vm.L, value) !== LuaType.Number) return undefined;
      const long = api.lua_tointegerx(vm.L, value, out);
      if (vm.outValue() === 0) return undefined;
      return long === 0n ? 0 : long;
    },
    asBoolean: (value) => (lua_type(vm.L, value) === LuaType.Boolean ? vm.booleanAt(value) : undefined),
    asName: (value) =>
      asText(value) ?? (lua_type(vm.L, value) === LuaType.String ? vm.textAt(value) : undefined),
    asBytes: (value) => (lua_type(vm.L, value) === LuaType.String ? vm.bytesAt(value) : undefined),
    writeText(tag, value, evenIfEmpty) {
      if (lua_type(vm.L, value) !== LuaType.String) return NOT_TEXT;
      const from = lua_tolstring(vm.L, value, out);
      const to = from + vm.outValue();
      if (from === to && !evenIfEmpty) return 0;
      const memory = vm.memory();
      return isUtf8(memory, from, to) ? writer.delimited(tag, memory, from, to) : NOT_UTF8;
    },
  };
}
