import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { describe, expect, it } from "vitest";
import {
  ROOT,
  start,
  STRICT_TSCONFIG,
  tempFolder,
  tidewire,
  writeFiles,
} from "../../../../test/support/games.js";
import { flaggedLines } from "../../../../test/support/language-server.js";
import { blocks, namedScripts } from "../../../../test/support/manual.js";
import { programs } from "../../../../test/support/programs.js";
import { connect, fetchSchema } from "../../../client/node.js";
import { luaProcess, runSql } from "./rig.js";

const PAGE = "docs/store.md";
const PROTO = `syntax = "proto3"; ${blocks(PAGE, "proto")[0]}
  message Buy_Req {} message Packet { oneof payload { Buy_Req buy_req = 1; } }`;
const SCRIPTS = namedScripts(blocks(PAGE, "lua").join(""));
const GAME = {
  ...SCRIPTS,
  "proto/game.proto": PROTO,
  "shared/MessageError.lua": "MessageError = { E_SUCCESS = 0, E_NO_GOLD = 1, E_NO_HAT = 2 }",
};

it("runs the page's Lua in a game's tests, each with an empty store that it shares with its server", async () => {
  const test = `function()
    local Shop = require("shop")
    assert.same({ 0, 40 }, { Shop.BuyHat(1) })
    assert.same({ 1, 0, 0, 2 }, { Shop.BuyHat(1), Shop.GiveHat(1, 2, "a"), Shop.GiveHat(1, 2, "a"), Shop.GiveHat(1, 2, "b") })
    assert.equal(1, Test.Room():Run(function() return require("shop").Profiles:Get(2).hats end))
    require("ranking")(7)
  end`;
  const game = tempFolder({
    ...GAME,
    "server/main.lua": "",
    "test/a_spec.lua": `it("a", ${test}) it("b", ${test})`,
  });
  const command = tidewire("test", game);
  expect(
    [await command.exited, command.stdout.match(/^1\t7\t3$/gm)?.length],
    command.stdout + command.stderr,
  ).toEqual([0, 2]);
});

it("type-checks and runs the page's TypeScript, and then its SQL and its migration", async () => {
  const [server] = blocks(PAGE, "ts");
  const wrong = `${server}
    await serve({ room(room) {
      const profiles = room.store.collection<Profile>("profiles", { type: "Profile" });
      // @ts-expect-error
      void profiles.update(1, (profile) => profile.glod);
      // @ts-expect-error
      void profiles.update(1, async () => 1);
    } });`;
  const game = tempFolder({
    ...GAME,
    "package.json": '{ "type": "module" }',
    "tsconfig.json": STRICT_TSCONFIG,
    "server.ts": wrong,
  });
  mkdirSync(join(game, "node_modules"));
  symlinkSync(ROOT, join(game, "node_modules/tidewire"), "junction");
  await tidewire("gen", game).exited;
  const tsc = start(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc")], game);
  expect([await tsc.exited, tsc.stdout]).toEqual([0, ""]);

  writeFiles(game, {
    "server.js": transformSync(`${server}\nconsole.log(server.url);`, { loader: "ts" }).code,
  });
  const [url] = await start(process.execPath, ["server.js"], game).waitFor(/ws:\S+/);
  const client = connect(url, { schema: await fetchSchema(url) });
  await client.request("E_BUY_REQ", {});
  await expect(client.request("E_BUY_REQ", {})).rejects.toMatchObject({ code: 1 });
  const location = join(game, ".store/game.db");
  expect(await runSql(location, blocks(PAGE, "sql")[0])).toEqual([{ key: `${client.uid}`, gold: 40 }]);
  const migrating = SCRIPTS["server/profiles.lua"].replace("return", "Profiles =");
  const { run } = await luaProcess(location, migrating, { proto: PROTO.replace("gold", "coins") });
  expect(await run(`print(Profiles:Get(${client.uid}).coins)`)).toEqual(["4000"]);
  await client.close();
});

describe.skipIf(!programs.luaLanguageServer)("an editor", () => {
  it("takes the page's Lua, and knows an annotated collection's documents", async () => {
    const wrong = [
      "print(Profiles:Get(1).glod)",
      "Profiles:Update(1, function(profile) print(profile.glod) end)",
      "Profiles:Put(1)",
    ];
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "shared/MessageError.lua": GAME["shared/MessageError.lua"],
      ...SCRIPTS,
      "server/main.lua": `---@type DS.Collection<Profile>
local Profiles = DS.Store:Collection("profiles", { Type = "Profile" })
print(Profiles:Get(1).gold + 1)
Profiles:Update(1, function(profile) profile.gold = 1 return 0, profile.hats end, { Once = 1 })
${wrong.join("\n")}`,
    });
    await tidewire("gen", game).exited;
    expect(await flaggedLines(game)).toEqual(wrong);
  });
});
