import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** Stands between clients and a port, so that a test can cut their links, or put another server behind them. */
export async function openRelay() {
  const sockets = new Set<Socket>();
  let target: number | undefined;
  const server = createServer((client) => {
    if (target === undefined) return void client.destroy();
    const upstream = connect(target, "127.0.0.1");
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from.setNoDelay());
      from.on("error", () => to.destroy()).pipe(to);
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  function cut(): void {
    target = undefined;
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => (cut(), void server.close()));
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut,
    /** How many connections it has passed on so far. */
    connections: () => sockets.size / 2,
    leadTo: (url: string) => void (target = Number(new URL(url).port)),
  };
}
