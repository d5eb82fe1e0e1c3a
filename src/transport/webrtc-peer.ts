import type * as Rtc from "node-datachannel";
import { LARGEST_DATAGRAM_BYTES, type ServerChannel } from "../core/link/channel.js";
import { CHANNEL, type Credentials, credentialsIn, offerSdp } from "./webrtc-description.js";

export interface PeerListener {
  answered(credentials: string): void;
  opened(): void;
  receive(datagram: Uint8Array): void;
  /** The connection has failed, and the caller must close it. */
  failed(): void;
}

/** The send buffer is all that can wait for a slow client. */
export const SCTP_SETTINGS = { sendBufferSize: 64 * 1024, recvBufferSize: 16 * 1024 };

/** This is long enough to resend a lost datagram on a short path, and too short for old datagrams to pile up. */
const LIFETIME_MS = 50;

/** A client sends at most one datagram a turn, so one that goes past this rate is flooding the process. */
const MOST_DATAGRAMS_PER_SECOND = 1000;

/** One client's connection on the shared UDP port. It knows no address of the client's, and so only ever answers. */
export function openPeer(
  rtc: typeof Rtc,
  local: { host: string; port: number },
  client: Credentials,
  listener: PeerListener,
): ServerChannel<Uint8Array> {
  const connection = new rtc.PeerConnection("", {
    iceServers: [],
    enableIceUdpMux: true,
    bindAddress: local.host,
    portRangeBegin: local.port,
    portRangeEnd: local.port,
    maxMessageSize: LARGEST_DATAGRAM_BYTES,
  });
  const fail = (): void => listener.failed();

  let credit = MOST_DATAGRAMS_PER_SECOND;
  let creditedAt = performance.now();

  function receive(message: string | Buffer | ArrayBuffer): void {
    const now = performance.now();
    const earned = ((now - creditedAt) / 1000) * MOST_DATAGRAMS_PER_SECOND;
    credit = Math.min(credit + earned, MOST_DATAGRAMS_PER_SECOND) - 1;
    creditedAt = now;
    if (credit < 0 || typeof message === "string" || message.byteLength > LARGEST_DATAGRAM_BYTES) fail();
    else listener.receive(new Uint8Array(message));
  }

  /** node-datachannel frees a channel only through `onClosed`, and blocks a thread on one whose messages nobody takes. */
  function watch(channel: Rtc.DataChannel, onMessage: typeof receive): Rtc.DataChannel {
    channel.onClosed(fail);
    channel.onMessage(onMessage);
    return channel;
  }

  connection.onStateChange((state) => {
    if (state === "disconnected" || state === "failed" || state === "closed") fail();
  });
  connection.onDataChannel((extra) => {
    watch(extra, fail).close();
    fail();
  });

  let channel: Rtc.DataChannel;
  try {
    connection.setRemoteDescription(offerSdp(client), "offer");
    listener.answered(credentialsIn(connection.localDescription()!.sdp));
    channel = watch(
      connection.createDataChannel("", { ...CHANNEL, unordered: true, maxPacketLifeTime: LIFETIME_MS }),
      receive,
    );
    channel.onOpen(() => listener.opened());
  } catch (error) {
    connection.close();
    throw error;
  }

  return {
    send(datagram) {
      // This counts only what the send buffer has refused.
      if (channel.bufferedAmount() === 0) channel.sendMessageBinary(datagram);
    },
    close() {
      channel.close();
      connection.close();
    },
  };
}
