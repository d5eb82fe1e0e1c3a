import { readFileSync } from "node:fs";
import type { Script } from "../../script/script.js";
import { FunctionTable } from "../../vm/function-table.js";
import { builtFile } from "../../vm/node.js";
import { pushValue, readValue } from "../../vm/values.js";
import type { State } from "../../vm/wasmoon/lua-api.js";
import { LIBRARY_NAME } from "../../vm/wasmoon/traceback.js";

/** One call on a coroutine's stack. */
export interface Level {
  thread: State;
  level: number;
}

export interface ShownValue {
  name?: string;
  value: string;
  type: string;
  /** The number by which Lua knows the value's parts, or 0. */
  container: number;
  length?: number;
}

/** The functions of variables.lua. */
interface Calls {
  scopes(at: Level): { name: string; container: number }[];
  list(container: number, filter: string | undefined, start: number, count: number): ShownValue[];
  set(at: Level, container: number, name: string, code: string): ShownValue;
  evaluate(at: Level, code: string): ShownValue;
  holds(at: Level, condition: string): boolean;
  format(at: Level, message: string): string;
  collect(): void;
  forget(): void;
}

const EXPRESSION_SECONDS = 1;

let library: Uint8Array | undefined;

/** Runs variables.lua in a script's VM. Until its first use it adds nothing to that VM. */
export class Variables {
  /** The debugger's own Lua is running, and what that calls must not stop. */
  isRunning = false;
  private loaded: { thread: State; calls: FunctionTable<keyof Calls> } | undefined;
  private restore: (() => void) | undefined;

  /** With `leavesNoTrace`, `undo` takes back all that has been done to Lua since the last `undo`. */
  constructor(
    private readonly script: Script,
    private readonly leavesNoTrace: boolean,
  ) {}

  /** Throws a `LuaError` for an error in an expression. */
  call<Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>): ReturnType<Calls[Name]> {
    const { vm } = this.script;
    const outer = vm.L;
    let result: unknown;
    if (this.leavesNoTrace) this.restore ??= vm.checkpoint();
    this.isRunning = true;
    vm.guard.endInterruption();
    try {
      this.script.runTyped(EXPRESSION_SECONDS, () => {
        const { thread, calls } = (this.loaded ??= this.load());
        vm.L = thread;
        calls.push(name);
        for (const arg of args) this.push(arg);
        vm.mayKeep = !this.leavesNoTrace;
        vm.call(vm.api.lua_gettop(thread) - 1, 1);
        result = readValue(vm, 1);
        vm.api.lua_settop(thread, 0);
      });
    } finally {
      // Each expression has its own time, and an endless one must not end the game's code in which it was evaluated.
      vm.guard.endInterruption();
      vm.L = outer;
      vm.mayKeep = true;
      this.isRunning = false;
    }
    return result as ReturnType<Calls[Name]>;
  }

  undo(): void {
    if (this.restore === undefined) return;
    this.restore();
    this.restore = this.loaded = undefined;
  }

  private push(arg: Level | string | number | undefined): void {
    const { vm } = this.script;
    if (typeof arg !== "object") return pushValue(vm, arg);
    vm.api.lua_pushthread(arg.thread);
    vm.api.lua_xmove(arg.thread, vm.L, 1);
    vm.pushInteger(arg.level);
  }

  private load(): NonNullable<Variables["loaded"]> {
    const { vm } = this.script;
    const thread = vm.api.lua_newthread(vm.L);
    vm.retain();
    vm.L = thread;
    vm.load((library ??= readFileSync(builtFile("debugger/variables.lua"))), LIBRARY_NAME);
    vm.call(0, 1);
    vm.api.luaopen_debug(thread);
    vm.call(1, 1);
    return { thread, calls: new FunctionTable(vm) };
  }
}
