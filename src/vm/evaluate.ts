import { luaModule } from "./node.js";
import { LIBRARY_NAME } from "./wasmoon/traceback.js";
import { Vm } from "./vm.js";

const LIMITS = { runSeconds: 2, memoryBytes: 256 * 1024 * 1024 };

/**
 * Runs a chunk in a fresh VM, which reaches no file or process, and returns the string that it returns.
 * Throws `Halt` for one that runs away.
 */
export function evaluateLua(source: string, inputs: Uint8Array[], limits = LIMITS): string {
  // Lua seeds `math.random` and the order of `pairs` from the time, and every worker and release must get the same result.
  const vm = new Vm(luaModule(), limits, () => 0);
  vm.load(new TextEncoder().encode(source), LIBRARY_NAME);
  vm.api.luaL_checkstack(vm.L, inputs.length, 0);
  for (const input of inputs) vm.pushBytes(input);
  vm.call(inputs.length, 1);
  return vm.textAt(-1);
}
