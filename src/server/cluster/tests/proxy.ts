import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** Relays each connection to the loopback port that `choose` gives for its first bytes. While `isSilent`, nothing passes. */
export async function startProxy(
  choose: (first: string) => number | undefined | Promise<number | undefined>,
) {
  const sockets = new Set<Socket>();
  const proxy = { port: 0, isSilent: false };
  function relay(from: Socket, to: Socket) {
    from.on("data", (bytes) =>
      proxy.isSilent ? to.removeAllListeners("data") && from.removeAllListeners("data") : to.write(bytes),
    );
    from.on("close", () => to.end()).resume();
  }
  async function serve(near: Socket, first: Buffer) {
    const port = proxy.isSilent ? undefined : await choose(first.toString());
    if (port === undefined) return proxy.isSilent || near.destroy();
    const far = connect(port, "127.0.0.1").on("error", () => undefined);
    sockets.add(far.setNoDelay());
    far.write(first);
    relay(near, far);
    return relay(far, near);
  }
  const server = createServer({ noDelay: true }, (near) => {
    sockets.add(near.on("error", () => undefined));
    near.once("data", (first) => void serve(near.pause(), first));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  return Object.assign(proxy, { port: (server.address() as AddressInfo).port });
}
