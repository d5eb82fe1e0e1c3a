import { Halt } from "./halt.js";
import { addHook, instantiate, type Supervisor } from "./wasmoon/instance.js";
import { allowHooks, LUA_MASKCOUNT, type LuaApi, type State } from "./wasmoon/lua-api.js";
import { Stopwatch } from "./stopwatch.js";
import { FrameReader, withTraceback } from "./wasmoon/traceback.js";

export interface VmLimits {
  /** For one call into Lua. */
  runSeconds: number;
  memoryBytes: number;
}

const NO_LIMITS: VmLimits = { runSeconds: Infinity, memoryBytes: Infinity };

/** Host functions burn no fuel, so their calls are counted. Most handlers end before the first look. */
const HOST_CALLS_TO_FIRST_LOOK = 3;
const MOST_HOST_CALLS_BETWEEN_LOOKS = 16;

/** How long a script that must stop gets to reach its next instruction. */
const GRACE_MS = 20;

interface Verdict {
  /** Follows "the script", and has none of the game's text. */
  offence: string;
  detail: string;
  /** When the hook was set. */
  hookedAt?: number;
}

function haltOf({ offence, detail }: Verdict): Halt {
  const halt = new Halt(`the script ${offence}: ${detail}`);
  halt.summary = `its script ${offence}`;
  return halt;
}

/** Runs one instance of Lua, and halts it when it takes too much time, memory or stack. */
export class Guard implements Supervisor {
  readonly threads: State[] = [];
  readonly api: LuaApi;
  /** Once this is set, no more of the script runs. */
  halt: Halt | undefined = undefined;
  private readonly frames: FrameReader;
  private readonly stopwatch = new Stopwatch();
  private verdict: Verdict | undefined = undefined;
  /** While `allow` runs, the time that its calls share. */
  private allowedSeconds: number | undefined = undefined;
  private hostCallsBetweenLooks = 1;
  private hostCallsToLook = HOST_CALLS_TO_FIRST_LOOK;

  constructor(
    module: WebAssembly.Module,
    private readonly limits = NO_LIMITS,
    unixTime = Date.now,
  ) {
    this.api = instantiate(module, this, unixTime);
    this.frames = new FrameReader(this.api);
  }

  /** Gives all the calls in `body` this much time together. Of nested allowances the outermost holds. */
  allow<Result>(seconds: number, body: () => Result): Result {
    if (this.allowedSeconds !== undefined) return body();
    this.allowedSeconds = seconds;
    try {
      return body();
    } finally {
      this.allowedSeconds = undefined;
      if (this.threads.length === 0) this.rest();
    }
  }

  /** Of the present call or allowance. */
  secondsSpent(): number {
    return this.stopwatch.ms / 1000;
  }

  enter(thread: State): void {
    if (this.halt !== undefined) throw this.halt;
    this.threads.push(thread);
    if (this.verdict !== undefined) this.look();
  }

  leave(): void {
    if (this.verdict !== undefined) this.carryOut(this.verdict);
    this.threads.pop();
    if (this.threads.length === 0) this.rest();
  }

  afterHostCall(): void {
    // The host function may have called Lua, and caught the halt.
    if (this.halt !== undefined) throw this.halt;
    if (--this.hostCallsToLook > 0) return;
    this.look();
    this.hostCallsToLook = this.hostCallsBetweenLooks = this.stopwatch.isReadOften
      ? Math.min(this.hostCallsBetweenLooks * 2, MOST_HOST_CALLS_BETWEEN_LOOKS)
      : 1;
  }

  /** Checks the time. */
  look(): void {
    if (this.threads.length === 0 || this.halt !== undefined) return;
    const seconds = this.allowedSeconds ?? this.limits.runSeconds;
    if (this.verdict === undefined && this.stopwatch.read() > seconds * 1000) {
      const detail = `more than ${Number(seconds.toFixed(2))} s without waiting`;
      this.verdict = { offence: "has run for too long", detail };
    }
    if (this.verdict !== undefined) this.stopSoon(this.verdict);
  }

  onFuelSpent(): void {
    this.look();
  }

  onStackExhausted(): void {
    this.stop("has recursed too deeply", "the C stack is full");
  }

  onLongJump(): void {
    if (this.verdict !== undefined) this.carryOut(this.verdict);
  }

  allowMemory(bytes: number): number {
    const { memoryBytes } = this.limits;
    if (bytes <= memoryBytes) return memoryBytes;
    // An error for lack of memory could be caught, and would leave the game with half of a change.
    const detail = `more than ${Math.round(memoryBytes / 2 ** 20)} MiB`;
    this.verdict ??= { offence: "has used too much memory", detail };
    // Outside a protected call a refusal would abort. What the host pushes is let in, and the call halts.
    if (this.threads.length === 0) return bytes;
    this.look();
    return memoryBytes;
  }

  /** Halts the script where it is. */
  stop(offence: string, detail: string): never {
    this.carryOut({ offence, detail });
  }

  /** The halt that stands for an exception which has come through Lua. */
  haltFor(thrown: unknown): Halt {
    if (thrown instanceof Halt) return (this.halt ??= thrown);
    // Outside a protected call, Lua aborts when it is refused memory.
    if (this.verdict !== undefined) return this.halt ?? this.record(haltOf(this.verdict));
    return this.halt ?? this.record(new Halt(`the Lua VM crashed: ${String(thrown)}`, { cause: thrown }));
  }

  private rest(): void {
    this.stopwatch.pause();
    if (this.allowedSeconds === undefined) this.stopwatch.ms = 0;
    this.hostCallsToLook = HOST_CALLS_TO_FIRST_LOOK;
    this.hostCallsBetweenLooks = 1;
  }

  /** Only a hook makes Lua note the line that it is at. C code, such as a pattern match, never reaches one. */
  private stopSoon(verdict: Verdict): void {
    if (verdict.hookedAt !== undefined) {
      if (performance.now() - verdict.hookedAt > GRACE_MS) this.carryOut(verdict);
      return;
    }
    verdict.hookedAt = performance.now();
    const hook = addHook(this.api, () => this.carryOut(verdict));
    for (const thread of new Set(this.threads)) {
      allowHooks(this.api, thread);
      this.api.lua_sethook(thread, hook, LUA_MASKCOUNT, 1);
    }
  }

  private carryOut(verdict: Verdict): never {
    throw this.halt ?? this.record(haltOf(verdict));
  }

  private record(halt: Halt): Halt {
    this.halt = halt;
    halt.message = withTraceback(halt.message, this.frames.read(this.threads));
    return halt;
  }
}
