import { type Command, Option } from "commander";
import { DEFAULT_PORT } from "../../core/settings.js";
import { MOST_WORKERS } from "../../server/workers/role.js";
import { filePath, folderPath } from "./paths.js";
import { debugPortOption, gameCommand, integerFrom, networkOption, secondsFrom } from "./program.js";

const DAY_SECONDS = 86_400;

const port = integerFrom(0, 65535);

/** The words are for the environment, where a switch is set to true or false. */
function hops(text: string): number {
  if (/^(false|no|off)$/i.test(text)) return 0;
  return /^(true|yes|on)$/i.test(text) ? 1 : integerFrom(0, 100)(text);
}

/** Only a number after `--trust-proxy` is its count of hops. commander would take the game's folder for one too. */
export function withHopCounts(args: string[]): string[] {
  return args.map((arg, index) =>
    arg === "--trust-proxy" && !/^\d+$/.test(args.at(index + 1) ?? "") ? "--trust-proxy=1" : arg,
  );
}

/** Each option can also be set in the environment: `--tcp-port` as TIDEWIRE_TCP_PORT. */
export function addFromEnvironment(command: Command, options: Option[]): void {
  for (const option of options) {
    const name = `TIDEWIRE_${option.name().toUpperCase().replaceAll("-", "_")}`;
    // A deployment's template often sets a variable to nothing, and commander would turn a switch on even for "false".
    const isOff = option.isBoolean() ? /^(|0|false|no|off)$/i : /^$/;
    if (isOff.test(process.env[name] ?? "")) Reflect.deleteProperty(process.env, name);
    command.addOption(option.env(name));
  }
}

export function storeOption(): Option {
  return new Option(
    "--store <file or url>",
    "an SQLite file, or postgres://... (default: .store/game.db in the game's folder)",
  ).argParser((text) => (text.includes("://") ? text : filePath(text)));
}

function commonOptions(): Option[] {
  return [
    new Option("--port <number>", "the port; 0 picks a free one").argParser(port).default(DEFAULT_PORT),
    new Option("--host <address>", "the address to listen on; 0.0.0.0 lets other machines in").default(
      "127.0.0.1",
    ),
    new Option("--tcp-port <number>", "a port for native clients too; 0 picks a free one").argParser(port),
    new Option(
      "--udp-port <number>",
      "the port for unreliable pushes, or off (default: the same as --port)",
    ).argParser((text) => (text === "off" ? text : port(text))),
    new Option("--udp-address <host[:port]>", "where players reach that port, behind NAT or a proxy"),
    new Option("--tls-cert <file>", "a certificate chain in PEM, for TLS on both ports").argParser(filePath),
    new Option("--tls-key <file>", "its private key in PEM").argParser(filePath),
    new Option(
      "--trust-proxy [hops]",
      "take clients' addresses from X-Forwarded-For, of which your proxies write this many entries (default: 1)",
    ).argParser(hops),
    storeOption(),
    new Option(
      "--record <kinds>",
      "record the rooms of these kinds for `replay`, with commas between them; or * or off (default: * under dev)",
    ).argParser((text) => (text === "off" ? [] : text.split(/\s*,\s*/))),
    new Option(
      "--record-dir <folder>",
      "where recordings go (default: .tidewire/recordings in the game)",
    ).argParser(folderPath),
    new Option(
      "--record-megabytes <number>",
      "the most that they take together (default: 1000, and 200 under dev)",
    ).argParser(integerFrom(1, 1e9)),
    new Option("--record-days <number>", "how long they are kept (default: 7)").argParser(
      integerFrom(1, 36_500),
    ),
    new Option("--settings <json>", "settings that take the place of those in tidewire.json"),
    new Option("--quiet", "log no joins, leaves, refusals, or rooms that open and close"),
  ];
}

export function addServing(): void {
  const dev = gameCommand("dev", () => import("../dev.js"))
    .description("serve the game, and apply each saved edit while it runs")
    .addOption(networkOption())
    .addOption(debugPortOption())
    .option("--inspector-port <number>", "the inspector's port, on loopback; 0 picks a free one", port, 0);
  addFromEnvironment(dev, commonOptions());

  const serve = gameCommand("serve", () => import("../serve.js")).description(
    "run the game's rooms and serve its page; SIGHUP reloads, except on Windows",
  );
  addFromEnvironment(serve, [
    ...commonOptions(),
    new Option(
      "--workers <number>",
      "run the rooms in this many processes, or auto for one on each core (default: 1)",
    ).argParser((text) => (text === "auto" ? text : integerFrom(1, MOST_WORKERS)(text))),
    new Option("--redis <url>", "share rooms with the other processes that use this Redis"),
    new Option(
      "--public-url <url>",
      "where clients reach this very process; after a comma, its tcp:// or tls:// address",
    ).argParser((text) => text.split(/\s*,\s*/)),
    new Option(
      "--lease-seconds <seconds>",
      "how long a silent process keeps its rooms (default: 5)",
    ).argParser(secondsFrom(1, DAY_SECONDS)),
    new Option(
      "--drain-seconds <seconds>",
      "how long rooms get to end on SIGTERM (default: 5 with --redis, else 0)",
    ).argParser(secondsFrom(0, DAY_SECONDS)),
    new Option(
      "--handoff-dir <folder>",
      "where handoffs wait while Redis is away (default: .tidewire/handoffs in the game)",
    ).argParser(folderPath),
    new Option("--metrics-port <number>", "a port for Prometheus's /metrics; 0 picks a free one").argParser(
      port,
    ),
    new Option("--metrics-host <address>", "the address that it listens on").default("127.0.0.1"),
    new Option(
      "--admin-port <number>",
      "a port for the admin console; its token is in TIDEWIRE_ADMIN_TOKEN",
    ).argParser(port),
    new Option("--admin-host <address>", "the address that it listens on").default("127.0.0.1"),
    new Option("--log-format <format>", "(default: text on a terminal, else json)").choices(["text", "json"]),
  ]);
}
