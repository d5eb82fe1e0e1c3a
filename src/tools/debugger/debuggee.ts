import { join } from "node:path";
import { nameOfFunction } from "../../script/function-names.js";
import type { Script } from "../../script/script.js";
import { LuaError } from "../../vm/vm.js";
import { callsOf, coroutinesOf } from "../../vm/wasmoon/call-layout.js";
import { addHook } from "../../vm/wasmoon/instance.js";
import { DebugField, HookMask, type State } from "../../vm/wasmoon/lua-api.js";
import { type Breakpoints, realPath } from "./breakpoints.js";
import { Step, type StepKind } from "./steps.js";
import { type Level, Variables } from "./variables.js";

export interface Cause {
  reason: "breakpoint" | "step" | "pause" | "exception";
  text?: string;
  hitBreakpointIds?: number[];
}

export interface Stop extends Cause {
  /** The coroutine that has stopped, and then each that had resumed the one before it. */
  threads: State[];
}

export interface Frame extends Level {
  name: string;
  /** As the game knows the file. */
  path: string;
  line: number;
}

/** The editor that is attached. */
export interface Attachment {
  readonly breakpoints: Breakpoints;
  readonly stopsAtErrors: boolean;
  onStopped(debuggee: Debuggee): void;
  /** It goes on without having been told to. */
  onContinued(debuggee: Debuggee): void;
  print(text: string): void;
}

/** One room's or one bot's Lua. It decides where to stop, and a subclass knows how to stand still. */
export abstract class Debuggee {
  stop: Stop | undefined;
  readonly variables: Variables;
  protected attachment: Attachment | undefined;
  protected readonly main: State;
  private step: Step | undefined;
  /** Why the next line that can stop will. */
  private pending: Cause | undefined;
  private hook: number | undefined;
  private readonly realPaths = new Map<string, string>();

  constructor(
    readonly name: string,
    readonly script: Script,
    private readonly folder: string,
    leavesNoTrace: boolean,
  ) {
    this.main = script.vm.L;
    this.variables = new Variables(script, leavesNoTrace);
  }

  attach(attachment: Attachment): void {
    this.attachment = attachment;
    this.script.vm.guard.onProtectedCall = (thread) => {
      this.step?.noteRun(thread);
      if (this.step?.isOver === true) this.step = undefined;
      this.setHook(thread);
    };
    this.script.onUncaughtError = (thread, report) => this.onError(thread, report);
  }

  /** Each coroutine's hook removes itself when it next runs. */
  detach(): void {
    this.attachment = this.pending = this.step = undefined;
    this.script.vm.guard.onProtectedCall = this.script.onUncaughtError = undefined;
    if (this.stop !== undefined) this.resume();
  }

  pause(): void {
    if (this.stop === undefined) this.pending = { reason: "pause" };
  }

  resume(kind?: StepKind): void {
    const { threads, reason } = this.stop!;
    if (this.script.isRunning) this.variables.call("forget");
    // A coroutine that has failed has no next line.
    this.step =
      kind === undefined || reason === "exception" ? undefined : new Step(this.script.vm, kind, threads);
    this.stop = undefined;
    this.run();
  }

  /** The game's calls on these coroutines, innermost first. */
  framesOf(threads: State[]): Frame[] {
    const { vm, snapshot } = this.script;
    const { frames } = vm.guard;
    return threads.flatMap((thread) =>
      callsOf(vm.words(), thread).flatMap((call, level) => {
        const { path, lineDefined } = frames.functionAt(thread, call);
        if (path === undefined) return [];
        const line = frames.lineAt(thread, call);
        return { thread, level, path, line, name: nameOfFunction(snapshot, path, lineDefined) };
      }),
    );
  }

  /** The stack of each coroutine that waits in the game's code, oldest first. */
  waitingStacks(): Frame[][] {
    this.variables.call("collect");
    const others = coroutinesOf(this.script.vm.words(), this.main).filter(
      (thread) => !this.stop!.threads.includes(thread),
    );
    return others
      .map((thread) => this.framesOf([thread]))
      .filter((stack) => stack.length > 0)
      .toReversed();
  }

  /** Where the editor has one of the game's files. A bot's `--script` is not in the game's folder. */
  fileOf(path: string): string {
    if (!this.realPaths.has(path))
      this.realPaths.set(
        path,
        realPath(this.script.snapshot.files.has(path) ? join(this.folder, path) : path),
      );
    return this.realPaths.get(path)!;
  }

  /** Called from a hook. Returns false if Lua cannot stand still here. */
  protected abstract stopAtLine(stop: Stop): boolean;
  /** Returns true if the coroutine must stay as it is until it is woken. */
  protected abstract stopAtError(stop: Stop): boolean;
  /** Ends the stop. */
  protected abstract run(): void;
  /** Another coroutine has reached a line of the game during a stop. */
  protected abstract onLineWhileStopped(): void;

  protected begin(stop: Stop): void {
    this.stop = stop;
    this.step = this.pending = undefined;
    this.attachment!.onStopped(this);
  }

  protected runningThreads(): State[] {
    return [...new Set(this.script.vm.guard.threads.toReversed())];
  }

  /** Lua notices a new hook at once, even in a running coroutine. */
  protected setHook(thread: State): void {
    const { api } = this.script.vm;
    const present = api.lua_gethook(thread);
    // Any other hook is the guard's or a reload's.
    if (present !== 0 && present !== this.hook) return;
    this.hook ??= addHook(api, (hooked, record) =>
      this.onLine(hooked, this.script.vm.words()[(record + DebugField.currentLine) >> 2]),
    );
    const isWanted = this.needsLines();
    if (isWanted !== (present !== 0)) api.lua_sethook(thread, this.hook, isWanted ? HookMask.line : 0, 0);
  }

  /** Why a coroutine that is at the start of one of the game's lines should stop there, if it should. */
  protected causeAt(thread: State, path: string, line: number): Cause | undefined {
    const hits: number[] = [];
    let text: string | undefined;
    for (const { id, condition = "", logMessage } of this.attachment!.breakpoints.at(
      this.fileOf(path),
      line,
    )) {
      const at = { thread, level: 0 };
      try {
        if (condition.trim() !== "" && !this.variables.call("holds", at, condition)) continue;
        if (logMessage === undefined) hits.push(id);
        else this.attachment!.print(`[${this.name}] ${this.variables.call("format", at, logMessage)}`);
      } catch (error) {
        if (!(error instanceof LuaError)) throw error;
        text = `The breakpoint at ${path}:${line} has failed: ${error.message}`;
        if (logMessage === undefined) hits.push(id);
        else this.attachment!.print(text);
      }
    }
    if (hits.length > 0) return { reason: "breakpoint", text, hitBreakpointIds: hits };
    return this.pending ?? (this.step?.endsIn(thread) === true ? { reason: "step" } : undefined);
  }

  private get isBusy(): boolean {
    return this.variables.isRunning || this.script.isTryingEdit || this.script.vm.guard.interrupter.isActive;
  }

  private get wantsEveryLine(): boolean {
    return this.stop !== undefined || this.step !== undefined || this.pending !== undefined;
  }

  private needsLines(): boolean {
    if (this.attachment === undefined || this.script.isTryingEdit) return false;
    return this.wantsEveryLine || this.attachment.breakpoints.lines.size > 0;
  }

  private onLine(thread: State, line: number): void {
    if (!this.needsLines()) return this.setHook(thread);
    if (!(this.wantsEveryLine || this.attachment!.breakpoints.lines.has(line)) || this.isBusy) return;
    const { vm } = this.script;
    const { path } = vm.guard.frames.functionAt(thread, callsOf(vm.words(), thread, 1)[0]);
    if (path === undefined) return;
    if (this.stop !== undefined) return this.onLineWhileStopped();
    const outer = vm.L;
    vm.L = thread;
    this.aside(() => {
      const cause = this.causeAt(thread, path, line);
      if (cause === undefined || this.stopAtLine({ ...cause, threads: this.runningThreads() })) return;
      if (cause.reason !== "breakpoint" || this.pending !== undefined) return;
      const text = `Lua cannot stand still at ${path}:${line}, so it has stopped at the next line where it can`;
      this.pending = { ...cause, text };
    });
    vm.L = outer;
  }

  /** Does the debugger's work in the middle of the game's. Its time does not count towards the guard's limit. */
  protected aside<Result>(body: () => Result): Result {
    const { guard } = this.script.vm;
    const result = guard.extend(
      0,
      () => {
        const value = body();
        this.variables.undo();
        return value;
      },
      () => true,
    );
    for (const thread of this.runningThreads()) this.setHook(thread);
    return result;
  }

  private onError(thread: State, report: string): boolean {
    if (!this.attachment!.stopsAtErrors || this.isBusy || this.stop !== undefined) return false;
    const threads = [...new Set([thread, ...this.runningThreads()])];
    return (
      this.framesOf(threads).length > 0 &&
      this.aside(() => this.stopAtError({ reason: "exception", text: report, threads }))
    );
  }
}
