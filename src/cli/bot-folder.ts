import type { Bots, BotsOptions } from "../client/bots.js";
import { InputError } from "../core/js/input-error.js";
import type { Log } from "../core/log.js";
import { loadGame, playerFiles } from "../game/game.js";
import { clientSettings } from "../game/settings.js";
import type { Module } from "../script/modules.js";
import { Snapshot } from "../script/snapshot.js";

export interface Launch {
  folder: string;
  /** The script that runs in place of `client/main.lua`. */
  extraScript: Module | undefined;
  log: Log;
  /** Throws if the entry script fails. */
  start: (game: Pick<BotsOptions, "snapshot" | "settings" | "updates" | "onDone">) => Bots;
}

/** Runs bots on a game's folder as it is. Resolves with their status. */
export function runFolder({ folder, extraScript, log, start }: Launch): Promise<number> {
  const game = loadGame(folder, log);
  const snapshot = new Snapshot(playerFiles(game), game.protocol, "client", extraScript);
  if (extraScript === undefined && snapshot.modules.find("main") === undefined) {
    throw new InputError(
      "There is no client/main.lua here. Name the game's folder, or a file with --script.",
    );
  }
  return new Promise((onDone) => void start({ snapshot, settings: clientSettings(game.settings), onDone }));
}
