import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type NetConnectOpts, type Socket } from "node:net";
import { StreamSocket } from "../../transport/stream-socket.js";

const TOKEN_BYTES = 16;
/** Both ends of a live session send something every few seconds. */
const IDLE_MS = 60_000;

/**
 * The state of a TLS connection cannot leave its process. So the worker that has accepted it copies its plain bytes to
 * and from one of a pair of local sockets, and hands over the other. Node has no `socketpair`, hence the listener.
 */
export class Relays {
  private readonly server = createServer({ noDelay: true }, (socket) => this.accept(socket)).unref();
  /** Other programs on the machine can reach the listener, so each of our own connections starts with a secret. */
  private readonly waiting = new Map<string, (socket: Socket) => void>();
  private address: Promise<NetConnectOpts> | undefined;

  /** Resolves with the socket that stands for `stream`. */
  async open(stream: Socket): Promise<Socket> {
    const token = randomBytes(TOKEN_BYTES);
    const far = connect(await (this.address ??= this.listen()));
    const near = await new Promise<Socket>((resolve, reject) => {
      this.waiting.set(token.toString("hex"), resolve);
      far.on("error", reject).on("close", () => reject(new Error("the relay's connection was closed")));
      far.write(token);
    }).finally(() => this.waiting.delete(token.toString("hex")));
    near.setTimeout(0);
    stream.setTimeout(IDLE_MS, () => stream.destroy());
    for (const [from, to] of [
      [stream, near],
      [near, stream],
    ]) {
      const closeOther = (): void => void (to.destroyed || new StreamSocket(to).close());
      if (from.destroyed) closeOther();
      else from.on("close", closeOther).pipe(to);
    }
    return far;
  }

  /** Linux's abstract sockets need no file, and cost less than TCP. */
  private async listen(): Promise<NetConnectOpts> {
    const path = `\0tidewire-${randomUUID()}`;
    const isLinux = process.platform === "linux";
    const where = isLinux ? { path } : { host: "127.0.0.1", port: 0 };
    await once(this.server.listen({ ...where, exclusive: true, backlog: 65_535 }), "listening");
    // An error here, such as running out of file descriptors, also fails the connection that has caused it.
    this.server.on("error", () => undefined);
    return isLinux
      ? { path }
      : { ...where, port: (this.server.address() as AddressInfo).port, noDelay: true };
  }

  private accept(socket: Socket): void {
    socket.on("error", () => undefined).setTimeout(IDLE_MS, () => socket.destroy());
    socket.once("data", (token: Buffer) => {
      const resolve = this.waiting.get(token.toString("hex"));
      if (resolve === undefined) socket.destroy();
      else resolve(socket.pause());
    });
  }
}
