// Only these few fields cross the link, and each end writes the other's SDP from them. So a client has no way to
// name an address, media or a second transport, and no text of its own reaches an SDP parser.

/** What one end of a WebRTC connection must know of the other. */
export interface Credentials {
  fragment: string;
  password: string;
  /** SHA-256, of its certificate. */
  fingerprint: string;
}

/** In an answer's addresses: the host at which the client has reached the server. */
export const SAME_HOST = "*";

/** Both ends make the channel, so neither announces it. */
export const CHANNEL = { negotiated: true, id: 0 };

const CREDENTIALS = /^([a-z\d+/]{4,256}) ([a-z\d+/]{22,256}) ((?:[a-f\d]{2}:){31}[a-f\d]{2})$/i;

export function parseCredentials(text: string): Credentials | undefined {
  const match = CREDENTIALS.exec(text);
  return match === null ? undefined : { fragment: match[1], password: match[2], fingerprint: match[3] };
}

export function attribute(sdp: string, name: string): string {
  return new RegExp(`^a=${name}[: ](\\S+)`, "im").exec(sdp)?.[1] ?? "";
}

/** The text that `parseCredentials` reads. */
export function credentialsIn(sdp: string): string {
  return ["ice-ufrag", "ice-pwd", "fingerprint:sha-256"].map((name) => attribute(sdp, name)).join(" ");
}

export function offerSdp(client: Credentials): string {
  return sdpOf(client, "0", ["a=setup:actpass"]);
}

export function answerSdp(server: Credentials, mid: string, port: number, addresses: string[]): string {
  const candidates = addresses.map(
    (address, index) => `a=candidate:${index + 1} 1 UDP ${2_000_000_000 - index} ${address} ${port} typ host`,
  );
  return sdpOf(server, mid, ["a=setup:active", ...candidates, "a=end-of-candidates"]);
}

function sdpOf({ fragment, password, fingerprint }: Credentials, mid: string, rest: string[]): string {
  return [
    "v=0",
    "o=- 1 1 IN IP4 0.0.0.0",
    "s=-",
    "t=0 0",
    `a=group:BUNDLE ${mid}`,
    "m=application 9 UDP/DTLS/SCTP webrtc-datachannel",
    "c=IN IP4 0.0.0.0",
    `a=mid:${mid}`,
    "a=sctp-port:5000",
    `a=ice-ufrag:${fragment}`,
    `a=ice-pwd:${password}`,
    `a=fingerprint:sha-256 ${fingerprint}`,
    ...rest,
    "",
  ].join("\r\n");
}
