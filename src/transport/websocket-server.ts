import type { IncomingMessage, Server } from "node:http";
import type { Socket as TcpSocket } from "node:net";
import { type RawData, WebSocket, WebSocketServer } from "ws";
import { CONNECTION_LOST, type Socket, type SocketListener } from "../core/link/socket.js";
import { CLOSE_TIMEOUT_MS, StreamSocket } from "./stream-socket.js";

/** From RFC 6455, section 5.2: the first byte of a whole binary message, and the most that the second can count. */
const FINAL_BINARY_FRAME = 0x82;
const SHORT_PAYLOAD_BYTES = 125;

/** `ws` holds a message until it is whole, before any limit of ours can see it. Frames may span messages. */
const LARGEST_MESSAGE_BYTES = 1024 * 1024;

const OPTIONS = {
  noServer: true,
  clientTracking: false,
  autoPong: false,
  maxPayload: LARGEST_MESSAGE_BYTES,
  closeTimeout: CLOSE_TIMEOUT_MS,
};
const upgrader = new WebSocketServer(OPTIONS);

const NOTHING = new Uint8Array(0);

/** The listeners are shared, and find their connection here: closures would add a tenth to an idle connection's memory. */
type GameWebSocket = WebSocket & { listener?: SocketListener<Uint8Array> };

function onMessage(this: GameWebSocket, data: RawData, isBinary: boolean): void {
  if (isBinary) this.listener!.receive(data as Buffer);
  else this.listener!.violated("bad frame: WebSocket messages must be binary");
}

/** A ping counts towards the client's rate. A client that is not reading gets no pong, since those would pile up. */
function onPing(this: GameWebSocket, data: Buffer): void {
  if (this.bufferedAmount === 0) this.pong(data);
  this.listener!.receive(NOTHING);
}

function onPong(this: GameWebSocket): void {
  this.listener!.receive(NOTHING);
}

function onError(this: GameWebSocket, error: Error): void {
  this.listener!.violated(`bad WebSocket data: ${error.message}`);
}

function onClose(this: GameWebSocket): void {
  this.listener!.closed(CONNECTION_LOST);
}

class ServerSocket extends StreamSocket {
  constructor(
    private readonly socket: WebSocket,
    stream: TcpSocket,
  ) {
    super(stream);
  }

  override setPaused(isPaused: boolean): void {
    if (isPaused) this.socket.pause();
    else this.socket.resume();
  }

  override close(): void {
    this.socket.close();
  }

  override abort(): void {
    super.abort();
    this.socket.terminate();
  }

  /**
   * `ws` writes a header and a payload as two pieces, which for a short message costs a tenth more CPU
   * than one. Without compression it queues nothing of its own, so the order holds.
   */
  protected override write(bytes: Uint8Array, isWaiting: boolean): void {
    if (this.socket.readyState !== this.socket.OPEN) return;
    if (bytes.length > SHORT_PAYLOAD_BYTES) return this.socket.send(bytes);
    const frame = isWaiting ? Buffer.allocUnsafeSlow(2 + bytes.length) : Buffer.allocUnsafe(2 + bytes.length);
    frame[0] = FINAL_BINARY_FRAME;
    frame[1] = bytes.length;
    frame.set(bytes, 2);
    this.stream.write(frame);
  }
}

/** Takes WebSocket upgrades on an HTTP server, at any path. */
export function acceptWebSockets(
  server: Server,
  accept: (
    socket: Socket<Uint8Array>,
    stream: TcpSocket,
    request: IncomingMessage,
  ) => SocketListener<Uint8Array>,
): void {
  server.on("upgrade", (request, stream: TcpSocket, head) => {
    upgrader.handleUpgrade(request, stream, head, (socket) =>
      listen(socket, accept(new ServerSocket(socket, stream), stream, request)),
    );
  });
}

/** Takes a WebSocket that another process has upgraded, and has left between two messages. */
export function adoptWebSocket(
  stream: TcpSocket,
  accept: (socket: Socket<Uint8Array>) => SocketListener<Uint8Array>,
): void {
  // These are the last two steps of `handleUpgrade`, which `ws` has no public call for.
  const { options } = upgrader;
  const socket = Reflect.construct(WebSocket, [null, undefined, options]) as WebSocket & {
    setSocket(stream: TcpSocket, head: Uint8Array, options: object): void;
  };
  socket.setSocket(stream, NOTHING, options);
  listen(socket, accept(new ServerSocket(socket, stream)));
}

function listen(socket: GameWebSocket, listener: SocketListener<Uint8Array>): void {
  socket.listener = listener;
  socket
    .on("message", onMessage)
    .on("ping", onPing)
    .on("pong", onPong)
    .on("error", onError)
    .on("close", onClose);
}
