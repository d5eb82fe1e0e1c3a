import type { Script } from "../../script/script.js";
import { callsOf, moveProgramCounter, statusOf } from "../../vm/wasmoon/call-layout.js";
import { addCFunction, addContinuation } from "../../vm/wasmoon/instance.js";
import { FIRST_UPVALUE, LUA_YIELD, REGISTRY_INDEX, type State } from "../../vm/wasmoon/lua-api.js";
import { type Attachment, Debuggee, type Stop } from "./debuggee.js";

/** What feeds a script with events. */
export interface Feed {
  /** From now on nothing new may reach the script, and no deadline may pass. */
  pause(): void;
  /** Passes on what has waited, until `pause` is called again. */
  resume(): void;
  /** An editor attaches, and from now on changes the script's Lua without an event. */
  onAttach?(): void;
}

/** Coroutines that the debugger has suspended together: one that has yielded in its hook or failed, and its resumers. */
interface Suspended {
  threads: State[];
  /** Of the registry, which keeps them from being collected. */
  references: number[];
  isInHook: boolean;
  /** It has reached its line during a stop, so nobody has looked for a breakpoint there. */
  isUnchecked: boolean;
}

/** Finds the coroutine that a call of `coroutine.resume`, or of a function from `coroutine.wrap`, is to run. */
interface Resumer {
  index: number;
  coroutineAt: number;
  /** How many arguments the call needs when it is made again. */
  kept: number;
}

/**
 * Stands still by yielding, so that the process goes on. To the library the stopped task is one that waits. A coroutine
 * that another has resumed takes that one along: while an editor is attached, Lua's own `resume` yields in its turn.
 */
export class YieldingDebuggee extends Debuggee {
  /** In the order in which they will run. */
  private suspended: Suspended[] = [];
  private isFeedPaused = false;
  private resumers: { index: number; original: unknown; yielding: unknown }[] | undefined;

  constructor(
    name: string,
    script: Script,
    folder: string,
    private readonly feed: Feed,
  ) {
    super(name, script, folder, false);
  }

  override attach(attachment: Attachment): void {
    this.feed.onAttach?.();
    super.attach(attachment);
    this.resumers ??= this.findResumers().map((resumer) => this.makeYielding(resumer));
    for (const { index, yielding } of this.resumers) this.table.set(index, yielding);
  }

  override detach(): void {
    if (this.stop !== undefined) this.attachment!.onContinued(this);
    super.detach();
    for (const { index, original } of this.resumers ?? []) this.table.set(index, original);
  }

  protected stopAtLine(stop: Stop): boolean {
    const suspended = this.suspendRunning(false);
    if (suspended === undefined) return false;
    this.suspended.unshift(suspended);
    this.beginStop({ ...stop, threads: suspended.threads });
    return true;
  }

  protected stopAtError(stop: Stop): boolean {
    const [failed] = stop.threads;
    if (statusOf(this.script.vm.memory(), failed) <= LUA_YIELD || this.isGameOnMain()) return false;
    this.suspended.unshift(this.retain([failed], false, false));
    this.beginStop({ ...stop, threads: [failed] });
    return true;
  }

  /** The event in which a task has stopped may start others, which must not overtake it. */
  protected onLineWhileStopped(): void {
    const suspended = this.suspendRunning(true);
    if (suspended !== undefined) this.suspended.push(suspended);
  }

  protected run(): void {
    while (this.stop === undefined && this.suspended.length > 0 && this.script.isRunning) {
      const [next] = this.suspended;
      const frame =
        next.isUnchecked && this.attachment !== undefined ? this.framesOf(next.threads)[0] : undefined;
      const cause = frame && this.causeAt(frame.thread, frame.path, frame.line);
      next.isUnchecked = false;
      if (cause !== undefined) this.beginStop({ ...cause, threads: next.threads });
      else this.wake(this.suspended.shift()!);
    }
    if (this.stop !== undefined || !this.isFeedPaused) return;
    this.isFeedPaused = false;
    this.feed.resume();
  }

  private get table(): WebAssembly.Table {
    return this.script.vm.api.__indirect_function_table;
  }

  private beginStop(stop: Stop): void {
    if (!this.isFeedPaused) this.feed.pause();
    this.isFeedPaused = true;
    this.begin(stop);
  }

  /** Makes the running coroutine yield once its hook has returned, if it and all of its resumers can. */
  private suspendRunning(isUnchecked: boolean): Suspended | undefined {
    const { api } = this.script.vm;
    const threads = this.runningThreads().filter((thread) => thread !== this.main);
    const canYield = threads.length > 0 && threads.every((thread) => api.lua_isyieldable(thread) !== 0);
    if (!canYield || this.script.isAskedForResult || this.isGameOnMain()) return undefined;
    const suspended = this.retain(threads, true, isUnchecked);
    api.lua_yieldk(threads[0], 0, 0, 0);
    moveProgramCounter(this.script.vm.words(), threads[0], 1);
    return suspended;
  }

  /** The main coroutine cannot yield, so the game's code there would run on. */
  private isGameOnMain(): boolean {
    const { vm } = this.script;
    return callsOf(vm.words(), this.main).some((call) => vm.guard.frames.isGames(this.main, call));
  }

  private retain(threads: State[], isInHook: boolean, isUnchecked: boolean): Suspended {
    const { api, L } = this.script.vm;
    const references = threads.map((thread) => {
      api.lua_pushthread(thread);
      api.lua_xmove(thread, L, 1);
      return api.luaL_ref(L, REGISTRY_INDEX);
    });
    return { threads, references, isInHook, isUnchecked };
  }

  private wake({ threads, references, isInHook }: Suspended): void {
    const { script } = this;
    const { vm } = script;
    if (isInHook) moveProgramCounter(vm.words(), threads[0], -1);
    script.push("wake");
    vm.pushRetained(references.at(-1)!);
    for (const reference of references) vm.api.luaL_unref(vm.L, REGISTRY_INDEX, reference);
    script.enter(1);
  }

  /** The game may have replaced or kept these functions, so a new copy of the library names them. */
  private findResumers(): Resumer[] {
    const { vm } = this.script;
    const { api, L } = vm;
    const top = api.lua_gettop(L);
    api.luaopen_coroutine(L);
    api.lua_getfield(L, -1, vm.cString("resume"));
    const resume = api.lua_tocfunction(L, -1);
    api.lua_getfield(L, -2, vm.cString("wrap"));
    api.lua_rotate(L, -2, 1);
    vm.call(1, 1);
    const wrapped = api.lua_tocfunction(L, -1);
    api.lua_settop(L, top);
    return [
      { index: resume, coroutineAt: 1, kept: 1 },
      { index: wrapped, coroutineAt: FIRST_UPVALUE, kept: 0 },
    ];
  }

  private makeYielding({
    index,
    coroutineAt,
    kept,
  }: Resumer): NonNullable<YieldingDebuggee["resumers"]>[number] {
    const { api } = this.script.vm;
    const original = this.table.get(index) as (L: State) => number;
    const resume = (L: State): number => {
      const coroutine = api.lua_topointer(L, coroutineAt);
      const results = original(L);
      const isTakenAlong = this.suspended.some(
        ({ threads }) => threads.includes(coroutine) && threads.includes(L),
      );
      return isTakenAlong ? api.lua_yieldk(L, 0, 0, again) : results;
    };
    const again = addContinuation(api, (L) => (api.lua_settop(L, kept), resume(L)));
    return { index, original, yielding: this.table.get(addCFunction(api, resume)) };
  }
}
