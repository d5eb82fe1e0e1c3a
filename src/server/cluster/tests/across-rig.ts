import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { type Files, ROOT, toBytes } from "../../../../test/support/games.js";
import { PROTO, recorder } from "../../../../test/support/stage.js";
import { Client } from "../../../client/typed-client.js";
import type { Untyped } from "../../../core/js/typed.js";
import { memoryDial } from "../../../core/link/memory.js";
import type { Socket } from "../../../core/link/socket.js";
import { VirtualTime } from "../../../core/time/virtual-time.js";
import { createGame } from "../../../game/game.js";
import { Rooms } from "../../rooms.js";
import { luaRuntime } from "../../runtimes/lua.js";
import { type SetUpRoom, typescriptRuntime } from "../../runtimes/typescript.js";
import type { BusTransport } from "../bus-transport.js";
import { MemoryBroker } from "../memory-bus.js";
import { MemoryStore } from "../memory-store.js";
import { RedisTransport } from "../redis-bus.js";
import { RedisStore } from "../redis-store.js";
import type { DirectoryStore } from "../store.js";
import { startRedis } from "./redis.js";

export const LEASE = 5;

/** What a cluster's processes share. */
interface Backend {
  connect(): Promise<{ store: DirectoryStore; transport: BusTransport; close(): void }>;
  /** Resolves once nothing is on its way. Virtual time stands still until then. */
  settle(): Promise<unknown>;
  stop(): Promise<void>;
  /** It comes back without its data. */
  start(): Promise<void>;
}

function inMemory({ scheduler, unixTime }: VirtualTime): Backend {
  const broker = new MemoryBroker(scheduler);
  const transports = new Set<ReturnType<MemoryBroker["connect"]>>();
  let store: MemoryStore | undefined = new MemoryStore(unixTime, LEASE);
  const execute: DirectoryStore["execute"] = (name, caller, request, done) =>
    void scheduler.after(0.001, () => {
      if (store === undefined) done(undefined);
      else store.execute(name, caller, structuredClone(request), (answer) => done(structuredClone(answer)));
    });
  async function setUp(isUp: boolean) {
    store = isUp ? new MemoryStore(unixTime, LEASE) : undefined;
    for (const transport of transports) transport.setCutOff(!isUp);
  }
  return {
    async connect() {
      const transport = broker.connect(0.001);
      transports.add(transport);
      const close = () => (transports.delete(transport), transport.close());
      return { store: { leaseSeconds: LEASE, execute }, transport, close };
    },
    settle: () => Promise.resolve(),
    stop: () => setUp(false),
    start: () => setUp(true),
  };
}

/** A real Redis and the real script, but for the test's clock in place of Redis's. */
async function inRedis({ unixTime }: VirtualTime): Promise<Backend> {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const script = readFileSync(join(ROOT, "src/server/cluster/directory.lua"), "utf8")
    .replace('run("TIME")', "{ math.floor(call.request.now / 1000), call.request.now % 1000 * 1000 }")
    .replaceAll("call.leaseMs", String(LEASE * 1000));
  const upTransports = new Set<BusTransport>();
  const openTransports = new Set<BusTransport>();
  const underWay = new Set<Promise<unknown>>();
  let hasSent = false;

  function track<Value>(start: (done: (value: Value) => void) => void, done: (value: Value) => void) {
    hasSent = true;
    const { promise, resolve } = newSignal();
    underWay.add(promise);
    start((value) => (underWay.delete(promise), resolve(), done(value)));
  }

  async function until(isDone: () => boolean) {
    while (!isDone()) await setTimeout(5);
  }

  return {
    async connect() {
      // Their watchdogs go by real time, in which this test may be starved.
      const store = await RedisStore.connect(redis.url, 600, () => undefined, script);
      const real = await RedisTransport.connect(redis.url, 600, (_, text) => expect.unreachable(text));
      openTransports.add(real);
      const close = () => (
        upTransports.delete(real),
        openTransports.delete(real),
        real.close(),
        store.close()
      );
      onTestFinished(close);
      const execute: DirectoryStore["execute"] = (name, caller, request, done) =>
        track((end) => store.execute(name, caller, { ...request, now: unixTime() }, end), done);
      const transport: BusTransport = {
        start: (listener) =>
          real.start({
            ...listener,
            onUp: () => (upTransports.add(real), listener.onUp()),
            onDown: () => (upTransports.delete(real), listener.onDown()),
          }),
        subscribe: (channel) => ((hasSent = true), real.subscribe(channel)),
        unsubscribe: (channel) => real.unsubscribe(channel),
        publish: (channel, packet, done) => track((end) => real.publish(channel, packet, end), done),
        close,
      };
      return { store: { leaseSeconds: LEASE, execute }, transport, close };
    },
    async settle() {
      while (hasSent) {
        hasSent = false;
        await Promise.all(underWay);
        // Redis answers this after it has sent that connection all that was published before.
        const ping = (each: BusTransport) =>
          new Promise((resolve) => each.publish("", new Uint8Array(), resolve));
        await Promise.all([...upTransports].map(ping));
      }
    },
    stop: async () => (await redis.kill(), until(() => upTransports.size === 0)),
    start: async () => (await redis.restart(), until(() => upTransports.size === openTransports.size)),
  };
}

function newSignal() {
  let resolve!: () => void;
  const promise = new Promise<void>((given) => (resolve = given));
  return { promise, resolve };
}

export const BACKENDS = {
  "one process": undefined,
  "a cluster in memory": inMemory,
  "a cluster on Redis": inRedis,
};

/** Lets a test run Lua in any room, and prints what that returns. */
const PRELUDE = `function Run(code)
  local results = table.pack(pcall(assert(load(code))))
  for index = 1, results.n do
    results[index] = type(results[index]) == "table" and Json.Encode(results[index]) or tostring(results[index])
  end
  print("=" .. table.concat(results, " ", results[1] == "true" and 2 or 1))
end
`;

export function gameOf(files: Files) {
  const scripts = Object.entries(files).map(([path, text]) => [
    path,
    path.startsWith("server/") ? `require("prelude") ${text as string}` : text,
  ]);
  return createGame(
    toBytes({ "proto/game.proto": PROTO, "server/prelude.lua": PRELUDE, ...Object.fromEntries(scripts) }),
  );
}

/** A game on one process or on three, in virtual time. */
export async function startWorld(on: keyof typeof BACKENDS, files: Files, room?: SetUpRoom<Untyped>) {
  const time = new VirtualTime();
  const { scheduler } = time;
  const backend = await BACKENDS[on]?.(time);
  const game = gameOf(files);
  const output = recorder();
  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647);

  async function startProcess(url: string) {
    const connection = await backend?.connect();
    const sockets = new Set<Socket<Uint8Array>>();
    const state = { url, isDead: false };
    const cluster = connection && {
      address: { url },
      transport: connection.transport,
      store: {
        leaseSeconds: LEASE,
        execute: (...call) => state.isDead || connection.store.execute(...call),
      } satisfies DirectoryStore,
    };
    const createRuntime = room === undefined ? luaRuntime({ output }) : typescriptRuntime(room);
    const rooms = new Rooms({
      game,
      scheduler,
      log: output.log,
      random,
      isDev: false,
      createRuntime,
      cluster,
    });
    function kill() {
      state.isDead = true;
      for (const each of rooms.all()) {
        each.scheduler.stop();
        each.receive = () => undefined;
      }
      connection!.close();
      for (const socket of sockets) socket.abort();
    }
    const accept = (socket: Socket<Uint8Array>) => (sockets.add(socket), rooms.accept(socket));
    return Object.assign(state, { rooms, kill, accept });
  }

  const processes: Awaited<ReturnType<typeof startProcess>>[] = [];
  for (const name of backend === undefined ? "a" : "abc") processes.push(await startProcess(`ws://${name}`));
  const living = () => processes.filter(({ isDead }) => !isDead);

  async function advance(seconds: number, isDone = () => false) {
    const end = time.now + seconds * 1000;
    do await (backend?.settle() ?? Promise.resolve());
    while (!isDone() && time.step(end));
    await setImmediate();
  }

  async function settle<Result>(promise: Promise<Result>): Promise<Result> {
    let isSettled = false;
    const note = () => (isSettled = true);
    promise.then(note, note);
    for (let turns = 0; turns < 6000; turns++) {
      await advance(0.01);
      if (isSettled) return promise;
    }
    throw new Error("The promise has not settled within a minute");
  }

  const ownersOf = (name: string) => living().filter(({ rooms }) => rooms.find(name)?.isOpen());
  const start = (name: string, code: string) =>
    ownersOf(name)[0].rooms.find(name)!.runtime.emit("callGame", "Run", code);

  /** Runs Lua in a room until it has ended, and gives its results as text. */
  async function run(name: string, code: string): Promise<string> {
    const find = () => output.printed.findIndex((line) => line.startsWith("="));
    start(name, code);
    await advance(60, () => find() >= 0);
    return find() < 0 ? "no result" : output.printed.splice(find(), 1)[0].slice(1);
  }

  /** A room that is not running starts in the process with this index, or in the only one. */
  function connect(options: { room?: string; kind?: string }, index = 0) {
    const dial = memoryDial<Uint8Array>(scheduler, 0.005, (socket, address) => {
      const target =
        address === undefined
          ? living()[index % living().length]
          : living().find(({ url }) => url === address);
      return target?.accept(socket) ?? (socket.abort(), { receive() {}, closed() {}, violated() {} });
    });
    const client = new Client(game.protocol.schema, scheduler, dial, options);
    const news: string[] = [];
    client.on("E_NEWS", ({ text }) => news.push(text));
    return Object.assign(client, { news });
  }

  async function enter(name: string, index = 0) {
    const client = connect({ room: name }, index);
    await settle(client.joined);
    return client;
  }

  await advance(backend === undefined ? 0 : LEASE + 1.5);
  const printed = () => output.printed.splice(0);
  return {
    backend: backend!,
    processes,
    output,
    printed,
    advance,
    settle,
    ownersOf,
    start,
    run,
    connect,
    enter,
  };
}
