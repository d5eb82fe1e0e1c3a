import type { Scheduler } from "../../core/time/scheduler.js";
import type { BusTransport, TransportListener } from "./bus-transport.js";

interface Connection {
  readonly channels: Set<string>;
  readonly receive: (channel: string, packet: Uint8Array) => void;
}

export interface MemoryTransport extends BusTransport {
  /** Breaks the connection, and loses what is on its way; or makes a new one. */
  setCutOff(isCutOff: boolean): void;
}

/** Stands in for Redis between the buses of several servers that share one scheduler. */
export class MemoryBroker {
  private readonly connections = new Set<Connection>();

  constructor(private readonly scheduler: Scheduler) {}

  /** `delay` is the seconds between the process and the broker, in each direction. */
  connect(delay = 0): MemoryTransport {
    const { connections, scheduler } = this;
    let listener: TransportListener | undefined;
    let connection: Connection | undefined;

    /** Runs a task at the far end, or `onLost` if the present connection has broken by then. */
    function travel(task: (used: Connection) => void, onLost?: () => void): void {
      const used = connection!;
      scheduler.after(delay, () => (connections.has(used) ? task(used) : onLost?.()));
    }

    function setCutOff(isCutOff: boolean): void {
      if (isCutOff === (connection === undefined)) return;
      if (connection !== undefined) {
        connections.delete(connection);
        connection = undefined;
        return listener?.onDown();
      }
      connection = {
        channels: new Set(),
        receive: (channel, packet) => travel(() => listener?.onPacket(channel, packet)),
      };
      connections.add(connection);
      listener?.onUp();
    }

    return {
      setCutOff,
      start: (given) => ((listener = given), setCutOff(false)),
      subscribe: (channel) => travel(({ channels }) => channels.add(channel)),
      unsubscribe: (channel) => travel(({ channels }) => channels.delete(channel)),
      publish(channel, packet, done) {
        const onLost = (): void => done(undefined);
        travel(() => {
          const receivers = [...connections].filter(({ channels }) => channels.has(channel));
          for (const receiver of receivers) receiver.receive(channel, Uint8Array.from(packet));
          travel(() => done(receivers.length), onLost);
        }, onLost);
      },
      close: () => ((listener = undefined), setCutOff(true)),
    };
  }
}
