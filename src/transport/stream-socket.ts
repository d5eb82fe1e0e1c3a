import type { Duplex } from "node:stream";
import { LARGE_PIECE_BYTES, type Socket } from "../core/link/socket.js";

/** How long a peer gets to take the last bytes and close its side, before its socket is dropped. */
export const CLOSE_TIMEOUT_MS = 5000;

/** What Node keeps for each write that waits, besides its bytes. */
const WRITE_OVERHEAD_BYTES = 512;

const ABORTED = new Error("the connection was dropped");

/** A link's socket over a Node stream: TCP, TLS, or what lies under a WebSocket. */
export class StreamSocket implements Socket<Uint8Array> {
  private writesWaiting = 0;

  constructor(protected readonly stream: Duplex) {}

  send(bytes: Uint8Array): void {
    const isWaiting = this.stream.writableLength > 0;
    this.writesWaiting = isWaiting ? this.writesWaiting + 1 : 0;
    // Small pieces that must wait are copied, because they are part of a shared buffer that a slow peer would keep alive.
    this.write(isWaiting && bytes.length < LARGE_PIECE_BYTES ? new Uint8Array(bytes) : bytes, isWaiting);
  }

  unsent(): number {
    const bytes = this.stream.writableLength;
    // Writes leave in order, and none is empty, so no more of them can be waiting than bytes.
    return bytes + Math.min(this.writesWaiting, bytes) * WRITE_OVERHEAD_BYTES;
  }

  setPaused(isPaused: boolean): void {
    if (isPaused) this.stream.pause();
    else this.stream.resume();
  }

  close(): void {
    const timer = setTimeout(() => this.abort(), CLOSE_TIMEOUT_MS).unref();
    this.stream.once("close", () => clearTimeout(timer)).end();
  }

  abort(): void {
    // Without an error of ours, Node makes one for each write that is waiting.
    this.stream.destroy(this.stream.writableLength > 0 ? ABORTED : undefined);
  }

  /** Stops reading, and returns the stream for another process to go on with. This socket is then of no more use. */
  release(): Duplex {
    return this.stream.pause().removeAllListeners("data");
  }

  protected write(bytes: Uint8Array, _isWaiting: boolean): void {
    if (this.stream.writable) this.stream.write(bytes);
  }
}
