import { InputError } from "../core/js/input-error.js";
import { escapedOutput, exitAfterOutput, standardOutput } from "../script/node-output.js";
import type { ClusterOptions } from "../server/cluster/options.js";
import type { PortOptions } from "../server/http/port-options.js";
import type { RecordOptions } from "../server/recording/options.js";
import { type Server, serveObserved } from "../server/serve.js";
import { type CertificateFlags, readCertificate, watchCertificate } from "./certificate.js";
import { jsonOutput } from "./json-output.js";
import { CAN_RELOAD_ON_HANG_UP, onStopSignal } from "../server/signals.js";
import { isWorker } from "../server/workers/role.js";

export interface ServeFlags extends Omit<PortOptions, "tls">, CertificateFlags, RecordOptions {
  settings?: string;
  store?: string;
  quiet?: boolean;
}

interface ProductionFlags extends ServeFlags, ClusterOptions {
  drainSeconds?: number;
  workers?: number | "auto";
  logFormat?: "text" | "json";
}

/** With the time that rooms then get to save, a stop stays within the 30 s that Kubernetes allows by default. */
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

export function portOptions(flags: ServeFlags): PortOptions & { settings: object; logActivity: boolean } {
  const logActivity = flags.quiet !== true;
  return { ...flags, settings: readOverrides(flags.settings), tls: readCertificate(flags), logActivity };
}

/** Prints the addresses, and has the server stop in good order on a signal. */
export function runUntilSignal(
  server: Server,
  signals?: NodeJS.Signals[],
  { print } = standardOutput,
  drainSeconds = 0,
): void {
  // The game's host may keep connections of its own open, which must not keep the process.
  const exit = (): void => exitAfterOutput(server.unsavedRooms === 0 ? 0 : 1);
  onStopSignal((signal) => void server.close(signal === "SIGTERM" ? drainSeconds : 0).then(exit), signals);
  const lines = [
    `Listening on ${[server.url, server.tcpUrl ?? []].flat().join(" and ")} for players`,
    server.metricsUrl === undefined ? [] : `Metrics are at ${server.metricsUrl} for Prometheus`,
    server.adminUrl === undefined ? [] : `The admin console is at ${server.adminUrl} for operators`,
    `Play at ${server.url.replace(/^ws/, "http")}/ in a browser`,
  ];
  for (const line of lines.flat()) print(Buffer.from(`${line}\n`));
}

export async function run(game: string, flags: ProductionFlags): Promise<void> {
  const { logFormat = process.stderr.isTTY ? "text" : "json" } = flags;
  const { drainSeconds = flags.redis === undefined ? 0 : DEFAULT_DRAIN_SECONDS } = flags;
  const output = logFormat === "json" ? jsonOutput : escapedOutput;
  const options = portOptions(flags);
  const server = await serveObserved({ game, ...options }, { output });
  // The primary has the signals, the certificate's files and the lines for people.
  if (isWorker) return;
  watchCertificate(server, flags, options.tls, output.log);
  function reload(): void {
    void server
      .reload()
      .then(
        ({ status }) => status === "unchanged" && output.log("info", "Reloaded nothing: no file has changed"),
      );
  }
  if (CAN_RELOAD_ON_HANG_UP) process.on("SIGHUP", reload);
  runUntilSignal(server, undefined, output, drainSeconds);
}
