import { createHash } from "node:crypto";
import type { IncomingMessage, Server } from "node:http";
import type { Socket as TcpSocket } from "node:net";
import { CONNECTION_LOST, type Socket, type SocketListener } from "../core/link/socket.js";
import { StreamSocket } from "./stream-socket.js";
import { FrameDecoder, type FrameListener, headerSize, Opcode, writeHeader } from "./websocket-frames.js";

/** From RFC 6455, section 4.2.2. */
const KEY_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const BAD_REQUEST =
  "HTTP/1.1 400 Bad Request\r\nConnection: close\r\nSec-WebSocket-Version: 13\r\nContent-Length: 0\r\n\r\n";

/** To copy a payload of up to this size behind its header costs less than to write the two as separate pieces. */
const LARGEST_COPIED_BYTES = 2048;
const CLOSE_CODE_BYTES = 2;

const NOTHING = new Uint8Array(0);

/** The listeners are shared, and find their connection here: closures would add to each idle connection's memory. */
type GameStream = TcpSocket & { webSocket?: ServerSocket };

function onChunk(this: GameStream, chunk: Buffer): void {
  this.webSocket!.decoder.read(chunk);
}

/** A client has closed its side without a Close frame. An HTTP server would leave the other side open. */
function onEnd(this: GameStream): void {
  this.webSocket!.close();
}

/** An error is followed by the close. */
function onError(): void {}

function onClose(this: GameStream): void {
  const { decoder, listener } = this.webSocket!;
  // A paused stream may have read more than it has delivered.
  const rest = this.off("data", onChunk).read() as Buffer | null;
  if (rest !== null) decoder.read(rest);
  listener.closed(CONNECTION_LOST);
}

class ServerSocket extends StreamSocket implements FrameListener {
  readonly decoder = new FrameDecoder(this);
  listener!: SocketListener<Uint8Array>;

  onData(bytes: Buffer): void {
    this.listener.receive(bytes);
  }

  /** A ping counts towards the client's rate. A client that is not reading gets no pong, since those would pile up. */
  onControl(opcode: Opcode, payload: Buffer): void {
    if (opcode === Opcode.Close) return this.close(payload.subarray(0, CLOSE_CODE_BYTES));
    if (opcode === Opcode.Ping && this.stream.writableLength === 0) this.write(payload, false, Opcode.Pong);
    this.listener.receive(NOTHING);
  }

  onViolation(reason: string): void {
    this.listener.violated(reason);
  }

  override close(code: Uint8Array = NOTHING): void {
    if (!this.stream.writable) return;
    this.write(code, false, Opcode.Close);
    super.close();
  }

  protected override write(bytes: Uint8Array, isWaiting: boolean, opcode = Opcode.Binary): void {
    const { stream } = this;
    if (!stream.writable) return;
    const header = headerSize(bytes.length);
    const isCopied = bytes.length <= LARGEST_COPIED_BYTES;
    const size = isCopied ? header + bytes.length : header;
    // A frame that has to wait must not keep Node's shared pool alive.
    const frame = writeHeader(
      isWaiting ? Buffer.allocUnsafeSlow(size) : Buffer.allocUnsafe(size),
      opcode,
      bytes.length,
    );
    if (isCopied) {
      frame.set(bytes, header);
      stream.write(frame);
    } else {
      stream.cork();
      stream.write(frame);
      stream.write(bytes);
      stream.uncork();
    }
  }
}

/** Undefined unless the request opens a WebSocket. */
function answerTo({ method, headers }: IncomingMessage): string | undefined {
  const key = headers["sec-websocket-key"] ?? "";
  const isWebSocket =
    headers.upgrade?.toLowerCase() === "websocket" && headers["sec-websocket-version"] === "13";
  if (method !== "GET" || !isWebSocket || !/^[+/0-9A-Za-z]{22}==$/.test(key)) return undefined;
  const proof = createHash("sha1")
    .update(key + KEY_SUFFIX)
    .digest("base64");
  // Some engines always offer a subprotocol, and give up unless the server chooses one.
  const protocol = /^[\w!#$%&'*+.^`|~-]+/.exec(headers["sec-websocket-protocol"] ?? "")?.[0];
  const lines = [
    "HTTP/1.1 101 Switching Protocols",
    "Upgrade: websocket",
    "Connection: Upgrade",
    `Sec-WebSocket-Accept: ${proof}`,
  ];
  if (protocol !== undefined) lines.push(`Sec-WebSocket-Protocol: ${protocol}`);
  return `${lines.join("\r\n")}\r\n\r\n`;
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
    const answer = answerTo(request);
    if (!stream.readable || !stream.writable) return void stream.destroy();
    if (answer === undefined)
      return void stream.on("error", onError).end(BAD_REQUEST, () => stream.destroy());
    stream.write(answer);
    if (head.length > 0) stream.unshift(head);
    adoptWebSocket(stream, (socket) => accept(socket, stream, request));
  });
}

/** Takes a WebSocket that has been upgraded, perhaps by another process, and that is between two messages. */
export function adoptWebSocket(
  stream: GameStream,
  accept: (socket: Socket<Uint8Array>) => SocketListener<Uint8Array>,
): void {
  const socket = (stream.webSocket = new ServerSocket(stream));
  stream.setTimeout(0).setNoDelay().on("error", onError);
  socket.listener = accept(socket);
  stream.on("data", onChunk).on("end", onEnd).on("close", onClose);
}
