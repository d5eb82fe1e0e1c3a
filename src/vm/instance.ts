import { libcImports } from "./libc.js";
import type { LuaApi, State } from "./lua-api.js";

/**
 * Lua's errors and yields are `longjmp`, which this build carries out as a JavaScript exception.
 * Every `catch` around a call into Lua must let this one pass.
 */
export const LONG_JUMP = Symbol("longjmp");

/** `(module (import "h" "f" (func (param i32) (result i32))) (export "f" (func 0)))` */
// prettier-ignore
const FUNCTION_WRAPPER = new WebAssembly.Module(new Uint8Array([
  0, 97, 115, 109, 1, 0, 0, 0,
  1, 6, 1, 96, 1, 127, 1, 127,
  2, 7, 1, 1, 104, 1, 102, 0, 0,
  7, 5, 1, 1, 102, 0, 0,
]));

const PAGE_BYTES = 65536;

/** Starts one copy of Lua, with a memory of its own. */
export function instantiate(module: WebAssembly.Module): LuaApi {
  const protectedFunctions: ((first: number, second: number) => void)[] = [];
  const imports = {
    ...libcImports(() => api),
    invoke_vii(index: number, first: number, second: number): void {
      const stackTop = api.stackSave();
      try {
        (protectedFunctions[index] ??= api.__indirect_function_table.get(index))(first, second);
      } catch (thrown) {
        if (thrown !== LONG_JUMP) throw thrown;
        api.stackRestore(stackTop);
        api.setThrew(1, 0);
      }
    },
    _emscripten_throw_longjmp(): never {
      // An Error would capture a stack for each yield.
      // oxlint-disable-next-line typescript/only-throw-error
      throw LONG_JUMP;
    },
    emscripten_resize_heap(wanted: number): boolean {
      const pages = api.memory.buffer.byteLength / PAGE_BYTES;
      const needed = Math.ceil((wanted >>> 0) / PAGE_BYTES) - pages;
      // Growing in steps keeps a rising heap from paying for each page; near the limit only the need may fit.
      return grow(api.memory, Math.max(needed, pages >> 2)) || grow(api.memory, needed);
    },
  };
  const instance = new WebAssembly.Instance(module, { env: imports, wasi_snapshot_preview1: imports });
  const api = instance.exports as unknown as LuaApi;
  api.emscripten_stack_init();
  api.__wasm_call_ctors();
  return api;
}

function grow(memory: WebAssembly.Memory, pages: number): boolean {
  try {
    memory.grow(pages);
    return true;
  } catch {
    return false;
  }
}

/** Makes a JavaScript function callable as a `lua_CFunction`, and returns its index. */
export function addCFunction(api: LuaApi, body: (L: State) => number): number {
  const table = api.__indirect_function_table;
  const index = table.grow(1);
  table.set(index, new WebAssembly.Instance(FUNCTION_WRAPPER, { h: { f: body } }).exports.f);
  return index;
}
