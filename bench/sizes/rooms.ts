// What a room costs in a small game and in a big one, and how long its start and its reload keep the others waiting.

import assert from "node:assert/strict";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { type Client, connect, fetchSchema } from "../../src/client/node.js";
import { serve, type Server } from "../../src/server/index.js";
import { write } from "../lib/files.js";
import { median } from "../lib/statistics.js";
import { retainedBytes } from "../lib/usage.js";
import { moduleCode } from "../lua/reload.js";
import { protocolOf } from "../native/games.js";
import { type Figures, quiet, type Trial } from "./scale.js";

const MODULES = 300;
const MESSAGES = 500;
/** As Lua, these rows are 5 MB. */
const ROWS = 40_000;
const READ_ROWS = 100;

/** The room `main` only creates the others, so that they have no players whose memory would count. */
const MAIN = `DS.Network:RegisterMessage(1, nil, function(_, _, _, reply)
  reply(0, 1, { title1 = assert(DS:CreateRoom("match")) })
end)`;

function writeGame(folder: string, proto: string, match: string, settings = {}): void {
  write(folder, "proto/game.proto", proto);
  write(
    folder,
    "tidewire.json",
    JSON.stringify({ rooms: { match: { entry: "match" } }, seatTimeout: 600, ...settings }),
  );
  write(folder, "server/main.lua", MAIN);
  write(folder, "server/match.lua", match);
}

/** Message 2 is answered with the nanoseconds of a read from the table and from a plain copy, and any other with the version. */
function writeBigGame(folder: string, items: string, settings = {}): void {
  for (let index = 1; index <= MODULES; index++) write(folder, `server/m${index}.lua`, moduleCode(index, 0));
  const proto = `${protocolOf(MESSAGES)} message Item { int32 id = 1; string name = 2; int32 price = 3; double weight = 4; string text = 5; repeated int32 drops = 6; }`;
  const match = `for index = 1, ${MODULES} do require("m" .. index) end
    Design = { items = ${items} }
    local function timeReads(tables)
      local startedAt, sum = Clock:Now(), 0
      for _ = 1, 5000 do for id = 1, ${READ_ROWS} do sum = sum + tables.items[id].price end end
      return (Clock:Now() - startedAt) * 1e6 / (5000 * ${READ_ROWS})
    end
    function OnStart() for id = 1, ${READ_ROWS} do assert(Design.items[id].price == id) end end
    for id = 1, ${MESSAGES} do
      DS.Network:RegisterMessage(id, nil, function(_, _, _, reply)
        if id ~= 2 then return reply(0, id, { owner = require("m1").Version() }) end
        local plain = {}
        for key = 1, ${READ_ROWS} do plain[key] = { id = key, name = "", price = key, weight = 1, text = "", drops = {} } end
        reply(0, id, { weight = timeReads(Design), children = { { weight = timeReads({ items = plain }) } } })
      end)
    end`;
  writeGame(folder, proto, match, settings);
}

function itemLines(format: (id: number, text: string) => string): string {
  return Array.from({ length: ROWS }, (_, index) => format(index + 1, `What item ${index} does`)).join("\n");
}

/** The longest that the event loop has been held up, in milliseconds, until `work` has ended. */
async function longestPause(work: Promise<unknown>, wait: () => Promise<unknown>): Promise<number> {
  let isDone = false;
  const ended = work.finally(() => (isDone = true));
  let longest = 0;
  // oxlint-disable-next-line no-unmodified-loop-condition
  while (!isDone) {
    const before = performance.now();
    await wait();
    longest = Math.max(longest, performance.now() - before);
  }
  await ended;
  return longest;
}

interface Opened {
  server: Server;
  figures: Figures;
  /** Puts a player in each room. */
  join: () => Promise<Client[]>;
}

/** Opens rooms one at a time, of which the first fifth are a warm-up. */
async function withRooms(
  folder: string,
  count: number,
  use: (opened: Opened) => Promise<Figures>,
): Promise<Figures> {
  const server = await serve({ game: folder, port: 0, log: quiet });
  try {
    const schema = await fetchSchema(server.url);
    const creator = connect(server.url, { schema });
    const names: string[] = [];
    const create = async (): Promise<number> =>
      names.push((await creator.request("E_MESSAGE1", {}, { reply: "E_MESSAGE1" })).title1 as string);
    while (names.length < count / 5) await create();
    const before = await retainedBytes();
    const pauses: number[] = [];
    while (names.length < count) pauses.push(await longestPause(create(), setImmediate));
    const figures = {
      "start ms": median(pauses),
      "start-p95 ms": pauses.toSorted((first, second) => first - second)[Math.floor(pauses.length * 0.95)],
      "room KiB": ((await retainedBytes()) - before) / pauses.length / 1024,
    };
    async function join(): Promise<Client[]> {
      const clients = names.map((room) => connect(server.url, { schema, room }));
      await Promise.all(clients.map((client) => client.joined));
      return clients;
    }
    return await use({ server, figures, join });
  } finally {
    await server.close();
  }
}

/** Every player must still be in its first session, and get the new code's answer. */
async function timeReload(server: Server, clients: Client[]): Promise<Figures> {
  const before = await retainedBytes();
  const startedAt = performance.now();
  const uids = clients.map((client) => client.uid);
  const reloaded = sleep(5).then(async () => assert.deepEqual(await server.reload(), { status: "reloaded" }));
  const pause = await longestPause(reloaded, () => sleep(1));
  const seconds = (performance.now() - startedAt) / 1000;
  for (const client of clients)
    assert.equal((await client.request("E_MESSAGE3", {}, { reply: "E_MESSAGE3" })).owner, 1n);
  assert.deepEqual(
    clients.map((client) => client.uid),
    uids,
  );
  const growth = ((await retainedBytes()) - before) / clients.length / 1024;
  await Promise.all(clients.map((client) => client.close()));
  return { "reload-pause ms": pause, "reload s": seconds, "reload-growth KiB": growth };
}

export function smallGame({ folder }: Trial): Promise<Figures> {
  writeGame(
    folder,
    protocolOf(2),
    "DS.Network:RegisterMessage(2, nil, function(_, _, _, reply) reply(0) end)",
  );
  const count = 1000;
  return withRooms(folder, count, async ({ figures, join }) => {
    const clients = await join();
    const open = process.memoryUsage.rss();
    await Promise.all(clients.map((client) => client.close()));
    // Nothing here forces a collection.
    await sleep(8000);
    return { ...figures, "returned KiB": (open - process.memoryUsage.rss()) / count / 1024 };
  });
}

export function bigGame({ folder }: Trial): Promise<Figures> {
  const writeItems = (weight: number): void =>
    write(
      folder,
      "design/items.csv",
      `id,name,price,weight,text,drops\n${itemLines((id, text) => `${id},Item ${id},${id},${weight},${text},1|2|3`)}`,
    );
  writeItems(1.5);
  writeBigGame(folder, "Tables.items", {
    tables: { items: { file: "design/items.csv", type: "Item", key: "id" } },
  });
  return withRooms(folder, 200, async ({ server, figures, join }) => {
    const clients = await join();
    const reads: { weight: number; children: { weight: number }[] }[] = [];
    while (reads.length < 9)
      reads.push((await clients[0].request("E_MESSAGE2", {}, { reply: "E_MESSAGE2" })) as never);
    writeItems(2.5);
    write(folder, "server/m1.lua", moduleCode(1, 1));
    return {
      ...figures,
      "row ns": median(reads.map(({ weight }) => weight)),
      "plain-row ns": median(reads.map(({ children }) => children[0].weight)),
      ...(await timeReload(server, clients)),
    };
  });
}

export function luaTablesGame({ folder }: Trial): Promise<Figures> {
  const row = (id: number, text: string): string =>
    `  [${id}] = { id = ${id}, name = "Item ${id}", price = ${id}, weight = 1.5, text = "${text}", drops = { 1, 2, 3 } },`;
  write(folder, "server/items.lua", `return {\n${itemLines(row)}\n}`);
  writeBigGame(folder, 'require("items")');
  return withRooms(folder, 5, async ({ server, figures, join }) => {
    const clients = await join();
    write(folder, "server/m1.lua", moduleCode(1, 1));
    return { ...figures, ...(await timeReload(server, clients)) };
  });
}
