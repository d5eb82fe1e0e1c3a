import { readFileSync } from "node:fs";
import type { Script } from "../../script/script.js";
import { GLOBALS_REFERENCE } from "../../vm/wasmoon/lua-api.js";
import { builtFile } from "../../vm/node.js";
import { LIBRARY_NAME } from "../../vm/wasmoon/traceback.js";
import type { LogLine } from "./api.js";

/** For a typed line, until it first waits. */
const LINE_SECONDS = 1;

/** Runs typed Lua in a room. Until its first use it adds nothing to the room. */
export class Console {
  /** How many typed entries, and tasks that they have started, are waiting. */
  running = 0;
  private readonly dump: number;
  private readonly async: number;
  private entries: { run: number; stop: number } | undefined;

  /** Comes before the game's scripts, which may put a `Log` or an `Async` of their own in the place of ours. */
  constructor(
    private readonly script: Script,
    private readonly write: (kind: LogLine["kind"], text: string) => void,
  ) {
    const { vm } = script;
    vm.pushRetained(GLOBALS_REFERENCE);
    vm.api.lua_getfield(vm.L, -1, vm.cString("Async"));
    this.async = vm.retain();
    for (const name of ["Log", "Dump"]) vm.api.lua_getfield(vm.L, -1, vm.cString(name));
    this.dump = vm.retain();
    vm.api.lua_settop(vm.L, -3);
  }

  /** The result is written when there is one, which for code that waits is later. */
  run(code: string): void {
    const { script } = this;
    this.entries ??= this.load();
    this.write("input", code);
    script.vm.pushRetained(this.entries.run);
    script.vm.pushText(code);
    this.enter(1);
  }

  /** Ends the typed code that is waiting. */
  stop(): void {
    if (this.entries === undefined) return;
    this.script.vm.pushRetained(this.entries.stop);
    this.enter(0);
  }

  private enter(args: number): void {
    const { script } = this;
    script.runTyped(LINE_SECONDS, () => script.enter(args));
    if (!script.isRunning) this.write("error", "That has stopped the room. The log says why.");
  }

  private load(): { run: number; stop: number } {
    const { vm } = this.script;
    vm.load(readFileSync(builtFile("inspector/console.lua")), LIBRARY_NAME);
    vm.call(0, 1);
    vm.pushFunctions({
      report: () => (this.write(vm.textAt(1) as LogLine["kind"], vm.textAt(2)), 0),
      setRunning: () => ((this.running = vm.numberAt(1)!), 0),
      openDebug: () => vm.api.luaopen_debug(vm.L),
    });
    vm.pushRetained(this.dump);
    vm.pushRetained(this.async);
    vm.call(3, 2);
    const stop = vm.retain();
    return { run: vm.retain(), stop };
  }
}
