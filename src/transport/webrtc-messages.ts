// What a server and its WebRTC process tell each other. Commands travel in lists.

import type { Credentials } from "./webrtc-description.js";

export type Command =
  | [kind: "open", peer: number, client: Credentials]
  | [kind: "send", peer: number, datagram: Uint8Array]
  | [kind: "close", peer: number];

export type Report =
  | [kind: "ready", port: number]
  | [kind: "unable", reason: string]
  | [kind: "alive", residentBytes: number]
  | [kind: "answered", peer: number, credentials: string]
  | [kind: "opened", peer: number]
  | [kind: "received", datagrams: [peer: number, datagram: Uint8Array][]]
  | [kind: "closed", peer: number];

export const ALIVE_EVERY_MS = 1000;
