import type { ArgumentType, Exposed, HostFunction } from "../host/index.js";
import { LUA_TYPE_NAMES, LuaType, REGISTRY_INDEX } from "../vm/lua-api.js";
import { pushValue, readValue, Retained } from "../vm/values.js";
import type { Script } from "./script.js";

const LUA_TYPES: Record<string, LuaType> = {
  integer: LuaType.Number,
  number: LuaType.Number,
  boolean: LuaType.Boolean,
  string: LuaType.String,
  bytes: LuaType.String,
  table: LuaType.Table,
  function: LuaType.Function,
};

function isHostFunction(value: HostFunction | Exposed): value is HostFunction {
  return typeof value.body === "function";
}

/** Sets a Lua global for each thing that a host exposes. */
export function expose(script: Script, exposed: Exposed): void {
  const { vm } = script;
  const api = vm.api;
  const callbacks = new FinalizationRegistry<number>((reference) => {
    if (script.isRunning) api.luaL_unref(vm.L, REGISTRY_INDEX, reference);
  });

  function readCallback(index: number): (...args: unknown[]) => void {
    api.lua_pushvalue(vm.L, index);
    const reference = vm.retain();
    const callback = (...args: unknown[]): void => script.call("callback", new Retained(reference), ...args);
    callbacks.register(callback, reference);
    return callback;
  }

  function readArgument(path: string, index: number, declared: ArgumentType): unknown {
    const type = Math.max(api.lua_type(vm.L, index), LuaType.Nil);
    const wanted = declared.replace("?", "");
    if (type === LuaType.Nil && wanted !== declared) return undefined;
    if (type !== LUA_TYPES[wanted] || (wanted === "integer" && !Number.isSafeInteger(vm.numberAt(index)))) {
      throw new TypeError(
        `bad argument #${index} to ${path}: expected ${wanted}, got ${LUA_TYPE_NAMES[type]}`,
      );
    }
    if (wanted === "bytes") return vm.bytesAt(index).slice();
    return wanted === "function" ? readCallback(index) : readValue(vm, index);
  }

  function push(path: string, value: HostFunction | Exposed): void {
    if (typeof value !== "object")
      throw new TypeError(`${path} must be wrapped: fn([argument types], function)`);
    if (isHostFunction(value)) {
      const { argumentTypes, body } = value;
      vm.pushFunction(() => {
        const count = api.lua_gettop(vm.L);
        if (count > argumentTypes.length) {
          throw new TypeError(
            `${path} takes ${argumentTypes.length} arguments, not ${count}; call it with a dot`,
          );
        }
        const args = argumentTypes.map((type, index) => readArgument(path, index + 1, type));
        pushValue(vm, body(...(args as never[])));
        return 1;
      });
      return;
    }
    api.luaL_checkstack(vm.L, 2, 0);
    api.lua_createtable(vm.L, 0, 0);
    for (const [name, member] of Object.entries(value)) {
      push(`${path}.${name}`, member);
      api.lua_setfield(vm.L, -2, vm.cString(name));
    }
  }

  for (const [name, value] of Object.entries(exposed)) {
    push(name, value);
    api.lua_setglobal(vm.L, vm.cString(name));
  }
}
