import { luaModule } from "./node.js";
import { Vm } from "./vm.js";

/** Runs a chunk in a fresh VM, which reaches no file or process, and returns the string that it returns. */
export function evaluateLua(source: string, inputs: Uint8Array[]): string {
  const vm = new Vm(luaModule());
  vm.load(new TextEncoder().encode(source), "=tidewire");
  vm.api.luaL_checkstack(vm.L, inputs.length, 0);
  for (const input of inputs) vm.pushBytes(input);
  vm.call(inputs.length, 1);
  return vm.textAt(-1);
}
