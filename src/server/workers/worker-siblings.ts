import { once } from "node:events";
import { Socket as TcpSocket, type SocketConstructorOpts } from "node:net";
import { TLSSocket } from "node:tls";
import type { Socket, SocketListener } from "../../core/link/socket.js";
import { type Log, warnOnce } from "../../core/log.js";
import { StreamSocket } from "../../transport/stream-socket.js";
import { acceptTcp } from "../../transport/tcp.js";
import { adoptWebSocket } from "../../transport/websocket-server.js";
import type { SessionLimits } from "../gateway/session-limits.js";
import type { Siblings, Transfer } from "../gateway/siblings.js";
import type { Assignment, ToPrimary } from "./calls.js";
import type { SocketHandle } from "./ipc.js";
import { Placement } from "./placement.js";
import { Relays } from "./relay.js";
import { sharedLimits } from "./shared-limits.js";

/** Sends clients' sockets to the other workers, and takes theirs. */
export class WorkerSiblings implements Siblings {
  readonly id: string;
  readonly count: number;
  readonly limits: SessionLimits;
  readonly placement = new Placement();
  private readonly serverId: string;
  private readonly relays = new Relays();
  /** The sockets that no listener of this process knows of. */
  private readonly adopted = new Set<TcpSocket>();
  private readonly warnOnce: (text: string) => void;

  constructor(
    private readonly ipc: ToPrimary,
    { id, serverId, workers }: Assignment,
    log: Log,
  ) {
    [this.id, this.serverId, this.count] = [id, serverId, workers];
    this.limits = sharedLimits(ipc);
    this.warnOnce = warnOnce(log);
  }

  isOfThisServer(id: string): boolean {
    return id.startsWith(`${this.serverId}-`);
  }

  whenOnlyServicesRun(done: () => void): void {
    this.ipc.call("onlyServicesRun", undefined, done);
  }

  transfer(socket: Socket<Uint8Array>, worker: string, transfer: Transfer): void {
    const stream = socket instanceof StreamSocket ? socket.release() : undefined;
    if (!(stream instanceof TcpSocket)) throw new TypeError("Only a real socket can go to another worker");
    // Bytes that this process has yet to write must go before the next worker's.
    if (!(stream instanceof TLSSocket) && stream.writableLength === 0)
      return this.handOver(stream, worker, transfer);
    this.relays.open(stream).then(
      (far) => this.handOver(far, worker, transfer),
      (error: Error) => {
        this.warnOnce(`Cannot relay a connection to another worker: ${error.message}`);
        stream.destroy();
      },
    );
  }

  startAdopting(
    accept: (socket: Socket<Uint8Array>, transfer: Transfer) => SocketListener<Uint8Array>,
  ): void {
    this.ipc.serve({
      adopt: (transfer, handle) => {
        if (handle === undefined) return false;
        const stream = new TcpSocket({ handle, readable: true, writable: true } as SocketConstructorOpts);
        this.adopted.add(stream.once("close", () => this.adopted.delete(stream)));
        let listener!: SocketListener<Uint8Array>;
        (transfer.isTcp ? acceptTcp : adoptWebSocket)(
          stream,
          (socket) => (listener = accept(socket, transfer)),
        );
        // The greeting goes before anything from the socket, since the player was signed in for that one alone.
        listener.receive(transfer.greeting);
        return true;
      },
    });
  }

  /** Resolves when the adopted sockets have sent their last bytes. */
  async close(): Promise<void> {
    this.ipc.serve({ adopt: (_, handle) => (handle?.close(), true) });
    await Promise.allSettled([...this.adopted].map((stream) => once(stream, "close")));
  }

  /**
   * This sends the handle, as `node:cluster` does. Given the `net.Socket`, Node would go on reading in this process
   * and in the primary until each had heard back, and would drop those bytes.
   */
  private handOver(stream: TcpSocket, worker: string, transfer: Transfer): void {
    if (stream.destroyed) return;
    const handle = Reflect.get(stream, "_handle") as SocketHandle;
    handle.readStop();
    this.ipc.call("transfer", [worker, transfer], () => stream.destroy(), handle);
  }
}
