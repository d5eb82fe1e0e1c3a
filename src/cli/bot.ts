import { readFile } from "node:fs/promises";
import { constants } from "node:os";
import { Bots } from "../client/bots.js";
import { socketUrl } from "../client/connect.js";
import { loadGame } from "../game/game.js";
import { clientSettings } from "../game/settings.js";
import { Modules } from "../script/modules.js";
import { standardOutput } from "../script/node-output.js";
import { nodeRuntime } from "../script/node-runtime.js";
import { randomInt31 } from "../script/random.js";
import { nodePlatform } from "../transport/node.js";
import { InputError } from "../core/js/input-error.js";
import { onStopSignal } from "./signals.js";

interface BotFlags {
  url: string;
  room: string;
  token: string;
  count: number;
  script?: string;
}

/** No file gives a module this name, so the script can still `require("main")`. */
const SCRIPT_MODULE = "";

export async function run(folder: string, { url, room, token, count, script }: BotFlags): Promise<void> {
  const game = loadGame(folder, standardOutput.log);
  const modules = new Modules(game.files, "client");
  if (script !== undefined) {
    const code = await readFile(script).catch((error: Error) => {
      throw new InputError(`Cannot read the script: ${error.message}`);
    });
    modules.add(SCRIPT_MODULE, { path: script, code });
  } else if (modules.find("main") === undefined) {
    throw new InputError(
      "There is no client/main.lua here. Name the game's folder, or a file with --script.",
    );
  }
  const bots = new Bots({
    runtime: nodeRuntime(),
    protocol: game.protocol,
    settings: clientSettings(game.settings),
    modules,
    entry: script === undefined ? "main" : SCRIPT_MODULE,
    count,
    scheduler: nodePlatform.createScheduler(),
    dial: nodePlatform.dial(socketUrl(url)),
    hello: { room, token },
    output: standardOutput,
    random: randomInt31,
    // The process ends by itself once the last messages and lines have gone out.
    onDone: (status) => (process.exitCode = status),
  });
  onStopSignal((signal) => bots.stop("interrupted", 128 + constants.signals[signal]));
}
