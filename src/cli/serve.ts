import { InputError } from "../core/js/input-error.js";
import { readPem } from "../tools/publish/pem.js";
import { exitAfterOutput, standardOutput } from "../script/node-output.js";
import type { ClusterOptions } from "../server/cluster/options.js";
import type { PortOptions } from "../server/http/port-options.js";
import { type Server, serveObserved } from "../server/serve.js";
import { jsonOutput } from "./json-output.js";
import { onStopSignal } from "./signals.js";

export interface ServeFlags extends Omit<PortOptions, "tls"> {
  tlsCert?: string;
  tlsKey?: string;
  settings?: string;
}

interface ProductionFlags extends ServeFlags, ClusterOptions {
  drainSeconds?: number;
  logFormat?: "text" | "json";
}

/** With the time that rooms get to stop, this ends before Docker kills a process. */
const DEFAULT_DRAIN_SECONDS = 5;

function readOverrides(json = "{}"): object {
  try {
    return JSON.parse(json) as object;
  } catch (error) {
    throw new InputError(
      `--settings takes JSON, such as {"limits":{"rooms":5000}}: ${(error as Error).message}`,
    );
  }
}

export function portOptions({
  tlsCert: cert,
  tlsKey: key,
  ...flags
}: ServeFlags): PortOptions & { settings: object } {
  const rest = { ...flags, settings: readOverrides(flags.settings) };
  if (cert === undefined && key === undefined) return rest;
  if (cert === undefined || key === undefined) throw new InputError("--tls-cert and --tls-key go together.");
  return { ...rest, tls: { cert: readPem(cert), key: readPem(key) } };
}

/** Prints the addresses, and has the server stop in good order on a signal. */
export function announce(
  server: Server,
  signals?: Parameters<typeof onStopSignal>[1],
  { print } = standardOutput,
  drainSeconds = 0,
): void {
  // The game's host may keep connections of its own open, which must not keep the process.
  const exit = (): void => exitAfterOutput(server.undeliveredHandoffs === 0 ? 0 : 1);
  onStopSignal((signal) => void server.close(signal === "SIGTERM" ? drainSeconds : 0).then(exit), signals);
  const lines = [
    `Listening on ${[server.url, server.tcpUrl ?? []].flat().join(" and ")} for players`,
    server.metricsUrl === undefined ? [] : `Metrics are at ${server.metricsUrl} for Prometheus`,
    `Play at ${server.url.replace(/^ws/, "http")}/ in a browser`,
  ];
  for (const line of lines.flat()) print(Buffer.from(`${line}\n`));
}

export async function run(game: string, flags: ProductionFlags): Promise<void> {
  const { logFormat = process.stderr.isTTY ? "text" : "json" } = flags;
  const { drainSeconds = flags.redis === undefined ? 0 : DEFAULT_DRAIN_SECONDS } = flags;
  const output = logFormat === "json" ? jsonOutput : standardOutput;
  const server = await serveObserved({ game, ...portOptions(flags) }, { output });
  process.on("SIGHUP", () => {
    void server
      .reload()
      .then(
        ({ status }) => status === "unchanged" && output.log("info", "Reloaded nothing: no file has changed"),
      );
  });
  announce(server, undefined, output, drainSeconds);
}
