import { byteTools } from "../../core/js/bytes.js";
import type { Dial } from "../../core/link/socket.js";
import { type Accept, SimulatedNetwork } from "../../core/sim/network.js";
import type { NetworkProfile } from "../../core/sim/profiles.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";

const REASON = "the link was cut";

/** One client's own way to the server, which a test can cut. */
export class Line {
  readonly network: SimulatedNetwork<Uint8Array>;
  hasDialled = false;
  private isCut = false;
  private restoring: Timer | undefined;
  /** Each ends one open connection. */
  private readonly breakers = new Set<() => void>();

  constructor(
    private readonly scheduler: Scheduler,
    profile: NetworkProfile,
    seed: number,
    private readonly accept: Accept<Uint8Array>,
  ) {
    this.network = new SimulatedNetwork(scheduler, byteTools, profile, seed);
  }

  readonly dial: Dial<Uint8Array> = (listener) => {
    this.hasDialled = true;
    const isOpen = (): boolean => this.breakers.has(breaker);
    const socket = this.network.memoryDial(
      0,
      this.accept,
    )({
      opened: () => isOpen() && listener.opened(),
      receive: (bytes) => isOpen() && listener.receive(bytes),
      closed: (reason) => this.breakers.delete(breaker) && listener.closed(reason),
      violated: (reason) => this.breakers.delete(breaker) && listener.violated(reason),
    });
    const breaker = (): void => {
      this.breakers.delete(breaker);
      socket.abort();
      this.scheduler.soon(() => listener.closed(REASON));
    };
    this.breakers.add(breaker);
    if (this.isCut) breaker();
    return {
      send: (bytes) => isOpen() && socket.send(bytes),
      unsent: () => socket.unsent(),
      setPaused: (isPaused) => socket.setPaused(isPaused),
      close: () => isOpen() && socket.close(),
      abort: () => isOpen() && socket.abort(),
    };
  };

  /** Both ends hear that the connection has broken, and no new one opens for `lasting` seconds, or until `restore`. */
  cut(lasting?: number): void {
    this.restore();
    this.isCut = true;
    for (const breaker of this.breakers) breaker();
    if (lasting !== undefined) this.restoring = this.scheduler.after(lasting, () => this.restore());
  }

  restore(): void {
    this.scheduler.cancel(this.restoring);
    this.isCut = false;
  }
}
