import { describe, expect, it, onTestFinished, vi } from "vitest";
import { connect, fetchSchema } from "../../../client/node.js";
import { serveGame, tempFolder, tidewire } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { PROTO } from "../../../../test/support/stage.js";
import { startProxy } from "./proxy.js";
import { freePort } from "../../../../scripts/free-port.js";
import { startRedis } from "./redis.js";

const LEASE = 3;
const SOON = { timeout: 30_000, interval: 50 };

function gameOf(version: string) {
  return tempFolder({
    "proto/game.proto": PROTO,
    "tidewire.json": '{ "connectTimeout": 30, "rooms": { "match": { "capacity": 4 } } }',
    "server/main.lua": `
      local counts = {}
      function OnStart(_, saved)
        counts = saved or counts
        print("started " .. DS.Room .. " " .. DS.Epoch)
      end
      function OnStop() return counts end
      DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, _, reply)
        counts[uid] = (counts[uid] or 0) + 1
        reply(0, MessageEnum.E_ANSWER, { n = counts[uid], text = "${version}" })
      end)`,
    "client/index.html": `page of ${version}`,
    "client/main.lua": `-- scripts of ${version}
      function OnStart()
        Client:Join({ Kind = "match" })
        local last, room, calm = 0, nil, 0
        while calm < 20 do
          local code, reply = Client.Network:Request(MessageEnum.E_ASK, {})
          if code == 0 then
            if last == 0 then print("playing") end
            room = room or Client.Room
            assert(reply.n > last and room == Client.Room, "the room has forgotten this player")
            last, calm = reply.n, reply.text == "new" and calm + 1 or 0
          end
          Wait(0.1)
        end
        print("kept")
        os.exit(0)
      end`,
  });
}

/** The versions of a page and of its scripts, each fetched on a connection of its own. */
async function loadPage(url: string): Promise<string> {
  const get = async (path: string) =>
    (await fetch(url.replace("ws", "http") + path, { headers: { connection: "close" } })).text();
  const page = await get("");
  const scripts = await get(`tidewire/game.bin${/\?v=\w+/.exec(page)![0]}`);
  return `${/page of (\w+)/.exec(page)![1]} ${/scripts of (\w+)/.exec(scripts)![1]}`;
}

/** A real Redis, and three processes behind one proxy: `/0/` reaches the first, and `/` any that is ready. */
async function startCluster() {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const ports: number[] = [];
  let turn = 0;
  const isReady = (port: number) =>
    fetch(`http://127.0.0.1:${port}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    );
  const proxy = await startProxy(async (request) => {
    const named = /^GET \/(\d)\//.exec(request);
    if (named !== null) return ports[Number(named[1])];
    const first = turn++;
    for (const port of ports.map((_, step) => ports[(first + step) % ports.length]))
      if (await isReady(port)) return port;
    return undefined;
  });
  const url = `ws://127.0.0.1:${proxy.port}/`;

  async function startProcess(index: number, game: string) {
    const wire = await startProxy(() => redis.port);
    const tcp = await freePort();
    const flags = [
      "--redis",
      `redis://127.0.0.1:${wire.port}`,
      "--lease-seconds",
      `${LEASE}`,
      "--drain-seconds",
      "1",
    ];
    const addresses = ["--public-url", `${url}${index}/,tcp://127.0.0.1:${tcp}`, "--tcp-port", `${tcp}`];
    const server = await serveGame(game, ...flags, ...addresses, "--udp-port", "off");
    const port = (ports[index] = Number(new URL(server.url).port));
    await vi.waitUntil(() => isReady(port), SOON);
    return Object.assign(server, { wire, tcpUrl: `tcp://127.0.0.1:${tcp}`, isReady: () => isReady(port) });
  }

  const game = gameOf("old");
  const processes = await Promise.all([0, 1, 2].map((index) => startProcess(index, game)));
  const schema = await fetchSchema(processes[0].url);
  const starts = (room: string) =>
    processes
      .flatMap((process) =>
        [...process.stdout.matchAll(/started (\S+) (\d+)/g)].map(([, name, epoch]) => ({
          process,
          name,
          epoch: Number(epoch),
        })),
      )
      .filter(({ name }) => name === room)
      .toSorted((a, b) => a.epoch - b.epoch);
  await vi.waitUntil(() => starts("main").length > 0, SOON);

  function join(options: object, address = url) {
    const events: string[] = [];
    const client = connect(address, {
      schema,
      connectTimeout: 30,
      ...options,
      onJoin: () => events.push("join"),
      onLost: (reason) => events.push(reason),
    });
    onTestFinished(() => void client.close());
    const count = async () => (await client.request("E_ASK", {}, { reply: "E_ANSWER" })).n;
    return Object.assign(client, { events, count });
  }

  return { redis, url, game, processes, startProcess, starts, join };
}

describe.skipIf(!programs.redis)("three processes and a Redis", () => {
  it("seat many clients at once, of either transport, and outlive the death of one process", async () => {
    const { processes, starts, join } = await startCluster();
    const clients = Array.from({ length: 100 }, (_, n) =>
      join({ kind: "match" }, n % 5 === 0 ? processes[n % 3].tcpUrl : undefined),
    );
    await Promise.all(clients.map(({ joined }) => joined));
    const sizes = new Map<string, number>();
    for (const { room } of clients) sizes.set(room, (sizes.get(room) ?? 0) + 1);
    expect([...sizes.values()]).toEqual(Array(25).fill(4));

    const client = join({});
    expect(await client.count()).toBe(1);
    const [{ process: victim }] = starts("main");
    victim.child.kill("SIGKILL");
    const newcomer = join({});
    await vi.waitFor(
      () => expect(client.events).toEqual(["join", "the room's process has gone", "join"]),
      SOON,
    );
    expect([await client.count(), await newcomer.count()]).toEqual([1, 1]);
    expect(starts("main").map(({ process }) => process === victim)).toEqual([true, false]);
  });

  it("play on while Redis is dead, and keep their rooms when it returns empty or from an old snapshot", async () => {
    const { redis, processes, starts, join } = await startCluster();
    const clients = processes.map((process, index) => join({ room: `r${index}` }, process.url));
    await Promise.all(clients.map(({ joined }) => joined));
    await redis.kill();
    await expect(join({ room: "r0", connectTimeout: 4 }, processes[0].url).joined).rejects.toThrow(
      /cannot reach its directory/,
    );
    expect([await processes[0].isReady(), await clients[0].count()]).toEqual([false, 1]);

    async function expectKept(room: string, other: number) {
      await vi.waitUntil(() => processes[other].isReady(), SOON);
      await join({ room }, processes[other].url).joined;
      expect(starts(room).length, processes.map(({ stderr }) => stderr).join("--\n")).toBe(1);
    }
    await redis.restart();
    await expectKept("r0", 1);
    await join({ room: "after the wait" }).joined;
    await redis.send("SAVE");
    await join({ room: "unsaved" }, processes[0].url).joined;
    // Its owner is the last to hear of the restart.
    processes[0].child.kill("SIGSTOP");
    await redis.restart();
    setTimeout(() => processes[0].child.kill("SIGCONT"), 1000);
    await expectKept("unsaved", 2);
    expect([starts("main").length, ...clients.map(({ events }) => events.join())]).toEqual([
      1,
      "join",
      "join",
      "join",
    ]);
  });

  it("take a room from a process whose link to Redis has gone silent, which closes it on its return", async () => {
    const { processes, starts, join } = await startCluster();
    const [lost, kept] = ["lost", "kept"].map((room) => join({ room }, processes[0].url));
    await Promise.all([lost.joined, kept.joined]);
    processes[0].wire.isSilent = true;
    await processes[0].waitFor(/Redis: no answer for/);
    await new Promise((resolve) => setTimeout(resolve, LEASE * 1000));
    await join({ room: "lost" }, processes[1].url).joined;
    expect(await lost.count()).toBe(1);
    processes[0].wire.isSilent = false;
    await vi.waitFor(
      () => expect(lost.events).toEqual(["join", "the room has started in another process", "join"]),
      SOON,
    );
    await join({ room: "kept" }, processes[2].url).joined;
    expect([
      starts("lost").map(({ process }) => processes.indexOf(process)),
      starts("kept").length,
      kept.events,
    ]).toEqual([[0, 1], 1, ["join"]]);
  });

  it("lose no player and no state in a rolling restart under bots", async () => {
    const { url, game, processes, startProcess } = await startCluster();
    const bots = tidewire("bot", game, "--url", url, "--count", "24");
    await vi.waitUntil(() => bots.stdout.match(/playing/g)?.length === 24, SOON);
    const newer = gameOf("new");
    for (const [index, process] of processes.entries()) {
      process.child.kill("SIGTERM");
      expect([await process.exited, process.stderr.match(/^error.*/m)]).toEqual([0, null]);
      await startProcess(index, newer);
      for (let load = 0; load < 3; load++) expect(await loadPage(url)).toMatch(/^(old old|new new)$/);
    }
    expect([await bots.exited, bots.stdout.match(/kept/g)?.length], bots.stderr).toEqual([0, 24]);
  });
});
