import { readFileSync } from "node:fs";
import { InputError } from "../core/js/input-error.js";
import { standardLog } from "../script/node-output.js";
import type { PortOptions } from "../server/port-options.js";
import { serve, type Server } from "../server/serve.js";
import { onStopSignal } from "./signals.js";

export interface ServeFlags {
  port: number;
  host: string;
  tcpPort?: number;
  cert?: string;
  key?: string;
  trustProxy?: boolean;
}

export function portOptions({ cert, key, ...rest }: ServeFlags): PortOptions {
  if (cert === undefined && key === undefined) return rest;
  if (cert === undefined || key === undefined) throw new InputError("--cert and --key go together.");
  return { ...rest, tls: { cert: readFileSync(cert, "utf8"), key: readFileSync(key, "utf8") } };
}

/** Prints the addresses, and has the server stop in good order on a signal. */
export function announce(server: Server): void {
  // The game's host may keep connections of its own open, which must not keep the process.
  const exit = (): void =>
    void process.stdout.write("", () => process.stderr.write("", () => process.exit()));
  onStopSignal(() => void server.close().then(exit));
  console.log(
    `Listening on ${[server.url, server.tcpUrl ?? []].flat().join(" and ")}\nPlay at ${server.url.replace(/^ws/, "http")}/`,
  );
}

export async function run(game: string, flags: ServeFlags): Promise<void> {
  const server = await serve({ game, ...portOptions(flags) });
  process.on("SIGHUP", () => {
    void server
      .reload()
      .then(
        ({ status }) =>
          status === "unchanged" && standardLog("info", "Reloaded nothing: no file has changed"),
      );
  });
  announce(server);
}
