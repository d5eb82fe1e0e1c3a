import { standardLog } from "../script/node-output.js";
import { serve, type Server } from "../server/serve.js";
import { onStopSignal } from "./signals.js";

export interface ServeFlags {
  port: number;
  host: string;
}

/** Prints the addresses, and has the server stop in good order on a signal. */
export function announce(server: Server): void {
  // The game's host may keep connections of its own open, which must not keep the process.
  const exit = (): void =>
    void process.stdout.write("", () => process.stderr.write("", () => process.exit()));
  onStopSignal(() => void server.close().then(exit));
  console.log(`Listening on ${server.url}\nPlay at ${server.url.replace(/^ws/, "http")}/`);
}

export async function run(game: string, flags: ServeFlags): Promise<void> {
  const server = await serve({ game, ...flags });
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
