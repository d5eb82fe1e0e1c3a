import type { Guards } from "../../core/settings.js";
import type { Script } from "../../script/script.js";
import { addHook } from "../../vm/wasmoon/instance.js";
import { LUA_MASKCOUNT, readCString, type State } from "../../vm/wasmoon/lua-api.js";
import { FrameReader, LIBRARY_SOURCE } from "../../vm/wasmoon/traceback.js";
import { intercept } from "./intercept.js";

/** For a typed line, until it first waits. */
const LINE_SECONDS = 1;
/** The library is not interrupted halfway through its bookkeeping, unless it runs on for this many instructions. */
const MOST_LIBRARY_INSTRUCTIONS = 50_000;
const MATCHERS = new Set(["find", "match", "gsub", "for iterator"]);

/**
 * Ends runaway code from the console with an ordinary Lua error, before the guard would halt the whole room.
 * The error is raised again at each instruction until that code is off the stack, so no `pcall` can keep it running.
 */
export class Interrupter {
  private readonly frames: FrameReader;
  private readonly hook: number;
  /** While a typed line runs, what it may use. */
  private line: { bytes: number; timers: number } | undefined;
  private libraryInstructions = 0;

  constructor(
    private readonly script: Script,
    private readonly guards: Guards,
  ) {
    const { api, guard } = script.vm;
    this.frames = new FrameReader(api);
    this.hook = addHook(api, () => this.onInstruction());
    intercept(guard, "look", (look) => () => {
      look();
      const offence = this.offence();
      if (offence === undefined) return;
      for (const thread of guard.threads) api.lua_sethook(thread, this.hook, LUA_MASKCOUNT, 1);
      const running = guard.threads.at(-1);
      if (running !== undefined && this.isStuckInMatch(running)) this.interrupt(running, 1, offence);
    });
    // Lua turns a refusal into its error "not enough memory". Outside a protected call it would abort.
    intercept(
      guard,
      "allowMemory",
      (allow) => (bytes) =>
        this.line === undefined || guard.threads.length === 0 ? allow(bytes) : this.line.bytes,
    );
  }

  /** A line gets half of the memory and timers that the room has left, so that the game can go on afterwards. */
  hold(runLine: () => void): void {
    const { vm, timers } = this.script;
    this.line = {
      bytes: (vm.memory().length + this.guards.memoryBytes) / 2,
      timers: (timers.size + this.guards.timers) / 2,
    };
    try {
      vm.guard.allow(3 * LINE_SECONDS, runLine);
    } finally {
      this.line = undefined;
    }
  }

  private offence(): string | undefined {
    const { line, script } = this;
    const { guard } = script.vm;
    if (line !== undefined && script.timers.size > line.timers) return "it has set too many timers";
    const seconds = line === undefined ? this.guards.runSeconds / 2 : LINE_SECONDS;
    if (guard.secondsSpent() <= seconds) return undefined;
    // What was typed may run later too: after a wait, in a timer, or as a function that the game calls.
    const isTyped =
      line !== undefined || this.frames.read(guard.threads).some(({ place }) => place.startsWith("console:"));
    return isTyped ? `it has run for more than ${seconds} s without waiting` : undefined;
  }

  private onInstruction(): void {
    const { api, guard } = this.script.vm;
    const thread = guard.threads.at(-1)!;
    const offence = this.offence();
    if (offence === undefined) return api.lua_sethook(thread, 0, 0, 0);
    api.luaL_where(thread, 0);
    const place = readCString(api, api.lua_tolstring(thread, -1, 0));
    api.lua_settop(thread, -2);
    if (place.startsWith(`${LIBRARY_SOURCE}:`) && ++this.libraryInstructions < MOST_LIBRARY_INSTRUCTIONS)
      return;
    this.libraryInstructions = 0;
    this.interrupt(thread, 0, offence);
  }

  /** A match runs no instruction, so no hook reaches it. Unlike most of Lua's C code, it may be left at any point. */
  private isStuckInMatch(thread: State): boolean {
    if (this.line === undefined || this.script.vm.guard.secondsSpent() < 2 * LINE_SECONDS) return false;
    return MATCHERS.has(this.frames.runningName(thread) ?? "");
  }

  private interrupt(thread: State, level: number, offence: string): never {
    const { vm } = this.script;
    vm.api.luaL_where(thread, level);
    vm.api.lua_pushstring(thread, vm.cString(`interrupted: ${offence}`));
    vm.api.lua_concat(thread, 2);
    return vm.api.lua_error(thread);
  }
}
