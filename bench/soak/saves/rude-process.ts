// Clients that take what they can. Each kind has an address of its own, which the servers take from X-Forwarded-For.

import { randomBytes } from "node:crypto";
import { connect } from "node:net";
import { WebSocket } from "ws";
import { byteTools } from "../../../src/core/js/bytes.js";
import { FrameWriter } from "../../../src/core/link/frame-writer.js";
import { answerParent } from "../../lib/child.js";
import { HOST } from "../../lib/ports.js";

/** The ids of game.proto. */
const DOWNLOAD = 3;
const PING = 6;
const FIRST_UID = 1_000_000;

const writer = new FrameWriter(byteTools);
const NOTHING = new Uint8Array();
const timers = new Set<NodeJS.Timeout>();
const closers = new Set<() => void>();
let ports: number[] = [];
let connections = 0;

const anyPort = (): number => ports.at(Math.random() * ports.length)!;

function requests(id: number, count: number, wantsReplies: boolean): Uint8Array {
  return writer.join(
    Array.from({ length: count }, (_, n) => writer.request(id, wantsReplies ? n + 1 : 0, NOTHING)),
  );
}

function closeLater(seconds: number, close: () => void): void {
  closers.add(close);
  setTimeout(() => closers.delete(close) && close(), seconds * 1000);
}

function open(host: number, seconds: number, onOpen?: (socket: WebSocket, port: number) => void): void {
  const port = anyPort();
  const socket = new WebSocket(`ws://${HOST}:${port}/`, {
    headers: { "x-forwarded-for": `203.0.113.${host}` },
  });
  socket.on("error", () => undefined).on("open", () => onOpen?.(socket, port));
  closeLater(seconds, () => socket.terminate());
  connections++;
}

/** A room's name has the port in it, so that the room opens in that process and no redirect comes. */
function join(host: number, seconds: number, room: string, onWelcome?: (socket: WebSocket) => void): void {
  const token = String(FIRST_UID + (connections % 10_000));
  open(host, seconds, (socket, port) => {
    socket.send(writer.hello({ room: `${room} ${port}`, token, follows: "", lostKey: "" }));
    socket.once("message", () => onWelcome?.(socket));
  });
}

/** What each kind does, and how many times a second. */
const KINDS: Record<string, [number, () => void]> = {
  "asks for 30 MB and never reads": [
    2,
    () => join(1, 10, "rude", (socket) => (socket.pause(), socket.send(requests(DOWNLOAD, 60, true)))),
  ],
  "sends 50,000 messages at once": [
    1,
    () => join(2, 5, "rude", (socket) => socket.send(requests(PING, 50_000, false))),
  ],
  "opens ten rooms at once": [
    0.5,
    () => Array.from({ length: 10 }, () => join(3, 10, `hoarded ${connections % 1000}`)),
  ],
  "sends garbage": [10, () => open(4, 1, (socket) => socket.send(randomBytes(2000)))],
  "is silent after the upgrade": [50, () => open(5, 10)],
  "is silent before the upgrade": [
    50,
    () => {
      const socket = connect(anyPort(), HOST).on("error", () => undefined);
      closeLater(10, () => socket.destroy());
    },
  ],
};

const api = {
  start(serverPorts: number[]): void {
    ports = serverPorts;
    for (const [rate, act] of Object.values(KINDS)) timers.add(setInterval(act, 1000 / rate));
  },
  /** Returns how many WebSockets have been opened so far. */
  stop(): number {
    for (const timer of timers) clearInterval(timer);
    for (const close of closers) close();
    timers.clear();
    closers.clear();
    return connections;
  },
};

export type RudeApi = typeof api;

answerParent(api);
