import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Files, serveGame, tempFolder, tidewire, writeFiles } from "../../test/support/games.js";
import { ECHO, PROTO } from "../../test/support/stage.js";

const gameWith = (files: Files) =>
  tempFolder({ "proto/game.proto": PROTO, "server/main.lua": ECHO, ...files });

it("keeps `dev` waiting until a game that does not start is mended", async () => {
  const game = gameWith({ "server/main.lua": '\nerror("boom")' });
  const dev = tidewire("dev", game, "--port", "0");
  await dev.waitFor(/when the fix is saved/);
  expect(dev.stderr).toMatch(/boom\s+stack traceback:\s+server\/main\.lua:2: in main chunk\s+info: /);
  writeFiles(game, { "server/main.lua": "if" });
  await dev.waitFor(/main\.lua:1: /);
  writeFiles(game, { "server/main.lua": ECHO });
  await dev.waitFor(/Inspect at/);
});

describe("serve", () => {
  it("prints its address, and on SIGTERM tells the players and the script", async () => {
    const game = gameWith({
      "server/main.lua": "OnPlayerLeave = function(_, reason) print('leave', reason) end OnStop = print",
      "client/main.lua": "OnJoin = print OnDisconnect = print",
    });
    const server = await serveGame(game);
    expect(server.url).toMatch(/^ws:\/\/127\.0\.0\.1:\d+$/);
    const bot = tidewire("bot", game, "--url", server.url);
    await bot.waitFor(/main/);
    server.child.kill("SIGTERM");
    expect([await server.exited, await bot.exited]).toEqual([0, 1]);
    expect(server.stdout).toContain("leave\tthe server is stopping\nthe server is stopping\n");
    expect(bot.stdout).toBe("main\nthe server is stopping\n");
  });

  it.each<[string, Files, string]>([
    [
      "a failing main.lua",
      { "server/main.lua": "\nlocal x = nil + 1" },
      "server/main.lua:2: attempt to perform arithmetic",
    ],
    [
      "a bad protocol",
      { "proto/game.proto": 'syntax = "proto3";\nmessage A { B b = 1; }' },
      "proto/game.proto:2: ",
    ],
    ["a bad setting", { "tidewire.json": '{ "port": 1 }' }, "tidewire.json: there is no setting"],
  ])("stops on %s, with its place and no stack of ours", async (_, files, error) => {
    const server = tidewire("serve", gameWith(files), "--port", "0");
    expect([await server.exited, server.stdout]).toEqual([1, ""]);
    expect(server.stderr).toContain(error);
    expect(server.stderr).not.toMatch(/\.js\b/);
  });

  it("says so when the folder is no game, or the port is taken", async () => {
    const game = gameWith({});
    const port = new URL((await serveGame(game)).url).port;
    const runs = [
      tidewire("serve", join(game, "none")),
      tidewire("serve", tempFolder()),
      tidewire("serve", game, "--port", port),
    ];
    expect(await Promise.all(runs.map((run) => run.exited))).toEqual([1, 1, 1]);
    expect(runs.map((run) => run.stderr)).toEqual(
      ["no such folder", "no server/main.lua", "Choose another port"].map((text) =>
        expect.stringContaining(text),
      ),
    );
  });

  it("keeps a player's text from driving the terminal or forging a line", async () => {
    const server = await serveGame(
      gameWith({ "server/main.lua": 'Log.Warn("a\\27[2Jb\\rc\\nerror: forged")' }),
    );
    await server.waitFor(/forged/);
    expect(server.stderr).toBe("warn: [main] a\\x1b[2Jb\\x0dc\n    error: forged\n");
  });
});

describe("bot", () => {
  const ASK = `Async(function()
    local _, reply = Client.Network:Request(MessageEnum.E_ASK, { text = ("x"):rep(100000) })
    print(Client.Room, reply.text)
    os.exit(STATUS)
  end)`;

  it("runs each of --count clients to its end, in --room, and loses no output", async () => {
    const game = gameWith({ "client/main.lua": ASK });
    const bot = tidewire("bot", game, "--url", (await serveGame(game)).url, "--count", "5", "--room", "a");
    expect(await bot.exited).toBe(0);
    expect(bot.stdout).toBe(`a\t${"x".repeat(100_000)}\n`.repeat(5));
  });

  it("runs --script, which can require the game's own, and ends with its status", async () => {
    const game = gameWith({ "client/main.lua": ASK });
    const script = join(tempFolder({ "load.lua": 'STATUS = 42 require("main")' }), "load.lua");
    const bot = tidewire("bot", game, "--url", (await serveGame(game)).url, "--script", script);
    expect(await bot.exited).toBe(42);
  });

  it("fails when its script does, when the address is none, and when nobody listens", async () => {
    const game = gameWith({ "client/main.lua": "Client.Network:SendMessage(MessageEnum.E_ASK, {}, print)" });
    const server = await serveGame(game);
    server.child.kill();
    await server.exited;
    const broken = gameWith({ "client/main.lua": "error('no')" });
    const runs = [
      [broken, server.url],
      [game, "localhost"],
      [game, server.url],
    ].map(([folder, url]) => tidewire("bot", folder, "--url", url));
    expect(await Promise.all(runs.map((run) => run.exited))).toEqual([1, 1, 1]);
    expect(runs.map((run) => run.stderr)).toEqual(
      ["client/main.lua:1: no", "no server's address", "ECONNREFUSED"].map((text) =>
        expect.stringContaining(text),
      ),
    );
    expect(runs[2].stdout).toBe("-1007\tnil\n");
  });
});

it("gen writes the editors' files", async () => {
  const game = gameWith({});
  expect(await tidewire("gen", game).exited).toBe(0);
  expect(readdirSync(join(game, "generated"))).toEqual([
    "protocol.d.ts",
    "protocol.json",
    "protocol.lua",
    "tidewire.schema.json",
  ]);
});
