// Loads the Lua library into a VM. That is the same for every room, so a process does it once, and each room starts
// from a copy of the result.

import { type HostFunction, Vm, type VmImage } from "../vm/vm.js";
import { LIBRARY_NAME } from "../vm/wasmoon/traceback.js";
import { randomInt31 } from "./random.js";

/** Lua in WebAssembly, and a room's or a client's part of `lua/`. */
export interface Runtime {
  module: WebAssembly.Module;
  library: Uint8Array;
  /** A chunk that the library loads when it first needs it. */
  part: (name: string) => Uint8Array;
  /** Many scripts will run on it, so they share an image of the library, and their bytecode. */
  isShared?: boolean;
}

/** The functions that loading needs. No other is called before the library's entry `begin`. */
export function libraryFunctions(vm: Vm, runtime: Runtime): Record<string, HostFunction | undefined> {
  return {
    compilePart: () => (vm.load(runtime.part(vm.textAt(1)), LIBRARY_NAME), 1),
    bind: () => (vm.pushFunction([1, 2, 3, 4].map((index) => vm.textAt(index)).join("/")), 1),
  };
}

/** Reads the name that `bind` has given to a declared call. */
export function declaredCallNamed(
  name: string,
): [service: string, key: string, parameters: string, results: string] | undefined {
  return name.includes("/") ? (name.split("/") as [string, string, string, string]) : undefined;
}

/** Leaves the library's entries on the stack. `hostNames` are the functions of `tidewire.Host`. */
export function loadLibrary(vm: Vm, runtime: Runtime, hostNames: string[]): void {
  vm.load(runtime.library, LIBRARY_NAME);
  vm.pushFunction("compilePart");
  vm.call(1, 1);
  vm.pushFunctions(Object.fromEntries([...hostNames, "bind"].map((name) => [name, name])));
  vm.call(1, 1);
  vm.api.lua_getfield(vm.L, -1, vm.cString("fastCalls"));
  vm.useFastCalls();
}

const images = new WeakMap<Runtime, VmImage>();

/** The state after `loadLibrary`, if the runtime is shared. */
export function imageOf(runtime: Runtime, listHostNames: () => string[]): VmImage | undefined {
  if (!runtime.isShared || images.has(runtime)) return images.get(runtime);
  // Lua seeds its hashes from the time. With a seed that they could guess, players could send keys that all collide.
  const vm = new Vm(runtime.module, undefined, () => randomInt31() * 1000);
  vm.compiler = runtime.module;
  vm.findFunction = (name) => {
    const found = libraryFunctions(vm, runtime)[name];
    if (found === undefined)
      throw new Error(`The library called ${name} as it loaded, which every room would inherit`);
    return found;
  };
  loadLibrary(vm, runtime, listHostNames());
  images.set(runtime, vm.takeImage());
  return images.get(runtime);
}
