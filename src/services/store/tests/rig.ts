import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, describe, onTestFinished, vi } from "vitest";
import { startPostgres } from "../../../../scripts/postgres.js";
import { type Files, tempFolder, toBytes } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { recorder } from "../../../../test/support/stage.js";
import { createGame } from "../../../game/game.js";
import { randomInt31 } from "../../../script/random.js";
import type { GameRoom } from "../../../server/index.js";
import { Rooms } from "../../../server/rooms.js";
import { luaRuntime } from "../../../server/runtimes/lua.js";
import { typescriptRuntime } from "../../../server/runtimes/typescript.js";
import { checkStoreAtStart, createStore } from "../../../server/store-setup.js";
import { nodePlatform } from "../../../transport/node.js";
import type { Dialect, Row } from "../database/database.js";
import type { Store } from "../store.js";

export const PROTO = `syntax = "proto3";
  message Item { int32 id = 1; int32 count = 2; }
  message Profile { int64 gold = 1; repeated Item items = 2; string name = 3; bytes blob = 4; }
  message Packet { oneof payload { Profile profile = 1; } }`;

export const PROFILES =
  'Profiles = DS.Store:Collection("profiles", { Type = "Profile", Default = { gold = 100 } })';

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** One PostgreSQL server for the tests of the enclosing suite. */
export function usePostgres(...settings: string[]) {
  let databases = 0;
  const used = {
    server: undefined as unknown as Postgres,
    /** The address of an empty database. */
    async create(this: void): Promise<string> {
      const client = await new pg.Client(used.server.urlOf()).connect();
      await client.query(`CREATE DATABASE game${++databases}`).finally(() => client.end());
      return used.server.urlOf(`game${databases}`);
    },
  };
  beforeAll(async () => void (used.server = await startPostgres(programs.postgres, settings)));
  afterAll(() => used.server.stop());
  return used;
}

export const newSqlite = () => join(tempFolder(), "game.db");

/** Declares a suite once for each database. `create` gives the `--store` of an empty one. */
export function describeDatabases(suite: (create: () => Promise<string>, dialect: Dialect) => void): void {
  describe("SQLite", () => {
    suite(async () => newSqlite(), "sqlite");
  });
  describe.skipIf(!programs.postgres)("PostgreSQL", () => {
    suite(usePostgres("fsync=off").create, "postgres");
  });
}

export function openStore(
  location: string,
  storeTimeout = 20,
  scheduler = nodePlatform.createScheduler(),
): Store {
  const settings = { storeTimeout, storeOnceDays: 30 };
  const store = createStore(".", { store: location }, { scheduler, settings, log: () => undefined });
  onTestFinished(() => store.close());
  return store;
}

/** Runs a statement as an operator would. */
export async function runSql(location: string, statement: string): Promise<Row[]> {
  const store = openStore(location);
  return store.write((sql) => sql.query(statement)).finally(() => store.close());
}

interface ProcessOptions {
  proto?: string;
  timeout?: number;
  isDev?: boolean;
}

async function startRooms(
  location: string,
  files: Files,
  options: ProcessOptions,
  setUp?: (room: GameRoom) => void,
) {
  const output = recorder();
  const game = createGame(toBytes({ "proto/game.proto": options.proto ?? PROTO, ...files }));
  const store = openStore(location, options.timeout);
  await checkStoreAtStart(store, game, undefined, []);
  const rooms = new Rooms({
    game,
    scheduler: store.scheduler,
    log: output.log,
    createRuntime: setUp === undefined ? luaRuntime({ output }) : typescriptRuntime(setUp),
    random: randomInt31,
    isDev: options.isDev ?? false,
    store,
  });
  onTestFinished(() => new Promise<void>((resolve) => rooms.close("the test has ended", resolve)));
  return { rooms, store, output };
}

/** All of a server process but its sockets, in real time. `run` resolves with what its code prints, or with its error. */
export async function luaProcess(location: string, topLevel = PROFILES, options: ProcessOptions = {}) {
  const main = `${topLevel}
    function Run(code)
      local isDone, problem = pcall(assert(load(code, "=test")))
      if not isDone then print(problem) end
      print("ended")
    end`;
  const { rooms, store, output } = await startRooms(location, { "server/main.lua": main }, options);
  async function run(code: string): Promise<string[]> {
    rooms.find("main")!.runtime.script!.emit("callGame", "Run", code);
    await vi.waitUntil(() => output.printed.includes("ended") || output.logs.length > 0, {
      timeout: 30_000,
      interval: 2,
    });
    return [...output.logs.splice(0), ...output.printed.splice(0).filter((line) => line !== "ended")];
  }
  return { run, store, rooms };
}

/** The same with a TypeScript room, which the test drives itself. */
export async function typescriptProcess(location: string, options: ProcessOptions = {}) {
  let room!: GameRoom;
  const { store } = await startRooms(location, {}, options, (given) => void (room = given));
  return {
    room,
    store,
    get profiles() {
      return room.store.collection<{ gold: bigint; name: string }>("profiles", {
        type: "Profile",
        default: { gold: 100n },
      });
    },
  };
}
