// One process must own the UDP port, so the primary has the WebRTC process and passes the workers' datagrams on.

import type { AnswerOffer, ServerChannel, ServerChannelListener } from "../../core/link/channel.js";
import type { ToPrimary, ToWorker } from "./calls.js";

/** Past this, datagrams for a process that is not reading are dropped. */
const MOST_UNSENT_BYTES = 4 * 1024 * 1024;

/** The primary's end. Returns the function to call when the worker has ended. */
export function shareChannels(answerOffer: AnswerOffer<Uint8Array>, ipc: ToWorker): () => void {
  const channels = new Map<number, ServerChannel<Uint8Array>>();
  ipc.serve({
    openChannel([id, offer]) {
      const channel = answerOffer(offer, {
        answered: (answer) => ipc.tell("channelAnswered", [id, answer]),
        opened: () => ipc.tell("channelOpened", id),
        receive(datagram) {
          if (ipc.unsentBytes < MOST_UNSENT_BYTES) ipc.tell("datagram", [id, datagram], datagram.length);
        },
        closed: (isUnable) => ipc.tell("channelClosed", [id, isUnable]),
      });
      channels.set(id, channel);
    },
    sendDatagram: ([id, datagram]) => channels.get(id)?.send(datagram),
    closeChannel(id) {
      channels.get(id)?.close();
      channels.delete(id);
    },
  });
  return () => channels.forEach((channel) => channel.close());
}

/** A worker's end. */
export function sharedChannels(ipc: ToPrimary): AnswerOffer<Uint8Array> {
  const listeners = new Map<number, ServerChannelListener<Uint8Array>>();
  let lastId = 0;
  ipc.serve({
    channelAnswered: ([id, answer]) => listeners.get(id)?.answered(answer),
    channelOpened: (id) => listeners.get(id)?.opened(),
    datagram: ([id, datagram]) => listeners.get(id)?.receive(datagram),
    channelClosed: ([id, isUnable]) => listeners.get(id)?.closed(isUnable),
  });
  return (offer, listener) => {
    const id = ++lastId;
    listeners.set(id, listener);
    ipc.tell("openChannel", [id, offer]);
    return {
      send(datagram) {
        if (ipc.unsentBytes < MOST_UNSENT_BYTES) ipc.tell("sendDatagram", [id, datagram], datagram.length);
      },
      close() {
        if (listeners.delete(id)) ipc.tell("closeChannel", id);
      },
    };
  };
}
