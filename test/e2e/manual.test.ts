import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import Database from "libsql";
import * as THREE from "three";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { commands } from "../../src/cli/flags/commands.js";
import { createGame } from "../../src/game/game.js";
import { parseSettings } from "../../src/game/settings.js";
import { assetUrl, findAssetsWith } from "../../src/api/host/assets.js";
import { luaLibrary } from "../../src/tools/publish/lua-library.js";
import type { GameRoom } from "../../src/server/index.js";
import { ROOT, start, STRICT_TSCONFIG, tempFolder, tidewire, toBytes } from "../support/games.js";
import { flaggedLines } from "../support/language-server.js";
import { blocks, namedScripts, page, SHOP } from "../support/manual.js";
import { programs } from "../support/programs.js";
import { stageOf } from "../support/stage.js";
import { FLOOR, PROTO, worldStage } from "../../src/services/world/tests/games.js";

const MANUAL = readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" }).flatMap((name) =>
  name.endsWith(".md") ? [`docs/${name}`] : [],
);
const PAGES = ["README.md", "CONTRIBUTING.md", ...MANUAL];

const prose = (name: string) => page(name).replaceAll(/```.*?```/gs, "");

function anchorsOf(name: string): string[] {
  const headings = prose(name).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

describe("the manual", () => {
  it("has no broken link, and no page that the README leaves out", () => {
    const broken = PAGES.flatMap((name) =>
      [...prose(name).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
        .map(([, path, anchor]) => ({ name, path: path === "" ? name : join(dirname(name), path), anchor }))
        .filter(
          ({ path, anchor }) =>
            !existsSync(join(ROOT, path)) || (anchor !== "" && !anchorsOf(path).includes(anchor)),
        ),
    );
    expect([broken, MANUAL.filter((name) => !page("README.md").includes(`](${name})`))]).toEqual([[], []]);
  });

  it("names only source files that are there", () => {
    const paths = PAGES.flatMap(
      (name) => prose(name).match(/(?<=`)(src|lua|bench|scripts|native|examples)\/[\w./-]+(?=`)/g) ?? [],
    );
    expect(paths.length).toBeGreaterThan(20);
    expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
  });

  it("gives no command a flag that it lacks", () => {
    const text = PAGES.map(page).join("\n");
    for (const command of commands.commands) {
      const flags = [command, ...command.commands].flatMap(({ options }) => options.map(({ long }) => long));
      const calls = text.match(new RegExp(`tidewire(\\.js)? ${command.name()} [^\n\`#|]*`, "g")) ?? [];
      const used = calls.flatMap((call) => call.match(/--[\w-]+/g) ?? []);
      expect([command.name(), used.filter((flag) => !flags.includes(flag))]).toEqual([command.name(), []]);
    }
  });
});

describe("the code", () => {
  it("of the README runs", async () => {
    const scripts = namedScripts(blocks("README.md", "lua")[0]);
    const { stage, addBot } = stageOf({ ...scripts, "proto/game.proto": SHOP["proto/shop.proto"] });
    const bot = addBot();
    await stage.advance(1);
    expect(bot.printed).toEqual(["10"]);
  });

  it("that opens the page on scripts runs", async () => {
    const [code] = blocks("docs/lua.md", "lua");
    const { stage, addBot, server } = stageOf({ ...namedScripts(code), "client/main.lua": "" });
    addBot();
    await stage.advance(2);
    expect(server.printed).toEqual(["1 playing in main"]);
  });

  it("of the messaging page starts its handlers in the order that it says", async () => {
    const { stage, addBot, server } = stageOf({
      "proto/game.proto": SHOP["proto/shop.proto"],
      "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_BUY_REQ, {}, function(_, _, message, reply)
        print(message.count) Wait(1) reply(0)
      end)`,
      "client/main.lua": blocks("docs/messaging.md", "lua")[2],
    });
    addBot();
    await stage.advance(3);
    expect(server.printed).toEqual(["1", "3", "2"]);
  });

  it("of the rooms' page sends to the new room only what follows the join", async () => {
    const { stage, addBot, server } = stageOf({
      "proto/game.proto":
        'syntax = "proto3"; message M {} message Packet { oneof payload { M ready = 1; M aim = 2; } }',
      "server/main.lua": `function OnPlayerJoin() if DS.Room == "b" then Wait(1) end end
        DS.Network:RegisterMessage(MessageEnum.E_READY, {}, function() print("ready in " .. DS.Room) end)
        DS.Network:RegisterMessage(MessageEnum.E_AIM, {}, function() print("aim in " .. DS.Room) end)`,
      "client/main.lua": `${blocks("docs/rooms.md", "lua")[1]}
        Timer.After(1, function() EnterMatch("b") end)
        function OnJoin(room) if room == "b" then Update = nil end end`,
    });
    addBot();
    await stage.advance(4);
    expect([...new Set(server.printed)]).toEqual(["aim in main", "ready in b"]);
  });

  it("of the clock's and the datagrams' pages runs", async () => {
    const { stage, addBot } = stageOf({
      "proto/game.proto":
        'syntax = "proto3"; message P { int32 x = 1; } message Packet { oneof payload { P pose = 1; } }',
      "server/main.lua": `function OnPlayerJoin() local pose = { x = 3 } ${blocks("docs/datagrams.md", "lua")[0]} end`,
      "client/main.lua": `${blocks("docs/clock.md", "lua")[0]}
        Client.Network:RegisterMessage(MessageEnum.E_POSE, {}, function(_, pose) print(pose.x) end)`,
    });
    const bot = addBot();
    await stage.advance(2);
    expect(bot.printed).toEqual(["3", expect.stringMatching(/^\d{13}, give or take 0\.05\d s$/)]);
  });

  it("of the protocol's and navigation's pages loads", () => {
    const messages = 'syntax = "proto3"; message Demo_Req {} message Demo_Rsp {}';
    const idsOf = (files: object) =>
      createGame(toBytes({ "proto/a.proto": messages, ...files })).protocol.schema.ids.map(
        ({ constant, id }) => `${constant} ${id}`,
      );
    const packet = messages + blocks("docs/protocol.md", "proto")[0];
    expect(idsOf({ "proto/a.proto": packet })).toEqual([
      "E_DEMO_REQ 1101",
      "E_DEMO_RSP 1102",
      "E_VOICE 1200",
    ]);
    const [errorCodes, idTables] = blocks("docs/protocol.md", "lua");
    expect(idsOf({ ...namedScripts(idTables), "shared/MessageError.lua": errorCodes })).toEqual([
      "E_DEMO_REQ 1101",
      "E_VOICE 1200",
    ]);
    expect(parseSettings(Buffer.from(blocks("docs/navigation.md", "json")[0])).world.level).toBe(
      "assets/level.glb",
    );
  });

  it("of navigation's page walks a character", async () => {
    const { stage, server } = await worldStage({
      ...FLOOR,
      "server/main.lua": blocks("docs/navigation.md", "lua")[0],
    });
    await stage.advance(4);
    expect(server.printed).toEqual(["Arrived"]);
  });

  it("of the world's page changes a state, and moves an entity from TypeScript", async () => {
    const proto = `syntax = "proto3"; message Weapon { string name = 1; int32 arrows = 2; }
      message Hero { int32 health = 1; Weapon weapon = 2; repeated string items = 3; }
      message Packet { oneof payload { Hero news = 1; } }`;
    const { server } = await worldStage({
      "proto/game.proto": proto,
      "server/main.lua": `function OnStart() local hero = DS.World:Spawn({ Kind = "a", StateType = "Hero" })
        ${blocks("docs/world.md", "lua")[2]} print(hero.State.health, #hero.State.items) end`,
    });
    expect([server.printed, server.logs]).toEqual([["1\t0"], []]);

    let room!: GameRoom;
    const files = { ...FLOOR, "proto/game.proto": `${PROTO} message Guard { int32 health = 1; }` };
    const { stage } = await worldStage(files, { room: (given) => void (room = given) });
    const seen: unknown[] = [];
    const names = {
      room,
      url: "",
      schema: {},
      draw() {},
      console: { log: (kind: string) => seen.push(kind) },
      connect: (_: string, options: object) => stage.addClient(options),
    };
    const { code } = transformSync(
      `(async (${Object.keys(names).join()}) => { ${blocks("docs/world.md", "ts")[0]} })`,
      { loader: "ts" },
    );
    // oxlint-disable-next-line no-eval -- the manual's own code
    const running = (0, eval)(code)(...Object.values(names));
    const other = room.world.spawn({ kind: "rock", position: { x: 9, y: 0, z: 0 } });
    expect(room.world.findWithin({ x: 8, y: 0, z: 0 }, 20).map(({ kind }) => kind)).toEqual([
      "rock",
      "guard",
    ]);
    await stage.advance(3);
    await running;
    expect([seen, room.world.entities()]).toEqual([["rock"], [other]]);
  });

  it("of the publishing page makes a package and a release", async () => {
    const folder = tempFolder({
      "my-game/proto/shop.proto": SHOP["proto/shop.proto"],
      "my-game/client/main.lua": "",
      "keys/.keep": "",
    });
    const script = blocks("docs/publishing.md", "sh")[0].replace(
      /^# edit.*/m,
      "echo 'print(1)' > my-game/client/main.lua",
    );
    const setUp = `set -e; HOME=$PWD; tidewire() { "${process.execPath}" "${join(ROOT, "bin/tidewire.js")}" "$@"; }`;
    const shell = start("bash", ["-c", `${setUp}\n${script}`], folder);
    expect([await shell.exited, shell.stderr, shell.stdout]).toEqual([
      0,
      "",
      expect.stringMatching(/Published release \d+.*\n +changed client\/main.lua/),
    ]);
  });
});

it("keeps a former owner from saving, by the SQL of the cluster's page", () => {
  const db = new Database(":memory:");
  db.exec("CREATE TABLE rooms (name, epoch, state); INSERT INTO rooms VALUES ('a', 0, 'new')");
  const [load, save] = blocks("docs/cluster.md", "sql")[0]
    .trim()
    .split("\n")
    .map((line) => db.prepare(line.split(";")[0]));
  const loads = (epoch: number) => load.all({ name: "a", epoch });
  expect([loads(1), loads(2)]).toEqual([[{ state: "new" }], [{ state: "new" }]]);
  for (const epoch of [2, 1]) save.run({ name: "a", epoch, state: `saved by ${epoch}` });
  expect([loads(1), loads(3)]).toEqual([[], [{ state: "saved by 2" }]]);
});

it("loads the running release's asset, by the code of the page on updates", () => {
  const images = [{ src: "", addEventListener() {} }, { src: "" }];
  vi.stubGlobal("document", { createElementNS: () => images[0] });
  onTestFinished(() => void vi.unstubAllGlobals());
  findAssetsWith((path) => `blob:${path}`);
  const code = blocks("docs/updates.md", "ts")[0].replace(/^import .*/, "");
  // oxlint-disable-next-line no-eval -- the manual's own code
  (0, eval)(`(THREE, assetUrl, image) => { ${code} }`)(THREE, assetUrl, images[1]);
  expect(images.map(({ src }) => src)).toEqual(["blob:assets/wall.png", "blob:assets/wall.png"]);
});

it("shows the rule for contents with which Box2D is tested", () => {
  const { contains } = JSON.parse(page("src/tools/bind/tests/libraries/box2d.json"));
  expect(JSON.parse(blocks("docs/bind.md", "json")[1])).toEqual({ contains });
});

describe.skipIf(!programs.lua)("the reload page", () => {
  it("reloads inside an engine", () => {
    const folder = tempFolder({
      ...Object.fromEntries(luaLibrary(createGame(toBytes(SHOP)), "server")),
      "engine.lua": `local Tidewire = require("Tidewire")
        Tidewire.StartDS({ Log = function() end })
        local function ReadFile(path)
          return path == "Script/main.lua" and ("Price = %d"):format(Price and 7 or 5) or nil
        end
        ${blocks("docs/reload.md", "lua")[1]}
        print(reloaded, problem, Price)`,
    });
    expect(execFileSync(programs.lua!, ["engine.lua"], { cwd: folder, encoding: "utf8" })).toBe(
      "true\tnil\t7\n",
    );
  });
});

describe("the mistakes on the protocol's page", () => {
  async function demo(files: Record<string, string>): Promise<string> {
    const messages =
      'syntax = "proto3"; message Demo_Req { int32 count = 1; } message Demo_Rsp { int32 count = 1; }';
    const game = tempFolder({ "proto/a.proto": messages + blocks("docs/protocol.md", "proto")[0], ...files });
    await tidewire("gen", game).exited;
    return game;
  }

  it("are found by tsc", async () => {
    const [code] = blocks("docs/protocol.md", "ts");
    const game = await demo({
      "package.json": '{ "type": "module" }',
      "tsconfig.json": STRICT_TSCONFIG,
      "client.ts": `import { connect, type Schema } from "tidewire/client";
        declare const url: string, schema: Schema;\n${code}`,
    });
    mkdirSync(join(game, "node_modules"));
    symlinkSync(ROOT, join(game, "node_modules/tidewire"), "junction");
    const tsc = start(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc")], game);
    await tsc.exited;
    expect(tsc.stdout.trim().split("\n")).toEqual([expect.stringContaining(/tsc: (.*)/.exec(code)![1])]);
  });

  describe.skipIf(!programs.luaLanguageServer)("in Lua", () => {
    it("are found by lua-language-server", async () => {
      const code = blocks("docs/protocol.md", "lua")[2];
      const game = await demo({
        ".luarc.json": blocks("docs/protocol.md", "json")[0],
        "client/main.lua": `local scope = {}\n${code}`,
      });
      expect(await flaggedLines(game)).toEqual(code.split("\n").filter((line) => line.includes("cuont")));
    });
  });
});
