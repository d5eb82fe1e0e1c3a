import { join } from "node:path";
import type { Log } from "../../core/log.js";
import { changedPaths, type Game } from "../../game/game.js";
import { loadLevel } from "./level/load.js";
import { levelSources } from "./level/sources.js";
import type { Level } from "./navigation/types.js";

/** A dot folder, which is neither watched nor given to players. */
const CACHE_FOLDER = ".tidewire";

export function levelPathOf({ settings }: Game, kind: string): string | undefined {
  return settings.rooms[kind].level ?? settings.world.level;
}

export function levelOf(game: Game, kind: string): Level | undefined {
  return game.levels?.get(levelPathOf(game, kind) ?? "");
}

/**
 * The game with the levels that its settings name. Without the game's `folder`, nothing is cached.
 * A `running` game's level is kept unless its files have changed.
 */
export async function withLevels(
  game: Game,
  folder: string | undefined,
  log: Log,
  running?: Game,
): Promise<Game> {
  const levels = new Map<string, Level>();
  for (const kind of Object.keys(game.settings.rooms)) {
    const level = levelPathOf(game, kind);
    if (level === undefined || levels.has(level)) continue;
    const sources = levelSources(level, game.files);
    const isSame =
      running !== undefined && changedPaths(levelSources(level, running.files), sources).length === 0;
    const cache =
      folder === undefined ? undefined : join(folder, CACHE_FOLDER, levels.size === 0 ? "" : kind);
    const kept = isSame ? running.levels?.get(level) : undefined;
    levels.set(
      level,
      kept ?? (await loadLevel({ sources, settings: { ...game.settings.world, level } }, cache, log)),
    );
  }
  return { ...game, levels };
}
