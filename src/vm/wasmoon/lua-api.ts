/** An address in the instance's memory. */
export type Pointer = number;
/** A `lua_State*`. */
export type State = Pointer;

/** The part of Lua 5.4's C API that we call, as the WebAssembly build exports it. Our build drops the other exports. */
export interface LuaApi {
  memory: WebAssembly.Memory;
  __indirect_function_table: WebAssembly.Table;
  wants_safe_point: WebAssembly.Global;
  __wasm_call_ctors: () => void;
  emscripten_stack_init: () => void;
  emscripten_stack_get_base: () => Pointer;
  emscripten_stack_get_end: () => Pointer;
  stackSave: () => Pointer;
  stackRestore: (top: Pointer) => void;
  setThrew: (threw: number, value: number) => void;
  malloc: (size: number) => Pointer;
  free: (pointer: Pointer) => void;

  luaL_newstate: () => State;
  luaL_openlibs: (L: State) => void;
  luaopen_debug: (L: State) => number;
  luaopen_coroutine: (L: State) => number;
  luaL_loadbufferx: (L: State, code: Pointer, size: number, name: Pointer, mode: Pointer) => number;
  luaL_ref: (L: State, table: number) => number;
  luaL_unref: (L: State, table: number, reference: number) => void;
  luaL_len: (L: State, index: number) => bigint;
  luaL_getmetafield: (L: State, index: number, name: Pointer) => number;
  luaL_checknumber: (L: State, index: number) => number;
  luaL_checkinteger: (L: State, index: number) => bigint;
  luaL_checkstack: (L: State, slots: number, message: Pointer) => void;
  luaL_where: (L: State, level: number) => void;
  luaL_tolstring: (L: State, index: number, size: Pointer) => Pointer;

  lua_gettop: (L: State) => number;
  lua_settop: (L: State, index: number) => void;
  lua_pushvalue: (L: State, index: number) => void;
  lua_copy: (L: State, from: number, to: number) => void;
  lua_rotate: (L: State, index: number, by: number) => void;
  lua_type: (L: State, index: number) => LuaType;
  lua_isinteger: (L: State, index: number) => number;
  lua_toboolean: (L: State, index: number) => number;
  lua_tonumberx: (L: State, index: number, isNumber: Pointer) => number;
  lua_tointegerx: (L: State, index: number, isInteger: Pointer) => bigint;
  lua_tolstring: (L: State, index: number, size: Pointer) => Pointer;
  lua_touserdata: (L: State, index: number) => Pointer;
  lua_topointer: (L: State, index: number) => Pointer;
  lua_tocfunction: (L: State, index: number) => number;
  lua_rawlen: (L: State, index: number) => bigint;

  lua_pushnil: (L: State) => void;
  lua_pushboolean: (L: State, value: number) => void;
  lua_pushnumber: (L: State, value: number) => void;
  lua_pushinteger: (L: State, value: bigint) => void;
  lua_pushlstring: (L: State, text: Pointer, size: number) => Pointer;
  lua_pushstring: (L: State, text: Pointer) => Pointer;
  lua_pushlightuserdata: (L: State, pointer: Pointer) => void;
  lua_pushcclosure: (L: State, functionIndex: number, upvalues: number) => void;

  lua_createtable: (L: State, items: number, fields: number) => void;
  lua_getfield: (L: State, table: number, key: Pointer) => LuaType;
  lua_setfield: (L: State, table: number, key: Pointer) => void;
  lua_getglobal: (L: State, name: Pointer) => LuaType;
  lua_setglobal: (L: State, name: Pointer) => void;
  lua_geti: (L: State, table: number, key: bigint) => LuaType;
  lua_rawgeti: (L: State, table: number, key: bigint) => LuaType;
  lua_rawseti: (L: State, table: number, key: bigint) => void;
  lua_rawget: (L: State, table: number) => LuaType;
  lua_rawset: (L: State, table: number) => void;
  lua_rawgetp: (L: State, table: number, key: Pointer) => LuaType;
  lua_rawsetp: (L: State, table: number, key: Pointer) => void;
  lua_newuserdatauv: (L: State, size: number, values: number) => Pointer;
  lua_setmetatable: (L: State, index: number) => number;
  lua_getmetatable: (L: State, index: number) => number;
  lua_next: (L: State, table: number) => number;
  lua_concat: (L: State, count: number) => void;

  lua_callk: (L: State, args: number, results: number, context: 0, continuation: number) => void;
  lua_pcallk: (
    L: State,
    args: number,
    results: number,
    handler: number,
    context: 0,
    continuation: 0,
  ) => number;
  lua_newthread: (L: State) => State;
  lua_resume: (thread: State, from: State, args: number, results: Pointer) => number;
  lua_yieldk: (L: State, results: number, context: 0, continuation: number) => number;
  lua_isyieldable: (L: State) => number;
  lua_pushthread: (L: State) => number;
  lua_xmove: (from: State, to: State, count: number) => void;
  lua_dump: (L: State, writer: number, data: Pointer, strips: number) => number;
  lua_error: (L: State) => never;

  lua_setwarnf: (L: State, functionIndex: number, data: Pointer) => void;
  lua_sethook: (L: State, functionIndex: number, mask: number, count: number) => void;
  lua_gethook: (L: State) => number;
  lua_getstack: (L: State, level: number, record: Pointer) => number;
  lua_getinfo: (L: State, what: Pointer, record: Pointer) => number;
}

export const enum LuaType {
  None = -1,
  Nil,
  Boolean,
  LightUserdata,
  Number,
  String,
  Table,
  Function,
  Userdata,
  Thread,
}

export const LUA_TYPE_NAMES = [
  "nil",
  "boolean",
  "userdata",
  "number",
  "string",
  "table",
  "function",
  "userdata",
  "thread",
];

export const REGISTRY_INDEX = -1_001_000;
export const FIRST_UPVALUE = REGISTRY_INDEX - 1;
/** `LUA_RIDX_GLOBALS`. */
export const GLOBALS_REFERENCE = 2;
export const LUA_OK = 0;
export const LUA_YIELD = 1;
export const HookMask = { call: 1, return: 2, line: 4, count: 8 };
export const HookEvent = { call: 0, return: 1, count: 3 };
/** The free stack slots that Lua promises a C function. */
export const MIN_STACK = 20;

/** Where `lua_Debug` has its fields. */
export const DebugField = {
  name: 4,
  nameWhat: 8,
  source: 16,
  currentLine: 24,
  lineDefined: 28,
  lastLineDefined: 32,
  shortSource: 44,
};

const decoder = new TextDecoder();

export function readCString({ memory }: LuaApi, pointer: Pointer): string {
  const bytes = new Uint8Array(memory.buffer);
  return decoder.decode(bytes.subarray(pointer, bytes.indexOf(0, pointer)));
}
