import type { Browser } from "playwright-core";
import { quantiles } from "../lib/statistics.js";
import { progress, type Row, type SuiteOptions } from "../lib/suite.js";
import { Relay } from "./relay.js";
import { Rig } from "./rig.js";

const LOSS = 0.1;
const DELAY_MS = 25;
const PER_SECOND = 30;
/** A reliable channel backs off, and may be silent for long. An unreliable one never makes up the count. */
const TIMEOUT_MS = { reliable: 10_000, unreliable: 2000 };

type Kind = keyof typeof TIMEOUT_MS;

/** How much longer each message that arrived took than the quickest, in milliseconds. */
async function measure(browser: Browser, kind: Kind, count: number, seed: number): Promise<number[]> {
  const relay = new Relay(seed);
  const rig = new Rig();
  try {
    const address = await relay.listen();
    await rig.start(browser, { udpAddress: address });
    relay.serverPort = rig.port;
    relay.delayMs = DELAY_MS;
    if (kind === "unreliable") await rig.inPage("join", 1);
    else {
      const server = await rig.server.call("answerReliable", await rig.inPage("offerReliable"), rig.port);
      await rig.inPage("acceptReliable", [server, ...address.split(":").toReversed()].join(" "));
    }
    await rig.awaitChannels(1);
    relay.loss = LOSS;
    const { transits, byChannel } = await rig.push(count, PER_SECOND, 1, TIMEOUT_MS[kind]);
    if (byChannel < transits.length)
      throw new Error("Some pushes took the WebSocket, which loses nothing here");
    const quickest = Math.min(...transits);
    return transits.map((transit) => transit - quickest);
  } finally {
    await rig.stop();
    relay.close();
  }
}

export async function latenessRows(browser: Browser, options: SuiteOptions): Promise<Row[]> {
  const rounds = options.rounds ?? (options.quick ? 1 : 3);
  const count = (options.quick ? 5 : 30) * PER_SECOND;
  const lateness: Record<Kind, number[]> = { unreliable: [], reliable: [] };
  for (let round = 1; round <= rounds; round++) {
    for (const kind of ["unreliable", "reliable"] as const) {
      progress(`Lateness, ${kind}, round ${round} of ${rounds}`);
      lateness[kind].push(...(await measure(browser, kind, count, round * 123_456_789)));
    }
  }
  const row = (name: string, unit: string, figure: (values: number[]) => number): Row => ({
    name,
    unit,
    better: unit === "ms" ? "lower" : "higher",
    ours: figure(lateness.unreliable),
    peers: { "reliable channel": figure(lateness.reliable) },
  });
  return [
    row("lateness-median", "ms", (values) => quantiles(values, [0.5])[0]),
    row("lateness-p99", "ms", (values) => quantiles(values, [0.99])[0]),
    row("lateness-worst", "ms", (values) => quantiles(values, [1])[0]),
    row("delivered", "%", (values) => (100 * values.length) / (count * rounds)),
  ];
}
