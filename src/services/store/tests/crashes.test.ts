// Two real servers move items between players while they are killed and stalled, and while PostgreSQL restarts.
// Each profile lists the moves that it took part in, so the whole history can be checked against what clients were told.

import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { serveGame, tempFolder, toBytes } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { connect } from "../../../client/node.js";
import { loadSchema } from "../../../protocol/index.js";
import { newSqlite, runSql, usePostgres } from "./rig.js";

const PLAYERS = [0, 1, 2, 3, 4, 5, 6, 7];
const LANES = 8;
const ANSWERS_BETWEEN_FAULTS = 15;
const PATIENTLY = { timeout: 60_000, interval: 5 };
const NO_ITEM = 1;

const GAME = {
  "proto/game.proto": `syntax = "proto3";
    message Profile { repeated int32 items = 1; repeated int32 moves = 2; }
    message Move { int32 id = 1; int32 from = 2; int32 to = 3; }
    message Receipt { int32 item = 1; int32 fromIndex = 2; int32 toIndex = 3; }
    message Packet { oneof payload { Move move = 1; Receipt receipt = 2; } }`,
  "tidewire.json": '{ "storeTimeout": 30, "requestTimeout": 60, "connectTimeout": 60 }',
  "server/main.lua": `
    local Profiles = DS.Store:Collection("profiles", { Type = "Profile" })
    local Gifts = DS.Store:Leaderboard("gifts", { Keep = "Sum" })
    local function get(tx, uid)
      local profile = tx:Get(Profiles, uid)
      if #profile.moves == 0 then profile.items = { 2 * uid, 2 * uid + 1 } end
      return profile
    end
    DS.Network:RegisterMessage(MessageEnum.E_MOVE, {}, function(_, _, move, reply)
      local code, receipt = DS.Store:Transact(function(tx)
        local giver, taker = get(tx, move.from), get(tx, move.to)
        local receipt = { item = table.remove(giver.items, 1), fromIndex = #giver.moves, toIndex = #taker.moves }
        if not receipt.item then return ${NO_ITEM} end
        table.insert(taker.items, receipt.item)
        table.insert(giver.moves, move.id)
        table.insert(taker.moves, move.id)
        tx:Submit(Gifts, move.from, 1)
        return 0, receipt
      end, { Once = move.id })
      reply(code, MessageEnum.E_RECEIPT, receipt)
    end)`,
};
const schema = loadSchema(toBytes(GAME));

type Receipt = { item: number; fromIndex: number; toIndex: number };
type Profile = { items: number[]; moves: number[] };
/** "unknown" is for a request that has had no answer from the game. */
type Answer = Receipt | "refused" | "unknown";
type Move = { id: number; from: number; to: number; answers: Answer[] };

/** A server process, with a client for each lane. */
async function startServer(game: string, location: string) {
  const running = await serveGame(game, "--store", location, "--udp-port", "off");
  const clients = Array.from({ length: LANES }, () => connect(running.url, { schema, connectTimeout: 60 }));
  const closeClients = () => clients.forEach((client) => void client.close());
  onTestFinished(closeClients);
  await Promise.all(clients.map(({ joined }) => joined));
  const server = {
    running,
    isUp: true,
    receipts: 0,
    send: (lane: number, { id, from, to }: Move): Promise<Answer> =>
      clients[lane].request("E_MOVE", { id, from, to }, { reply: "E_RECEIPT" }).then(
        (receipt) => (server.receipts++, { ...receipt } as Receipt),
        ({ code }) => (code === NO_ITEM ? "refused" : "unknown"),
      ),
    async kill() {
      server.isUp = false;
      running.child.kill("SIGKILL");
      await running.exited;
      closeClients();
    },
  };
  return server;
}

async function play(location: string, restartDatabase?: () => Promise<void>): Promise<Move[]> {
  const game = tempFolder(GAME);
  const servers = await Promise.all([startServer(game, location), startServer(game, location)]);
  const history: Move[] = [];
  const end = new AbortController();
  onTestFinished(() => end.abort());

  async function send(lane: number, side: number, move: Move): Promise<Answer> {
    const answer = await servers[servers[side].isUp ? side : 1 - side].send(lane, move);
    move.answers.push(answer);
    return answer;
  }

  async function runLane(lane: number): Promise<void> {
    const side = lane % 2;
    for (; !end.signal.aborted; await sleep(10)) {
      const id = history.length;
      const from = (id * id + (id >> 3)) % PLAYERS.length;
      const move = { id, from, to: (from + 1 + (id % 7)) % PLAYERS.length, answers: [] };
      history.push(move);
      // Some lanes ask both servers at once. Others ask again after an answer, and all do so without one.
      const sides = lane < 2 ? [0, 1] : [side];
      const answers = await Promise.all(sides.map((each) => send(lane, each, move)));
      if (answers.includes("unknown") || (id % 5 === 0 && lane < 4)) await send(lane, 1 - side, move);
    }
  }

  async function awaitProgress(...sides: number[]): Promise<void> {
    const goals = sides.map((side) => servers[side].receipts + ANSWERS_BETWEEN_FAULTS);
    await vi.waitUntil(() => sides.every((side, at) => servers[side].receipts >= goals[at]), PATIENTLY);
  }

  const lanes = Array.from({ length: LANES }, (_, lane) => runLane(lane));
  await awaitProgress(0, 1);
  for (const side of [0, 1]) {
    for (let stall = 0; stall < 2; stall++) {
      servers[side].running.child.kill("SIGSTOP");
      // A process that stalls with SQLite's lock holds up the other, so only PostgreSQL promises progress.
      await (restartDatabase === undefined ? sleep(150) : awaitProgress(1 - side));
      servers[side].running.child.kill("SIGCONT");
      await awaitProgress(0, 1);
    }
    await restartDatabase?.();
    await awaitProgress(0, 1);
    await servers[side].kill();
    await awaitProgress(1 - side);
    servers[side] = await startServer(game, location);
    await awaitProgress(0, 1);
  }
  end.abort();
  await Promise.all(lanes);
  await Promise.all(servers.map((server) => server.kill()));
  return history;
}

/** Runs the stored moves one at a time, in an order that agrees with every profile's list, and compares all results. */
async function checkHistory(location: string, history: Move[]): Promise<void> {
  const rows = await runSql(location, "SELECT collection, key, value FROM tidewire_documents");
  const valuesIn = (name: string) =>
    new Map(
      rows.flatMap(({ collection, key, value }) =>
        collection === name ? [[Number(key), JSON.parse(value as string)]] : [],
      ),
    );
  const stored = PLAYERS.map((uid) => valuesIn("profiles").get(uid) as Profile);
  const model: Profile[] = PLAYERS.map((uid) => ({ items: [2 * uid, 2 * uid + 1], moves: [] }));
  const gifts = new Map<number, { score: number }>();
  const receipts = new Map<number, Receipt>();

  const nextOf = (uid: number): Move | undefined => history[stored[uid].moves[model[uid].moves.length]];
  const isReady = (move: Move | undefined) =>
    move !== undefined && nextOf(move.from) === move && nextOf(move.to) === move;
  for (let move; (move = PLAYERS.map(nextOf).find(isReady)) !== undefined;) {
    const [giver, taker] = [model[move.from], model[move.to]];
    expect(receipts.has(move.id), `move ${move.id} was made twice`).toBe(false);
    const item = giver.items.shift()!;
    receipts.set(move.id, { item, fromIndex: giver.moves.length, toIndex: taker.moves.length });
    taker.items.push(item);
    for (const { moves } of [giver, taker]) moves.push(move.id);
    gifts.set(move.from, { score: (gifts.get(move.from)?.score ?? 0) + 1 });
  }
  // The model stops early at half a move, and at moves that no order can explain.
  expect(stored).toEqual(model);
  expect(stored.flatMap(({ items }) => items).sort((a, b) => a - b)).toEqual(
    PLAYERS.flatMap((uid) => [2 * uid, 2 * uid + 1]),
  );
  expect(valuesIn("$scores/gifts")).toEqual(gifts);

  const wrong = history.filter(({ id, answers }) => {
    const told = answers.filter((answer) => typeof answer === "object");
    if (answers.every((answer) => answer === "refused")) return receipts.has(id);
    return told.some((receipt) => !isDeepStrictEqual(receipt, receipts.get(id)));
  });
  expect(wrong).toEqual([]);
  const repeated = history.filter(
    ({ answers }) => answers.filter((answer) => typeof answer === "object").length > 1,
  );
  expect(repeated.length).toBeGreaterThan(0);
}

describe("makes nothing, loses nothing, and keeps all that it has acknowledged", { timeout: 240_000 }, () => {
  it("in SQLite", async () => {
    const location = newSqlite();
    await checkHistory(location, await play(location));
  });

  describe.skipIf(!programs.postgres)("in PostgreSQL", () => {
    // A restart of the server alone loses only what it has not written, so it needs no flush to the disk.
    const postgres = usePostgres("fsync=off");

    it("which restarts too", async () => {
      const location = await postgres.create();
      await checkHistory(location, await play(location, () => postgres.server.restart()));
    });
  });
});
