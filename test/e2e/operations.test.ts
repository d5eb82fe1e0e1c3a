import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { connect, fetchSchema } from "../../src/client/node.js";
import { serve } from "../../src/server/serve.js";
import { countRelease } from "../../src/server/counters.js";
import { serveGame, tempFolder, tidewire, writeFiles } from "../support/games.js";
import { ECHO, PROTO } from "../support/stage.js";
import { HELLO, writeBatch } from "../support/wire.js";
import { WebSocket } from "ws";

const gameWith = (script: string) => tempFolder({ "proto/game.proto": PROTO, "server/main.lua": script });

function setEnvironment(variables: Record<string, string | undefined>) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

it("is healthy while it drains, and no longer ready; and stops when its last room has ended", async () => {
  const server = await serve({ game: gameWith(ECHO), port: 0 });
  const statuses = () =>
    Promise.all(
      ["healthz", "readyz"].map(
        async (path) => (await fetch(`http://127.0.0.1:${server.port}/${path}`)).status,
      ),
    );
  const schema = await fetchSchema(server.url);
  const client = connect(server.url, { schema, room: "a" });
  await client.joined;
  expect(await statuses()).toEqual([200, 200]);
  const closed = server.close(600);
  expect(await statuses()).toEqual([200, 503]);
  expect(await connect(server.url, { schema, room: "b" }).closed).toBe("the server is stopping");
  expect(await client.request("E_ASK", { n: 3 }, { reply: "E_ANSWER" })).toMatchObject({ n: 3 });
  await client.close();
  await closed;
});

it("refuses a reload that takes away the script of a kind of room", async () => {
  const game = gameWith("");
  writeFiles(game, { "server/duel.lua": "" });
  const server = await serve({
    game,
    port: 0,
    settings: { rooms: { duel: { entry: "duel" } } },
    log: () => undefined,
  });
  onTestFinished(() => server.close());
  rmSync(join(game, "server/duel.lua"));
  expect(await server.reload()).toEqual({
    status: "refused",
    problem: expect.stringMatching(/no server\/duel.lua/),
  });
});

describe("metrics", () => {
  it("are on their own port only, with players and rollbacks by release", async () => {
    const game = gameWith(`${ECHO} function Update() end function OnPlayerJoin() Async(error, "oh") end`);
    const server = await serve({ game, port: 0, metricsPort: 0, log: () => undefined });
    onTestFinished(() => server.close());
    const schema = await fetchSchema(server.url);
    await connect(server.url, { schema }).request("E_ASK", {});
    await connect(server.url, { schema, kind: "none" }).closed;
    const installed = new WebSocket(server.url).on("open", () =>
      installed.send(writeBatch([...HELLO, Buffer.from("\x037 8")])),
    );
    const lines = [
      'tidewire_players{release="none"} 1',
      'tidewire_players{release="7"} 1',
      'tidewire_rollbacks_total{release="8"} 1',
      'tidewire_rooms{kind="main"} 1',
      "tidewire_joins_total 2",
      "tidewire_failed_handshakes_total 1",
      "tidewire_messages_total 1",
      "tidewire_room_errors_total 2",
      "tidewire_ready 1",
      expect.stringMatching(/^tidewire_tick_seconds_count{kind="main"} [1-9]/),
      expect.stringMatching(/^process_resident_memory_bytes \d/),
    ];
    const read = async () => (await (await fetch(server.metricsUrl!)).text()).split("\n");
    await vi.waitFor(async () => expect(await read()).toEqual(expect.arrayContaining(lines)), {
      timeout: 20_000,
    });
    expect(await read()).toEqual(expect.arrayContaining(lines));
    expect((await fetch(`http://127.0.0.1:${server.port}/metrics`)).status).toBe(404);
  });

  it("have a bounded number of releases, whatever clients say", () => {
    const counts = new Map<string, number>();
    for (let release = 0; release < 1000; release++) countRelease(counts, release);
    expect([counts.size, counts.get("other")]).toEqual([101, 900]);
  });
});

describe("serve", () => {
  it("writes a JSON object on each line when it is not on a terminal", async () => {
    setEnvironment({ TIDEWIRE_LOG_FORMAT: undefined });
    const server = await serveGame(gameWith('print("a", "猫") Log.Warn("b\\n{}\\27")'));
    await server.waitFor(/Play at[^]*warn/);
    const lines = (server.stdout + server.stderr)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect([lines[0].msg, lines.at(-1)]).toEqual([
      "a\t猫",
      { time: expect.stringMatching(/^\d{4}-.*Z$/), level: "warn", room: "main", msg: "[main] b\n{}\x1b" },
    ]);
    expect(await fetchSchema(server.url)).toHaveProperty("ids");
  });

  it("takes flags from the environment, and settings from either", async () => {
    const variables = {
      TIDEWIRE_PORT: "1",
      TIDEWIRE_TCP_PORT: "0",
      TIDEWIRE_REDIS: "",
      TIDEWIRE_TRUST_PROXY: "false",
    };
    setEnvironment({ ...variables, TIDEWIRE_SETTINGS: '{ "limits": { "rooms": 1 } }' });
    const server = await serveGame(gameWith(""));
    const schema = await fetchSchema(server.url);
    expect(await connect((await server.waitFor(/tcp:\S+/))[0], { schema, room: "a" }).closed).toMatch(
      /limits\.rooms/,
    );
  });

  it.each([
    [["--settings", '{ "limits": { "room": 1 } }'], /--settings: there is no setting "limits.room"/],
    [["--redis", "redis://127.0.0.1:1"], /needs a --public-url/],
    [["--public-url", "ws://127.0.0.1:1"], /needs --redis/],
    [["--settings", '{ "rooms": { "a": { "entry": "b" } } }'], /no server\/b.lua.*rooms.a.entry/],
  ])("does not start with %s", async (flags, problem) => {
    const server = tidewire("serve", gameWith(""), "--port", "0", ...flags);
    expect([await server.exited, server.stderr]).toEqual([1, expect.stringMatching(problem)]);
  });
});
