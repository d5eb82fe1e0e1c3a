import type { Server } from "node:http";
import type { Duplex } from "node:stream";
import { type RawData, WebSocket, WebSocketServer } from "ws";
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

/** From RFC 6455, section 5.2: the first byte of a whole binary message, and the most that the second can count. */
const FINAL_BINARY_FRAME = 0x82;
const SHORT_PAYLOAD_BYTES = 125;

/** The listeners are shared, and find their connection here: closures would add a tenth to an idle one. */
type GameWebSocket = WebSocket & { connection?: Connection };

function onMessage(this: GameWebSocket, data: RawData, isBinary: boolean): void {
  const connection = this.connection!;
  if (isBinary) connection.receive(data as Buffer);
  else connection.close("bad frame: WebSocket messages must be binary");
}

function onError(this: GameWebSocket, error: Error): void {
  this.connection!.closed(`bad WebSocket data: ${error.message}`);
}

function onClose(this: GameWebSocket): void {
  this.connection!.closed("the connection was lost");
}

class ServerSocket implements Socket<Uint8Array> {
  private writesWaiting = 0;

  constructor(
    private readonly socket: GameWebSocket,
    private readonly stream: Duplex,
    private readonly unsentBytes: number,
  ) {}

  send(batch: Uint8Array): void {
    const unsent = this.socket.bufferedAmount;
    if (unsent === 0) {
      this.writesWaiting = 0;
      if (batch.length <= SHORT_PAYLOAD_BYTES && this.socket.readyState === this.socket.OPEN)
        this.sendShort(batch);
      else this.socket.send(batch);
    } else if (unsent + ++this.writesWaiting * WRITE_OVERHEAD_BYTES <= this.unsentBytes) {
      // A copy, since the batch is part of a slab that a slow client would otherwise keep alive.
      this.socket.send(new Uint8Array(batch));
    } else {
      const reason = `the client fell more than limits.unsentBytes (${this.unsentBytes}) behind`;
      this.socket.terminate();
      queueMicrotask(() => this.socket.connection!.closed(reason));
    }
  }

  close(): void {
    this.socket.close();
  }

  /**
   * `ws` writes a header and a payload as two pieces, which for a short message costs a tenth more CPU
   * than one. Without compression it queues nothing of its own, so the order holds.
   */
  private sendShort(batch: Uint8Array): void {
    const frame = Buffer.allocUnsafe(2 + batch.length);
    frame[0] = FINAL_BINARY_FRAME;
    frame[1] = batch.length;
    frame.set(batch, 2);
    this.stream.write(frame);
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
  server.on("upgrade", (request, stream, head) => {
    upgrader.handleUpgrade(request, stream, head, (socket: GameWebSocket) => {
      socket.connection = accept(new ServerSocket(socket, stream, limits.unsentBytes));
      socket.on("message", onMessage).on("error", onError).on("close", onClose);
    });
  });
}
