import { isDeepStrictEqual } from "node:util";
import { Protocol } from "../core/codec/protocol.js";
import type { Log } from "../core/log.js";
import { loadSchema } from "../protocol/index.js";
import type { Level } from "../services/world/navigation/types.js";
import { CLIENT_TABLES } from "../services/tables/portable/compiled-table.js";
import { warnOfMissedCallbacks } from "./callback-names.js";
import { readGameFolder } from "./folder.js";
import { parseSettings, type Settings, SETTINGS_FILE } from "./settings.js";
import { type CompiledTables, compileTables } from "./tables/index.js";

/** A game as it was at one moment. Nothing that runs it looks at the disk again. */
export interface Game {
  readonly files: ReadonlyMap<string, Uint8Array>;
  readonly settings: Settings;
  readonly protocol: Protocol;
  readonly tables?: CompiledTables;
  /** The baked levels, by path. Only a server has them; it adds them with `withLevels`. */
  readonly levels?: ReadonlyMap<string, Level>;
}

/** The paths at which two sets of files differ. */
export function changedPaths(before: Game["files"], after: Game["files"]): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((path) => {
    const [old, fresh] = [before.get(path), after.get(path)];
    return old !== fresh && (old === undefined || fresh === undefined || Buffer.compare(old, fresh) !== 0);
  });
}

/** Matches those of a game's paths that its protocol may depend on. */
export function protocolSources(paths: string[]): RegExp {
  // Id tables are Lua, and may require any shared script.
  const hasTables = paths.some((path) => /^shared\/Message(Enum|Error)\.lua$/i.test(path));
  return hasTables ? /^(proto|shared)\// : /^(proto\/|shared\/Message)/;
}

/** With a `running` game, the result keeps its settings but for `tables`, and its protocol unless that has changed. */
export function createGame(files: ReadonlyMap<string, Uint8Array>, running?: Game): Game {
  const game = createGameWithoutTables(files, running);
  return { ...game, tables: compileTables(game) };
}

export function createGameWithoutTables(files: ReadonlyMap<string, Uint8Array>, running?: Game): Game {
  let settings = running?.settings ?? parseSettings(files.get(SETTINGS_FILE));
  const source = protocolSources([...files.keys()]);
  const changed = running === undefined ? [] : changedPaths(running.files, files);
  if (changed.includes(SETTINGS_FILE)) {
    const { tables } = parseSettings(files.get(SETTINGS_FILE));
    if (!isDeepStrictEqual(tables, settings.tables)) settings = { ...settings, tables };
  }
  if (running !== undefined && !changed.some((path) => source.test(path))) {
    return { files, settings, protocol: running.protocol };
  }
  const earlier = changed.some((path) => path.startsWith("proto/")) ? undefined : running?.protocol.schema;
  const schema = loadSchema(files, { package: settings.package, earlier });
  const isSame = running !== undefined && isDeepStrictEqual(schema, running.protocol.schema);
  return { files, settings, protocol: isSame ? running.protocol : new Protocol(schema) };
}

export function loadGame(folder: string, log: Log, files: Game["files"] = readGameFolder(folder, log)): Game {
  warnOfMissedCallbacks(files, [...files.keys()], log);
  return createGame(files);
}

export function isScript(path: string): boolean {
  return /\.lua$/i.test(path);
}

/** The one list of what players get: the client's files, the shared scripts, the assets and some tables. */
export function isPlayerFile(path: string): boolean {
  if (path.startsWith(CLIENT_TABLES)) return true;
  return /^(client|assets)\//.test(path) || (path.startsWith("shared/") && isScript(path));
}

/** Whether a file belongs to the page itself. Players get these files, but a release cannot change them. */
export function isHostFile(path: string): boolean {
  return path.startsWith("client/") && !isScript(path);
}

export function playerFiles(game: Game): Map<string, Uint8Array> {
  return new Map([...game.files, ...(game.tables ?? [])].filter(([path]) => isPlayerFile(path)));
}
