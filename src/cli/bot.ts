import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { constants } from "node:os";
import { join } from "node:path";
import { Bots } from "../client/bots.js";
import { socketUrl } from "../client/connect.js";
import { readDeclarations } from "../game/declarations/index.js";
import { byteTools } from "../core/js/bytes.js";
import { SimulatedNetwork } from "../core/sim/network.js";
import type { ProfileName } from "../core/sim/profiles.js";
import { CLIENT_HOST } from "../game/host-bundle.js";
import { spellingIn } from "../game/saved-files.js";
import { SCRIPT_MODULE } from "../script/modules.js";
import { exitAfterOutput, standardOutput } from "../script/node-output.js";
import { nodeRuntime } from "../script/node-runtime.js";
import { randomInt31 } from "../script/random.js";
import { nodePlatform } from "../transport/node.js";
import { InputError } from "../core/js/input-error.js";
import { type Launch, runFolder } from "./bot-folder.js";
import { openDebugger } from "./debug.js";
import { botLogs } from "./load/bot-logs.js";
import { Display } from "./load/display.js";
import { credentialsOfBot, helloByNumber, type IdentityFlags } from "./load/identities.js";
import { Stats } from "./load/stats.js";
import { Summary } from "./load/summary.js";
import { onStopSignal } from "../server/signals.js";

/** How long stopped bots get to send their last messages. */
const LAST_MESSAGES_MS = 10_000;

interface BotFlags extends IdentityFlags {
  url: string;
  count?: number;
  ramp: number;
  duration?: number;
  script?: string;
  network?: ProfileName;
  updates?: string;
  data?: string;
  debugPort?: number;
}

function readScript(path: string): Promise<Uint8Array> {
  return readFile(path).catch((error: Error) => {
    throw new InputError(`Cannot read the script: ${error.message}`);
  });
}

export async function run(folder: string, flags: BotFlags): Promise<void> {
  const { url, count = 1, from: first, ramp, duration, script, network, updates, data } = flags;
  if ((updates === undefined) !== (data === undefined))
    throw new InputError(
      "--updates and --data go together: where releases come from, and where to keep them.",
    );
  const helloOf = helloByNumber(flags, count);
  const extraScript = script === undefined ? undefined : { path: script, code: await readScript(script) };
  const host = existsSync(join(folder, spellingIn(folder, CLIENT_HOST)))
    ? await readDeclarations(folder, CLIENT_HOST)
    : undefined;
  const debug = await openDebugger(flags.debugPort, folder, { waitsForEditor: true });
  const scheduler = nodePlatform.createScheduler();
  const dial = nodePlatform.dial(socketUrl(url));
  const stats = new Stats();
  const display = flags.count === undefined ? undefined : new Display(new Summary(stats, count));
  const output = display?.output ?? standardOutput;
  const logOf = count === 1 ? () => output.log : botLogs(output.log);
  let endsAt: number | undefined;
  const options = {
    runtime: nodeRuntime("client"),
    entry: script === undefined ? "main" : SCRIPT_MODULE,
    count,
    ramp,
    endsAt: duration === undefined ? undefined : () => (endsAt ??= scheduler.now() + duration * 1000),
    host,
    scheduler,
    dial: network === undefined ? dial : new SimulatedNetwork(scheduler, byteTools, network).wrapDial(dial),
    hello: helloOf(first),
    own: (index: number) => ({
      number: first + index,
      hello: helloOf(first + index),
      credentials: credentialsOfBot(data ?? join(folder, ".store"), url, first + index),
      log: logOf(first + index),
    }),
    watcher: display && stats,
    onScript: debug?.addBot,
    output,
    random: randomInt31,
  };
  let bots: Bots | undefined;
  onStopSignal((signal) => {
    const status = 128 + constants.signals[signal];
    if (bots === undefined) process.exit(status);
    bots.stop("interrupted", status);
    // Lines that nobody reads would keep the process for ever.
    setTimeout(exitAfterOutput, LAST_MESSAGES_MS, status).unref();
  });
  const start: Launch["start"] = (game) => {
    stats.restart(game.snapshot.protocol.schema.errors);
    return (bots = new Bots({ ...options, ...game }));
  };
  const launch = { folder, extraScript, log: output.log, start };
  try {
    // The process ends by itself once the last messages and lines have gone out.
    if (updates === undefined || data === undefined) process.exitCode = await runFolder(launch);
    else {
      const { runInstalled } = await import("./bot-updates.js");
      process.exitCode = await runInstalled(launch, updates, data);
    }
  } finally {
    display?.stop();
    await debug?.close();
  }
  display?.showFinal();
}
