import type { Server, Socket } from "node:net";
import type { Settings } from "../../game/settings.js";
import { addressKey, PendingSockets } from "../gateway/addresses.js";

/** TLS wraps a socket in another object, so a socket is known by its two ends. */
function idOf({ localPort, remoteAddress, remotePort }: Socket): string {
  return `${localPort} ${remoteAddress} ${remotePort}`;
}

/** Limits the sockets that the gateway has not been given: those in a TLS handshake, in HTTP, or silent. */
export class UnclaimedSockets {
  private readonly byId = new Map<string, Socket>();
  private readonly pending: PendingSockets<Socket>;

  constructor(limits: Settings["limits"]) {
    this.pending = new PendingSockets(limits, (socket) => socket.destroy());
  }

  /** Behind a proxy, every socket has the proxy's address. */
  watch(server: Server, isBehindProxy: boolean): void {
    server.prependListener("connection", (socket) => {
      const id = idOf(socket);
      this.byId.set(id, socket);
      socket.once("close", () => {
        this.pending.remove(socket);
        if (this.byId.get(id) === socket) this.byId.delete(id);
      });
      this.pending.add(socket, isBehindProxy ? "" : addressKey(socket.remoteAddress ?? ""));
    });
  }

  claim(stream: Socket): void {
    const id = idOf(stream);
    const socket = this.byId.get(id);
    this.byId.delete(id);
    if (socket !== undefined) this.pending.remove(socket);
  }
}
