import type { Scheduler } from "../time/scheduler.js";
import type { Dial } from "./client-link.js";
import type { Socket, SocketListener } from "./link.js";

/** A transport within one process. Everything takes `delay` seconds each way. */
export function memoryDial<Bytes>(
  scheduler: Scheduler,
  delay: number,
  accept: (this: void, socket: Socket<Bytes>) => SocketListener<Bytes>,
): Dial<Bytes> {
  function socketTo(peer: (this: void) => SocketListener<Bytes>): Socket<Bytes> {
    return {
      send(batch) {
        scheduler.after(delay, () => peer().receive(batch));
      },
      close() {
        scheduler.after(delay, () => peer().closed("the connection was lost"));
      },
    };
  }

  return (client) => {
    let server: SocketListener<Bytes>;
    scheduler.after(delay, () => {
      scheduler.after(delay, () => client.opened());
      server = accept(socketTo(() => client));
    });
    return socketTo(() => server);
  };
}
