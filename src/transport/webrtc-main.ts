// The program that `WebRtcProcess` runs, with a host and a port as its arguments.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import type * as Rtc from "node-datachannel";
import type { ServerChannel } from "../core/link/channel.js";
import type { Credentials } from "./webrtc-description.js";
import { ALIVE_EVERY_MS, type Command, type Report } from "./webrtc-messages.js";
import { openPeer, SCTP_SETTINGS } from "./webrtc-peer.js";

const peers = new Map<number, ServerChannel<Uint8Array>>();

function report(...message: Report): void {
  process.send!(message, undefined, undefined, () => undefined);
}

let received: [peer: number, datagram: Uint8Array][] = [];

/** One turn's datagrams share a write. */
function forward(id: number, datagram: Uint8Array): void {
  if (received.push([id, datagram]) > 1) return;
  setImmediate(() => {
    report("received", received);
    received = [];
  });
}

function close(id: number): void {
  const peer = peers.get(id);
  peers.delete(id);
  peer?.close();
}

function fail(id: number): void {
  if (peers.has(id)) report("closed", id);
  close(id);
}

function open(rtc: typeof Rtc, local: { host: string; port: number }, id: number, client: Credentials): void {
  const peer = openPeer(rtc, local, client, {
    answered: (credentials) => report("answered", id, credentials),
    opened: () => report("opened", id),
    receive: (datagram) => forward(id, datagram),
    failed: () => fail(id),
  });
  peers.set(id, peer);
}

/** node-datachannel does not say why it cannot bind, nor which port it has picked for 0. */
async function tryPort(host: string, port: number): Promise<number> {
  const socket = createSocket(isIPv6(host) ? "udp6" : "udp4");
  await once(socket.bind(port, host), "listening");
  const bound = socket.address().port;
  await once(socket.close(), "close");
  return bound;
}

async function start(host: string, port: number): Promise<void> {
  const rtc = await import("node-datachannel");
  rtc.setSctpSettings(SCTP_SETTINGS);
  // Without this, the library's threads end with the last peer, and start again with the next.
  rtc.preload();
  const local = { host, port: await tryPort(host, port) };
  process.on("message", (commands: Command[]) => {
    for (const command of commands) {
      const id = command[1];
      try {
        if (command[0] === "send") peers.get(id)?.send(command[2]);
        else if (command[0] === "open") open(rtc, local, id, command[2]);
        else close(id);
      } catch {
        report("closed", id);
        close(id);
      }
    }
  });
  report("ready", local.port);
}

// A terminal signals the server and this process together, and the server decides what follows.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"]) process.on(signal, () => undefined);
// An orderly exit would wait for the library's threads.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
setInterval(() => {
  if (process.connected) report("alive", process.memoryUsage.rss());
  else process.kill(process.pid, "SIGKILL");
}, ALIVE_EVERY_MS);

start(process.argv[2], Number(process.argv[3])).catch((error: Error) => report("unable", error.message));
