import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { type Files, serveGame, tempFolder, tidewire } from "../../../../test/support/games.js";
import { blocks } from "../../../../test/support/manual.js";
import { PROTO } from "../../../../test/support/stage.js";
import { noise } from "./cdn.js";
import { serverRequiring, openProject } from "./project.js";

vi.setConfig({ testTimeout: 120_000 });

const saying = (text: string) => ({ "client/main.lua": `function OnStart() print(${text}) os.exit(0) end` });

async function setUp(files: Files) {
  const project = await openProject(files);
  const installed = tempFolder();
  cpSync(project.game, installed, { recursive: true });
  const flags = ["--updates", `http://127.0.0.1:${project.port}/releases`, "--data", tempFolder()];
  const bot = (...more: string[]) => tidewire("bot", installed, ...flags, ...more);
  async function play(...more: string[]) {
    const running = bot(...more);
    return { status: await running.exited, stdout: running.stdout, stderr: running.stderr };
  }
  return { ...project, bot, play };
}

it("runs a release's scripts and assets in three processes at once, and no file that it has dropped", async () => {
  const { game, release, play } = await setUp({
    ...saying('"old"'),
    "assets/kept.txt": "kept",
    "assets/gone.txt": "x",
    "shared/gone.lua": "",
  });
  for (const path of ["assets/gone.txt", "shared/gone.lua"]) rmSync(join(game, path));
  const reads =
    'Assets.Read("kept.txt"), Assets.Read("new.txt"), Assets.Read("gone.txt"), pcall(require, "gone"), Client.Release';
  const order = await release({ ...saying(reads), "assets/new.txt": "new" });
  const expected = { status: 0, stdout: `kept\tnew\tnil\tfalse\t${order}\n`, stderr: "" };
  expect(await Promise.all([play(), play(), play()])).toEqual([expected, expected, expected]);
});

it("resumes over HTTP after a cut", async () => {
  const { release, play, web } = await setUp(saying('"old"'));
  await release({ ...saying('#Assets.Read("big.bin")'), "assets/big.bin": noise(900_000, 1) });
  web.intercept = (response, bytes) =>
    bytes.length === 900_000 &&
    (response.write(bytes.subarray(0, 400_000), () => response.socket!.end()), true);
  expect((await play()).stdout).toBe("900000\n");
  expect(web.requests.at(-1)).toMatch(/ bytes=[1-9]\d*-$/);
});

it("rolls back at once after an error in main.lua, in OnStart or after its wait, and after an endless loop", async () => {
  const { release, play } = await setUp({
    ...saying('"package"'),
    "tidewire.json": '{ "autoJoin": false, "limits": { "startSeconds": 1 } }',
  });
  await release(saying('"good"'));
  expect((await play()).stdout).toBe("good\n");
  const broken = [
    'error("broken")',
    'function OnStart() error("broken") end',
    "function OnStart() Wait(0.05) error() end",
    "while true do end",
  ];
  for (const code of broken) {
    const order = await release({ "client/main.lua": code });
    expect(await play()).toEqual({
      status: 0,
      stdout: "good\n",
      stderr: expect.stringContaining(`Release ${order} did not start`),
    });
  }
  expect(await play()).toEqual({ status: 0, stdout: "good\n", stderr: "" });
});

it("tells the server why a release was rolled back", async () => {
  const { release, play } = await setUp({ "client/main.lua": "function OnJoin() Wait(0.05) os.exit(0) end" });
  const server = await serveGame(serverRequiring(0));
  for (const code of ['error("broken")', 'function OnStart() Wait(0) error("broken") end']) {
    const order = await release({ "client/main.lua": code });
    expect((await play("--url", server.url)).status).toBe(0);
    await server.waitFor(new RegExp(`reports: release ${order} was rolled back: client/main.lua:1: broken`));
  }
});

it("rolls back after three kills during the start, but not after Ctrl-C", async () => {
  const { release, bot, play } = await setUp({
    ...saying('"package"'),
    "tidewire.json": '{ "autoJoin": false }',
  });
  await release({ "client/main.lua": 'function OnStart() Wait(0.01) print("loading") Wait(1000) end' });
  for (const signal of ["SIGKILL", "SIGINT", "SIGKILL", "SIGINT", "SIGKILL"] as const) {
    const running = bot();
    await running.waitFor(/loading/);
    running.child.kill(signal);
    await running.exited;
  }
  expect((await play()).stdout).toBe("package\n");
});

it("tells a running game of a release, which it takes live or leaves for the next start", async () => {
  const main = (word: string, more = "") => ({
    "assets/word.txt": word,
    "client/main.lua": `local WORD = Assets.Read("word.txt") local taken = 0 ${more}
      local function poll() Client:CheckForUpdate(function() Timer.After(0.1, poll) end) end
      function OnStart() print("started", WORD) poll() end
      function OnUpdateReady(release)
        Client:ApplyUpdate(function(ok, problem) taken = taken + 1 print(ok, WORD, taken, Client.Release == release, problem) end)
      end`,
  });
  const { release, bot } = await setUp({ ...main("one"), "tidewire.json": '{ "autoJoin": false }' });
  const running = bot();
  await running.waitFor(/started/);
  await release(main("two"));
  await running.waitFor(/two/);
  await release(main("three", "Client:Leave()"));
  await running.waitFor(/OnStart/);
  expect(running.stdout).toMatch(
    /^started\tone\ntrue\ttwo\t1\ttrue\tnil\nfalse\ttwo\t2\tfalse\t.*acts outside Lua/s,
  );
  await bot().waitFor(/started\tthree/);
});

it("takes a release live with the manual's code", async () => {
  const main = (word: string) => ({
    "client/main.lua": `${blocks("docs/updates.md", "lua")[0]}
      local function poll() Client:CheckForUpdate(function() Timer.After(0.1, poll) end) end
      function OnStart() print("started") poll() end
      function OnReload() print("${word}", Client.Release) os.exit(0) end`,
  });
  const { release, bot } = await setUp({ ...main("old"), "tidewire.json": '{ "autoJoin": false }' });
  const running = bot();
  await running.waitFor(/started/);
  const order = await release(main("new"));
  expect([await running.exited, running.stdout]).toEqual([0, `started\nnew\t${order}\n`]);
});

it("gives its entities' states the fields of a release that it takes live", async () => {
  const proto = { "proto/game.proto": PROTO.replace("uint64 big = 4;", "$& int32 mana = 5;") };
  const { url } = await serveGame(
    tempFolder({
      ...proto,
      "server/main.lua": `function OnStart()
        DS.World:Spawn({ Kind = "hero", StateType = "Note", State = { mana = 3 } })
      end`,
    }),
  );
  const { release, bot } = await setUp({
    "client/main.lua": `local function poll() Client:CheckForUpdate(function() Timer.After(0.1, poll) end) end
      function OnEntityAdded(hero) print("added", hero.State.mana) poll() end
      function OnUpdateReady() Client:ApplyUpdate(function() end) end
      function OnEntityChanged(hero) print("changed", hero.State.mana) os.exit(0) end`,
  });
  const running = bot("--url", url);
  await running.waitFor(/added/);
  await release(proto);
  expect([await running.exited, running.stdout]).toEqual([0, "added\tnil\nchanged\t3\n"]);
});

it("updates for a server that demands it, whatever the rollout, or says why it cannot", async () => {
  const joining = (word: string) => ({
    "client/main.lua": `print("${word}") function OnJoin() print("joined") os.exit(0) end`,
  });
  const { release, play } = await setUp(joining("old"));
  const good = await release(joining("new"), "--rollout", "0");
  const { url } = await serveGame(serverRequiring(good));
  expect(await play("--url", url)).toEqual({ status: 0, stdout: "old\nnew\njoined\n", stderr: "" });

  const unpublished = await serveGame(serverRequiring(good + 1));
  expect(await play("--url", unpublished.url)).toEqual({
    status: 1,
    stdout: "new\n",
    stderr: expect.stringMatching(/needs at least release \d+, but .* not been published/),
  });

  const broken = await release({ "client/main.lua": 'print("broken") error()' }, "--rollout", "0");
  expect(await play("--url", unpublished.url)).toEqual({
    status: 1,
    stdout: "new\nbroken\nnew\n",
    stderr: expect.stringMatching(/but .* did not start on this device/),
  });
  await unpublished.waitFor(new RegExp(`release ${broken} did not start`));
});

it("ends, and says why, when a required release cannot be had", async () => {
  const { release, play, web } = await setUp(saying('"old"'));
  await release(saying('"new"'), "--required");
  web.intercept = (response, _, path) => path.includes("/objects/") && !!response.destroy();
  expect(await play()).toEqual({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/^error: The game needs an update/),
  });
});

it("keeps a release whose OnStart is waiting for a reply at Ctrl-C", async () => {
  const { release, bot } = await setUp(saying('"package"'));
  const silent =
    "DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() print('asked') Wait(1000) end)";
  const server = await serveGame(serverRequiring(0, silent));
  await release({
    "client/main.lua":
      'function OnStart() print("release") print(select(2, Client.Network:Request(MessageEnum.E_ASK)).n) end',
  });
  const first = bot("--url", server.url);
  await server.waitFor(/asked/);
  first.child.kill("SIGINT");
  expect([await first.exited, first.stdout]).toEqual([130, "release\n"]);
  expect((await bot("--url", server.url).waitFor(/^\w+/))[0]).toBe("release");
});

it("asks for --data with --updates, and for a proper address", async () => {
  const game = tempFolder({ "client/main.lua": "" });
  const alone = tidewire("bot", game, "--updates", "http://127.0.0.1/");
  expect([await alone.exited, alone.stderr]).toEqual([1, expect.stringContaining("go together")]);
  const { play } = await setUp(saying("1"));
  expect(await play("--updates", "cdn")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no folder's address"),
  });
});
