// Adds a game's design tables to it, compiling those whose file, setting or protocol has changed.

import { execFile, execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { deserialize, serialize } from "node:v8";
import type { Protocol } from "../../core/codec/protocol.js";
import { byteTools } from "../../core/js/bytes.js";
import { InputError } from "../../core/js/input-error.js";
import { CLIENT_TABLES, openTable, SERVER_TABLES } from "../../services/tables/portable/compiled-table.js";
import type { Settings } from "../settings.js";
import type { CompilerInput, CompilerOutput } from "./compiler-process.js";

/** The address is the same from `src/` and from `dist/`. */
const COMPILER = fileURLToPath(new URL("../../../dist/game/tables/compiler-process.js", import.meta.url));
const PIPES = { encoding: "buffer", maxBuffer: Infinity, windowsHide: true } as const;

interface Sources {
  readonly files: ReadonlyMap<string, Uint8Array>;
  readonly settings: Settings;
  readonly protocol: Protocol;
}

/** Compiled tables, by the path that scripts' snapshots have them under. */
export type CompiledTables = ReadonlyMap<string, Uint8Array>;

interface Compilation {
  /** What to give the compiler, unless every table is compiled already. */
  input: Buffer | undefined;
  finish: (output?: Buffer) => CompiledTables;
}

/** By a file's bytes and then by a table's setting, what it was last compiled to. */
const results = new WeakMap<Uint8Array, Map<string, { protocol: Protocol; bytes: Uint8Array }>>();

function plan({ files, settings, protocol }: Sources): Compilation {
  const tables = Object.entries(settings.tables).map(([name, setting]) => {
    const bytes = files.get(setting.file);
    if (bytes === undefined)
      throw new InputError(`tidewire.json: "tables.${name}.file": there is no file ${setting.file}`);
    if (!results.has(bytes)) results.set(bytes, new Map());
    return {
      source: { ...setting, name, bytes },
      known: results.get(bytes)!,
      id: JSON.stringify([name, setting]),
    };
  });
  const stale = tables.filter(({ known, id }) => known.get(id)?.protocol !== protocol);
  const input: CompilerInput = { schema: protocol.schema, sources: stale.map(({ source }) => source) };
  return {
    input: stale.length === 0 ? undefined : serialize(input),
    finish(output) {
      const compiled = output === undefined ? [] : (deserialize(output) as CompilerOutput);
      const problems = compiled.filter((each) => typeof each === "string");
      if (problems.length > 0) throw new InputError([...new Set(problems)].join("\n"));
      stale.forEach(({ known, id }, index) => {
        const [earlier, fresh] = [known.get(id)?.bytes, compiled[index] as Uint8Array];
        const bytes = earlier && Buffer.compare(earlier, fresh) === 0 ? earlier : new Uint8Array(fresh);
        // Otherwise the first room to read a row would do this.
        openTable(bytes, byteTools).index();
        known.set(id, { protocol, bytes });
      });
      return new Map(
        tables.map(({ source: { name, clients }, known, id }) => [
          `${clients ? CLIENT_TABLES : SERVER_TABLES}${name}`,
          known.get(id)!.bytes,
        ]),
      );
    },
  };
}

/** Throws an `InputError` that lists the tables' mistakes. */
export function compileTables(game: Sources): CompiledTables {
  const { input, finish } = plan(game);
  return finish(input && execFileSync(process.execPath, [COMPILER], { ...PIPES, input }));
}

/** As `compileTables`, for a process whose rooms are playing. */
export async function compileTablesInBackground(game: Sources): Promise<CompiledTables> {
  const { input, finish } = plan(game);
  if (input === undefined) return finish();
  const running = promisify(execFile)(process.execPath, [COMPILER], PIPES);
  // If the compiler dies before it has read everything, `running` says why.
  running.child.stdin!.on("error", () => undefined).end(input);
  return finish((await running).stdout);
}
