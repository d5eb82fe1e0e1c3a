import type { ProfileName } from "../core/sim/profiles.js";
import { watchGame } from "../dev/watcher.js";
import { standardLog } from "../script/node-output.js";
import { serve } from "../server/serve.js";
import { announce, portOptions, type ServeFlags } from "./serve.js";

export async function run(game: string, flags: ServeFlags & { network?: ProfileName }): Promise<void> {
  const server = await serve({ game, ...portOptions(flags), network: flags.network, dev: true });
  await watchGame(
    game,
    () => void server.reload(),
    (error) => standardLog("error", `Some edits may go unnoticed: ${error.message}`),
  );
  announce(server);
}
