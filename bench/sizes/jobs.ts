// Messages of each shape, sent and echoed, and Lua's library: the jobs of game/shared/jobs.lua, on each host.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { connect } from "../../src/client/node.js";
import type { Client } from "../../src/client/typed-client.js";
import { createGame, loadGame } from "../../src/game/game.js";
import { luaLibrary } from "../../src/tools/publish/lua-library.js";
import { writeOutputFolder } from "../../src/tools/publish/output-folder.js";
import { standardOutput } from "../../src/script/node-output.js";
import { serve } from "../../src/server/index.js";
import { Stage } from "../../src/tools/testing/stage.js";
import { benchPath } from "../lib/paths.js";
import { findProgram } from "../lib/programs.js";
import { withTab } from "./browser.js";
import { type Figures, quiet, timed, type Trial } from "./scale.js";

const GAME = benchPath("sizes/game");
const game = loadGame(GAME, quiet);
const output = { ...standardOutput, print: () => undefined };

/** The small sizes, in bytes or items. */
const MESSAGES = { bytes: 50_000, chinese: 50_000, numbers: 10_000, records: 1000, map: 2000 };
const LIBRARY = { json: 1000, dump: 2000, timers: 2000, listeners: 2000, classes: 200 };

export const list = <Item>(length: number, item: (index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => item(index + 1));

export const makeItems = (size: number): unknown[] =>
  list(size, (kind) => ({ kind, name: `宝剑 ${kind}`, wear: 0.5, gems: [1, 20, 300] }));

const CARGO: Record<string, (size: number) => unknown> = {
  bytes: (size) => new Uint8Array(size).fill(0xff),
  chinese: (size) => "潮水涨落，".repeat(size / 15),
  numbers: (size) => list(size, (index) => index * 7),
  records: makeItems,
  map: (size) => new Map(list(size, (index) => [`key ${index}`, index])),
};

/** A small job is done ten times as often, so that both sizes pay for their garbage. */
export async function each(
  sizes: Record<string, number>,
  scale: number,
  measure: (job: string, size: number, times: number) => number | Promise<number>,
): Promise<Figures> {
  const figures: Figures = {};
  for (const [job, size] of Object.entries(sizes)) {
    const times = (job === "bytes" || job === "chinese" ? 100 : 10) / scale;
    figures[`${job} ms`] = (await measure(job, size * scale, times)) / times;
  }
  return figures;
}

export async function repeat(times: number, step: () => unknown): Promise<void> {
  for (let time = 0; time < times; time++) await step();
}

const order = (client: Client, job: string, size: number, times: number): Promise<unknown> =>
  client.request("E_ORDER", { job, size, times });

export async function typescript({ scale, rounds }: Trial): Promise<Figures> {
  const stage = new Stage(game, {
    output,
    room: (room) => void room.handle("E_CARGO", (cargo) => cargo, { reply: "E_CARGO" }),
  });
  const client = stage.addClient();
  return each(MESSAGES, scale, async (job, size, times) => {
    const sent = CARGO[job](size);
    const echo = () => stage.settle(client.request("E_CARGO", { [job]: sent }, { reply: "E_CARGO" }));
    assert.deepEqual((await echo())[job], sent);
    return timed(rounds, () => repeat(times, echo));
  });
}

export async function lua({ scale, rounds }: Trial): Promise<Figures> {
  const stage = new Stage(game, { output });
  stage.addBot(output);
  const client = stage.addClient();
  await stage.advance(1);
  return each({ ...MESSAGES, ...LIBRARY }, scale, (...job) =>
    timed(rounds, () => stage.settle(order(client, ...job))),
  );
}

/** The message stays the same, and its type grows: 1,000 events, each one member of a oneof of 200 or 2,000. */
export async function oneof({ scale, rounds }: Trial): Promise<Figures> {
  const proto = `syntax = "proto3";
    message Event { oneof kind { ${list(200 * scale, (id) => `int32 kind${id} = ${id};`).join(" ")} } }
    message Cargo { repeated Event events = 1; }
    message Order {}
    message Packet { oneof payload { Cargo cargo = 1; Order order = 2; Order done = 3; } }`;
  const stage = new Stage(createGame(new Map(game.files).set("proto/game.proto", Buffer.from(proto))), {
    output,
  });
  const client = stage.addClient();
  const events = list(1000, (index) => ({ [`kind${(index % 200) * scale + 1}`]: index }));
  const echo = () => stage.settle(client.request("E_CARGO", { events }, { reply: "E_CARGO" }));
  return { "members ms": (await timed(rounds, () => repeat(20, echo))) / 20 };
}

export async function browser({ scale, rounds }: Trial): Promise<Figures> {
  const server = await serve({ game: GAME, port: 0, log: quiet });
  const client = connect(server.url, { schema: game.protocol.schema });
  try {
    return await withTab(async (tab) => {
      await tab.open(server.url);
      return each(MESSAGES, scale, (...job) => timed(rounds, () => order(client, ...job), tab.cpuSeconds));
    });
  } finally {
    await client.close();
    await server.close();
  }
}

export async function engine({ scale, folder }: Trial): Promise<Figures> {
  writeOutputFolder(folder, luaLibrary(game, "both"));
  const program = await findProgram("lua");
  return each(MESSAGES, scale, (job, size, times) => {
    const args = [benchPath("sizes/engine.lua"), folder, job, String(size), String(times)];
    return Number(execFileSync(program, args, { encoding: "utf8" })) * times;
  });
}
