import { readFileSync } from "node:fs";
import type { Script } from "../../script/script.js";
import type { RoomContext } from "../../server/room/context.js";
import { builtFile } from "../../vm/node.js";
import { LIBRARY_NAME } from "../../vm/wasmoon/traceback.js";
import type { LogLine } from "./api.js";

/** For a typed line, until it first waits. */
const LINE_SECONDS = 1;

/** Runs typed Lua in a room. What is typed reaches the room as an event, and until then the room's Lua is untouched. */
export class Console {
  /** How many typed entries, and tasks that they have started, are waiting. */
  running = 0;
  private readonly script: Script;
  private entries: { run: number; stop: number } | undefined;

  /** The room must be a Lua room. */
  constructor(
    private readonly room: RoomContext,
    private readonly write: (kind: LogLine["kind"], text: string) => void,
  ) {
    this.script = room.runtime.script!;
    room.hooks.onConsole.push((code) => this.carryOut(code));
  }

  /** The result is written when there is one, which for code that waits is later. */
  run(code: string): void {
    this.room.receive({ type: "console", code });
  }

  /** Ends the typed code that is waiting. */
  stop(): void {
    if (this.entries !== undefined) this.room.receive({ type: "console", code: undefined });
  }

  private carryOut(code: string | undefined): void {
    const { vm } = this.script;
    this.entries ??= this.load();
    if (code !== undefined) this.write("input", code);
    vm.pushRetained(code === undefined ? this.entries.stop : this.entries.run);
    if (code !== undefined) vm.pushText(code);
    this.enter(code === undefined ? 0 : 1);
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
    this.script.push("originals");
    vm.call(0, 2);
    vm.call(3, 2);
    const stop = vm.retain();
    return { run: vm.retain(), stop };
  }
}
