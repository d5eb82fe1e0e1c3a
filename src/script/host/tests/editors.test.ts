import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  type Files,
  ROOT,
  serveGame,
  start,
  STRICT_TSCONFIG,
  tempFolder,
  tidewire,
} from "../../../../test/support/games.js";
import { flaggedLines } from "../../../../test/support/language-server.js";
import { programs } from "../../../../test/support/programs.js";
import { PROTO } from "../../../../test/support/stage.js";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const HOST = read("src/script/host/tests/fixtures/host.ts").replace(
  "../../../../api/host/index.js",
  "tidewire/host",
);

function manualsGame(): Files {
  const [serverHost, server, clientHost, client] = [
    ...read("docs/host.md").matchAll(/```(?:ts|lua)\n(.*?)```/gs),
  ].map(([, code]) => code);
  return {
    "proto/game.proto": PROTO,
    "server/host.ts": serverHost,
    "server/main.lua": server,
    "server/news.txt": "no news",
    "client/host.ts": clientHost,
    "client/main.lua": client,
  };
}

it("has tsc check declarations against their code, in the manual and the template too", async () => {
  const game = tempFolder({
    ...manualsGame(),
    "package.json": '{ "type": "module" }',
    "tsconfig.json": STRICT_TSCONFIG,
    "fixture.ts": HOST,
    "template.ts": read("template/client/host.ts"),
  });
  mkdirSync(join(game, "node_modules"));
  symlinkSync(ROOT, join(game, "node_modules/tidewire"), "junction");
  const tsc = start(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc")], game);
  expect([await tsc.exited, tsc.stdout]).toEqual([0, ""]);
});

it("runs the manual's code", async () => {
  const game = tempFolder(manualsGame());
  const server = await serveGame(game);
  await server.waitFor(/3\tno news/);
  const bot = tidewire("bot", game, "--url", server.url);
  await bot.waitFor(/\n/);
  expect([bot.stdout, bot.stderr, server.stderr]).toEqual(["Start a round\t0\n", "", ""]);
});

describe.skipIf(!programs.luaLanguageServer)("lua-language-server", () => {
  it("knows what the hosts expose, and flags the wrong lines and no others", async () => {
    const script = read("src/script/host/tests/fixtures/uses.lua");
    const game = tempFolder({
      ...manualsGame(),
      ".luarc.json": JSON.stringify({ "workspace.library": ["generated"] }),
      "server/host.ts": HOST,
      "server/main.lua": script,
    });
    expect(await tidewire("gen", game).exited).toBe(0);
    const annotations = readFileSync(join(game, "generated/server-host.lua"), "utf8");
    expect(annotations).toContain("---@param x? number\n---@return Vector3\nfunction Vector3:New(x) end");

    const flagged = await flaggedLines(game);
    expect(flagged).toEqual(script.split("\n").filter((line) => line.endsWith("-- wrong")));
  });
});
