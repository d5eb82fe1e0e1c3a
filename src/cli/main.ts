import { readFileSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { InputError } from "../core/js/input-error.js";
import { DEFAULT_PORT } from "../core/settings.js";
import { PROFILES } from "../core/sim/profiles.js";
import { asLogText } from "../script/node-output.js";

function integerFrom(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (!/^\d+$/.test(text) || value < least || value > most) {
      throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
    }
    return value;
  };
}

function networkOption(): Option {
  return new Option("--network <profile>", "simulate a bad network").choices(Object.keys(PROFILES));
}

const manifest = readFileSync(new URL("../../package.json", import.meta.url), "utf8");
const { version, description } = JSON.parse(manifest) as { version: string; description: string };
const program = new Command("tidewire").description(description).version(version);

/** A command's code is loaded only when it runs, so that none pays for another's dependencies. */
function gameCommand<Flags>(
  name: string,
  load: () => Promise<{ run: (game: string, flags: Flags) => unknown }>,
): Command {
  return program
    .command(name)
    .argument("[game]", "the game's folder", ".")
    .action(async (game: string, flags: Flags) => void (await (await load()).run(game, flags)));
}

for (const command of [
  gameCommand("dev", () => import("./dev.js"))
    .description("serve the game, and apply each saved edit while it runs")
    .addOption(networkOption()),
  gameCommand("serve", () => import("./serve.js")).description(
    "run the game's rooms and serve its page; SIGHUP reloads",
  ),
]) {
  command
    .option("--port <number>", "the port; 0 picks a free one", integerFrom(0, 65535), DEFAULT_PORT)
    .option("--host <address>", "the address to listen on; 0.0.0.0 lets other machines in", "127.0.0.1")
    .option("--tcp-port <number>", "a port for native clients too; 0 picks a free one", integerFrom(0, 65535))
    .addOption(
      new Option("--cert <file>", "a certificate chain in PEM, for TLS on both ports").env("TIDEWIRE_CERT"),
    )
    .addOption(new Option("--key <file>", "its private key in PEM").env("TIDEWIRE_KEY"))
    .option("--trust-proxy", "take clients' addresses from the X-Forwarded-For that your proxy sets");
}

gameCommand("bot", () => import("./bot.js"))
  .description("run the game's client without a window")
  .option("--url <address>", "the server", `ws://127.0.0.1:${DEFAULT_PORT}`)
  .option("--room <name>", "the room to join", "main")
  .option("--token <text>", "the token to join with", "")
  .option("--count <number>", "how many clients to run", integerFrom(1, 10_000), 1)
  .option("--script <file>", "a Lua file to run in place of client/main.lua")
  .addOption(networkOption());

gameCommand("gen", () => import("./gen.js"))
  .description("write the protocol's types for TypeScript and lua-language-server")
  .option("--out <folder>", "where to write them (default: generated/ in the game's folder)");

gameCommand("build", () => import("./build.js"))
  .description("write the Lua library, the protocol and the scripts for a native engine")
  .addOption(new Option("--target <kind>", "what to build for").choices(["lua"]).makeOptionMandatory())
  .addOption(
    new Option("--side <side>", "whose scripts").choices(["client", "server", "both"]).default("client"),
  )
  .requiredOption("--out <folder>", "where to write them");

// A reader such as `head` may close its end early, which is no reason to stop a game.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

try {
  await program.parseAsync();
} catch (error) {
  // The system's own errors name the path and the cause.
  if (!(error instanceof InputError || (error instanceof Error && "syscall" in error))) throw error;
  process.stderr.write(`error: ${asLogText(error.message)}\n`, () => process.exit(1));
}
