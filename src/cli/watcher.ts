import { once } from "node:events";
import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { watch } from "chokidar";
import { GAME_FOLDERS, isIgnored, tableFilesOf } from "../game/folder.js";
import { SETTINGS_FILE } from "../game/settings.js";

/** An editor's save is a few events within milliseconds. Several files mean a checkout, which may pause for longer. */
const QUIET_MS = { oneFile: 25, several: 200 };

/** Calls `onChanged` once after each burst of changes to a game. Resolves with the function that stops it. */
export async function watchGame(
  folder: string,
  onChanged: () => void,
  onError: (error: Error) => void,
): Promise<() => Promise<void>> {
  const burst = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  let tableFiles = tableFilesOf(folder);

  function onChange(path: string | null): void {
    const name = path?.split(sep).at(-1) ?? "";
    if (/\.(lua|proto)$/i.test(name) && !isIgnored(name)) burst.add(name);
    clearTimeout(timer);
    timer = setTimeout(endBurst, burst.size > 1 ? QUIET_MS.several : QUIET_MS.oneFile);
  }

  function endBurst(): void {
    burst.clear();
    const earlier = tableFiles;
    tableFiles = existsSync(folder) ? tableFilesOf(folder) : earlier;
    for (const path of tableFiles) if (!earlier.includes(path)) watcher.add(join(folder, dirname(path)));
    onChanged();
  }

  function ignored(path: string): boolean {
    const steps = relative(folder, path).split(sep);
    if (tableFiles.some((file) => `${file}/`.startsWith(`${steps.join("/")}/`))) return false;
    return !["", SETTINGS_FILE, ...GAME_FOLDERS].includes(steps[0].toLowerCase()) || steps.some(isIgnored);
  }

  // chokidar drops a file's second change within 50 ms, so its raw events count too; the others tell of new folders' files.
  const watcher = watch(folder, { ignored, ignoreInitial: true })
    .on("raw", (_, path) => onChange(path))
    .on("all", (_, path) => onChange(path))
    .on("error", (error) => onError(error as Error));
  await once(watcher, "ready");
  // For what was saved while the watcher was starting.
  onChange(null);
  return () => {
    clearTimeout(timer);
    return watcher.close();
  };
}
