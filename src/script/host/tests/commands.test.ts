import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { type Files, ROOT, serveGame, tempFolder, tidewire } from "../../../../test/support/games.js";
import { blocks } from "../../../../test/support/manual.js";
import { PROTO } from "../../../../test/support/stage.js";

const GAME: Files = {
  "proto/game.proto": PROTO,
  // Like a native package, it finds a file of its own by where it lies.
  "node_modules/store/package.json": '{ "main": "lib/main.js" }',
  "node_modules/store/lib/main.js": `exports.read = () => require("fs").readFileSync(__dirname + "/data", "utf8");`,
  "node_modules/store/lib/data": "from the package",
  "server/db/seed.txt": "from beside the module",
  "server/db/index.ts": `import { readFileSync, appendFileSync } from "node:fs";
    appendFileSync(new URL("opened", import.meta.url), "once");
    export const seed: string = readFileSync(new URL("seed.txt", import.meta.url), "utf8");

    export function breakDown(): never {
      throw new Error("the disk is full");
    }`,
  "server/host.ts": `import { setTimeout as sleep } from "node:timers/promises";
    import { read } from "store";
    import { defineHost, fn } from "tidewire/host";
    import { breakDown, seed } from "./db/index.js";
    interface OnlyHereToMoveTheLines {
      none: never;
    }
    export default defineHost({ expose: { Db: {
      Load: fn([], "string", () => sleep(5, read() + ", " + seed)),
      Fail: fn([], () => breakDown()),
      Forget: fn([], () => void Promise.reject(new Error("forgotten"))),
    } } });`,
  "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply)
      Db.Forget()
      Async(Db.Fail)
      reply(0, MessageEnum.E_ANSWER, { text = Db.Load() })
    end)`,
  "client/host.ts": `import { WebGLRenderer } from "three";
    import { defineHost, fn } from "tidewire/host";
    const renderer = new WebGLRenderer({ canvas: document.querySelector("canvas")! });
    export default defineHost({ expose: { Width: fn([], "integer", () => renderer.domElement.width) } });`,
  "node_modules/three/index.js": "export class WebGLRenderer {}",
  "client/main.lua": `function OnJoin()
      local _, answer = Client.Network:Request(MessageEnum.E_ASK, {})
      print(answer.text, Width())
      os.exit(0)
    end`,
};

it("serves a host with its own files and packages to every room, and survives its failures", async () => {
  const game = tempFolder(GAME);
  const server = await serveGame(game);
  for (const room of ["main", "other"]) {
    const bot = tidewire("bot", game, "--url", server.url, "--room", room);
    expect([await bot.exited, bot.stdout, bot.stderr]).toEqual([
      0,
      "from the package, from beside the module\t0\n",
      "",
    ]);
  }
  expect(server.stderr).toMatch(
    /Db.Fail: the disk is full\s+at .*index.ts:6:\d+\)\s+at .*server.host.ts:10:/,
  );
  expect(server.stderr).toMatch(/nothing awaited it: Error: forgotten\s+at .*server.host.ts:11:/);
  expect(readFileSync(join(game, "server/db/opened"), "utf8")).toBe("once");
});

it("writes both hosts' annotations without running either", async () => {
  const game = tempFolder(GAME);
  expect(await tidewire("gen", game).exited).toBe(0);
  expect(readFileSync(join(game, "generated/server-host.lua"), "utf8")).toContain("function Db.Load() end");
  expect(readFileSync(join(game, "generated/client-host.lua"), "utf8")).toContain("function Width() end");
  expect(existsSync(join(game, "server/db/opened"))).toBe(false);
});

it.each([
  ['\nthrow new Error("no database");', /server\/host.ts did not load: .*no database\s+at .*host.ts:2:/s],
  ['import "missing";', /Could not resolve "missing".*install it with npm/s],
  ["export default { expose: { Load: () => 1 } };", /server\/host.ts: Load must be made by fn/],
])("does not start with the host %s", async (host, problem) => {
  const server = tidewire("serve", tempFolder({ ...GAME, "server/host.ts": host }), "--port", "0");
  expect([await server.exited, server.stderr]).toEqual([1, expect.stringMatching(problem)]);
});

it("says where a module of Node's belongs", async () => {
  const server = tidewire(
    "serve",
    tempFolder({ ...GAME, "client/host.ts": 'import "node:fs";' }),
    "--port",
    "0",
  );
  expect([await server.exited, server.stderr]).toEqual([
    1,
    expect.stringContaining("Use this one in server/host.ts"),
  ]);
});

it("keeps tests away from the manual's database, whatever the shell has set", async () => {
  vi.stubEnv("NODE_ENV", "production");
  onTestFinished(() => void vi.unstubAllEnvs());
  const game = tempFolder({
    "proto/game.proto": PROTO,
    "server/host.ts": blocks("docs/host.md", "ts")[3],
    "server/main.lua": 'function OnStart() print("wins", AddWin(7)) end',
    "test/wins.lua": 'for n = 1, 2 do it("is empty " .. n, function() assert.equal(1, AddWin(7)) end) end',
  });
  mkdirSync(join(game, "node_modules"));
  symlinkSync(join(ROOT, "node_modules/libsql"), join(game, "node_modules/libsql"), "junction");
  const wins = async () => (await (await serveGame(game)).waitFor(/wins\t(\d+)/))[1];
  expect([await wins(), await tidewire("test", game).exited, await wins()]).toEqual(["1", 0, "2"]);
});
