import { AddressSpaceError } from "../address-space-error.js";
import { libcImports } from "./libc.js";
import type { LuaApi, Pointer, State } from "./lua-api.js";

/**
 * Lua's errors and yields are `longjmp`, which this build carries out as a JavaScript exception.
 * Every `catch` around a call into Lua must let this one pass.
 */
export const LONG_JUMP = Symbol("longjmp");

const PAGE_BYTES = 65536;

/** What an instance tells its owner as it runs. Any of these may throw, and so end the instance. */
export interface Supervisor {
  /** The coroutines that are in a protected call, innermost last. An exception leaves them there. */
  readonly threads: State[];
  /** Called from inside any loop, some thousands of times a second. */
  onFuelSpent(): void;
  /** While `wants_safe_point` is set, called from the loops in C that a Lua error may leave. */
  onSafePoint(): void;
  onStackExhausted(): void;
  /** A coroutine is about to run, or has begun a protected call. */
  readonly onProtectedCall: ((thread: State) => void) | undefined;
  /** An error or a yield is about to unwind Lua's stack. */
  onLongJump(): void;
  /** The size that the memory may have, now that it needs `bytes`. */
  allowMemory(bytes: number): number;
}

/** Starts one copy of Lua, with a memory of its own. */
export function instantiate(
  module: WebAssembly.Module,
  supervisor: Supervisor,
  unixTime: () => number = Date.now,
): LuaApi {
  const protectedFunctions: ((L: State, data: Pointer) => void)[] = [];
  const threads = supervisor.threads;
  const imports = {
    ...libcImports(() => api, unixTime),
    on_fuel_spent: (isSafePoint: number) =>
      isSafePoint === 0 ? supervisor.onFuelSpent() : supervisor.onSafePoint(),
    invoke_vii(index: number, L: State, data: Pointer): void {
      const stackTop = api.stackSave();
      if (stackTop < stackFloor) supervisor.onStackExhausted();
      threads.push(L);
      supervisor.onProtectedCall?.(L);
      try {
        (protectedFunctions[index] ??= api.__indirect_function_table.get(index))(L, data);
      } catch (thrown) {
        if (thrown !== LONG_JUMP) throw thrown;
        api.stackRestore(stackTop);
        api.setThrew(1, 0);
      }
      threads.pop();
    },
    _emscripten_throw_longjmp(): never {
      supervisor.onLongJump();
      // An Error would capture a stack for each yield.
      // oxlint-disable-next-line typescript/only-throw-error
      throw LONG_JUMP;
    },
    emscripten_resize_heap(wanted: number): boolean {
      const pages = api.memory.buffer.byteLength / PAGE_BYTES;
      const needed = Math.ceil((wanted >>> 0) / PAGE_BYTES) - pages;
      const allowed = Math.ceil(supervisor.allowMemory(wanted >>> 0) / PAGE_BYTES) - pages;
      if (needed > allowed) return false;
      // Growing in steps keeps a rising heap from paying for each page; near the limit only the need may fit.
      return grow(api.memory, Math.max(needed, Math.min(pages >> 2, allowed))) || grow(api.memory, needed);
    },
  };
  const api = newInstance(module, imports).exports as unknown as LuaApi;
  api.emscripten_stack_init();
  // C's stack would run into Lua's data unnoticed. Between two protected calls Lua itself stops at 200
  // levels, which fit into half of it.
  const stackFloor = (api.emscripten_stack_get_base() + api.emscripten_stack_get_end()) / 2;
  api.__wasm_call_ctors();
  return api;
}

function newInstance(module: WebAssembly.Module, imports: WebAssembly.ModuleImports): WebAssembly.Instance {
  try {
    return new WebAssembly.Instance(module, { env: imports, wasi_snapshot_preview1: imports });
  } catch (error) {
    throw error instanceof RangeError && /memory/i.test(error.message) ? new AddressSpaceError(error) : error;
  }
}

function grow(memory: WebAssembly.Memory, pages: number): boolean {
  try {
    memory.grow(pages);
    return true;
  } catch {
    return false;
  }
}

/** `(module (import "h" "f" (func <type>)) (export "f" (func 0)))` */
function wrapperOf(type: number[]): WebAssembly.Module {
  // prettier-ignore
  return new WebAssembly.Module(new Uint8Array([
    0, 97, 115, 109, 1, 0, 0, 0,
    1, type.length + 2, 1, 96, ...type,
    2, 7, 1, 1, 104, 1, 102, 0, 0,
    7, 5, 1, 1, 102, 0, 0,
  ]));
}

const I32 = 127;
const C_FUNCTION = wrapperOf([1, I32, 1, I32]);
const CONTINUATION = wrapperOf([3, I32, I32, I32, 1, I32]);
const HOOK = wrapperOf([2, I32, I32, 0]);
const WARNER = wrapperOf([3, I32, I32, I32, 0]);
const WRITER = wrapperOf([4, I32, I32, I32, I32, 1, I32]);

function addToTable(api: LuaApi, wrapper: WebAssembly.Module, body: (...args: number[]) => unknown): number {
  const table = api.__indirect_function_table;
  const index = table.grow(1);
  table.set(index, new WebAssembly.Instance(wrapper, { h: { f: body } }).exports.f);
  return index;
}

/** Makes a JavaScript function callable as a `lua_CFunction`, and returns its index. */
export function addCFunction(api: LuaApi, body: (L: State) => number): number {
  return addToTable(api, C_FUNCTION, body);
}

/** The same for a `lua_KFunction`, without which `lua_callk` cannot yield. */
export function addContinuation(api: LuaApi, body: (L: State) => number): number {
  return addToTable(api, CONTINUATION, body);
}

/** The same for a `lua_Hook`. */
export function addHook(api: LuaApi, body: (L: State, record: Pointer) => void): number {
  return addToTable(api, HOOK, body);
}

/** The same for a `lua_WarnFunction`. */
export function addWarner(
  api: LuaApi,
  body: (data: Pointer, piece: Pointer, hasMore: number) => void,
): number {
  return addToTable(api, WARNER, body);
}

/** The same for a `lua_Writer`. */
export function addWriter(api: LuaApi, body: (L: State, bytes: Pointer, size: number) => number): number {
  return addToTable(api, WRITER, body);
}
