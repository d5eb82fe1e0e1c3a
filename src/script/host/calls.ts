import { isThenable } from "../../core/js/typed.js";
import type { Log } from "../../core/log.js";
import type { Call } from "../../api/host/shapes.js";
import type { Budget } from "../../vm/guard.js";
import { type LuaApi, LuaType } from "../../vm/wasmoon/lua-api.js";
import { Halt, passesThroughLua, type Vm } from "../../vm/vm.js";
import type { Script } from "../script.js";
import { TypeMismatch, reportOf } from "./errors.js";
import type { HostEvent, HostRoute } from "./events.js";
import type { HostModule } from "./host-module.js";
import type { Objects } from "./objects.js";
import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

/** A promise's only reference to its script. It is cleared when the script ends. */
interface ScriptRef {
  route: HostRoute | undefined;
  /** Gets a rejection that comes after the script has ended. */
  log: Log;
}

/** This is outside the class so that a promise that never settles does not keep an ended script in memory. */
function resumeWhenSettled(ref: ScriptRef, call: Call, callId: number, promise: PromiseLike<unknown>): void {
  Promise.resolve(promise).then(
    (value) => ref.route?.send({ type: "hostResult", callId, values: [value] }),
    (reason: unknown) => {
      const report = `${call.name}: ${reportOf(reason)}`;
      if (ref.route === undefined) ref.log("error", `After its script had ended, ${report}`);
      else ref.route.send({ type: "hostResult", callId, values: [], problem: report });
    },
  );
}

function describeArgument({ name, role }: Call, position: number): string {
  if (role === "function" || role === "constructor") return `bad argument #${position + 1} to ${name}`;
  if (position === 0) return role === "method" ? `bad object for ${name}` : name;
  return role === "method" ? `bad argument #${position} to ${name}` : `bad value for ${name}`;
}

/** Calls from Lua into the host's code. */
export class Calls {
  /** How many host calls are running, one inside another. */
  depth = 0;
  /** Set while a transaction's function runs, which may make only pure calls. */
  isIntercepted = false;
  private readonly vm: Vm;
  private readonly api: LuaApi;
  private readonly byId: Call[] = [];
  private readonly ref: ScriptRef;
  /** The calls whose promises are pending. One that a load or a save waits for has that callback's time, for pushing its result too. */
  private readonly waiting = new Map<number, { call: Call; budget: Budget | undefined }>();
  private lastCallId = 0;

  constructor(
    private readonly script: Script,
    private readonly hostModule: HostModule,
    private readonly objects: Objects,
    private readonly reader: Reader,
    private readonly writer: Writer,
    private readonly route: HostRoute,
    log: Log,
  ) {
    this.vm = script.vm;
    this.api = script.vm.api;
    this.ref = { route, log };
  }

  /** Pushes the function that makes a call. */
  push(call: Call): void {
    const { script } = this;
    const id = this.byId.push(call) - 1;
    if (call.role === "getter") return this.vm.pushFunction(() => this.get(call));
    const run = (): number =>
      script.isLoading || this.isIntercepted ? this.atTopLevel(id) : this.perform(call);
    this.vm.pushFunction(call.role === "constructor" ? () => this.dropClass(call) ?? run() : run);
  }

  /** Lua calls this with an id from `atTopLevel`, and the arguments. */
  performById(): number {
    return this.perform(this.takeId());
  }

  checkById(): number {
    const { reader } = this;
    const call = this.takeId();
    reader.onlyChecks = true;
    try {
      this.readArguments(call);
      return 0;
    } finally {
      reader.onlyChecks = false;
    }
  }

  callOf(callId: number): Call {
    return this.waiting.get(callId)!.call;
  }

  /** Resumes the coroutine that waits for a promise. */
  settle({ callId, values, problem }: HostEvent & { type: "hostResult" }): void {
    const { hostModule } = this;
    const { call, budget } = this.waiting.get(callId)!;
    const push = (): void => {
      if (problem !== undefined) return this.resumeWithError(callId, problem);
      this.pushSettle(callId, true);
      const mismatch = this.pushResult(call, values[0]);
      if (mismatch === undefined) hostModule.call(call.result === undefined ? 2 : 3, 0);
      else hostModule.enter(() => this.resumeWithError(callId, mismatch));
    };
    const resume = (): void => this.script.pendingWork.endWait(-callId, () => hostModule.enter(push));
    this.waiting.delete(callId);
    if (budget === undefined) resume();
    else this.vm.guard.allow(budget, resume);
  }

  close(): void {
    this.ref.route = undefined;
  }

  private perform(call: Call): number {
    const { body } = call;
    const { route } = this;
    const args = this.readArguments(call);
    if (call.isAsync) this.expectToWait(call);
    let value: unknown;
    this.depth++;
    try {
      value = route.call === undefined ? body(...args) : route.call(call, args);
    } catch (thrown) {
      return this.fail(call, thrown);
    }
    return this.succeed(call, value);
  }

  /**
   * A quicker `perform` for getters. Only the object's own metatable calls a getter, so the argument needs no
   * check.
   */
  private get(call: Call): number {
    const { body } = call;
    const object = this.objects.at(1)?.cell.object;
    if (object === undefined || this.route.call !== undefined) return this.perform(call);
    let value: unknown;
    this.depth++;
    try {
      value = body(object);
    } catch (thrown) {
      return this.fail(call, thrown);
    }
    return this.succeed(call, value);
  }

  private succeed(call: Call, value: unknown): number {
    this.depth--;
    if (isThenable(value)) return this.wait(call, value);
    this.expectRunning();
    const problem = this.pushResult(call, value);
    if (problem !== undefined) return this.hostModule.raise(problem);
    return call.result === undefined ? 0 : 1;
  }

  private fail(call: Call, thrown: unknown): number {
    this.depth--;
    if (thrown instanceof Halt) throw thrown;
    this.expectRunning();
    return this.hostModule.raise(`${call.name}: ${reportOf(thrown)}`);
  }

  /** A callback may have halted the VM, and then the Lua code that called the host must not continue. */
  private expectRunning(): void {
    if (!this.script.isRunning) throw new Halt("the script ended during a call to the host");
  }

  private readArguments(call: Call): unknown[] {
    const { reader, hostModule } = this;
    const { parameters } = call;
    if (this.api.lua_gettop(this.vm.L) > parameters.length) this.raiseTooManyArguments(call);
    // oxlint-disable-next-line unicorn/no-new-array -- `Array.from` would cost more than the whole call.
    const args = new Array<unknown>(parameters.length);
    let position = 0;
    try {
      for (; position < parameters.length; position++)
        args[position] = reader.read(parameters[position], position + 1);
    } catch (thrown) {
      if (!(thrown instanceof TypeMismatch)) throw thrown;
      const lacksObject = call.role === "method" && position === 0 && this.objects.at(1) === undefined;
      hostModule.raise(
        thrown.about(describeArgument(call, position)) + (lacksObject ? "; call it with a colon" : ""),
      );
    }
    return args;
  }

  private raiseTooManyArguments({ name, role, parameters }: Call): void {
    const own = role === "method" ? 1 : 0;
    const [wanted, given] = [parameters.length - own, this.api.lua_gettop(this.vm.L) - own];
    const hasColon = role === "function" && this.api.lua_type(this.vm.L, 1) === LuaType.Table;
    const takes = `${name} takes ${wanted} argument${wanted === 1 ? "" : "s"}, not ${given}`;
    this.hostModule.raise(hasColon ? `${takes}; call it with a dot` : takes);
  }

  /** Returns the problem, if there is one. */
  private pushResult(call: Call, value: unknown): string | undefined {
    try {
      if (call.result !== undefined) this.writer.push(call.result, value);
      return undefined;
    } catch (thrown) {
      if (thrown instanceof TypeMismatch) return thrown.about(`bad result of ${call.name}`);
      if (passesThroughLua(thrown)) throw thrown;
      // A JavaScript getter on the result has thrown.
      return `${call.name}: ${reportOf(thrown)}`;
    }
  }

  private dropClass({ name }: Call): number | undefined {
    if (this.api.lua_type(this.vm.L, 1) !== LuaType.Table)
      return this.hostModule.raise(`call ${name} with a colon`);
    this.dropFirst();
    return undefined;
  }

  private takeId(): Call {
    const call = this.byId[this.vm.numberAt(1)!];
    this.dropFirst();
    return call;
  }

  private dropFirst(): void {
    this.api.lua_rotate(this.vm.L, 1, -1);
    this.api.lua_settop(this.vm.L, -2);
  }

  private atTopLevel(id: number): number {
    const { api, vm, hostModule } = this;
    const call = this.byId[id];
    hostModule.push("atTopLevel");
    vm.pushInteger(id);
    vm.pushText(call.name);
    api.lua_pushboolean(vm.L, call.isPure ? 1 : 0);
    api.lua_rotate(vm.L, 1, 4);
    hostModule.callYieldable(api.lua_gettop(vm.L) - 1);
    return call.result === undefined ? 0 : 1;
  }

  /**
   * Raises an error if the caller cannot wait. It runs before the `async` function, so that a refused call has no
   * effect.
   */
  private expectToWait({ name }: Call): void {
    this.hostModule.push("expectToWait");
    this.vm.pushText(name);
    this.hostModule.callYieldable(1);
  }

  private wait(call: Call, promise: PromiseLike<unknown>): number {
    const callId = ++this.lastCallId;
    this.waiting.set(callId, { call, budget: this.vm.guard.budgets.get(this.vm.L) });
    this.script.pendingWork.addWait(-callId);
    resumeWhenSettled(this.ref, call, callId, promise);
    this.expectRunning();
    this.hostModule.push("wait");
    this.vm.pushText(call.name);
    this.vm.pushInteger(callId);
    return this.hostModule.callYieldable(2);
  }

  private resumeWithError(callId: number, report: string): void {
    this.pushSettle(callId, false);
    this.vm.pushText(report);
    this.hostModule.call(3, 0);
  }

  private pushSettle(callId: number, ok: boolean): void {
    this.hostModule.push("settle");
    this.vm.pushInteger(callId);
    this.api.lua_pushboolean(this.vm.L, ok ? 1 : 0);
  }
}
