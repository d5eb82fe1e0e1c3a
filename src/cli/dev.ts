import { InputError } from "../core/js/input-error.js";
import type { ProfileName } from "../core/sim/profiles.js";
import { serveInspected } from "../tools/inspector/serve.js";
import { watchCertificate } from "./certificate.js";
import { openDebugger } from "./debug.js";
import { watchGame } from "./watcher.js";
import { standardLog } from "../script/node-output.js";
import { runUntilSignal, portOptions, type ServeFlags } from "./serve.js";
import { STOP_SIGNALS } from "../server/signals.js";

interface DevFlags extends ServeFlags {
  network?: ProfileName;
  inspectorPort: number;
  debugPort?: number;
}

const RECORDING = { record: ["*"], recordMegabytes: 200 };

/** An error that names a line in one of the game's files, which a save can mend. A port that is taken is not one. */
const isMistakeInFile = (error: unknown): error is InputError =>
  error instanceof InputError && /\.(lua|proto|json):\d+:/.test(error.message);

const logWatchError = (error: Error): void =>
  standardLog("error", `Some edits may go unnoticed: ${error.message}`);

/** Calls `start` again after each save, for as long as a mistake in the game's files makes it fail. */
async function startWhenMended<Result>(game: string, start: () => Promise<Result>): Promise<Result> {
  let stopWatching: (() => Promise<void>) | undefined;
  let onSaved: (() => void) | undefined;
  let shown = "";
  try {
    for (;;) {
      const saved = new Promise<void>((resolve) => (onSaved = resolve));
      try {
        return await start();
      } catch (error) {
        if (!isMistakeInFile(error)) throw error;
        if (error.message !== shown) {
          standardLog("error", (shown = error.message));
          standardLog("info", "The game starts when the fix is saved");
        }
      }
      stopWatching ??= await watchGame(game, () => onSaved?.(), logWatchError);
      await saved;
    }
  } finally {
    await stopWatching?.();
  }
}

export async function run(
  game: string,
  { network, inspectorPort, debugPort, ...flags }: DevFlags,
): Promise<void> {
  const options = portOptions(flags);
  const debug = await openDebugger(debugPort, game, { waitsForEditor: false });
  const server = await startWhenMended(game, () =>
    serveInspected({ game, ...RECORDING, ...options, network }, inspectorPort, debug && [debug.observe]),
  );
  watchCertificate(server, flags, options.tls, standardLog);
  await watchGame(game, () => void server.reload(), logWatchError);
  // `dev` reloads by itself, so SIGHUP can only mean that its terminal was closed.
  runUntilSignal(server, [...STOP_SIGNALS, "SIGHUP"]);
  console.log(`Inspect at ${server.inspectorUrl} in a browser`);
}
