import { type Clock, serverClock } from "../core/clock/clock.js";
import { type Log, type LogLevel, warnOnce } from "../core/log.js";
import { createClockPort, createCommonPort } from "../core/port.js";
import type { Environment, Outcome } from "../core/rpc/calls.js";
import { NetError } from "../core/rpc/net-error.js";
import type { ClientSettings } from "../core/settings.js";
import type { Scheduler, Timer } from "../core/time/scheduler.js";
import { FunctionTable } from "../vm/function-table.js";
import { LuaType } from "../vm/wasmoon/lua-api.js";
import { luaSource } from "../vm/source.js";
import { LIBRARY_NAME } from "../vm/wasmoon/traceback.js";
import { pushValue } from "../vm/values.js";
import { Halt, type HostFunction, LuaError, Vm } from "../vm/vm.js";
import { versionOf } from "./modules.js";
import type { Snapshot } from "./snapshot.js";
import { stackCodec } from "./stack-codec.js";

/** Lua in WebAssembly, and a room's or a client's part of `lua/`. */
export interface Runtime {
  module: WebAssembly.Module;
  library: Uint8Array;
  /** The modules that only a reload needs. */
  reload: Uint8Array;
}

/** Where a script's text goes. The bytes are good only during the call. */
export interface Output {
  print: (bytes: Uint8Array) => void;
  printError: (bytes: Uint8Array) => void;
  log: Log;
}

export interface ScriptOptions {
  runtime: Runtime;
  snapshot: Snapshot;
  settings: ClientSettings;
  /** For an asset that the snapshot does not hold. */
  fetchAsset?: (path: string) => Uint8Array | undefined;
  scheduler: Scheduler;
  output: Output;
  /** An integer from 0 to 2^31-1, to seed `math.random`. */
  random: () => number;
  /** The VM has crashed, or was halted by a host function, and will run nothing more. */
  onHalt: (halt: Halt) => void;
  /** Lua is about to run. */
  wake?: () => void;
}

/** A dry run stops a looping top level by itself after 2 s, and an edit takes two dry runs. */
const DRY_RUN_SECONDS = 5;

/** The library's own start is not the game's doing, however low a game sets its limits. */
export const BOOT_SECONDS = 30;

/** One VM that runs `lua/` over the port: the part that rooms and clients share. */
export class Script {
  readonly vm: Vm;
  readonly environment: Environment<number, Uint8Array>;
  readonly timers = new Map<number, Timer>();
  /** Run once, when the script ends. */
  readonly disposers: (() => void)[] = [];
  isRunning = true;
  /** True while a file's top level runs, really or in a reload's dry run. */
  isLoading = false;
  snapshot: Snapshot;
  /** A client puts its own here. */
  clock: Clock;
  /** During a reload, the other one of the old and the new snapshot. */
  private standby: Snapshot;
  private readonly unfinished = new Map<number, (hasFailed: boolean) => void>();
  private lastHandle = 0;
  private readonly updateName: number;
  /** What the entry module has returned. */
  private entries: FunctionTable | undefined;

  constructor(private readonly options: ScriptOptions) {
    const { runtime, settings, scheduler, output } = options;
    this.snapshot = this.standby = options.snapshot;
    this.clock = serverClock(scheduler);
    const protocol = { route: (id: number) => this.snapshot.protocol.route(id) };
    this.vm = new Vm(runtime.module, settings.guards);
    this.vm.onWarning(warnOnce(output.log));
    this.vm.pushText("Update");
    this.updateName = this.vm.retain();
    const codec = stackCodec(this.vm, this.halt.bind(this), settings.unknownKeys, output.log);
    this.environment = { protocol, codec, scheduler, settings, log: output.log };
  }

  /** Runs the library's entry module, with the rest of the port. */
  boot(port: Record<string, HostFunction>, host: Record<string, HostFunction> = {}): void {
    const vm = this.vm;
    this.withStartBudget(() => {
      const { library, reload } = this.options.runtime;
      vm.load(library, LIBRARY_NAME);
      vm.pushFunction(() => (vm.load(reload, LIBRARY_NAME), 1));
      vm.call(1, 1);
      vm.pushFunctions(this.commonPort());
      vm.pushFunctions({ ...this.hostFunctions(), ...host });
      vm.pushFunctions(port);
      vm.call(3, 1);
    }, BOOT_SECONDS);
    this.entries = new FunctionTable(vm);
  }

  /** Calls one of the library's functions with a table of host functions. */
  provide(name: string, functions: Record<string, HostFunction>): void {
    this.push(name);
    this.vm.pushFunctions(functions);
    this.enter(1);
  }

  /** Runs the id tables and the game's entry script, and returns the report if one of them fails. */
  load(entry: string): string | undefined {
    return this.withStartBudget(() => this.askForProblem("load", entry));
  }

  /** Gives the calls in `body` the time that a start has. */
  withStartBudget<Result>(body: () => Result, atLeast = 0): Result {
    const { startSeconds, runSeconds } = this.options.settings.guards;
    return this.vm.guard.allow(Math.max(startSeconds, runSeconds, atLeast), body);
  }

  /** Tries an edit in a dry run, and returns the report if it fails. `finishReload` must follow in the same turn. */
  prepareReload(snapshot: Snapshot): string | undefined {
    this.standby = snapshot;
    return this.withStartBudget(() => this.askForProblem("prepareReload"), DRY_RUN_SECONDS);
  }

  finishReload(takesEdit: boolean): void {
    if (!takesEdit) this.snapshot = this.standby;
    this.standby = this.snapshot;
    this.withStartBudget(() => this.call("finishReload", takesEdit));
  }

  /** Calls a global function of the game, if it defines one. `done` is called when that has ended. */
  callGame(name: string, args: unknown[], done: (hasFailed: boolean) => void): void {
    this.callReporting("callAndReport", [name, ...args], done);
  }

  /** Calls one of the library's functions with a handle, which it gives to `finished` at its end. */
  callReporting(name: string, args: unknown[], done: (hasFailed: boolean) => void): void {
    if (!this.isRunning) return done(false);
    this.unfinished.set(++this.lastHandle, done);
    this.call(name, this.lastHandle, ...args);
  }

  /** Pushes one of the library's functions. The caller pushes its arguments, and then calls `enter`. */
  push(name: string): void {
    this.options.wake?.();
    this.entries!.push(name);
  }

  /** Makes the call that was pushed, and returns whether it ended well. It never throws. */
  enter(args: number, results = 0): boolean {
    try {
      this.vm.call(args, results);
      return true;
    } catch (error) {
      if (error instanceof LuaError) this.options.output.log("error", error.message);
      else this.halt(error as Halt);
      return false;
    }
  }

  /**
   * As `enterWithMessage`, in a coroutine. Returns true if that has failed or is waiting, and then the
   * coroutine and its error are on the stack.
   */
  startWithMessage(args: number, message: number): boolean {
    this.vm.api.lua_rotate(this.vm.L, message, -1);
    try {
      return !this.vm.start(args + 1);
    } catch (error) {
      this.halt(error as Halt);
      return false;
    }
  }

  /** As `enter`, with the decoded message that is under the function as the last argument. */
  enterWithMessage(args: number, message: number): void {
    this.vm.api.lua_rotate(this.vm.L, message, -1);
    this.enter(args + 1);
  }

  /** As `defines("Update")`. It runs no Lua, since a room asks after every message that has woken it. */
  hasUpdate(): boolean {
    return this.isRunning && this.vm.hasGlobal(this.updateName);
  }

  update(seconds: number): void {
    if (!this.hasUpdate()) return;
    this.push("update");
    this.vm.api.lua_pushnumber(this.vm.L, seconds);
    this.enter(1);
  }

  /** Whether the game has this global. */
  defines(name: string): boolean {
    return this.ask("defines", [name], () => this.vm.booleanAt(-1)) === true;
  }

  /** Calls one of the library's functions with plain values. */
  call(name: string, ...args: unknown[]): void {
    this.ask(name, args, () => undefined);
  }

  /** As `call`; `read` looks at the result, on top of the stack. */
  ask<Result>(name: string, args: unknown[], read: () => Result): Result | undefined {
    if (!this.isRunning) return undefined;
    const top = this.vm.api.lua_gettop(this.vm.L);
    try {
      this.vm.api.luaL_checkstack(this.vm.L, args.length + 2, 0);
      this.push(name);
      for (const arg of args) pushValue(this.vm, arg);
    } catch (error) {
      // Making a string or a table can run the game's finalizers.
      if (error instanceof Halt) return void this.halt(error);
      // A host passed something that Lua cannot hold.
      if (error instanceof TypeError) this.vm.api.lua_settop(this.vm.L, top);
      throw error;
    }
    if (!this.enter(args.length, 1)) return undefined;
    const result = read();
    this.vm.api.lua_settop(this.vm.L, -2);
    return result;
  }

  /** The argument at a stack index as a message for the codec, or nothing for nil. */
  messageAt(index: number): number | undefined {
    return this.vm.api.lua_type(this.vm.L, index) > LuaType.Nil ? index : undefined;
  }

  /** Ends a host function with the outcome of a send. */
  returnOutcome(outcome: Outcome): number {
    if (typeof outcome === "number") this.vm.pushInteger(outcome);
    else this.vm.pushText(outcome);
    return 1;
  }

  /** Ends a host function with a plain value. */
  returnValue(value: unknown): number {
    pushValue(this.vm, value);
    return 1;
  }

  /** Ends a host function with these numbers, as floats. */
  returnFloats(...numbers: number[]): number {
    for (const number of numbers) this.vm.api.lua_pushnumber(this.vm.L, number);
    return numbers.length;
  }

  dispose(): void {
    this.isRunning = false;
    for (const timer of this.timers.values()) this.options.scheduler.cancel(timer);
    this.timers.clear();
    for (const disposer of this.disposers.splice(0)) disposer();
  }

  private askForProblem(name: string, ...args: unknown[]): string | undefined {
    const { vm } = this;
    const problem = this.ask(name, args, () =>
      vm.api.lua_type(vm.L, -1) === LuaType.String ? vm.textAt(-1) : "",
    );
    return problem === "" || !this.isRunning
      ? undefined
      : (problem ?? "the library has failed, as logged before");
  }

  private halt(halt: Halt): void {
    if (!this.isRunning) return;
    this.dispose();
    this.options.onHalt(halt);
  }

  private commonPort(): Record<string, HostFunction> {
    const vm = this.vm;
    const port = createCommonPort(
      this.environment,
      { onTimer: (handle) => this.call("onTimer", handle) },
      this.timers,
    );
    const clock = createClockPort(() => this.clock);
    const returning = (read: () => number) => () => (vm.api.lua_pushnumber(vm.L, read()), 1);
    return {
      serverTime: returning(clock.serverTime),
      isClockReady: () => this.returnValue(clock.isClockReady()),
      roundTrip: returning(clock.roundTrip),
      oneWayDelay: returning(clock.oneWayDelay),
      clockErrorBound: returning(clock.clockErrorBound),
      log: () => (port.log(vm.textAt(1) as LogLevel, vm.textAt(2)), 0),
      now: returning(port.now),
      startTimer: () => {
        // An error would leave timers that multiply running at the limit, in every turn.
        const most = this.options.settings.guards.timers;
        if (this.timers.size >= most) vm.guard.stop("has set too many timers", `more than ${most}`);
        port.startTimer(vm.numberAt(1)!, vm.numberAt(2)!);
        return 0;
      },
      stopTimer: () => (port.stopTimer(vm.numberAt(1)!), 0),
      checkId: () => this.returnValue(port.checkId(vm.numberAt(1))),
    };
  }

  private hostFunctions(): Record<string, HostFunction> {
    const { vm, options } = this;
    const { output } = options;
    return {
      print: () => (output.print(vm.bytesAt(1)), 0),
      printError: () => (output.printError(vm.bytesAt(1)), 0),
      retireCoroutine: () => (vm.retireCoroutine(), 0),
      seed: () => this.returnValue(options.random()) + this.returnValue(options.random()),
      findModule: () => {
        const { modules } = this.snapshot;
        const module = modules.find(vm.textAt(1));
        const path = module?.path ?? (vm.booleanAt(2) ? "" : modules.explainMissing(vm.textAt(1)));
        return this.returnValue(module && versionOf(module)) + this.returnValue(path);
      },
      compileModule: () => {
        const module = this.snapshot.modules.find(vm.textAt(1))!;
        vm.load(luaSource(module.code), `@${module.path}`);
        return 1;
      },
      readAsset: () =>
        this.returnValue(this.snapshot.files.get(vm.textAt(1)) ?? options.fetchAsset?.(vm.textAt(1))),
      onLoading: () => ((this.isLoading = vm.booleanAt(1)), 0),
      memoryBytes: () => this.returnValue(options.settings.guards.memoryBytes),
      locate: () => (vm.api.lua_pushvalue(vm.L, 1), vm.locate(), 3),
      isFlat: () => (vm.api.lua_pushboolean(vm.L, vm.isFlat(1) ? 1 : 0), 1),
      switchSnapshot: () => (([this.snapshot, this.standby] = [this.standby, this.snapshot]), 0),
      finished: () => {
        const handle = vm.numberAt(1)!;
        this.unfinished.get(handle)?.(vm.booleanAt(2));
        this.unfinished.delete(handle);
        return 0;
      },
      constants: () => {
        const { ids, errors } = this.snapshot.protocol.schema;
        return this.returnValue({
          MessageEnum: new Map([["E_NONE", 0], ...ids.map(({ constant, id }) => [constant, id] as const)]),
          MessageName: new Map(ids.map(({ id, name }) => [id, name])),
          MessageError: new Map(errors.map(({ name, number }) => [name, number])),
          NetError,
        });
      },
    };
  }
}
