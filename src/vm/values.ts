import { LuaType } from "./wasmoon/lua-api.js";
import { toBigInt, type Vm } from "./vm.js";

/** Deeper data than this is a table that contains itself. */
const DEEPEST = 100;
/** A table, a key, and room to make a value. */
const SLOTS_PER_LEVEL = 6;

export function isPlain(object: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(object);
  return prototype === Object.prototype || prototype === Map.prototype || prototype === null;
}

function descend(vm: Vm, depth: number): void {
  if (depth > DEEPEST)
    throw new TypeError(`this data contains itself, or is more than ${DEEPEST} levels deep`);
  vm.api.luaL_checkstack(vm.L, SLOTS_PER_LEVEL, 0);
}

/** Pushes a copy of plain data. A whole number becomes an integer, and an array counts from 1. */
export function pushValue(vm: Vm, value: unknown, pushInstance?: (object: object) => void, depth = 0): void {
  const { api, L } = vm;
  if (value === undefined || value === null) api.lua_pushnil(L);
  else if (typeof value === "boolean") api.lua_pushboolean(L, value ? 1 : 0);
  else if (typeof value === "bigint") api.lua_pushinteger(L, value);
  else if (typeof value === "string") vm.pushText(value);
  else if (typeof value === "number") {
    if (Number.isSafeInteger(value)) vm.pushInteger(value);
    else vm.pushFloat(value);
  } else if (value instanceof Uint8Array) vm.pushBytes(value);
  else if (Array.isArray(value) || value instanceof Float32Array) {
    descend(vm, depth);
    api.lua_createtable(L, value.length, 0);
    value.forEach((item: unknown, index: number) => {
      pushValue(vm, item, pushInstance, depth + 1);
      api.lua_rawseti(L, -2, toBigInt(index + 1));
    });
  } else if (typeof value === "object") {
    if (pushInstance !== undefined && !isPlain(value)) return pushInstance(value);
    descend(vm, depth);
    api.lua_createtable(L, 0, 0);
    for (const [key, item] of value instanceof Map ? value : Object.entries(value)) {
      pushValue(vm, key, pushInstance, depth + 1);
      pushValue(vm, item, pushInstance, depth + 1);
      api.lua_rawset(L, -3);
    }
  } else throw new TypeError(`a ${typeof value} cannot be passed to Lua`);
}

/** An integer that a number cannot hold exactly is a `bigint`. */
function readNumber(vm: Vm, index: number): number | bigint {
  const { api, L } = vm;
  const number = api.lua_tonumberx(L, index, 0);
  const isExact = Math.abs(number) <= Number.MAX_SAFE_INTEGER || api.lua_isinteger(L, index) === 0;
  return isExact ? number : api.lua_tointegerx(L, index, 0);
}

/** Copies plain data from the stack. A table whose keys are 1 to n becomes an array, and so does an empty one. */
export function readValue(
  vm: Vm,
  index: number,
  host?: { readUserdata(index: number): unknown; openTable(index: number): void },
  depth = 0,
): unknown {
  const { api, L } = vm;
  const number = vm.numberAt(index);
  if (number !== undefined && Math.abs(number) <= Number.MAX_SAFE_INTEGER) return number;
  const type = api.lua_type(L, index);
  if (type <= LuaType.Nil) return undefined;
  if (type === LuaType.Boolean) return vm.booleanAt(index);
  if (type === LuaType.Number) return readNumber(vm, index);
  if (type === LuaType.String) return vm.textAt(index);
  if (type === LuaType.Userdata && host !== undefined) return host.readUserdata(index);
  if (type !== LuaType.Table) throw new TypeError("only booleans, numbers, strings and tables can be copied");
  descend(vm, depth);
  host?.openTable(index);
  const entries: [unknown, unknown][] = [];
  const key = api.lua_gettop(L) + 1;
  for (api.lua_pushnil(L); api.lua_next(L, index) !== 0; api.lua_settop(L, key)) {
    // As a property's name each would be "[object Object]", and all but one of them would be lost.
    if (api.lua_type(L, key) >= LuaType.Table)
      throw new TypeError("only a table whose keys are booleans, numbers and strings can be copied");
    entries.push([readValue(vm, key, host, depth + 1), readValue(vm, key + 1, host, depth + 1)]);
  }
  const isList = entries.every(
    ([at]) => Number.isInteger(at) && Number(at) >= 1 && Number(at) <= entries.length,
  );
  if (!isList) return Object.fromEntries(entries as [string, unknown][]);
  const list: unknown[] = Array.from(entries);
  for (const [at, item] of entries) list[Number(at) - 1] = item;
  return list;
}
