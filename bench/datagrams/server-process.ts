import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type GameRoom, serve } from "../../src/server/index.js";
import {
  CHANNEL,
  credentialsIn,
  offerSdp,
  parseCredentials,
} from "../../src/transport/webrtc-description.js";
import { answerParent } from "../lib/child.js";
import { benchPath } from "../lib/paths.js";
import { cpuSeconds } from "../lib/usage.js";
import { now, type Protocol } from "./stamp.js";

const MESSAGE_BYTES = 200;
/** A stamp's time, and the two fields' headers. */
const STAMP_BYTES = 12;
const CLOCK_TICKS_PER_SECOND = 100;

let room: GameRoom<Protocol>;
let send = (): void =>
  void room.broadcast(
    "E_STAMP",
    { sent_at: now(), padding: new Uint8Array(MESSAGE_BYTES - STAMP_BYTES) },
    { unreliable: true },
  );

const read = (path: string): string => readFileSync(`/proc/${path}`, "utf8");

const api = {
  async listen(udp: { udpPort?: "off"; udpAddress?: string }): Promise<number> {
    const game = benchPath("datagrams/game");
    return (await serve<Protocol>({ game, port: 0, room: (own) => void (room = own), ...udp })).port;
  },

  /** From now on, messages take a reliable, ordered channel with the module's default settings. */
  async answerReliable(offer: string, port: number): Promise<string> {
    const { PeerConnection } = await import("node-datachannel");
    const ports = { portRangeBegin: port, portRangeEnd: port };
    const connection = new PeerConnection("", { iceServers: [], bindAddress: "127.0.0.1", ...ports });
    connection.setRemoteDescription(offerSdp(parseCredentials(offer)!), "offer");
    const channel = connection.createDataChannel("", CHANNEL);
    send = () => {
      const message = Buffer.alloc(MESSAGE_BYTES);
      message.writeDoubleBE(now());
      if (connection.state() === "connected" && channel.isOpen()) channel.sendMessageBinary(message);
    };
    return credentialsIn(connection.localDescription()!.sdp);
  },

  async push(count: number, perSecond: number): Promise<void> {
    const start = performance.now();
    for (let sent = 0; sent < count; sent++) {
      await sleep(Math.max(start + (sent * 1000) / perSecond - performance.now(), 1));
      send();
    }
  },

  /** Of this process, and of its WebRTC process, which only Linux tells. */
  usage(): { gameSeconds: number; webRtcSeconds: number; webRtcBytes: number } {
    const usage = { gameSeconds: cpuSeconds(), webRtcSeconds: 0, webRtcBytes: 0 };
    for (const child of read(`self/task/${process.pid}/children`).match(/\d+/g) ?? []) {
      if (!read(`${child}/cmdline`).includes("webrtc-main")) continue;
      const [user, system] = read(`${child}/stat`).split(") ")[1].split(" ").slice(11, 13).map(Number);
      usage.webRtcSeconds = (user + system) / CLOCK_TICKS_PER_SECOND;
      usage.webRtcBytes = Number(/VmRSS:\s*(\d+)/.exec(read(`${child}/status`))![1]) * 1024;
    }
    return usage;
  },
};

export type ServerApi = typeof api;

answerParent(api);
