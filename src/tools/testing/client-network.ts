import { byteTools } from "../../core/js/bytes.js";
import type { Dial } from "../../core/link/socket.js";
import { type Accept, SimulatedNetwork } from "../../core/sim/network.js";
import type { NetworkProfile } from "../../core/sim/profiles.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";

const REASON = "the link was cut";

/** The simulated network between one client and the server, which a test can cut. */
export class ClientNetwork {
  readonly simulation: SimulatedNetwork<Uint8Array>;
  hasDialled = false;
  private isCut = false;
  private restoreTimer: Timer | undefined;
  /** For each open connection, the function that ends it. */
  private readonly openConnections = new Set<() => void>();

  constructor(
    private readonly scheduler: Scheduler,
    profile: NetworkProfile,
    seed: number,
    private readonly accept: Accept<Uint8Array>,
  ) {
    this.simulation = new SimulatedNetwork(scheduler, byteTools, profile, seed);
  }

  readonly dial: Dial<Uint8Array> = (listener) => {
    this.hasDialled = true;
    const isOpen = (): boolean => this.openConnections.has(disconnect);
    const socket = this.simulation.memoryDial(
      0,
      this.accept,
    )({
      opened: () => isOpen() && listener.opened(),
      receive: (bytes) => isOpen() && listener.receive(bytes),
      closed: (reason) => this.openConnections.delete(disconnect) && listener.closed(reason),
      violated: (reason) => this.openConnections.delete(disconnect) && listener.violated(reason),
    });
    const disconnect = (): void => {
      this.openConnections.delete(disconnect);
      socket.abort();
      this.scheduler.soon(() => listener.closed(REASON));
    };
    this.openConnections.add(disconnect);
    if (this.isCut) disconnect();
    return {
      send: (bytes) => isOpen() && socket.send(bytes),
      unsent: () => socket.unsent(),
      setPaused: (isPaused) => socket.setPaused(isPaused),
      close: () => isOpen() && socket.close(),
      abort: () => isOpen() && socket.abort(),
    };
  };

  /**
   * Both ends are told that the connection has broken, and no new one opens for `lasting` seconds, or until
   * `restore`.
   */
  cut(lasting?: number): void {
    this.restore();
    this.isCut = true;
    for (const disconnect of this.openConnections) disconnect();
    if (lasting !== undefined) this.restoreTimer = this.scheduler.after(lasting, () => this.restore());
  }

  restore(): void {
    this.scheduler.cancel(this.restoreTimer);
    this.isCut = false;
  }
}
