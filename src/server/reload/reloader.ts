import { setImmediate } from "node:timers/promises";
import type { Schema } from "../../core/codec/schema.js";
import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import { warnOfMissedCallbacks } from "../../game/callback-names.js";
import { checkCompatibility, checkSyntax } from "../../game/edits.js";
import { readGameFolder } from "../../game/folder.js";
import { changedPaths, createGameWithoutTables, type Game } from "../../game/game.js";
import { SETTINGS_FILE } from "../../game/settings.js";
import { compileTablesInBackground } from "../../game/tables/index.js";
import { withLevels } from "../../services/world/game-levels.js";
import type { Rooms } from "../rooms.js";
import type { Site } from "../http/site.js";

const MOST_NAMED = 5;

/** `unchanged` means that the folder is as it was at the last try, whatever came of that. */
export type ReloadResult = { status: "reloaded" | "unchanged" } | { status: "refused"; problem: string };

export const NOT_TAKEN = "The edit was not taken, and the old code still runs";

/** What a primary asks of each worker: to take these files, or in a trial only to say whether it would. */
interface ReloadOrder {
  files: Game["files"];
  isTrial: boolean;
  log: Log;
}

/**
 * Compiled tables and scripts are cached by their file's bytes object, so a file that has not changed keeps its own.
 * A changed file is copied, since it is a view of the primary's whole message and would keep all of that in memory.
 */
function reuseUnchanged(files: Game["files"], earlier: Game["files"]): Game["files"] {
  const changed = new Set(changedPaths(earlier, files));
  return new Map(
    [...files].map(([path, bytes]) => [path, changed.has(path) ? Buffer.from(bytes) : earlier.get(path)!]),
  );
}

/** Brings a running server up to date with its game's folder. */
export class Reloader {
  private queue: Promise<unknown> = Promise.resolve();
  private lastTried: Game["files"];
  private readonly schemas: Set<Schema>;

  constructor(
    private readonly folder: string,
    private readonly rooms: Rooms,
    private readonly site: Site,
    private readonly isDev: boolean,
    private readonly log: Log,
    /** Rejects if the rooms' logic cannot run this game. */
    private readonly check: (game: Game) => Promise<void>,
  ) {
    this.lastTried = rooms.game.files;
    this.schemas = new Set([rooms.game.protocol.schema]);
  }

  /** Logs the result, and never rejects. */
  reload(order?: ReloadOrder): Promise<ReloadResult> {
    const result = this.queue
      .then(() => this.attempt(order))
      .catch((error: unknown) => this.refuse(error, order?.log));
    this.queue = result;
    return result;
  }

  private async attempt(order: ReloadOrder | undefined): Promise<ReloadResult> {
    const { rooms } = this;
    const log = order?.log ?? this.log;
    const startedAt = performance.now();
    const files =
      order === undefined
        ? readGameFolder(this.folder, log, this.lastTried)
        : reuseUnchanged(order.files, this.lastTried);
    // A file watcher fires more often than files change, so under `dev` a refused edit is not tried twice.
    // In production a signal asks for the reload, and must get a new try and an answer.
    const baseline = this.isDev ? this.lastTried : rooms.game.files;
    if (changedPaths(baseline, files).length === 0) return { status: "unchanged" };
    this.lastTried = files;

    const changed = changedPaths(rooms.game.files, files);
    const code = createGameWithoutTables(files, rooms.game);
    const tableFiles = new Set(Object.values(code.settings.tables).map(({ file }) => file));
    checkSyntax(
      code,
      changed.filter((path) => !tableFiles.has(path)),
    );
    const edited = { ...code, tables: await compileTablesInBackground(code) };
    warnOfMissedCallbacks(files, changed, log);
    await this.check(edited);
    if (!this.isDev && edited.protocol !== rooms.game.protocol) checkCompatibility(edited, this.schemas);
    const game = await withLevels(edited, this.folder, log, rooms.game);
    const publish = await this.site.prepare(game, changed);
    // Players are served between reading the edit and the first room's reload, since each may take a while.
    await setImmediate();
    const isTrial = order?.isTrial === true;
    const problem = isTrial
      ? await rooms.tryReload(game)
      : await new Promise<string | undefined>((resolve) => rooms.reload(game, resolve));
    if (problem !== undefined) throw new InputError(problem);
    if (isTrial) return { status: "reloaded" };
    publish();
    if (!this.isDev) this.schemas.add(game.protocol.schema);

    const named =
      changed.length > MOST_NAMED
        ? `${changed.length} files`
        : changed.join(", ") || "the code that was running";
    log("info", `Reloaded ${named} in ${Math.round(performance.now() - startedAt)} ms`);
    for (const path of changed) {
      if (path === SETTINGS_FILE && tableFiles.size > 0)
        log("warn", `Apart from "tables", ${path} applies only when the server starts`);
      else if (path === SETTINGS_FILE || /^server\/.*\.[cm]?[jt]s$/.test(path))
        log("warn", `${path} applies only when the server starts`);
      if (/^client\/.*\.([cm]?[jt]s|html|css)$/.test(path))
        log("info", `${path} applies when a page is loaded again`);
    }
    return { status: "reloaded" };
  }

  private refuse(error: unknown, log = this.log): ReloadResult {
    const problem = error instanceof Error ? error.message : String(error);
    log("error", `${NOT_TAKEN}: ${problem}`);
    this.rooms.reportFailedReload(problem);
    return { status: "refused", problem };
  }
}
