import type { ValueSink } from "../core/codec/adapter.js";
import type { MessageType } from "../core/codec/protocol.js";
import type { ByteReader } from "../core/js/byte-reader.js";
import { isUtf8 } from "../core/js/bytes.js";
import { LuaType, MIN_STACK } from "../vm/wasmoon/lua-api.js";
import { toBigInt, type Vm } from "../vm/vm.js";
import { MESSAGE_TYPE_KEY, SLOTS_PER_LEVEL } from "./stack-source.js";

export interface StackSink extends ValueSink<number, Uint8Array> {
  /** Call this before each message, which is built on top of the stack. Returns the index below it. */
  reset: () => number;
}

/** Room for every field of a very wide message would be wasted on the few that are present. */
const MOST_PRESIZED_FIELDS = 32;

/** Builds messages straight on a VM's stack. A value is a stack index. */
export function stackSink(vm: Vm, reader: ByteReader): StackSink {
  const api = vm.api;
  const { lua_createtable, lua_setfield, lua_pushinteger, lua_settop } = api;
  let top = 0;
  /** For each type with declared defaults, the registry's reference to its messages' metatable. */
  let metatables: WeakMap<MessageType, number> | undefined;

  function newTable(fields: number): number {
    if (top + SLOTS_PER_LEVEL > MIN_STACK) api.luaL_checkstack(vm.L, SLOTS_PER_LEVEL, 0);
    lua_createtable(vm.L, 0, fields);
    return ++top;
  }

  function newMessage(type: MessageType): number {
    return newTable(type.byName === undefined ? Math.min(type.fields.length, MOST_PRESIZED_FIELDS) : 2);
  }

  function newMetatable(type: MessageType, makeDefaults: (type: MessageType) => number): number {
    const metatable = newTable(2);
    makeDefaults(type);
    lua_setfield(vm.L, metatable, vm.cString("__index"));
    api.lua_pushstring(vm.L, vm.cString(type.name));
    lua_setfield(vm.L, metatable, vm.cString(MESSAGE_TYPE_KEY));
    top = metatable - 1;
    const reference = vm.retain();
    (metatables ??= new WeakMap()).set(type, reference);
    return reference;
  }

  function getField(message: number, name: string): number | undefined {
    if (api.lua_getfield(vm.L, message, vm.cString(name)) !== LuaType.Nil) return ++top;
    lua_settop(vm.L, top);
    return undefined;
  }

  function fromLong(value: number | bigint): number {
    if (typeof value === "bigint") lua_pushinteger(vm.L, value);
    else vm.pushInteger(value);
    return ++top;
  }

  return {
    reader,
    reset: () => (top = vm.top()),
    newMessage,
    newMessageWithDefaults(type, makeDefaults) {
      const message = newMessage(type);
      vm.pushRetained(metatables?.get(type) ?? newMetatable(type, makeDefaults));
      api.lua_setmetatable(vm.L, message);
      return message;
    },
    getField,
    setField(message, name) {
      lua_setfield(vm.L, message, vm.cString(name));
      top--;
    },
    clearField(message, name) {
      api.lua_pushnil(vm.L);
      lua_setfield(vm.L, message, vm.cString(name));
    },
    getName(message, name) {
      if (getField(message, name) === undefined) return undefined;
      const text = vm.textAt(top);
      lua_settop(vm.L, --top);
      return text;
    },
    newList: () => newTable(0),
    listLength: (list) => Number(api.lua_rawlen(vm.L, list)),
    setItem(list, index) {
      api.lua_rawseti(vm.L, list, toBigInt(index + 1));
      top--;
    },
    newMap: () => newTable(0),
    setEntry(map, key, value) {
      if (key > value) api.lua_rotate(vm.L, value, 1);
      api.lua_rawset(vm.L, map);
      top -= 2;
    },
    hashOf(key) {
      const hash = api.lua_tointegerx(vm.L, key, 0);
      return Number.isSafeInteger(Number(hash)) ? Number(hash) : hash;
    },
    // Lua 5.4 takes an integer modulo one less than the number of buckets.
    bucketOf(hash, buckets) {
      const rest = typeof hash === "number" ? hash % (buckets - 1) : Number(hash % toBigInt(buckets - 1));
      return rest < 0 ? rest + buckets - 1 : rest;
    },
    replace(stale, fresh) {
      api.lua_copy(vm.L, fresh, stale);
      lua_settop(vm.L, --top);
      return stale;
    },
    fromInteger: fromLong,
    fromLong,
    fromDecimal: (digits) => fromLong(BigInt(digits)),
    fromFloat(value) {
      vm.pushFloat(value);
      return ++top;
    },
    fromBoolean(value) {
      api.lua_pushboolean(vm.L, value ? 1 : 0);
      return ++top;
    },
    fromName(name) {
      if (name.includes("\0")) vm.pushText(name);
      else api.lua_pushstring(vm.L, vm.cString(name));
      return ++top;
    },
    fromBytes(bytes) {
      vm.pushBytes(bytes);
      return ++top;
    },
    readText() {
      const end = reader.length();
      const from = reader.at;
      reader.at = end;
      if (!isUtf8(reader.bytes, from, end)) return undefined;
      vm.pushBytes(reader.bytes, from, end);
      return ++top;
    },
  };
}
