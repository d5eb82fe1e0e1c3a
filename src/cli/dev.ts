import type { ProfileName } from "../core/sim/profiles.js";
import { serveInspected } from "../tools/inspector/serve.js";
import { watchGame } from "./watcher.js";
import { standardLog } from "../script/node-output.js";
import { announce, portOptions, type ServeFlags } from "./serve.js";

interface DevFlags extends ServeFlags {
  network?: ProfileName;
  inspectorPort: number;
}

export async function run(game: string, { network, inspectorPort, ...flags }: DevFlags): Promise<void> {
  const server = await serveInspected({ game, ...portOptions(flags), network }, inspectorPort);
  await watchGame(
    game,
    () => void server.reload(),
    (error) => standardLog("error", `Some edits may go unnoticed: ${error.message}`),
  );
  // Here a hang-up is a terminal that was closed.
  announce(server, ["SIGINT", "SIGTERM", "SIGHUP"]);
  console.log(`Inspect at ${server.inspectorUrl} in a browser`);
}
