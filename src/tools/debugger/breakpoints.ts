import { readFileSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { luaModule } from "../../vm/node.js";
import { luaSource } from "../../vm/source.js";
import { LuaError, Vm } from "../../vm/vm.js";
import { codeLinesOf } from "../../vm/wasmoon/call-layout.js";

export interface Breakpoint extends DebugProtocol.SourceBreakpoint {
  id: number;
}

/** An editor and the command line may reach one file through different links, or with different letter case. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

export function readIfThere(path: string): Uint8Array | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

/** Undefined for a file that does not compile, as it may not in the middle of an edit. */
function codeLines(file: Uint8Array): number[] | undefined {
  const vm = new Vm(luaModule());
  try {
    vm.load(luaSource(file), "=breakpoints");
  } catch (error) {
    if (error instanceof LuaError) return undefined;
    throw error;
  }
  return [...codeLinesOf(vm.memory(), vm.api.lua_topointer(vm.L, -1))].toSorted(
    (first, second) => first - second,
  );
}

/** An editor's breakpoints. They are places in files, and so hold for every room and through every reload. */
export class Breakpoints {
  /** The lines that have a breakpoint in any file. Asking this first spares most lines a look at their file. */
  lines = new Set<number>();
  private readonly byPath = new Map<string, Breakpoint[]>();
  private lastId = 0;

  /** Replaces a file's breakpoints. One on a line without code moves down to the next that has some. */
  set(
    path: string,
    file: Uint8Array | undefined,
    wanted: DebugProtocol.SourceBreakpoint[],
  ): DebugProtocol.Breakpoint[] {
    const isLua = file !== undefined && /\.lua$/i.test(path);
    const lines = isLua && wanted.length > 0 ? codeLines(file) : undefined;
    const kept: Breakpoint[] = [];
    const answers = wanted.map((breakpoint) => {
      const id = ++this.lastId;
      const line = lines === undefined ? breakpoint.line : lines.find((each) => each >= breakpoint.line);
      if (!isLua) return { id, verified: false, message: `${path} is not a Lua file that can be read` };
      if (line === undefined) return { id, verified: false, message: "No code follows this line" };
      kept.push({ ...breakpoint, id, line });
      return { id, verified: true, line };
    });
    this.byPath.set(path, kept);
    this.lines = new Set([...this.byPath.values()].flat().map(({ line }) => line));
    return answers;
  }

  at(path: string, line: number): Breakpoint[] {
    return this.byPath.get(path)?.filter((breakpoint) => breakpoint.line === line) ?? [];
  }
}
