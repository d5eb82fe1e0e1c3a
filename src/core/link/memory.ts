import type { AnswerOffer, ClientChannelListener, OpenChannel, ServerChannelListener } from "./channel.js";
import type { Scheduler } from "../time/scheduler.js";
import { CONNECTION_LOST, type Dial, type Socket, type SocketListener } from "./socket.js";

/** A transport within one process. Everything takes `delay` seconds each way. */
export function memoryDial<Bytes>(
  scheduler: Scheduler,
  delay: number,
  accept: (this: void, socket: Socket<Bytes>, address?: string) => SocketListener<Bytes>,
): Dial<Bytes> {
  function socketTo(peer: (this: void) => SocketListener<Bytes>): Socket<Bytes> {
    const close = (): void => {
      scheduler.after(delay, () => peer().closed(CONNECTION_LOST));
    };
    return {
      send(bytes) {
        scheduler.after(delay, () => peer().receive(bytes));
      },
      unsent: () => 0,
      setPaused: () => undefined,
      close: () => close(),
      abort: () => close(),
    };
  }

  return (client, address) => {
    let server: SocketListener<Bytes>;
    scheduler.after(delay, () => {
      scheduler.after(delay, () => client.opened());
      server = accept(
        socketTo(() => client),
        address,
      );
    });
    return socketTo(() => server);
  };
}

/** Both ends of data channels within one process. Each datagram takes `delay` seconds. */
export function memoryChannels<Bytes>(
  scheduler: Scheduler,
  delay: number,
): { openChannel: OpenChannel<Bytes>; answerOffer: AnswerOffer<Bytes> } {
  /** By the offer's text, until the client closes its end. */
  const ends = new Map<
    string,
    { client: ClientChannelListener<Bytes>; server?: ServerChannelListener<Bytes> }
  >();
  let offers = 0;
  return {
    openChannel(client) {
      const offer = `${++offers}`;
      ends.set(offer, { client });
      scheduler.soon(() => client.offered(offer));
      return {
        accept: () => void scheduler.after(delay, () => ends.get(offer)?.server?.opened()),
        send: (datagram) => void scheduler.after(delay, () => ends.get(offer)?.server?.receive(datagram)),
        close: () => void ends.delete(offer),
      };
    },
    answerOffer(offer, server) {
      const both = ends.get(offer);
      if (both !== undefined) both.server = server;
      scheduler.soon(() => server.answered(offer));
      return {
        send: (datagram) => void scheduler.after(delay, () => ends.get(offer)?.client.receive(datagram)),
        close: () => undefined,
      };
    },
  };
}
