import type { Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import type { Socket, SocketListener } from "../core/link/link.js";
import { CLOSE_TIMEOUT_MS } from "./node.js";

export interface Connection extends SocketListener<Uint8Array> {
  close(reason: string): void;
}

export interface WebSocketLimits {
  /** Bytes in one WebSocket message from a client. */
  batchBytes: number;
  /** Bytes that may wait for a client that does not read. */
  unsentBytes: number;
}

/** What Node keeps for each write that waits, besides its bytes. */
const WRITE_OVERHEAD_BYTES = 512;

class ServerSocket implements Socket<Uint8Array> {
  connection!: Connection;
  private writesWaiting = 0;

  constructor(
    private readonly socket: WebSocket,
    private readonly unsentBytes: number,
  ) {}

  send(batch: Uint8Array): void {
    const unsent = this.socket.bufferedAmount;
    if (unsent === 0) {
      this.writesWaiting = 0;
      this.socket.send(batch);
    } else if (unsent + ++this.writesWaiting * WRITE_OVERHEAD_BYTES <= this.unsentBytes) {
      // A copy, since the batch is part of a slab that a slow client would otherwise keep alive.
      this.socket.send(new Uint8Array(batch));
    } else {
      const reason = `the client fell more than limits.unsentBytes (${this.unsentBytes}) behind`;
      this.socket.terminate();
      queueMicrotask(() => this.connection.closed(reason));
    }
  }

  close(): void {
    this.socket.close();
  }
}

/** Takes WebSocket upgrades on an HTTP server, at any path. */
export function acceptWebSockets(
  server: Server,
  limits: WebSocketLimits,
  accept: (socket: Socket<Uint8Array>) => Connection,
): void {
  const options = {
    noServer: true,
    clientTracking: false,
    maxPayload: limits.batchBytes,
    closeTimeout: CLOSE_TIMEOUT_MS,
  };
  const upgrader = new WebSocketServer(options);

  // Apart from the `upgrade` listener, so that these closures do not keep each request and its headers.
  function adopt(webSocket: WebSocket): void {
    const socket = new ServerSocket(webSocket, limits.unsentBytes);
    const connection = (socket.connection = accept(socket));
    webSocket.on("message", (data, isBinary) => {
      if (isBinary) connection.receive(data as Buffer);
      else connection.close("bad frame: WebSocket messages must be binary");
    });
    webSocket.on("error", (error) => connection.closed(`bad WebSocket data: ${error.message}`));
    webSocket.on("close", () => connection.closed("the connection was lost"));
  }

  server.on("upgrade", (request, stream, head) => upgrader.handleUpgrade(request, stream, head, adopt));
}
