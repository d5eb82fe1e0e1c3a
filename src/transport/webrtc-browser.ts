import type { ClientChannel, ClientChannelListener, OpenChannel } from "../core/link/channel.js";
import {
  answerSdp,
  attribute,
  CHANNEL,
  credentialsIn,
  parseCredentials,
  SAME_HOST,
} from "./webrtc-description.js";

/** A channel that fails stays silent, and the link replaces it. */
const ignore = (): void => undefined;

/** A datagram behind more than this would come too late to be of use. */
const MOST_BUFFERED_BYTES = 16 * 1024;

/** Opens channels to the server at `url`. It is undefined in a worker, and where WebRTC is turned off. */
export function browserChannels(url: string): OpenChannel<Uint8Array> | undefined {
  if (typeof RTCPeerConnection !== "function") return undefined;
  const { hostname } = new URL(url);
  const hosts = hostname === "localhost" ? ["127.0.0.1", "::1"] : [hostname.replace(/^\[|\]$/g, "")];
  return (listener) => {
    try {
      return openChannel(hosts, listener);
    } catch {
      return { accept: ignore, send: ignore, close: ignore };
    }
  };
}

function openChannel(
  hosts: string[],
  listener: ClientChannelListener<Uint8Array>,
): ClientChannel<Uint8Array> {
  const connection = new RTCPeerConnection({ iceServers: [] });
  const channel = connection.createDataChannel("", { ...CHANNEL, ordered: false, maxRetransmits: 0 });
  channel.binaryType = "arraybuffer";
  channel.addEventListener("message", ({ data }) => {
    if (data instanceof ArrayBuffer) listener.receive(new Uint8Array(data));
  });

  async function offer(): Promise<void> {
    await connection.setLocalDescription();
    listener.offered(credentialsIn(connection.localDescription!.sdp));
  }

  async function accept(answer: string): Promise<void> {
    const words = answer.split(" ");
    const server = parseCredentials(words.splice(0, 3).join(" "));
    if (server === undefined) return;
    const port = Number(words.shift());
    const addresses = new Set(words.flatMap((address) => (address === SAME_HOST ? hosts : address)));
    const mid = attribute(connection.localDescription!.sdp, "mid");
    await connection.setRemoteDescription({
      type: "answer",
      sdp: answerSdp(server, mid, port, [...addresses]),
    });
  }

  offer().catch(ignore);
  return {
    accept: (answer) => void accept(answer).catch(ignore),
    send(datagram) {
      if (channel.readyState === "open" && channel.bufferedAmount < MOST_BUFFERED_BYTES)
        channel.send(datagram as Uint8Array<ArrayBuffer>);
    },
    close: () => connection.close(),
  };
}
