import type { Browser } from "playwright-core";
import { progress, type Row, type SuiteOptions } from "../lib/suite.js";
import { Rig } from "./rig.js";

const CLIENTS = 40;
const PER_SECOND = 30;

/** Each broadcast is a turn of its own, so each client gets a datagram, or a WebSocket message, for it. */
async function measure(browser: Browser, usesUdp: boolean, count: number) {
  const rig = new Rig();
  const usage = () => rig.server.call("usage");
  async function join(more: number, total: number): Promise<void> {
    await rig.inPage("join", more);
    if (usesUdp) await rig.awaitChannels(total);
  }
  try {
    progress(`Cost, ${usesUdp ? "datagrams" : "WebSocket"}`);
    await rig.start(browser, usesUdp ? {} : { udpPort: "off" });
    await join(1, 1);
    const withOne = await usage();
    await join(CLIENTS - 1, CLIENTS);
    const withAll = await usage();
    await rig.push(count / 4, PER_SECOND * 2, CLIENTS, 1000);
    const before = await usage();
    const { transits, byChannel } = await rig.push(count, PER_SECOND, CLIENTS, 1000);
    const after = await usage();
    if (usesUdp && byChannel < transits.length) throw new Error("Some pushes took the WebSocket");
    const game = ((after.gameSeconds - before.gameSeconds) * 1e6) / transits.length;
    return {
      game,
      total: game + ((after.webRtcSeconds - before.webRtcSeconds) * 1e6) / transits.length,
      joinMs: ((withAll.webRtcSeconds - withOne.webRtcSeconds) * 1000) / (CLIENTS - 1),
      peerKiB: (withAll.webRtcBytes - withOne.webRtcBytes) / 1024 / (CLIENTS - 1),
      baseMiB: withOne.webRtcBytes / 2 ** 20,
    };
  } finally {
    await rig.stop();
  }
}

function row(name: string, unit: string, ours: number, stream?: number): Row {
  return { name, unit, better: "lower", ours, peers: stream === undefined ? {} : { WebSocket: stream } };
}

export async function costRows(browser: Browser, { quick }: SuiteOptions): Promise<Row[]> {
  if (process.platform !== "linux") {
    progress("The cost is left out: it is read from Linux's /proc");
    return [];
  }
  const count = (quick ? 2 : 20) * PER_SECOND;
  const udp = await measure(browser, true, count);
  const stream = await measure(browser, false, count);
  return [
    row("cpu-game-process", "µs/datagram", udp.game, stream.game),
    row("cpu-both-processes", "µs/datagram", udp.total, stream.total),
    row("channel-cpu", "ms/join", udp.joinMs),
    row("channel-memory", "KiB", udp.peerKiB),
    row("process-memory", "MiB", udp.baseMiB),
  ];
}
