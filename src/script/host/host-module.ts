import { FunctionTable } from "../../vm/function-table.js";
import { addContinuation } from "../../vm/wasmoon/instance.js";
import type { HostFunction, Vm } from "../../vm/vm.js";
import type { Script } from "../script.js";

/** The members of `lua/runtime/host.lua`. */
type Member =
  | "atTopLevel"
  | "call"
  | "expectToWait"
  | "functionOf"
  | "handleOf"
  | "logError"
  | "metatable"
  | "objects"
  | "raise"
  | "release"
  | "settle"
  | "start"
  | "wait";

/** Calls into `lua/runtime/host.lua`, which is the Lua half of the host objects. */
export class HostModule {
  private readonly vm: Vm;
  private readonly members: FunctionTable<Member>;
  private readonly trampoline: number;
  private readonly continuation: number;
  private pending: (() => void) | undefined;

  constructor(
    readonly script: Script,
    native: Record<string, HostFunction>,
  ) {
    const vm = (this.vm = script.vm);
    script.push("openHost");
    vm.pushFunctions(native);
    vm.call(1, 1);
    this.members = new FunctionTable(vm);
    vm.pushFunction(() => (this.pending!(), 0));
    this.trampoline = vm.retain();
    this.continuation = addContinuation(vm.api, () => 1);
  }

  push(name: Member): void {
    this.members.push(name);
  }

  /** Calls the function that was pushed. The call is unprotected, so only code that Lua has called may use this. */
  call(args: number, results: number): void {
    this.vm.api.lua_callk(this.vm.L, args, results, 0, 0);
  }

  /**
   * Like `call`, with one result. The Lua function may yield; its result then becomes the result of the running
   * host function.
   */
  callYieldable(args: number): number {
    this.vm.api.lua_callk(this.vm.L, args, 1, 0, this.continuation);
    return 1;
  }

  /** Ends a host function with an error at the game's line. */
  raise(text: string): number {
    this.vm.api.lua_settop(this.vm.L, 0);
    this.push("raise");
    this.vm.pushText(text);
    return this.callYieldable(1);
  }

  /** Logs through the script's own error log, which limits repeated errors. */
  logError(report: string): void {
    this.enter(() => {
      this.push("logError");
      this.vm.pushText(report);
      this.call(1, 0);
    });
  }

  /**
   * Enters Lua, and runs `body` there on an empty stack, since even pushing a value can fail. It never throws:
   * it logs such a failure, and returns false.
   */
  enter(body: () => void): boolean {
    if (!this.script.isRunning) return false;
    const outer = this.pending;
    this.pending = body;
    this.vm.pushRetained(this.trampoline);
    const hasRun = this.script.enter(0);
    this.pending = outer;
    return hasRun;
  }
}
