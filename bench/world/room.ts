import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, connect, fetchSchema } from "../../src/client/node.js";
import { Child } from "../lib/child.js";
import { benchPath } from "../lib/paths.js";
import { progress, type Row, type SuiteOptions } from "../lib/suite.js";
import type { RoomApi } from "./room-process.js";

const BOTS = 200;
const HALF_SIDE = 150;

/** A square yard with a pyramid, too steep to climb, every 20 m. */
function yard(): string {
  const square = (x: number, z: number, half: number) =>
    [
      `${x - half} 0 ${z - half}`,
      `${x - half} 0 ${z + half}`,
      `${x + half} 0 ${z + half}`,
      `${x + half} 0 ${z - half}`,
    ]
      .map((corner) => `v ${corner}\n`)
      .join("");
  let text = `${square(0, 0, HALF_SIDE)}f -4 -3 -2 -1\n`;
  for (let x = 10 - HALF_SIDE; x < HALF_SIDE; x += 20) {
    for (let z = 10 - HALF_SIDE; z < HALF_SIDE; z += 20) {
      text += `${square(x, z, 1)}v ${x} 1.5 ${z}\nf -5 -4 -1\nf -4 -3 -1\nf -3 -2 -1\nf -2 -5 -1\n`;
    }
  }
  return text;
}

async function measure(
  server: Child<RoomApi>,
  bots: Client[],
  characters: number,
  seconds: number,
): Promise<Row[]> {
  async function sample() {
    const { n: ticks } = await bots[0].request("E_POPULATE", { n: characters }, { reply: "E_POPULATE" });
    return { ticks: Number(ticks), time: performance.now() / 1000, cpu: await server.call("cpuSeconds") };
  }
  progress(`A room of ${BOTS} bots and ${characters} characters`);
  await sample();
  await sleep(seconds * 500);
  const before = await sample();
  await sleep(seconds * 1000);
  const after = await sample();
  const ticks = after.ticks - before.ticks;
  const inView = bots.reduce((sum, { world }) => sum + world.entities().length, 0) / BOTS;
  progress(`A bot sees ${Math.round(inView)} of them`);
  const name = `room-${characters}`;
  return [
    {
      name: `${name}-cpu`,
      unit: "ms/tick",
      better: "lower",
      ours: ((after.cpu - before.cpu) * 1000) / ticks,
      peers: {},
    },
    {
      name: `${name}-rate`,
      unit: "ticks/s",
      better: "higher",
      ours: ticks / (after.time - before.time),
      peers: {},
    },
  ];
}

/** A Lua room in a process of its own, in real time. Each bot has a WebSocket, owns a character and decodes all that it gets. */
export async function roomRows({ quick, profileFolder }: SuiteOptions): Promise<Row[]> {
  const game = mkdtempSync(join(tmpdir(), "tidewire-bench-"));
  const server = new Child<RoomApi>(new URL("./room-process.js", import.meta.url), {
    name: "room",
    profileFolder,
  });
  const bots: Client[] = [];
  try {
    cpSync(benchPath("world/game"), game, { recursive: true });
    mkdirSync(join(game, "assets"));
    writeFileSync(join(game, "assets/yard.obj"), yard());
    const url = await server.call("start", game);
    const schema = await fetchSchema(url);
    bots.push(...Array.from({ length: BOTS }, () => connect(url, { schema })));
    await Promise.all(bots.map(({ joined }) => joined));
    const seconds = quick ? 2 : 10;
    return [
      ...(await measure(server, bots, 1000, seconds)),
      ...(await measure(server, bots, 10_000, seconds)),
    ];
  } finally {
    await Promise.all(bots.map((bot) => bot.close()));
    await server.stop();
    rmSync(game, { recursive: true });
  }
}
