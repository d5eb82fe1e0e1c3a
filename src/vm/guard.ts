import { Halt } from "./halt.js";
import { Interrupter, type Offence } from "./interrupter.js";
import { HotSpots } from "./hot-spots.js";
import type { Sampler } from "./sampler.js";
import { Stopwatch } from "./stopwatch.js";
import { addHook, instantiate, type Supervisor } from "./wasmoon/instance.js";
import { HookMask, type LuaApi, type State } from "./wasmoon/lua-api.js";
import { forceHook, stackBytesOf } from "./wasmoon/state-layout.js";
import { FrameReader, withTraceback } from "./wasmoon/traceback.js";

export interface VmLimits {
  /** For one call into Lua. */
  runSeconds: number;
  memoryBytes: number;
}

/** Limits that some calls have in place of the usual ones. */
export interface Budget {
  readonly seconds: number;
  /** Past this size of the memory the call is interrupted, and the script is not halted. */
  readonly memoryBytes?: number;
  /** A call has ended in time. */
  noteRun?(seconds: number): void;
  noteRunaway?(): void;
}

const NO_LIMITS: VmLimits = { runSeconds: Infinity, memoryBytes: Infinity };

/** Host functions burn no fuel, so their calls are counted. Most handlers end before the first check. */
const HOST_CALLS_TO_FIRST_CHECK = 3;
const MOST_HOST_CALLS_BETWEEN_CHECKS = 16;
/** No limit is lower than this, so a shorter call needs nothing but the stopwatch. */
const SHORT_CALL_MS = 10;

/** How long a script that must halt gets to reach its next instruction. */
const HALT_GRACE_MS = 20;
/** How long the library gets to finish what it is doing when its caller is interrupted. */
const INTERRUPT_GRACE_MS = 1000;
/** How long a function in C gets to finish, since a `table.insert` that is cut short leaves an item in two places. */
const C_GRACE_MS = 100;
/** One call into Lua may run several callbacks, and so many of them may run away. */
const MOST_RUNAWAYS_IN_A_CALL = 5;

/** A stack of some 10,000 calls is probably on its way to Lua's own limit, where it gets an ordinary error. */
const DEEP_STACK_BYTES = 512 * 1024;
/** Reaching that limit takes a good part of a second. */
const DEEP_STACK_MS = 1000;
/** Lua's traceback walks such a stack some fifty times, and the library cannot be interrupted while it does. */
const DEEP_STACK_GRACE_MS = 10_000;
/** What such a stack must leave of the memory, so that its error can be reported. */
const DEEP_STACK_RESERVE_BYTES = 1024 * 1024;

function haltOf({ summary, detail }: Offence): Halt {
  const halt = new Halt(`the script ${summary}: ${detail}`);
  halt.summary = `its script ${summary}`;
  return halt;
}

function tooMuchMemory(bytes: number): Offence {
  return { summary: "has used too much memory", detail: `more than ${Math.round(bytes / 2 ** 20)} MiB` };
}

/** Runs one instance of Lua. It interrupts or halts a script that takes too much time, memory or stack. */
export class Guard implements Supervisor {
  readonly threads: State[] = [];
  readonly api: LuaApi;
  readonly interrupter: Interrupter;
  /** The coroutines that have a budget of their own, each time that they run. */
  readonly budgets = new Map<State, Budget>();
  /** Once this is set, no more of the script runs. */
  halt: Halt | undefined = undefined;
  readonly frames: FrameReader;
  /** Where the long calls have spent their time. */
  readonly hotSpots: HotSpots;
  /** Set while the script is being profiled. */
  sampler: Sampler | undefined = undefined;
  /** Set while a debugger is attached. */
  onProtectedCall: ((thread: State) => void) | undefined = undefined;
  private readonly stopwatch = new Stopwatch();
  private onInterrupted: ((offence: Offence, report: string) => void) | undefined = undefined;
  /** Why the script is about to be halted, and since when. */
  private verdict: Offence | undefined = undefined;
  private hookedAt: number | undefined = undefined;
  /** Whether `allow` is running, whose calls share their time. */
  private isAllowing = false;
  private budget: Budget | undefined = undefined;
  /** On the stopwatch: when the running callback began, and when an interruption that has not ended becomes a halt. */
  private startMs = 0;
  private haltMs = 0;
  /** On the stopwatch: from when a function in C is interrupted too. */
  private interruptCMs = 0;
  private runaways = 0;
  private hasDeepStack = false;
  private hostCallsBetweenChecks = 1;
  private hostCallsToCheck = HOST_CALLS_TO_FIRST_CHECK;

  constructor(
    module: WebAssembly.Module,
    private readonly limits = NO_LIMITS,
    unixTime = Date.now,
  ) {
    this.api = instantiate(module, this, unixTime);
    this.frames = new FrameReader(this.api);
    this.hotSpots = new HotSpots(this);
    this.interrupter = new Interrupter(this.api, this.threads, this.frames, {
      onInterrupted: (offence, report) => this.onInterrupted!(offence, report),
      onNextCallback: () => this.endInterruption(),
    });
  }

  /** From now on a runaway is interrupted where that can be done, and the script goes on. The listener must not enter Lua. */
  interruptRunaways(onInterrupted: (offence: Offence, report: string) => void): void {
    this.onInterrupted = onInterrupted;
  }

  /** Gives all the calls in `body` one budget together. Of nested budgets the outermost holds. */
  allow<Result>(budget: Budget, body: () => Result): Result {
    if (this.isAllowing) return body();
    this.isAllowing = true;
    this.budget = budget;
    try {
      return body();
    } finally {
      this.isAllowing = false;
      if (this.threads.length === 0) this.endTiming();
      else this.budget = undefined;
    }
  }

  /**
   * For a host function whose work grows with its data: gives `body` more seconds. If `isExcused` holds for its result,
   * the time that it took is not counted against the script.
   */
  extend<Result>(seconds: number, body: () => Result, isExcused: (result: Result) => boolean): Result {
    const { stopwatch } = this;
    const before = stopwatch.ms;
    let { startMs } = this;
    this.startMs += seconds * 1000;
    try {
      const result = body();
      if (isExcused(result)) startMs += stopwatch.read() - before;
      return result;
    } finally {
      this.startMs = startMs;
    }
  }

  /** The next call will report this coroutine's error, which takes long if its stack is deep. */
  noteFailure(thread: State): void {
    this.hasDeepStack ||= this.isStackDeep(thread);
  }

  /** The budget of a running coroutine, if one has its own. */
  runningBudget(): Budget | undefined {
    const thread = this.threads.findLast((running) => this.budgets.has(running));
    return thread === undefined ? undefined : this.budgets.get(thread);
  }

  enter(thread: State): void {
    if (this.halt !== undefined) throw this.halt;
    // A finalizer may have been interrupted while the host pushed this call's arguments.
    if (this.interrupter.isActive && this.threads.length === 0) this.rest();
    this.sampler?.enterLua();
    this.threads.push(thread);
    if (this.verdict !== undefined) this.check();
  }

  leave(): void {
    if (this.verdict !== undefined) this.carryOut(this.verdict);
    this.threads.pop();
    this.sampler?.leaveLua();
    if (this.threads.length === 0) this.rest();
  }

  afterHostCall(): void {
    this.sampler?.leaveHost();
    // The host function may have called Lua, and caught the halt.
    if (this.halt !== undefined) throw this.halt;
    if (--this.hostCallsToCheck > 0) return;
    this.check();
    this.hostCallsToCheck = this.hostCallsBetweenChecks = this.stopwatch.isReadOften
      ? Math.min(this.hostCallsBetweenChecks * 2, MOST_HOST_CALLS_BETWEEN_CHECKS)
      : 1;
  }

  /** Checks the time. */
  check(): void {
    if (this.threads.length === 0 || this.halt !== undefined) return;
    if (this.verdict === undefined) {
      const before = this.stopwatch.ms;
      const ms = this.stopwatch.read();
      this.hotSpots.add(ms - before);
      if (this.interrupter.isActive) this.pressInterruption(ms);
      else if (ms - this.startMs > SHORT_CALL_MS) this.checkLongCall(ms - this.startMs);
    }
    if (this.verdict !== undefined) this.haltSoon(this.verdict);
  }

  onFuelSpent(): void {
    this.sampler?.onFuelSpent();
    this.check();
  }

  onSafePoint(): void {
    this.interrupter.onSafePoint();
  }

  onStackExhausted(): void {
    this.stop({ summary: "has recursed too deeply", detail: "the C stack is full" });
  }

  onLongJump(): void {
    if (this.verdict !== undefined) this.carryOut(this.verdict);
    // A coroutine may fail before any check has seen its stack, and its resumer then writes the traceback.
    if (this.threads.length > 0) this.hasDeepStack ||= this.isStackDeep();
    // An error takes much time and little fuel, as a host function does.
    this.afterHostCall();
  }

  allowMemory(bytes: number): number {
    const { memoryBytes } = this.limits;
    const isInLua = this.threads.length > 0;
    // A refusal is Lua's error "not enough memory", which ends a recursion as a stack overflow would.
    if (isInLua && this.isStackDeep()) return memoryBytes - DEEP_STACK_RESERVE_BYTES;
    const allowed = this.budget?.memoryBytes;
    if (isInLua && allowed !== undefined) {
      if (bytes > allowed) this.beginInterruption(tooMuchMemory(allowed));
      return memoryBytes;
    }
    if (bytes <= memoryBytes) return memoryBytes;
    // An error for lack of memory could be caught, and would leave the game with half of a change.
    this.verdict ??= tooMuchMemory(memoryBytes);
    // Outside a protected call a refusal would abort. What the host pushes is let in, and the call halts.
    if (!isInLua) return bytes;
    this.check();
    return memoryBytes;
  }

  /** For a host function: ends its caller once it has returned. A script that cannot be interrupted is halted. */
  interrupt(offence: Offence): void {
    if (this.onInterrupted === undefined) this.stop(offence);
    this.beginInterruption(offence);
    this.interrupter.report();
  }

  /** Halts the script where it is. */
  stop(offence: Offence): never {
    this.carryOut(offence);
  }

  /** The halt that stands for an exception which has come through Lua. */
  haltFor(thrown: unknown): Halt {
    if (thrown instanceof Halt) return (this.halt ??= thrown);
    // Outside a protected call, Lua aborts when it is refused memory.
    if (this.verdict !== undefined) return this.halt ?? this.record(haltOf(this.verdict));
    return this.halt ?? this.record(new Halt(`the Lua VM crashed: ${String(thrown)}`, { cause: thrown }));
  }

  private checkLongCall(ms: number): void {
    const budget = (this.budget ??= this.runningBudget());
    const seconds = budget?.seconds ?? this.limits.runSeconds;
    this.hasDeepStack ||= this.isStackDeep();
    if (ms <= seconds * 1000 + (this.hasDeepStack ? DEEP_STACK_MS : 0)) return;
    budget?.noteRunaway?.();
    this.budget = undefined;
    const detail = `more than ${Number(seconds.toFixed(2))} s without waiting`;
    const offence = { summary: "has run for too long", detail };
    if (this.onInterrupted === undefined || ++this.runaways > MOST_RUNAWAYS_IN_A_CALL) this.verdict = offence;
    else this.beginInterruption(offence, C_GRACE_MS);
  }

  private isStackDeep(thread = this.threads.at(-1)!): boolean {
    return stackBytesOf(this.api, thread) > DEEP_STACK_BYTES;
  }

  private beginInterruption(offence: Offence, graceMs = 0): void {
    if (this.interrupter.isActive) return;
    this.haltMs = this.stopwatch.ms + (this.hasDeepStack ? DEEP_STACK_GRACE_MS : INTERRUPT_GRACE_MS);
    this.interruptCMs = this.stopwatch.ms + graceMs;
    this.interrupter.begin(offence);
    this.pressInterruption(this.stopwatch.ms);
  }

  private pressInterruption(ms: number): void {
    if (ms <= this.haltMs) return this.interrupter.hookThreads(ms >= this.interruptCMs);
    this.interrupter.end();
    this.verdict = { summary: "has run for too long", detail: "it could not be interrupted" };
  }

  /** The script goes on, with its whole time. */
  endInterruption(): void {
    this.interrupter.end();
    this.startMs = this.stopwatch.ms;
  }

  /** No call is running any more. */
  private rest(): void {
    this.hostCallsToCheck = HOST_CALLS_TO_FIRST_CHECK;
    // Most calls have ended before the first check.
    if (this.stopwatch.isRunning || this.interrupter.isActive) this.endTiming();
  }

  private endTiming(): void {
    const { stopwatch } = this;
    stopwatch.pause();
    this.hostCallsBetweenChecks = 1;
    if (this.interrupter.isActive) this.endInterruption();
    if (this.isAllowing) return;
    this.budget?.noteRun?.((stopwatch.ms - this.startMs) / 1000);
    this.budget = undefined;
    stopwatch.ms = this.startMs = this.runaways = 0;
    this.hasDeepStack = false;
  }

  /** Only a hook makes Lua note the line that it is at. C code, such as a pattern match, never reaches one. */
  private haltSoon(verdict: Offence): void {
    if (this.hookedAt !== undefined) {
      if (performance.now() - this.hookedAt > HALT_GRACE_MS) this.carryOut(verdict);
      return;
    }
    this.hookedAt = performance.now();
    const hook = addHook(this.api, () => this.carryOut(verdict));
    for (const thread of this.threads) forceHook(this.api, thread, hook, HookMask.count);
  }

  private carryOut(verdict: Offence): never {
    throw this.halt ?? this.record(haltOf(verdict));
  }

  private record(halt: Halt): Halt {
    this.halt = halt;
    halt.message = withTraceback(halt.message, this.frames.read(this.threads));
    return halt;
  }
}
