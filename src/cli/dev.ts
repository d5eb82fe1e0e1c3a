import type { ProfileName } from "../core/sim/profiles.js";
import { serveInspected } from "../tools/inspector/serve.js";
import { watchCertificate } from "./certificate.js";
import { watchGame } from "./watcher.js";
import { standardLog } from "../script/node-output.js";
import { runUntilSignal, portOptions, type ServeFlags } from "./serve.js";
import { STOP_SIGNALS } from "../server/signals.js";

interface DevFlags extends ServeFlags {
  network?: ProfileName;
  inspectorPort: number;
}

export async function run(game: string, { network, inspectorPort, ...flags }: DevFlags): Promise<void> {
  const options = portOptions(flags);
  const server = await serveInspected({ game, ...options, network }, inspectorPort);
  watchCertificate(server, flags, options.tls, standardLog);
  await watchGame(
    game,
    () => void server.reload(),
    (error) => standardLog("error", `Some edits may go unnoticed: ${error.message}`),
  );
  // `dev` reloads by itself, so SIGHUP can only mean that its terminal was closed.
  runUntilSignal(server, [...STOP_SIGNALS, "SIGHUP"]);
  console.log(`Inspect at ${server.inspectorUrl} in a browser`);
}
