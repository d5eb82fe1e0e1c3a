// The store, requests between rooms, topics, HTTP, players and rays: the jobs of services/server/main.lua, and the same in TypeScript.

import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../../src/client/node.js";
import { loadGame } from "../../src/game/game.js";
import { type GameRoom, serve } from "../../src/server/index.js";
import { benchPath } from "../lib/paths.js";
import { freePort, HOST } from "../lib/ports.js";
import { each, list, makeItems, repeat } from "./jobs.js";
import { type Figures, quiet, timed, type Trial } from "./scale.js";

interface Profile {
  gold: number;
  items: unknown[];
}

type Step = () => unknown;

const GAME = benchPath("sizes/services");

/** The small sizes, in items, documents, scores, bytes, players or entities. */
const SIZES = {
  get: 500,
  update: 500,
  transact: 10,
  list: 100,
  top: 100,
  request: 500,
  topic: 40,
  http: 50_000,
  find: 100,
  trace: 100,
};

/** A server's threads and timers add noise, which more repeats even out. */
const MORE_TIMES = 10;

const earn = (profile: Profile): void => void profile.gold++;

function jobsOf(room: GameRoom): Record<string, (size: number, url: string) => Step | Promise<Step>> {
  const profiles = room.store.collection<Profile>("profiles", { type: "Profile" });
  const scores = room.store.leaderboard("scores");
  const save = (key: string, size: number): Promise<void> =>
    profiles.update(key, (profile) => void (profile.items = makeItems(size)));
  return {
    async get(size) {
      await save("get", size);
      return async () => assert.equal((await profiles.get("get")).items.length, size);
    },
    async update(size) {
      await save("update", size);
      return () => profiles.update("update", earn);
    },
    transact: (size) => () =>
      room.store.transact((tx) => void list(size, (key) => earn(tx.get(profiles, key)))),
    async list(size) {
      await Promise.all(list(size, (index) => save(`list/${index}`, 5)));
      return async () => assert.equal((await profiles.list({ prefix: "list/", most: size })).length, size);
    },
    async top(size) {
      await Promise.all(list(size, (key) => scores.submit(key, key)));
      return async () => assert.equal((await scores.top(size))[size - 1].score, 1);
    },
    request(size) {
      const items = makeItems(size);
      return async () => {
        const echo = await room.rooms.request("echo", "E_PROFILE", { items }, { reply: "E_PROFILE" });
        assert.equal((echo.items as unknown[]).length, size);
      };
    },
    topic(size) {
      const items = makeItems(size);
      let receive: (value: unknown[]) => void;
      room.topics.subscribe<unknown[]>("items", (value) => receive(value));
      return async () => {
        const received = new Promise<unknown[]>((resolve) => (receive = resolve));
        room.topics.publish("items", items);
        assert.equal((await received).length, size);
      };
    },
    http(size, url) {
      const body = "x".repeat(size);
      return async () => assert.equal((await room.http.request(url, { body })).body.length, size);
    },
    find(size) {
      const uids = list(size, (index) => room.players()[0] + index - 1);
      return async () => assert.equal((await room.findPlayers(uids)).size, 1);
    },
    trace(size) {
      list(size, (x) => room.world.spawn({ kind: "target", position: { x, y: 0, z: 10 }, radius: 0.4 }));
      return () =>
        list(100, (x) => assert(room.world.trace({ x, y: 0, z: 0 }, { x: 0, y: 0, z: 1 }, 30)?.entity));
    },
  };
}

function setUpRoom(room: GameRoom): void {
  if (room.kind === "echo") {
    room.http.registerRoute("POST", "/echo", ({ body }) => ({ body }));
    return void room.rooms.handle("E_PROFILE", (profile) => profile, { reply: "E_PROFILE" });
  }
  const jobs = jobsOf(room);
  const steps: Record<string, Step> = {};
  room.handle("E_ORDER", async (order) => {
    const { job, size, times, url } = order as { job: string; size: number; times: number; url: string };
    await repeat(times, (steps[job] ??= await jobs[job](size, url)));
  });
}

async function measure({ scale, rounds, folder }: Trial, room?: typeof setUpRoom): Promise<Figures> {
  const [game, port] = [join(folder, "services"), await freePort()];
  const host = `http://${HOST}:${port}`;
  const settings = JSON.parse(readFileSync(join(GAME, "tidewire.json"), "utf8")) as object;
  cpSync(GAME, game, { recursive: true });
  writeFileSync(join(game, "tidewire.json"), JSON.stringify({ ...settings, http: { hosts: [host] } }));
  const server = await serve({ game, host: HOST, port, log: quiet, store: join(folder, "game.db"), room });
  const client = connect(server.url, { schema: loadGame(GAME, quiet).protocol.schema });
  try {
    return await each(SIZES, scale, async (job, size, times) => {
      const order = () =>
        client.request("E_ORDER", { job, size, times: times * MORE_TIMES, url: `${host}/echo` });
      return (await timed(rounds, order)) / MORE_TIMES;
    });
  } finally {
    await client.close();
    await server.close();
  }
}

export const servicesInLua = (trial: Trial): Promise<Figures> => measure(trial);
export const servicesInTypeScript = (trial: Trial): Promise<Figures> => measure(trial, setUpRoom);
