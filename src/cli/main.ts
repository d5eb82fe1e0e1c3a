import { readFileSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { InputError } from "../core/js/input-error.js";
import { DEFAULT_PORT, INT32_MAX } from "../core/settings.js";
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
    .option(
      "--udp-port <number>",
      "the port for unreliable pushes, or off (default: the same as --port)",
      (text) => (text === "off" ? text : integerFrom(0, 65535)(text)),
    )
    .option("--udp-address <host[:port]>", "where players reach that port, behind NAT or a proxy")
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
  .option("--updates <address>", "a folder of releases, to take them as a player would; needs --data")
  .option("--data <folder>", "where to keep the releases that it takes")
  .addOption(networkOption());

gameCommand("gen", () => import("./gen.js"))
  .description("write the protocol's types for TypeScript and lua-language-server")
  .option("--out <folder>", "where to write them (default: generated/ in the game's folder)");

gameCommand("keygen", () => import("./keygen.js"))
  .description("write a private release key, and put its public half into tidewire.json")
  .requiredOption("--out <file>", "where to write the private key, outside the game");

gameCommand("build", () => import("./build.js"))
  .description("write the package that players install, or the Lua library for a native engine")
  .requiredOption("--out <folder>", "where to write it")
  .addOption(new Option("--target <kind>", "what to build for").choices(["web", "lua"]).default("web"))
  .addOption(
    new Option("--side <side>", "whose scripts, for lua")
      .choices(["client", "server", "both"])
      .default("client"),
  )
  .option("--server-url <address>", "the game server, in place of the setting serverUrl")
  .option("--updates-url <address>", "the folder of releases, in place of the setting updatesUrl");

gameCommand("release", () => import("./release.js"))
  .description("add a signed update to a static folder")
  .requiredOption(
    "--key <file>",
    "a private key from keygen; repeat it to sign with several",
    (file: string, earlier: string[] | undefined) => [...(earlier ?? []), file],
  )
  .requiredOption("--out <folder>", "the folder of releases")
  .option("--first", "start a folder that has no release yet")
  .option("--rollout <percent>", "the share of devices that take it (default: 100)", integerFrom(0, 100))
  .option(
    "--least-host <version>",
    "the oldest host that may take it (default: hostVersion)",
    integerFrom(1, INT32_MAX),
  )
  .option("--required", "older releases must update before they play; allows a protocol that breaks them")
  .addOption(
    new Option(
      "--rollback <release>",
      'release the content of an earlier one: its number, or "previous"',
    ).conflicts("first"),
  )
  .addOption(
    new Option("--amend", "add no release: change the newest one's terms, and sign again").conflicts([
      "first",
      "rollback",
    ]),
  )
  .addOption(
    new Option("--prune <count>", "add no release: delete the files of all but this many")
      .argParser(integerFrom(1, INT32_MAX))
      .conflicts(["first", "rollback", "amend", "rollout", "leastHost", "required"]),
  );

program
  .command("bind")
  .description("write Lua bindings for C++ headers")
  .argument("<config.json>", "the file that names the headers and the classes")
  .option("--out <folder>", "where to write them, in place of the file's own choice")
  .option("--inputs <file>", "list there every file that the bindings depend on, for a build system")
  .action(async (config: string, flags: object) => (await import("./bind.js")).run(config, flags));

// A reader such as `head` may close its end early, which is no reason to stop a game.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

try {
  await program.parseAsync();
} catch (error) {
  // The system's own errors name the path and the cause.
  if (!(error instanceof InputError || (error instanceof Error && "syscall" in error))) throw error;
  process.stderr.write(`error: ${asLogText(error.message)}\n`, () => process.exit(1));
}
