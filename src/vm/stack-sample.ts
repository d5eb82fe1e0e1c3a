import { callsOf } from "./wasmoon/call-layout.js";
import type { LuaApi, State } from "./wasmoon/lua-api.js";
import type { FrameReader } from "./wasmoon/traceback.js";

/** A function of the game's, by where it is defined; or one of the library's or of Lua's, by what the game calls it. */
export type SampledFunction = { path: string; line: number } | { builtIn: string };

export interface RunningLua {
  readonly api: LuaApi;
  readonly threads: State[];
  readonly frames: FrameReader;
}

/** Of each coroutine. A deeper stack is a recursion, whose outer calls say nothing new. */
const MOST_CALLS = 100;

/**
 * The running functions, innermost first, through all coroutines that have resumed one another. Of the library's
 * functions it has only those that the game has called. It changes nothing in Lua, so a recording still repeats.
 */
export function sampleStack({ api, threads, frames }: RunningLua, most = Infinity): SampledFunction[] {
  const words = new Uint32Array(api.memory.buffer);
  const stack: SampledFunction[] = [];
  for (const thread of new Set(threads.toReversed())) {
    let builtInCall: number | undefined;
    for (const call of callsOf(words, thread, MOST_CALLS)) {
      const { path, lineDefined } = frames.functionAt(thread, call);
      if (path !== undefined) {
        if (builtInCall !== undefined) stack.push({ builtIn: frames.nameAt(thread, builtInCall) ?? "?" });
        if (stack.push({ path, line: lineDefined }) >= most) return stack;
      }
      builtInCall = path === undefined ? call : undefined;
    }
  }
  return stack;
}
