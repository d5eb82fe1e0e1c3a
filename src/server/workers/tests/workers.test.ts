import { once } from "node:events";
import { join as joinPath } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { freePort } from "../../../../scripts/free-port.js";
import { startRedis } from "../../cluster/tests/redis.js";
import {
  printedBy,
  ROOT,
  start,
  tempFolder,
  tidewire,
  whenListening,
  writeFiles,
} from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { openRelay } from "../../../../test/support/relay.js";
import { hasReleased, useReleased } from "../../../../test/support/released.js";
import { PROTO } from "../../../../test/support/stage.js";
import { messageReader, writeBatch } from "../../../../test/support/wire.js";
import {
  expectEnded,
  gameWith,
  host,
  join,
  joinOtherWorker,
  LONG,
  SERVER,
  serveWorkers,
  tlsFlags,
} from "./rig.js";

const BLOB = Buffer.alloc(200_000, "tide");

/** The URL of a relay to the server, and a check that a client has its room there, also after its link is cut. */
async function cuttable(url: string) {
  const relay = await openRelay();
  relay.leadTo(url);
  async function expectIn(client, room: string, pid: number) {
    const { n, text, blob } = await client.ask("", BLOB);
    expect([n, text, BLOB.equals(blob)]).toEqual([pid, room, true]);
    // New connections go to the workers in turn, so one of two resumes has to be passed on.
    for (let cuts = 0; cuts < 2; cuts++) {
      relay.cut();
      relay.leadTo(url);
      expect(await client.pid()).toBe(pid);
      expect(client.events.splice(0)).toEqual(["away", "back"]);
    }
  }
  return { ...relay, url: `${new URL(url).protocol}//${relay.address}`, expectIn };
}

async function expectToChangeRooms(url: string, rooms: Map<string, number>) {
  const relay = await cuttable(url);
  const client = join(relay.url);
  await expect.poll(() => client.clock.isReady(), LONG).toBe(true);
  const { uid } = client;
  for (const [room, pid] of rooms) {
    const sockets = relay.connections();
    for (const name of [...rooms.keys(), room]) await client.join({ room: name });
    expect([relay.connections(), client.uid, client.clock.isReady()]).toEqual([sockets, uid, true]);
    await relay.expectIn(client, room, pid);
  }
}

async function expectToJoinEach(url: string, rooms: Map<string, number>, library) {
  const relay = await cuttable(url);
  for (const [room, pid] of rooms) {
    const client = join(relay.url, { room }, library);
    await relay.expectIn(client, room, pid);
    await client.close();
  }
}

/** A room in each of the two workers, by its process id. */
async function roomInEach(url: string) {
  const main = join(url);
  const other = await joinOtherWorker(url, await main.pid());
  const pids = [await main.pid(), await other.pid()];
  return {
    main,
    other,
    pids,
    rooms: new Map([
      [other.room, pids[1]],
      ["main", pids[0]],
    ]),
  };
}

describe.skipIf(!hasReleased || !programs.openssl)("clients of a server with workers", () => {
  const released = useReleased();

  it.each(["without", "with"])("join, change rooms and resume on both ports, %s TLS", async (tls) => {
    const folder = gameWith();
    const server = await serveWorkers(folder, ...(tls === "with" ? tlsFlags() : []));
    const old = await import(pathToFileURL(joinPath(released.root, "dist/client/node.js")).href);
    const { rooms } = await roomInEach(server.url);
    const names = JSON.stringify([...rooms.keys()]).slice(1, -1);
    writeFiles(folder, {
      "client/main.lua": `local rooms, uid = { ${names} }
        function OnJoin()
          uid = uid or Client.UID
          print(select(2, Client.Network:Request(MessageEnum.E_ASK, {})).n, uid == Client.UID)
          if #rooms == 0 then os.exit(0) end
          Client:Join({ Room = table.remove(rooms, 1) })
        end`,
    });
    for (const url of [server.url, server.tcpUrl]) {
      const bot = released.tidewire("bot", folder, "--url", url);
      await Promise.all([expectToChangeRooms(url, rooms), expectToJoinEach(url, rooms, old)]);
      const pids = [rooms.get("main"), ...rooms.values()];
      expect(await printedBy(bot)).toBe(pids.map((pid) => `${pid}\ttrue\n`).join(""));
    }
    expect([await server.metric("redirects_total"), await server.metric("failed_handshakes_total")]).toEqual([
      0, 0,
    ]);

    const last = join(server.url, { room: [...rooms.keys()][0] });
    await last.joined;
    server.child.kill("SIGTERM");
    expect([await last.closed, await server.exited, server.stderr]).toEqual([
      "the server is stopping",
      0,
      "",
    ]);
    for (const room of rooms.keys()) expect(server.stdout).toContain(`stop ${room}: the server is stopping`);
    await expectEnded([...rooms.values()]);
  });

  it.each(["without", "with"])("of the first release rejoin when their worker dies, %s TLS", async (tls) => {
    const server = await serveWorkers(gameWith(), ...(tls === "with" ? tlsFlags() : []));
    const old = await import(pathToFileURL(joinPath(released.root, "dist/client/node.js")).href);
    const { other, pids } = await roomInEach(server.url);
    const { room } = other;
    // Each port gives one connection to each worker.
    const clients = [server.url, server.url, server.tcpUrl, server.tcpUrl].map((url) =>
      join(url, { room }, old),
    );
    expect(await Promise.all(clients.map(({ pid }) => pid()))).toEqual(Array(4).fill(pids[1]));

    process.kill(pids[1], "SIGKILL");
    for (const client of clients) {
      await expect.poll(() => client.events, LONG).toEqual(["away", "the room's process has gone"]);
      expect(await vi.waitFor(() => client.ask(), LONG)).toMatchObject({ text: room });
    }
  });
});

describe("a server with workers", () => {
  it("is one server: one store, one session for a UID, one sign-in, one count for an address", async () => {
    const authenticate = `authenticate({ token }) {
      console.log("sign-in " + token);
      return { uid: Number(token) || 1000 + Math.floor(Math.random() * 1e6), account: { note: token } };
    }`;
    const limits = JSON.stringify({ limits: { connectionsPerAddress: 3 } });
    const server = await serveWorkers(
      gameWith({ "server/host.ts": host(authenticate) }),
      "--trust-proxy",
      "--settings",
      limits,
    );
    const { main, other, pids } = await roomInEach(server.url);

    const counts = await Promise.all(Array.from({ length: 40 }, (_, n) => [main, other][n % 2].ask("count")));
    expect(new Set(counts.map(({ text }) => Number(text)))).toEqual(new Set(counts.map((_, n) => n + 1)));

    const first = join(server.url, { token: "7" });
    await first.joined;
    await first.join({ room: other.room });
    expect(await first.ask("account")).toMatchObject({ n: pids[1], text: "7" });
    await join(server.url, { token: "7" }).joined;
    expect(await first.closed).toBe("this account has signed in somewhere else");
    await vi.waitFor(() => expect(server.stdout.match(/sign-in 7/g)).toHaveLength(3), LONG);

    async function answerTo(address: string, room: string, token = "", lostKey = "") {
      const socket = new WebSocket(server.url, { headers: { "X-Forwarded-For": address } });
      onTestFinished(() => socket.terminate());
      await once(socket, "open");
      socket.send(writeBatch(["hello", 1, room, token, "", lostKey]));
      return messageReader()((await once(socket, "message"))[0])[0];
    }
    // A client may take its session for lost before the server does, and then comes to either worker.
    for (let tries = 0, key = ""; tries < 4; tries++) {
      const answer = await answerTo("127.0.0.1", other.room, "9", key);
      expect(answer.slice(0, 2)).toEqual(["welcome", 9]);
      key = answer[3] as string;
    }

    async function greet(room: string) {
      const [type, reason] = await answerTo("203.0.113.9", room);
      return type === "close" ? reason : type;
    }
    const answers = await Promise.all(
      Array.from({ length: 8 }, (_, n) => greet(n % 2 === 0 ? "main" : other.room)),
    );
    const full = "the server is full (limits.connectionsPerAddress)";
    expect(["welcome", full].map((text) => answers.filter((answer) => answer === text).length)).toEqual([
      3, 5,
    ]);

    // The dead worker's sessions no longer count.
    for (const pid of pids) process.kill(pid, "SIGKILL");
    await server.waitFor(/(A new worker has started[^]*){2}/);
    expect(await Promise.all([1, 2, 3].map(() => greet("main")))).toEqual(Array(3).fill("welcome"));
  });

  it("replaces a worker that dies, with the version that runs, and its players rejoin", async () => {
    const folder = gameWith();
    const server = await serveWorkers(folder);
    const { main, other, pids } = await roomInEach(server.url);
    const [uid, joins] = [main.uid, await server.metric("joins_total")];
    writeFiles(folder, { "server/main.lua": "this is no Lua" });

    process.kill(pids[0], "SIGKILL");
    await expect.poll(() => main.events, LONG).toEqual(["away", "the room's process has gone"]);
    await expect.poll(() => main.ask("version").catch(() => undefined), LONG).toMatchObject({ text: "one" });
    expect([main.uid, main.room, await other.pid(), other.events]).toEqual([uid, "main", pids[1], []]);
    await server.waitFor(
      new RegExp(`process id ${pids[0]} has ended \\(SIGKILL\\). Another starts in 0.25 s`),
    );
    const [, successor] = await server.waitFor(/A new worker has started, with process id (\d+)/);
    expect(await (await joinOtherWorker(server.url, pids[1], "later")).ask("version")).toMatchObject({
      n: Number(successor),
      text: "one",
    });
    expect(await Promise.all(["workers", "worker_restarts_total", "ready"].map(server.metric))).toEqual([
      2, 1, 1,
    ]);
    expect(await server.metric("joins_total")).toBeGreaterThanOrEqual(joins + 2);

    // Without its primary, each worker saves and ends.
    server.child.kill("SIGKILL");
    expect(await other.closed).toBe("the server is stopping");
    await expectEnded([pids[1], Number(successor)]);
    await server.waitFor(new RegExp(`stop ${other.room}: the server is stopping`));
  });

  it.skipIf(process.platform === "win32")("reloads every worker or none, and drains them all", async () => {
    const folder = gameWith();
    const server = await serveWorkers(folder, "--drain-seconds", "600");
    const { main, other, pids } = await roomInEach(server.url);
    const versions = async () => [(await main.ask("version")).text, (await other.ask("version")).text];
    const two = SERVER.replace('"one"', '"two"');

    writeFiles(folder, {
      "server/main.lua": `${two} assert(DS.Room ~= "${other.room}", "not in this room")`,
    });
    server.child.kill("SIGHUP");
    await server.waitFor(/The edit was not taken.*not in this room/);
    expect(await versions()).toEqual(["one", "one"]);
    writeFiles(folder, { "server/main.lua": two });
    // A terminal signals the whole group.
    for (const pid of [server.child.pid!, ...pids]) process.kill(pid, "SIGHUP");
    await server.waitFor(/Reloaded server\/main.lua/);
    expect([await versions(), server.stderr.match(/Reloaded|not taken/g)]).toEqual([
      ["two", "two"],
      ["not taken", "Reloaded"],
    ]);

    const status = async (url: string) =>
      (await fetch(new URL("/readyz", url.replace(/^ws/, "http")))).status;
    expect([await status(server.url), await status(server.metricsUrl)]).toEqual([200, 200]);
    for (const pid of [server.child.pid!, ...pids]) process.kill(pid, "SIGTERM");
    await expect.poll(() => status(server.metricsUrl), LONG).toBe(503);
    await expect.poll(() => status(server.url).catch(() => 0), LONG).toBe(503);
    expect(await versions()).toEqual(["two", "two"]);
    // A second signal ends everything at once.
    await expect.poll(() => (server.child.kill("SIGTERM"), server.child.signalCode), LONG).toBe("SIGTERM");
    await expectEnded(pids);
  });

  it("does not start with a broken game, and says why once", async () => {
    const server = tidewire(
      "serve",
      gameWith({ "server/main.lua": 'error("out of order")' }),
      "--port",
      "0",
      "--workers",
      "3",
    );
    expect([await server.exited, server.stderr.match(/out of order|could not start/g)]).toEqual([
      1,
      ["out of order", "could not start"],
    ]);
  });

  it("runs a program's rooms in TypeScript", async () => {
    const library = pathToFileURL(joinPath(ROOT, "dist/server/index.js")).href;
    const folder = tempFolder({
      "proto/game.proto": PROTO,
      "main.mjs": `import cluster from "node:cluster";
        import { serve } from ${JSON.stringify(library)};
        const server = await serve({ port: 0, workers: 2, room(room) {
          room.handle("E_ASK", ({ text }) => (text === "close" && void server.close(), { n: process.pid }), { reply: "E_ANSWER" });
        } });
        if (cluster.isPrimary) console.log(server.url);`,
    });
    const server = await whenListening(start(process.execPath, ["main.mjs"], folder));
    const { other, pids } = await roomInEach(server.url);
    other.send("E_ASK", { text: "close" });
    expect([await server.exited, server.stderr]).toEqual([0, ""]);
    await expectEnded(pids);
  });

  it.skipIf(!programs.redis)("is one of a cluster's servers, whose rooms move when it stops", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const folder = gameWith();
    async function serveOne() {
      const port = String(await freePort());
      const flags = ["--redis", redis.url, "--public-url", `ws://127.0.0.1:${port}`, "--port", port];
      return serveWorkers(
        folder,
        ...flags,
        "--store",
        joinPath(folder, ".game.db"),
        "--lease-seconds",
        "2",
        "--drain-seconds",
        "0",
      );
    }
    const first = await serveOne();
    const { pids, rooms } = await roomInEach(first.url);
    const second = await serveOne();
    const visitors = [...rooms.keys(), ...rooms.keys()].map((room) => join(second.url, { room }));
    expect(await Promise.all(visitors.map(({ pid }) => pid()))).toEqual([
      ...rooms.values(),
      ...rooms.values(),
    ]);

    first.child.kill("SIGTERM");
    expect(await first.exited).toBe(0);
    for (const visitor of visitors) {
      const pid = await vi.waitFor(visitor.pid, LONG);
      expect([pids.includes(pid), visitor.events[0]]).toEqual([false, "moving"]);
    }
    const pid = await visitors[0].pid();
    process.kill(pid, "SIGKILL");
    await expect.poll(() => visitors[0].events.at(-1), LONG).toBe("the room's process has gone");
    expect(await vi.waitFor(visitors[0].pid, LONG)).not.toBe(pid);
  });
});
