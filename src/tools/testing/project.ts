import type { Log } from "../../core/log.js";
import { readDeclarations } from "../../game/declarations/index.js";
import { type Game, loadGame } from "../../game/game.js";
import { CLIENT_HOST, SERVER_HOST } from "../../game/host-bundle.js";
import { compileServerHost } from "../../game/host-server.js";
import { readTestFiles } from "../../game/test-files.js";
import type { Host } from "../../api/host/index.js";
import { withLevels } from "../../services/world/game-levels.js";

/** All that a game's tests need from the disk. */
export interface Project {
  folder: string;
  game: Game;
  testFiles: ReadonlyMap<string, Uint8Array>;
  clientHost: Host | undefined;
  /** Runs `server/host.ts` anew, so that no test finds another's state there. */
  freshServerHost: () => Promise<Host>;
}

export async function loadProject(folder: string, log: Log): Promise<Project> {
  // This overrides the shell's value, since a host checks it to keep tests away from its real data.
  process.env.NODE_ENV = "test";
  const game = await withLevels(loadGame(folder, log), folder, log);
  return {
    folder,
    game,
    testFiles: readTestFiles(folder),
    clientHost: game.files.has(CLIENT_HOST) ? await readDeclarations(folder, CLIENT_HOST) : undefined,
    freshServerHost: game.files.has(SERVER_HOST)
      ? await compileServerHost(folder)
      : () => Promise.resolve({}),
  };
}
