import { join } from "node:path";
import type { Log } from "../core/log.js";
import { changedPaths, type Game } from "../game/game.js";
import { loadLevel } from "../world/level/load.js";
import { levelSources } from "../world/level/sources.js";

/** A dot folder, which is neither watched nor given to players. */
const CACHE_FOLDER = ".tidewire";

/**
 * The game with its level, if its settings name one. Without the game's `folder`, nothing is cached.
 * A `running` game's level is kept unless its files have changed.
 */
export async function withLevel(
  game: Game,
  folder: string | undefined,
  log: Log,
  running?: Game,
): Promise<Game> {
  const settings = game.settings.world;
  if (settings === undefined) return game;
  const sources = levelSources(settings.level, game.files);
  if (
    running?.level !== undefined &&
    changedPaths(levelSources(settings.level, running.files), sources).length === 0
  ) {
    return { ...game, level: running.level };
  }
  const cache = folder === undefined ? undefined : join(folder, CACHE_FOLDER);
  return { ...game, level: await loadLevel({ sources, settings }, cache, log) };
}
