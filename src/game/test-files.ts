import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { isIgnored } from "./folder.js";
import { isScript } from "./game.js";

/** `spec` is busted's convention. Neither is in `GAME_FOLDERS`, so nothing in them reaches a player. */
export const TEST_FOLDERS = ["test", "spec"];

/** The Lua files in the test folders, by their paths with `/`. */
export function readTestFiles(folder: string): Map<string, Uint8Array> {
  const paths = TEST_FOLDERS.filter((name) => existsSync(join(folder, name, sep)))
    .flatMap((name) =>
      readdirSync(join(folder, name), { recursive: true, encoding: "utf8" }).map((path) => [
        name,
        ...path.split(sep),
      ]),
    )
    .filter((names) => !names.some(isIgnored))
    .map((names) => names.join("/"))
    .filter((path) => isScript(path) && statSync(join(folder, path)).isFile());
  return new Map(paths.sort().map((path) => [path, readFileSync(join(folder, path))]));
}

function isGame(folder: string): boolean {
  return existsSync(join(folder, "proto"));
}

/**
 * Finds the game that a path belongs to. If the path is a test file or folder, `only` is that path relative to
 * the game, with `/`.
 */
export function locateTests(path: string): { folder: string; only?: string } {
  if (!existsSync(path) || isGame(path)) return { folder: path };
  for (let inner = resolve(path); inner !== dirname(inner); inner = dirname(inner)) {
    const folder = dirname(inner);
    if (TEST_FOLDERS.includes(basename(inner)) && isGame(folder))
      return { folder, only: relative(folder, path).replaceAll(sep, "/") };
  }
  return { folder: path };
}
