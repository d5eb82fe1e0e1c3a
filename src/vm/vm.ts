import { createDump, type Dump } from "./dump.js";
import { Guard, type VmLimits } from "./guard.js";
import { Halt } from "./halt.js";
import { addCompatMath, COMPAT_MATH, compatMath } from "./wasmoon/compat-math.js";
import { addCFunction, addWarner, LONG_JUMP } from "./wasmoon/instance.js";
import { stripLocals } from "./wasmoon/locals.js";
import {
  DebugField,
  GLOBALS_REFERENCE,
  LUA_OK,
  LUA_YIELD,
  type LuaApi,
  LuaType,
  type Pointer,
  readCString,
  REGISTRY_INDEX,
  type State,
} from "./wasmoon/lua-api.js";
import {
  firstUpvalueOf,
  pushHalves,
  slotAt,
  stackSizeOf,
  StateField,
  Tag,
  tagOf,
  TYPE_MASK,
} from "./wasmoon/state-layout.js";
import { arrayPartOf, countPlainKeys, findField, isFlat } from "./wasmoon/table-layout.js";
import { LIBRARY_NAME } from "./wasmoon/traceback.js";

export { Halt };

/** Reads its arguments from the VM's stack, pushes its results, and returns how many those are. */
export type HostFunction = () => number;

/** An error that Lua raised and nothing in Lua caught. The VM is still sound. */
export class LuaError extends Error {
  override name = "LuaError";
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** A VM's state at one moment. A new VM that starts from a copy of it skips the work that led there. */
export interface VmImage {
  readonly L: State;
  /** C's variables, which lie below its stack, and the heap, which lies above. */
  readonly data: Uint8Array;
  readonly heap: Uint8Array;
  readonly functionNames: readonly string[];
}

/** Every room and bot loads the same code, and bytecode loads several times as fast as text. */
const compiled = new WeakMap<Uint8Array, { name: string; bytecode: Uint8Array }>();

/** It is let go between bursts of compiling, since a large file leaves it large. */
let spareCompiler: WeakRef<{ vm: Vm; dump: Dump }> | undefined;

const SCRATCH_BYTES = 4096;
const LONG_STRING_BYTES = 65_536;
/** Of UTF-8, for one unit of UTF-16. */
const MOST_BYTES_PER_UNIT = 3;

const halves = new Int32Array(2);
const whole = new BigInt64Array(halves.buffer);
const float = new Float64Array(halves.buffer);

/** A safe integer as Lua's C API takes it. `BigInt()` would be a call into the engine's run time. */
export function toBigInt(value: number): bigint {
  halves[0] = value;
  halves[1] = Math.floor(value / 2 ** 32);
  return whole[0];
}

function numberIn(words: Uint32Array, slot: Pointer): number | undefined {
  const tag = tagOf(words, slot);
  if (tag !== Tag.integer && tag !== Tag.float) return undefined;
  const low = words[slot >> 2];
  const high = words[(slot >> 2) + 1] | 0;
  if (tag === Tag.integer) return high === low >> 31 ? low | 0 : high * 2 ** 32 + low;
  halves[0] = low;
  halves[1] = high;
  return float[0];
}

/** One Lua 5.4 state in a WebAssembly instance of its own: dropping it frees everything. */
export class Vm {
  readonly api: LuaApi;
  readonly guard: Guard;
  /** The coroutine whose stack is in use: the one that called the running host function, or the main one. */
  L: State;
  /** Where the C API writes a size or a flag for us. */
  readonly outParameter: Pointer;
  /**
   * With this, another VM compiles all code, once for the process. The addresses of this one's tables, which decide
   * the order of `pairs`, are then the same whether or not the process has compiled that code before.
   */
  compiler: WebAssembly.Module | undefined = undefined;
  /** False while Lua runs that a checkpoint will undo, since what the host kept of it would then be gone. */
  mayKeep = true;
  /** Makes the function that was pushed by a name. */
  findFunction: ((name: string) => HostFunction) | undefined = undefined;
  /** How often Lua has called a host function, or read the system's clock. */
  hostCalls = 0;
  private readonly scratch: Pointer;
  private readonly globals: Pointer;
  private readonly hostFunctions: (HostFunction | string)[];
  private readonly functionNames: string[] = [];
  private readonly dispatcher: number;
  private cStrings = new Map<string, Pointer>();
  private spare: { thread: State; reference: number } | undefined;
  private isRetired = false;
  private byteView: Uint8Array;
  private wordView: Uint32Array;

  constructor(module: WebAssembly.Module, limits?: VmLimits, unixTime = Date.now, image?: VmImage) {
    this.guard = new Guard(module, limits, () => (this.hostCalls++, unixTime()));
    const api = (this.api = this.guard.api);
    this.byteView = new Uint8Array(api.memory.buffer);
    this.wordView = new Uint32Array(api.memory.buffer);
    this.outParameter = api.malloc(4);
    this.scratch = api.malloc(SCRATCH_BYTES);
    this.dispatcher = addCFunction(api, (L) => this.dispatch(L));
    this.hostFunctions = image?.functionNames.slice() ?? [];
    this.L = image?.L ?? api.luaL_newstate();
    if (image === undefined) {
      this.words()[(this.L + StateField.extraSpace) >> 2] = 0;
      api.luaL_openlibs(this.L);
      addCompatMath(this);
    } else {
      this.byteView.set(image.data);
      this.byteView.set(image.heap, api.emscripten_stack_get_base());
    }
    this.pushRetained(GLOBALS_REFERENCE);
    this.globals = api.lua_topointer(this.L, -1);
    api.lua_settop(this.L, -2);
  }

  /** For a VM that is at rest, has only named functions, and fits its first memory. */
  takeImage(): VmImage {
    const { api, L } = this;
    const memory = this.memory();
    // A page that is never written takes no real memory.
    const used = (bytes: Uint8Array): Uint8Array =>
      bytes.slice(0, bytes.findLastIndex((byte) => byte !== 0) + 1);
    const data = memory.slice(0, api.emscripten_stack_get_end());
    return {
      L,
      data,
      heap: used(memory.subarray(api.emscripten_stack_get_base())),
      functionNames: this.functionNames,
    };
  }

  /** Pops the list that wasmoon/build/fast-calls.js needs for `Vector` and `type`. The list must never change. */
  useFastCalls(): void {
    const list = this.api.lua_topointer(this.L, -1);
    this.retain();
    this.words()[(this.L + StateField.extraSpace) >> 2] = arrayPartOf(this.words(), list);
  }

  /** An error in a finalizer has no caller to go to, so Lua makes a warning of it. `warn` must not enter Lua. */
  onWarning(warn: (text: string) => void): void {
    let text = "";
    const warner = addWarner(this.api, (_, piece, hasMore) => {
      text += readCString(this.api, piece);
      if (hasMore !== 0) return;
      warn(text);
      text = "";
    });
    this.api.lua_setwarnf(this.L, warner, 0);
  }

  /** The whole memory. Growing it empties older views, so this must be asked for after any allocation. */
  memory(): Uint8Array {
    if (this.byteView.length === 0) this.byteView = new Uint8Array(this.api.memory.buffer);
    return this.byteView;
  }

  words(): Uint32Array {
    if (this.wordView.length === 0) this.wordView = new Uint32Array(this.api.memory.buffer);
    return this.wordView;
  }

  /** What the last C function that was given `outParameter` wrote there. */
  outValue(): number {
    return this.words()[this.outParameter >> 2];
  }

  /** The number of keys of the table at an index, unless it has an array part or a metatable. */
  countPlainKeys(index: number): number | undefined {
    return countPlainKeys(this.memory(), this.words(), this.api.lua_topointer(this.L, index));
  }

  /** Whether the table at an index holds only booleans, numbers and strings. */
  isFlat(index: number): boolean {
    return isFlat(this.memory(), this.words(), this.api.lua_topointer(this.L, index));
  }

  /** Replaces the function on top of the stack with its source, its first line and its last. */
  locate(): void {
    const { api, L, scratch } = this;
    api.lua_getinfo(L, this.cString(">S"), scratch);
    const words = this.words();
    const first = words[(scratch + DebugField.lineDefined) >> 2] | 0;
    const last = words[(scratch + DebugField.lastLineDefined) >> 2] | 0;
    api.lua_pushstring(L, words[(scratch + DebugField.source) >> 2]);
    this.pushInteger(first);
    this.pushInteger(last);
  }

  /** A C string that lasts as long as the VM: for names, of which there is a fixed number. */
  cString(text: string): Pointer {
    let pointer = this.cStrings.get(text);
    if (pointer === undefined) {
      this.checkMayKeep();
      pointer = this.allocate(text.length * MOST_BYTES_PER_UNIT + 1);
      this.memory()[pointer + this.writeText(text, pointer)] = 0;
      this.cStrings.set(text, pointer);
    }
    return pointer;
  }

  /** As `lua_gettop`. This and the next two methods use the memory, since each VM's exports are slow to call when it has been idle. */
  top(): number {
    return stackSizeOf(this.words(), this.L);
  }

  pushInteger(value: number): void {
    pushHalves(this.words(), this.L, Tag.integer, value, Math.floor(value / 2 ** 32));
  }

  pushFloat(value: number): void {
    float[0] = value;
    pushHalves(this.words(), this.L, Tag.float, halves[0], halves[1]);
  }

  pushText(text: string): void {
    if (text.length * MOST_BYTES_PER_UNIT > SCRATCH_BYTES) this.pushBytes(encoder.encode(text));
    else this.api.lua_pushlstring(this.L, this.scratch, this.writeText(text, this.scratch));
  }

  /** Pushes `bytes[from, to)`, which must not be part of the VM's own memory. */
  pushBytes(bytes: Uint8Array, from = 0, to = bytes.length): void {
    const size = to - from;
    const pointer = size <= SCRATCH_BYTES ? this.scratch : this.allocate(size);
    const memory = this.memory();
    if (size > 32) memory.set(bytes.subarray(from, to), pointer);
    else for (let index = 0; index < size; index++) memory[pointer + index] = bytes[from + index];
    if (pointer === this.scratch) this.api.lua_pushlstring(this.L, pointer, size);
    else {
      try {
        this.api.lua_pushlstring(this.L, pointer, size);
      } finally {
        this.api.free(pointer);
      }
    }
  }

  /** A view of a string on the stack, good until Lua next allocates. */
  bytesAt(index: number): Uint8Array {
    const pointer = this.api.lua_tolstring(this.L, index, this.outParameter);
    const size = this.outValue();
    // Copying it will take the host time, and burn no fuel.
    if (size > LONG_STRING_BYTES) this.guard.check();
    return this.memory().subarray(pointer, pointer + size);
  }

  textAt(index: number): string {
    return decoder.decode(this.bytesAt(index));
  }

  numberAt(index: number): number | undefined {
    const words = this.words();
    return numberIn(words, slotAt(words, this.L, index));
  }

  /** Undefined unless the value at an index is a table that has a number of its own under this key from `intern`. */
  numberFieldAt(index: number, key: Pointer): number | undefined {
    const words = this.words();
    const slot = slotAt(words, this.L, index);
    if (tagOf(words, slot) !== Tag.table) return undefined;
    return numberIn(words, findField(this.memory(), words, words[slot >> 2], key));
  }

  /** The index itself, which is how the codec takes a message; or nothing if the value there is nil. */
  indexUnlessNil(index: number): number | undefined {
    return (this.tagAt(index) & TYPE_MASK) === Tag.nil ? undefined : index;
  }

  booleanAt(index: number): boolean {
    const tag = this.tagAt(index);
    return (tag & TYPE_MASK) !== Tag.nil && tag !== Tag.false;
  }

  /** A name stands for the function that `findFunction` makes at its first call. Only such a one can be in an image. */
  pushFunction(body: HostFunction | string): void {
    if (typeof body === "string") this.functionNames.push(body);
    this.api.lua_pushlightuserdata(this.L, this.hostFunctions.push(body) - 1);
    this.api.lua_pushcclosure(this.L, this.dispatcher, 1);
  }

  /** Pushes a table of host functions. */
  pushFunctions(functions: Record<string, HostFunction | string>): void {
    const { api, L } = this;
    api.lua_createtable(L, 0, 0);
    for (const [name, body] of Object.entries(functions)) {
      this.pushFunction(body);
      api.lua_setfield(L, -2, this.cString(name));
    }
  }

  /** Compiles text, never bytecode, and pushes the function. `code` must not change afterwards. */
  load(code: Uint8Array, name: string): void {
    const { api, L } = this;
    const bytecode = this.compiler && Vm.compile(this.compiler, code, name);
    const chunk = bytecode ?? code;
    const pointer = this.allocate(chunk.length + 1);
    this.memory().set(chunk, pointer);
    const mode = this.cString(bytecode === undefined ? "t" : "b");
    // Bytecode has its name in it.
    const chunkName = bytecode === undefined ? this.cString(name) : mode;
    const status = api.luaL_loadbufferx(L, pointer, chunk.length, chunkName, mode);
    api.free(pointer);
    if (status !== LUA_OK) {
      const error = this.popError();
      // Lua shows such a byte by its number alone.
      if (/near '<\\\d+>'$/.test(error.message))
        error.message += "; look for a no-break space or a full-width character, or save the file as UTF-8";
      throw error;
    }
  }

  /** Returns the bytecode, which is kept for every VM of the process. Throws a `LuaError` for a syntax error. */
  static compile(module: WebAssembly.Module, code: Uint8Array, name: string): Uint8Array {
    const known = compiled.get(code);
    if (known?.name === name) return known.bytecode;
    let compiler = spareCompiler?.deref();
    if (compiler === undefined) {
      const fresh = new Vm(module);
      spareCompiler = new WeakRef((compiler = { vm: fresh, dump: createDump(fresh.api) }));
    }
    const { vm, dump } = compiler;
    vm.load(code, name);
    if (name === LIBRARY_NAME) stripLocals(vm.words(), vm.api.lua_topointer(vm.L, -1));
    const bytecode = dump(vm.L);
    vm.api.lua_settop(vm.L, 0);
    compiled.set(code, { name, bytecode });
    return bytecode;
  }

  /** Pops a value into the registry, and returns its key there. */
  retain(): number {
    this.checkMayKeep();
    return this.api.luaL_ref(this.L, REGISTRY_INDEX);
  }

  pushRetained(reference: number): void {
    this.api.lua_rawgeti(this.L, REGISTRY_INDEX, toBigInt(reference));
  }

  /** The address of a short string that lasts as long as the VM, for use as a key. */
  intern(text: string): Pointer {
    this.pushText(text);
    const pointer = this.api.lua_topointer(this.L, -1);
    this.retain();
    return pointer;
  }

  /** `name` is from `intern`. This runs no Lua. */
  hasGlobal(name: Pointer): boolean {
    const words = this.words();
    return (tagOf(words, findField(this.memory(), words, this.globals, name)) & TYPE_MASK) !== Tag.nil;
  }

  /** Calls the function that is on the stack below its arguments. */
  call(args: number, results: number): void {
    if (this.run(undefined, args, results) !== LUA_OK) throw this.popError();
  }

  /**
   * As `call`, in a coroutine and with no results. If that fails or yields, it returns false, and pushes the
   * coroutine and its error. Making a coroutine costs as much as a small handler, so one that ends is used again.
   */
  start(args: number): boolean {
    const { api, L } = this;
    const spare = this.spare ?? { thread: api.lua_newthread(L), reference: this.retain() };
    this.spare = undefined;
    this.isRetired = false;
    api.lua_xmove(L, spare.thread, args + 1);
    const status = this.run(spare.thread, args, 0);
    if (status === LUA_OK && !this.isRetired && this.spare === undefined) {
      this.spare = spare;
      return true;
    }
    if (status !== LUA_OK) this.pushRetained(spare.reference);
    if (status === LUA_YIELD) api.lua_pushnil(L);
    else if (status !== LUA_OK) {
      api.lua_xmove(spare.thread, L, 1);
      this.guard.noteFailure(spare.thread);
    }
    api.luaL_unref(L, REGISTRY_INDEX, spare.reference);
    return status === LUA_OK;
  }

  /** Keeps the coroutine that `start` is running from being used again. */
  retireCoroutine(): void {
    this.isRetired = true;
  }

  /** Returns a function that puts Lua back as it is now. The same C functions must be running at both times. */
  checkpoint(): () => void {
    const [memory, cStrings, spare] = [this.memory().slice(), new Map(this.cStrings), this.spare];
    return () => {
      this.memory().set(memory);
      [this.cStrings, this.spare] = [cStrings, spare];
    };
  }

  private checkMayKeep(): void {
    if (!this.mayKeep)
      throw new Error("a replay cannot compute this yet, since the room has not needed it so far");
  }

  /** The one way into Lua. */
  private run(thread: State | undefined, args: number, results: number): number {
    const { api, L, guard } = this;
    try {
      guard.enter(thread ?? L);
      const status =
        thread === undefined
          ? api.lua_pcallk(L, args, results, 0, 0, 0)
          : api.lua_resume(thread, L, args, this.outParameter);
      guard.leave();
      return status;
    } catch (thrown) {
      // Whatever came through a protected call has left Lua's own frames half unwound.
      throw guard.haltFor(thrown);
    }
  }

  /** Returns the number of bytes. A buffer for each short text would cost more than encoding it. */
  private writeText(text: string, to: Pointer): number {
    return encoder.encodeInto(text, this.memory().subarray(to, to + text.length * MOST_BYTES_PER_UNIT))
      .written;
  }

  private tagAt(index: number): number {
    const words = this.words();
    return tagOf(words, slotAt(words, this.L, index));
  }

  private popError(): LuaError {
    const isText = this.api.lua_type(this.L, -1) === LuaType.String;
    const error = new LuaError(isText ? this.textAt(-1) : "the error is not a string");
    this.api.lua_settop(this.L, -2);
    return error;
  }

  private allocate(size: number): Pointer {
    const pointer = this.api.malloc(size);
    if (pointer === 0) throw new LuaError("not enough memory");
    return pointer;
  }

  private makeFunction(index: number, name: string): HostFunction {
    const isMath = name.startsWith(COMPAT_MATH);
    return (this.hostFunctions[index] = isMath
      ? compatMath(this)[name.slice(COMPAT_MATH.length)]
      : this.findFunction!(name));
  }

  private dispatch(L: State): number {
    const outer = this.L;
    this.L = L;
    this.hostCalls++;
    this.guard.sampler?.enterHost();
    try {
      const index = firstUpvalueOf(this.words(), L);
      const body = this.hostFunctions[index];
      const results = (typeof body === "string" ? this.makeFunction(index, body) : body)();
      this.guard.afterHostCall();
      return results;
    } catch (thrown) {
      this.guard.afterHostCall();
      if (passesThroughLua(thrown)) throw thrown;
      // Any other exception would unwind Lua's frames behind its back, so it becomes a Lua error.
      this.api.luaL_where(L, 1);
      this.pushText(thrown instanceof Error ? thrown.message : String(thrown));
      this.api.lua_concat(L, 2);
      return this.api.lua_error(L);
    } finally {
      this.L = outer;
    }
  }
}

export function passesThroughLua(thrown: unknown): boolean {
  if (thrown === LONG_JUMP || thrown instanceof Halt) return true;
  return thrown instanceof WebAssembly.RuntimeError || isStackOverflow(thrown);
}

/** It can strike anywhere, in the middle of Lua's own code too. Firefox has another name and text for it. */
function isStackOverflow(thrown: unknown): boolean {
  if (thrown instanceof RangeError) return thrown.message.startsWith("Maximum call stack size");
  return thrown instanceof Error && thrown.name === "InternalError";
}
