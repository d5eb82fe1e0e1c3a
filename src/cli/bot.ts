import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { constants } from "node:os";
import { join } from "node:path";
import { Bots } from "../client/bots.js";
import { socketUrl } from "../client/connect.js";
import { Protocol } from "../core/codec/protocol.js";
import { readDeclarations } from "../game/declarations/index.js";
import { byteTools } from "../core/js/bytes.js";
import { SimulatedNetwork } from "../core/sim/network.js";
import type { ProfileName } from "../core/sim/profiles.js";
import { loadGame, playerFiles } from "../game/game.js";
import { CLIENT_HOST } from "../game/host-bundle.js";
import { clientSettings } from "../game/settings.js";
import { SCRIPT_MODULE } from "../script/modules.js";
import { standardOutput } from "../script/node-output.js";
import { nodeRuntime } from "../script/node-runtime.js";
import { randomInt31 } from "../script/random.js";
import { Snapshot } from "../script/snapshot.js";
import { nodePlatform } from "../transport/node.js";
import { InputError } from "../core/js/input-error.js";
import { onStopSignal } from "./signals.js";

interface BotFlags {
  url: string;
  room: string;
  token: string;
  count: number;
  script?: string;
  network?: ProfileName;
  updates?: string;
  data?: string;
}

function readScript(path: string): Promise<Uint8Array> {
  return readFile(path).catch((error: Error) => {
    throw new InputError(`Cannot read the script: ${error.message}`);
  });
}

export async function run(folder: string, flags: BotFlags): Promise<void> {
  const { url, room, token, count, script, network, updates, data } = flags;
  if ((updates === undefined) !== (data === undefined))
    throw new InputError(
      "--updates and --data go together: where releases come from, and where to keep them.",
    );
  const outside = script === undefined ? undefined : { path: script, code: await readScript(script) };
  const scheduler = nodePlatform.createScheduler();
  const dial = nodePlatform.dial(socketUrl(url));
  const options = {
    runtime: nodeRuntime(),
    entry: script === undefined ? "main" : SCRIPT_MODULE,
    count,
    host: existsSync(join(folder, CLIENT_HOST)) ? await readDeclarations(folder, CLIENT_HOST) : undefined,
    scheduler,
    dial: network === undefined ? dial : new SimulatedNetwork(scheduler, byteTools, network).wrapDial(dial),
    hello: { room, token },
    output: standardOutput,
    random: randomInt31,
  };
  let bots: Bots | undefined;
  onStopSignal((signal) => {
    const status = 128 + constants.signals[signal];
    if (bots === undefined) process.exit(status);
    bots.stop("interrupted", status);
  });
  if (updates !== undefined && data !== undefined) {
    const { runInstalled } = await import("./bot-updates.js");
    process.exitCode = await runInstalled(
      folder,
      updates,
      data,
      ({ files, schema, settings }, installed, onDone) => {
        const snapshot = new Snapshot(files, new Protocol(schema!), "client", outside);
        return (bots = new Bots({ ...options, snapshot, settings, updates: installed, onDone }));
      },
    );
    return;
  }
  const game = loadGame(folder, standardOutput.log);
  const snapshot = new Snapshot(playerFiles(game), game.protocol, "client", outside);
  if (outside === undefined && snapshot.modules.find("main") === undefined) {
    throw new InputError(
      "There is no client/main.lua here. Name the game's folder, or a file with --script.",
    );
  }
  bots = new Bots({
    ...options,
    snapshot,
    settings: clientSettings(game.settings),
    // The process ends by itself once the last messages and lines have gone out.
    onDone: (status) => (process.exitCode = status),
  });
}
