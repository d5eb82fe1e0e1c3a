import type { OnEnded } from "../api/implementation.js";
import { type Clock, serverClock } from "../core/clock/clock.js";
import type { Codec } from "../core/codec/codec.js";
import { type Log, type LogLevel, warnOnce } from "../core/log.js";
import type { Environment } from "../core/rpc/calls.js";
import { NetError } from "../core/rpc/net-error.js";
import type { ClientSettings } from "../core/settings.js";
import type { Scheduler, Timer } from "../core/time/scheduler.js";
import { FunctionTable } from "../vm/function-table.js";
import type { Budget } from "../vm/guard.js";
import type { Offence } from "../vm/interrupter.js";
import { pushValue } from "../vm/values.js";
import { Halt, type HostFunction, LuaError, Vm } from "../vm/vm.js";
import { GLOBALS_REFERENCE, LuaType, type State } from "../vm/wasmoon/lua-api.js";
import { bindCall, type Caller, type Point } from "./bind.js";
import { declaredCallNamed, imageOf, libraryFunctions, loadLibrary, type Runtime } from "./library.js";
import { sourceOf, versionOf } from "./modules.js";
import { PendingWork } from "./pending-work.js";
import type { Snapshot } from "./snapshot.js";
import { type Adapt, stackCodec } from "./stack-codec.js";

export type { Runtime };

/** Where a script's text goes. The bytes are good only during the call. */
export interface Output {
  print: (bytes: Uint8Array, room?: string) => void;
  printError: (bytes: Uint8Array, room?: string) => void;
  log: Log;
  /** Hears of a repeated error that is not logged. */
  countError?: (report: string, uid: number | undefined) => void;
}

export interface ScriptOptions {
  runtime: Runtime;
  snapshot: Snapshot;
  settings: ClientSettings;
  /** For an asset that the snapshot does not hold. It throws if there is one that it cannot read now. */
  fetchAsset?: (path: string) => Uint8Array | undefined;
  scheduler: Scheduler;
  output: Output;
  /** An integer from 0 to 2^31-1, to seed `math.random`. */
  random: () => number;
  /** Unix milliseconds, for `os.time`, `os.clock` and the seed of Lua's hashes. By default the system's. */
  unixTime?: () => number;
  /** In place of the scheduler's clock, for the script's own readings. */
  readClock?: () => number;
  /** The VM has crashed, or was halted by a host function, and will run nothing more. */
  onHalt: (halt: Halt) => void;
  /**
   * With this, a callback that runs away after the top level has loaded ends alone. It is called from inside Lua,
   * which it must not enter. Without it, the script is halted.
   */
  onInterrupted?: (offence: Offence, report: string) => void;
  /** The time for each run of an awaited callback, by its name in Lua. */
  budgetOf?: (callback: string) => Budget;
  /** Lua has run, and may have defined `Update`. */
  afterRun?: () => void;
  /** Takes a call's result on its way to `resume`. */
  onResult?: (handle: number, values: unknown[]) => void;
  onCall?: Caller["onCall"];
  /** Whether a declared call neither reads the time nor does anything that a player sees before the next tick. */
  isInside?: (service: string, key: string) => boolean;
  /** Runs an event's Lua, to time it. */
  measure?: (event: string, body: () => void) => void;
}

/** A service's implementation. It writes the marshalling of the calls in `handWritten` itself. */
export type BoundService = { handWritten?: Record<string, HostFunction> };

/** A dry run stops a looping top level by itself after 2 s, and an edit takes two dry runs. */
const DRY_RUN_SECONDS = 5;

/** The library's own start is not the game's doing, however low a game sets its limits. */
export const BOOT_SECONDS = 30;

export const TOO_MANY_TIMERS = "has set too many timers";

/** One VM that runs the Lua library: the part that rooms and clients share. */
export class Script implements Caller {
  readonly vm: Vm;
  readonly environment: Environment<number, Uint8Array>;
  readonly scheduler: Scheduler;
  readonly onCall: Caller["onCall"];
  readonly timers = new Map<number, Timer>();
  readonly pendingWork: PendingWork;
  /** Run once, when the script ends. */
  readonly disposers: (() => void)[] = [];
  isRunning = true;
  /** True while a file's top level runs, really or in a reload's dry run. */
  isLoading = false;
  /** True from `prepareReload` until `finishReload`. */
  isTryingEdit = false;
  /** True while the host runs a function of the game's whose result it needs at once. */
  isAskedForResult = false;
  /** True while a debugger has a bot stopped. */
  isPaused = false;
  /** A debugger's. It sees each error that no script has caught, and answers whether the failed coroutine must stay as it is. */
  onUncaughtError: ((thread: State, report: string) => boolean) | undefined;
  snapshot: Snapshot;
  /** A client puts its own here. */
  clock: Clock;
  /** During a reload, the other one of the old and the new snapshot. */
  private standby: Snapshot;
  /** The host's functions that Lua holds by a handle. */
  private readonly held = new Map<number, OnEnded>();
  private lastHandle = 0;
  private insideCalls = 0;
  /** While `runTyped` runs, how many timers the script may have. */
  private mostTimersForTyped: number | undefined;
  private lastInterruption: string | undefined;
  private readonly now: () => number;
  private readonly isFromImage: boolean;
  private readonly updateName: number;
  private readonly axes: Point;
  /** What lua/runtime/game.lua returns. */
  private entries: FunctionTable | undefined;

  constructor(private readonly options: ScriptOptions) {
    const { runtime, settings, scheduler, output } = options;
    this.scheduler = scheduler;
    this.onCall = options.onCall;
    this.snapshot = this.standby = options.snapshot;
    const now = (this.now = options.readClock ?? scheduler.now);
    this.clock = { ...serverClock(scheduler), now: () => scheduler.origin + now() };
    const protocol = { route: (id: number) => this.snapshot.protocol.route(id) };
    // An image has one seed for Lua's hashes, and a script with a clock of its own must get its seed from that.
    const image = options.unixTime ? undefined : imageOf(runtime, () => Object.keys(this.hostFunctions()));
    this.isFromImage = image !== undefined;
    this.vm = new Vm(runtime.module, settings.guards, options.unixTime, image);
    if (runtime.isShared) this.vm.compiler = runtime.module;
    this.pendingWork = new PendingWork(settings.guards);
    this.vm.onWarning(warnOnce((level, text) => this.logFromLua(level, text)));
    this.updateName = this.vm.intern("Update");
    this.axes = { x: this.vm.intern("X"), y: this.vm.intern("Y"), z: this.vm.intern("Z") };
    const codec = stackCodec(this.vm, this.halt.bind(this), settings.unknownKeys, output.log);
    this.environment = { protocol, codec, scheduler, settings, log: output.log };
  }

  /** How many calls Lua has made to the host, other than those that `isInside` names. */
  get outsideCalls(): number {
    return this.vm.hostCalls - this.insideCalls;
  }

  /** Runs the library's entry module, which makes the globals. `openService` is asked once for each that is used. */
  boot(openService: (name: string) => object, more: Record<string, HostFunction> = {}): void {
    const { vm } = this;
    const opened: Record<string, BoundService & Record<string, unknown>> = {};
    const service = (name: string): (typeof opened)[string] => (opened[name] ??= openService(name) as never);
    const { runtime } = this.options;
    let own: Record<string, HostFunction> | undefined;
    vm.findFunction = (name) => {
      const call = declaredCallNamed(name);
      if (call === undefined)
        return libraryFunctions(vm, runtime)[name] ?? (own ??= this.hostFunctions())[name];
      const [owner, key, parameters, results] = call;
      const body =
        results === "hand-written"
          ? service(owner).handWritten![key]
          : bindCall(this, `${owner}.${key}`, parameters, results, () => service(owner)[key] as never);
      return this.options.isInside?.(owner, key) === true ? () => (this.insideCalls++, body()) : body;
    };
    this.withStartBudget(() => {
      if (!this.isFromImage) loadLibrary(vm, runtime, Object.keys(this.hostFunctions()));
      this.entries = new FunctionTable(vm);
      this.entries.push("begin");
      vm.pushFunctions(more);
      vm.call(1, 0);
    }, BOOT_SECONDS);
  }

  /** A codec like the one for messages, to which an unknown key is always an error. */
  createStrictCodec(adapt: Adapt): Codec<number, Uint8Array> {
    return stackCodec(this.vm, this.halt.bind(this), "error", this.options.output.log, adapt);
  }

  /** Runs the id tables and the game's entry script, and returns the report if one of them fails. */
  load(entry: string): string | undefined {
    const problem = this.withStartBudget(() => this.askForProblem("load", entry));
    if (this.options.onInterrupted !== undefined)
      this.vm.guard.interruptRunaways((offence, report) => this.noteInterruption(offence, report));
    return problem;
  }

  /** Gives the calls in `body` the time that a start has. */
  withStartBudget<Result>(body: () => Result, atLeast = 0): Result {
    const { startSeconds, runSeconds } = this.options.settings.guards;
    return this.vm.guard.allow({ seconds: Math.max(startSeconds, runSeconds, atLeast) }, body);
  }

  /**
   * Runs code that a developer has typed. It gets half of the memory and the timers that are left, so that the game can
   * go on afterwards, and its interruption is only its own error.
   */
  runTyped(seconds: number, body: () => void): void {
    const { guards } = this.options.settings;
    this.mostTimersForTyped = Math.floor((this.timers.size + guards.timers) / 2);
    try {
      this.vm.guard.allow({ seconds, memoryBytes: (this.vm.memory().length + guards.memoryBytes) / 2 }, body);
    } finally {
      this.mostTimersForTyped = undefined;
    }
  }

  /** Tries an edit in a dry run, and returns the report if it fails. `finishReload` must follow in the same turn. */
  prepareReload(snapshot: Snapshot): string | undefined {
    this.standby = snapshot;
    this.lastInterruption = undefined;
    this.isTryingEdit = true;
    const problem = this.withStartBudget(() => this.askForProblem("prepareReload"), DRY_RUN_SECONDS);
    // A dry run that was cut short would show an edit that nobody has made.
    return this.lastInterruption ?? problem;
  }

  finishReload(takesEdit: boolean): void {
    if (!takesEdit) this.snapshot = this.standby;
    this.standby = this.snapshot;
    this.isTryingEdit = false;
    this.withStartBudget(() => this.ask("finishReload", [takesEdit]));
  }

  /** Tells the script of a declared event. */
  emit(name: string, ...args: unknown[]): void {
    const { measure } = this.options;
    if (measure === undefined) this.ask(name, args);
    else measure(name, () => this.ask(name, args));
  }

  emitAwaited(name: string, onEnded: OnEnded, ...args: unknown[]): void {
    const handle = this.hold(onEnded);
    try {
      this.emit(name, handle, ...args);
    } catch (error) {
      // An account from the game's `authenticate` can hold what Lua cannot.
      if (!(error instanceof TypeError)) throw error;
      this.options.output.log("error", `${name} was not called: ${error.message}`);
      this.held.delete(handle);
      onEnded(true);
    }
  }

  /** Ends the awaited callback that `onEnded` waits for. */
  cancel(onEnded: OnEnded): void {
    for (const [handle, fn] of this.held) if (fn === onEnded) this.ask("cancel", [handle]);
  }

  hold(fn: OnEnded): number {
    this.held.set(++this.lastHandle, fn);
    return this.lastHandle;
  }

  deliver(handle: number, values: unknown[]): void {
    const { onResult } = this.options;
    if (onResult === undefined) this.resume(handle, values);
    else onResult(handle, values);
  }

  resume(handle: number, values: unknown[]): void {
    if (handle < 0) this.receive(handle, values);
    else this.pendingWork.endWait(handle, () => this.ask("resume", [handle, ...values]));
  }

  raise(text: string): never {
    const { vm } = this;
    this.entries!.push("raise");
    vm.pushText(text);
    vm.api.lua_callk(vm.L, 1, 0, 0, 0);
    throw new Error(text);
  }

  pointAt(index: number): Point {
    const { vm, axes } = this;
    const x = vm.numberFieldAt(index, axes.x);
    const y = vm.numberFieldAt(index, axes.y);
    const z = vm.numberFieldAt(index, axes.z);
    if (x !== undefined && y !== undefined && z !== undefined) return { x, y, z };
    // Lua follows the table's metatable, or raises the error.
    this.entries!.push("coordinates");
    vm.api.lua_pushvalue(vm.L, index);
    vm.api.lua_pushvalue(vm.L, index + 1);
    vm.api.lua_callk(vm.L, 2, 3, 0, 0);
    const point = { x: vm.numberAt(-3)!, y: vm.numberAt(-2)!, z: vm.numberAt(-1)! };
    vm.api.lua_settop(vm.L, -4);
    return point;
  }

  /** As `defines("Update")`. It runs no Lua, since an idle room asks after every message. */
  hasUpdate(): boolean {
    return this.isRunning && this.vm.hasGlobal(this.updateName);
  }

  /** As `emit("update", seconds)`, with less work, and with a float even if it is whole. */
  update(seconds: number): void {
    if (!this.hasUpdate()) return;
    this.push("update");
    this.vm.pushFloat(seconds);
    this.enter(1);
  }

  /** Whether the game has this global. */
  defines(name: string): boolean {
    return this.ask("defines", [name], () => this.vm.booleanAt(-1)) === true;
  }

  /** As `defines`, for a caller outside an event. It runs no Lua and allocates nothing, so a recording stays whole. */
  hasCallback(name: string): boolean {
    const { vm } = this;
    const { api, L } = vm;
    const top = api.lua_gettop(L);
    let isFound = false;
    vm.pushRetained(GLOBALS_REFERENCE);
    for (api.lua_pushnil(L); !isFound && api.lua_next(L, top + 1) !== 0; api.lua_settop(L, top + 2))
      isFound = api.lua_type(L, top + 2) === LuaType.String && vm.textAt(top + 2) === name;
    api.lua_settop(L, top);
    return isFound;
  }

  readAsset(path: string): { bytes?: Uint8Array; problem?: string } {
    try {
      return { bytes: this.snapshot.files.get(path) ?? this.options.fetchAsset?.(path) };
    } catch (error) {
      return { problem: (error as Error).message };
    }
  }

  /** Timers that multiply stop doing so when each is interrupted. Loading and saving may go past the limit, to twice it. */
  countTimer(handle: number): void {
    const { guard } = this.vm;
    const ownCount = this.pendingWork.addTimer(handle);
    const most = this.mostTimersForTyped ?? this.options.settings.guards.timers;
    const count = this.mostTimersForTyped === undefined ? ownCount : this.timers.size;
    if (count <= most) return;
    const offence = { summary: TOO_MANY_TIMERS, detail: `more than ${most}` };
    if (ownCount > 2 * this.options.settings.guards.timers) guard.stop(offence);
    if (guard.runningBudget() === undefined) guard.interrupt(offence);
  }

  /** Pushes one of the library's entries. The caller pushes its arguments, and then calls `enter`. */
  push(name: string): void {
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
    } finally {
      this.options.afterRun?.();
    }
  }

  /**
   * As `enterWithMessage`, in a coroutine. Returns true if that has failed or is waiting, and then the
   * coroutine and its error are on the stack.
   */
  startWithMessage(args: number, message: number): boolean {
    this.vm.api.lua_rotate(this.vm.L, message, -1);
    return this.start(args + 1);
  }

  /** As `enter`, with the decoded message that is under the function as the last argument. */
  enterWithMessage(args: number, message: number): void {
    this.vm.api.lua_rotate(this.vm.L, message, -1);
    this.enter(args + 1);
  }

  /** Ends a host function with these plain values. */
  returnValues(...values: unknown[]): number {
    for (const value of values) pushValue(this.vm, value);
    return values.length;
  }

  dispose(): void {
    this.isRunning = false;
    for (const timer of this.timers.values()) this.scheduler.cancel(timer);
    this.timers.clear();
    for (const disposer of this.disposers.splice(0)) disposer();
  }

  private start(args: number): boolean {
    try {
      return !this.vm.start(args);
    } catch (error) {
      this.halt(error as Halt);
      return false;
    } finally {
      this.options.afterRun?.();
    }
  }

  /** Gives values to a function from `handles.keep`, in lua/runtime/handles.lua. */
  private receive(handle: number, values: unknown[]): void {
    if (!this.pushCall("receive", [handle, ...values]) || !this.start(values.length + 1)) return;
    this.push("adoptReceiver");
    this.vm.api.lua_rotate(this.vm.L, -3, 1);
    this.enter(2);
  }

  /** Pushes an entry and its plain arguments. Returns false if the script has ended. */
  private pushCall(name: string, args: unknown[]): boolean {
    if (!this.isRunning) return false;
    const top = this.vm.top();
    try {
      this.vm.api.luaL_checkstack(this.vm.L, args.length + 2, 0);
      this.push(name);
      for (const arg of args) pushValue(this.vm, arg);
    } catch (error) {
      // Making a string or a table can run the game's finalizers.
      if (error instanceof Halt) return (this.halt(error), false);
      // A host passed something that Lua cannot hold.
      if (error instanceof TypeError) this.vm.api.lua_settop(this.vm.L, top);
      throw error;
    }
    return true;
  }

  /** Calls an entry with plain values. `read` looks at its result, on top of the stack. */
  private ask<Result>(name: string, args: unknown[], read?: () => Result): Result | undefined {
    if (!this.pushCall(name, args) || !this.enter(args.length, 1)) return undefined;
    const result = read?.();
    this.vm.api.lua_settop(this.vm.L, -2);
    return result;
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

  private noteInterruption(offence: Offence, report: string): void {
    if (this.mostTimersForTyped !== undefined) return;
    this.lastInterruption = report;
    this.options.onInterrupted!(offence, report);
    // Lua next collects at twice what it last saw alive, which after a runaway may be past the limit on memory.
    if (offence.summary !== TOO_MANY_TIMERS) this.scheduler.soon(() => this.ask("collectGarbage", []));
  }

  /** An interruption has been reported already, with a better traceback than its error has. */
  private isInterruption(report: string): boolean {
    const { error } = this.vm.guard.interrupter;
    return error !== undefined && report.includes(error);
  }

  private logFromLua(level: LogLevel, text: string, uid?: number, id?: number): void {
    if (this.isInterruption(text)) return;
    if (uid === undefined) return this.options.output.log(level, text);
    const message = id === undefined ? undefined : this.snapshot.protocol.route(id)?.constant;
    this.options.output.log(level, text, undefined, { uid, message });
  }

  private halt(halt: Halt): void {
    if (!this.isRunning) return;
    this.dispose();
    this.options.onHalt(halt);
  }

  /** `tidewire.Host` in lua/runtime/game.lua: what the library itself needs, as opposed to what scripts call. */
  private hostFunctions(): Record<string, HostFunction> {
    const { vm, options } = this;
    const { output } = options;
    return {
      log: () => (this.logFromLua(vm.textAt(1) as LogLevel, vm.textAt(2), vm.numberAt(3), vm.numberAt(4)), 0),
      countError: () => {
        const report = vm.textAt(1);
        if (!this.isInterruption(report)) output.countError?.(report, vm.numberAt(2));
        return 0;
      },
      now: () => (vm.api.lua_pushnumber(vm.L, this.now()), 1),
      invoke: () => {
        const handle = vm.numberAt(1)!;
        const fn = this.held.get(handle);
        this.held.delete(handle);
        fn?.(vm.booleanAt(2), vm.booleanAt(3) ? vm.bytesAt(3).slice() : undefined);
        return 0;
      },
      useBudget: () => {
        const budget = vm.booleanAt(1) ? options.budgetOf?.(vm.textAt(1)) : undefined;
        if (budget === undefined) vm.guard.budgets.delete(vm.L);
        else vm.guard.budgets.set(vm.L, budget);
        return 0;
      },
      allowInterruption: () => (
        vm.guard.interrupter.interruptibleLines.push([vm.numberAt(1)!, vm.numberAt(2)!]),
        0
      ),
      print: () => (output.print(vm.bytesAt(1)), 0),
      printError: () => (output.printError(vm.bytesAt(1)), 0),
      onUncaughtError: () => {
        const isHeld = this.onUncaughtError?.(vm.api.lua_topointer(vm.L, 1), vm.textAt(2));
        return this.returnValues(isHeld === true);
      },
      retireCoroutine: () => (vm.retireCoroutine(), 0),
      seed: () => this.returnValues(options.random(), options.random()),
      findModule: () => {
        const { modules } = this.snapshot;
        const module = modules.find(vm.textAt(1));
        const path = module?.path ?? (vm.booleanAt(2) ? "" : modules.explainMissing(vm.textAt(1)));
        return this.returnValues(module && versionOf(module), path);
      },
      compileModule: () => {
        const module = this.snapshot.modules.find(vm.textAt(1))!;
        vm.load(sourceOf(module), `@${module.path}`);
        return 1;
      },
      onLoading: () => ((this.isLoading = vm.booleanAt(1)), 0),
      hasTables: () => this.returnValues(this.snapshot.hasTables),
      memoryBytes: () => this.returnValues(options.settings.guards.memoryBytes),
      locate: () => (vm.api.lua_pushvalue(vm.L, 1), vm.locate(), 3),
      isFlat: () => (vm.api.lua_pushboolean(vm.L, vm.isFlat(1) ? 1 : 0), 1),
      switchSnapshot: () => (([this.snapshot, this.standby] = [this.standby, this.snapshot]), 0),
      constants: () => {
        const { ids, errors } = this.snapshot.protocol.schema;
        return this.returnValues({
          MessageEnum: new Map([["E_NONE", 0], ...ids.map(({ constant, id }) => [constant, id] as const)]),
          MessageName: new Map(ids.map(({ id, name }) => [id, name])),
          MessageError: new Map(errors.map(({ name, number }) => [name, number])),
          NetError,
        });
      },
    };
  }
}
