import { Protocol } from "../core/codec/protocol.js";
import type { Log } from "../core/log.js";
import { loadSchema } from "../protocol/index.js";
import { readGameFolder } from "./folder.js";
import { parseSettings, type Settings, SETTINGS_FILE } from "./settings.js";

/** A game as it was at one moment. Nothing that runs it looks at the disk again. */
export interface Game {
  readonly files: ReadonlyMap<string, Uint8Array>;
  readonly settings: Settings;
  readonly protocol: Protocol;
}

export function createGame(files: ReadonlyMap<string, Uint8Array>): Game {
  const settings = parseSettings(files.get(SETTINGS_FILE));
  return { files, settings, protocol: new Protocol(loadSchema(files, { package: settings.package })) };
}

export function loadGame(folder: string, log: Log): Game {
  return createGame(readGameFolder(folder, log));
}

export function isScript(path: string): boolean {
  return /\.lua$/i.test(path);
}

/** The one list of what players get: the client's files, the shared scripts and the assets. */
export function playerFiles(game: Game): Map<string, Uint8Array> {
  return new Map(
    [...game.files].filter(
      ([path]) => /^(client|assets)\//.test(path) || (path.startsWith("shared/") && isScript(path)),
    ),
  );
}
