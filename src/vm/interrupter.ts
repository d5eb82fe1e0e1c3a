import { addHook } from "./wasmoon/instance.js";
import { HookEvent, HookMask, type LuaApi, type Pointer, type State } from "./wasmoon/lua-api.js";
import { forceHook, hookEventOf, skipCatches, skipErrorHandler } from "./wasmoon/state-layout.js";
import { type FrameReader, MOST_LEVELS, withTraceback } from "./wasmoon/traceback.js";

/** What a script has done wrong. */
export interface Offence {
  /** Follows "the script", and has none of the game's text. */
  summary: string;
  detail: string;
}

interface InterrupterEvents {
  /** Called once for each interruption, from inside Lua, which it must not enter. */
  onInterrupted(offence: Offence, report: string): void;
  /** The interrupted code is off the stack, and the library is starting another of the game's functions. */
  onNextCallback(): void;
}

const CALLS_AND_RETURNS = HookMask.call | HookMask.return;
const encoder = new TextEncoder();

/**
 * Ends the game's running code with a Lua error. The error is raised again wherever that code would go on, so no
 * `pcall` can keep it. It is never raised in the library, which so always finishes its bookkeeping.
 */
export class Interrupter {
  /** The first and last lines of the library's modules that only compute, and may be left at any point. */
  readonly interruptibleLines: [first: number, last: number][] = [];
  /** The text of the latest interruption's error. */
  error: string | undefined = undefined;
  /** How many interruptions have begun. */
  count = 0;
  private offence: Offence | undefined = undefined;
  private isReported = false;
  private hook: number | undefined = undefined;

  constructor(
    private readonly api: LuaApi,
    private readonly threads: State[],
    private readonly frames: FrameReader,
    private readonly events: InterrupterEvents,
  ) {}

  get isActive(): boolean {
    return this.offence !== undefined;
  }

  begin(offence: Offence): void {
    this.offence = offence;
    this.count++;
    this.isReported = false;
  }

  /** Call this often while it is active, since other coroutines and finalizers may have started to run. */
  hookThreads(interruptsC: boolean): void {
    const { api } = this;
    this.hook ??= addHook(api, (thread, record) => this.onHook(thread, record));
    api.wants_safe_point.value = interruptsC ? 1 : 0;
    for (const thread of this.threads) forceHook(api, thread, this.hook, CALLS_AND_RETURNS | HookMask.count);
  }

  /** Each thread's hook removes itself when it next runs. */
  end(): void {
    this.offence = undefined;
    this.api.wants_safe_point.value = 0;
  }

  /** Reports where the script is. That otherwise happens when the error is first raised. */
  report(): void {
    if (this.isReported) return;
    this.isReported = true;
    const { summary, detail } = this.offence!;
    const text = `the script ${summary}: ${detail}, and was interrupted`;
    const report = withTraceback(text, this.frames.read(this.threads));
    [this.error] = report.split("\n", 1);
    this.events.onInterrupted(this.offence!, report);
  }

  /** A loop in C, such as a pattern match, runs no hook. */
  onSafePoint(): void {
    const thread = this.threads.at(-1)!;
    this.api.wants_safe_point.value = 0;
    let level = 0;
    while (this.frames.ownerAt(thread, level) === "C") level++;
    const isCoroutinesBody = this.frames.ownerAt(thread, level) === undefined;
    if (isCoroutinesBody || this.isInterruptible(thread, level)) this.raise(thread);
  }

  private onHook(thread: State, record: Pointer): void {
    const { api } = this;
    if (!this.isActive) return api.lua_sethook(thread, 0, 0, 0);
    const event = hookEventOf(api, record);
    if (this.isInterruptible(thread, 0)) {
      if (event !== HookEvent.call || this.hasInterruptibleCaller(thread)) this.raise(thread);
      this.events.onNextCallback();
    } else if (event === HookEvent.return && this.isInterruptible(thread, 1)) this.raise(thread);
    // The library can reach the game only by a call or a return, so its instructions need not be slowed.
    else if (event === HookEvent.count) api.lua_sethook(thread, this.hook!, CALLS_AND_RETURNS, 0);
  }

  private isInterruptible(thread: State, level: number): boolean {
    const owner = this.frames.ownerAt(thread, level);
    if (typeof owner !== "number") return owner === "game";
    return this.interruptibleLines.some(([first, last]) => owner >= first && owner <= last);
  }

  private hasInterruptibleCaller(running: State): boolean {
    return this.threads.some((thread) => {
      for (let level = thread === running ? 1 : 0; this.frames.ownerAt(thread, level) !== undefined; level++)
        if (level === MOST_LEVELS || this.isInterruptible(thread, level)) return true;
      return false;
    });
  }

  private raise(thread: State): never {
    const { api } = this;
    this.report();
    const bytes = encoder.encode(this.error);
    const text = api.malloc(bytes.length);
    if (text !== 0) new Uint8Array(api.memory.buffer).set(bytes, text);
    api.lua_pushlstring(thread, text, text === 0 ? 0 : bytes.length);
    api.free(text);
    skipErrorHandler(api, thread);
    skipCatches(api, thread, (call) => this.frames.isGames(thread, call));
    return api.lua_error(thread);
  }
}
