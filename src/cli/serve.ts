import { serve } from "../server/serve.js";
import { onStopSignal } from "./signals.js";

export async function run(game: string, { port, host }: { port: number; host: string }): Promise<void> {
  const server = await serve({ game, port, host });
  onStopSignal(() => void server.close());
  console.log(`Listening on ${server.url}\nPlay at ${server.url.replace(/^ws/, "http")}/`);
}
