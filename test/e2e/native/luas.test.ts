// The native client as a guest, on each Lua. The Luas play side by side, so that they share a server and its waits.

import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { startPipedHost } from "../../../bench/native/piped-host.js";
import { LUA_GAME, LUA_GAME_PRINTS } from "../../../src/services/prediction/tests/lua-game.js";
import { itemsCsv, shownAt, TABLES_CLIENT, TABLES_GAME } from "../../../src/services/tables/tests/game.js";
import { noise } from "../../../src/services/updates/tests/cdn.js";
import { tempFolder, writeFiles } from "../../support/games.js";
import { type Lua, LUAS } from "../../support/luas.js";
import { ECHO } from "../../support/stage.js";
import { expectEnd, LEAST, playOnEach, serveWithoutUpdates, waitForEach } from "./guests.js";
import { install, serve } from "./rig.js";

describe.skipIf(LUAS.some(({ program }) => !program))(
  "the native client on each Lua",
  { timeout: 120_000 },
  () => {
    it("plays on four primitives beside an engine, with exact integers, and resumes a cut link", async () => {
      const { installed, relay, server } = await serveWithoutUpdates({
        "server/main.lua": `${ECHO}
        function OnPlayerJoin(uid)
          DS.World:Spawn({ Kind = "hero", Owner = uid, Position = Vector(1, 2, -3), StateType = "Note", State = { big = 9007199254740993 } })
        end`,
        "shared/tools/init.lua": "\uFEFFreturn {\r\n  name = 'tools'\r\n}\r\n",
        "client/broken.lua": "local function slip() error('slipped') end\nslip()",
        "client/main.lua": `Mine = "the game's"
        function OnJoin()
          repeat Wait(0.05) until Clock:IsReady() and Client.World:GetEntities()[1]
          local hero = Client.World:GetEntities("hero")[1]
          local _, reply = Client.Network:Request(MessageEnum.E_ASK, { big = hero.State.big })
          print(reply.big, Json.Decode("9007199254740993") == reply.big, Json.Encode({ 900719925474099 }))
          print(hero.Position == Vector(1, 2, -3), hero.Owner == Client.UID, math.abs(Clock:Now() / 1000 - os.time()) < 30)
          print(require("tools").name, require("physics").gravity, Engine.frames > 0, Missing, dofile, (io.open("a")))
          print(load("return Mine")(), table.unpack({ math.random(3, 3) }), select(2, pcall(require, "Tools")):match("not found"))
          print(select(2, pcall(coroutine.wrap(function() Wait(0) end))):match("the script has made"))
          Async(require, "broken")
          print("ready")
        end
        function OnBack()
          print(Client.Network:Request(MessageEnum.E_ASK, {}) == 0)
          local isDone, problem = pcall(Wait, 0)
          print(isDone or problem:match("main.lua:%d+: Wait waits, and cannot do so in a function that 'pcall' calls") ~= nil and "refused")
          os.exit(3)
        end`,
      });
      const players = playOnEach({ Package: installed }, LEAST);
      await waitForEach(players, () => /ready/);
      relay.cut();
      relay.leadTo(server.tcpUrl);
      const lines = ({ name }: Lua) => [
        "9007199254740993\ttrue\t[900719925474099]",
        "true\ttrue\ttrue",
        "tools\t10\ttrue\tnil\tnil\tnil",
        "the game's\t3\tnot found",
        "the script has made",
        "ready",
        "true",
        name === "Lua 5.1" ? "refused" : "true",
      ];
      await expectEnd(players, (lua) => `${lines(lua).join("\n")}\n`, 3);
      for (const { output } of players)
        expect(output.logged).toMatch(
          /broken\.lua:1: slipped\nstack traceback:\n.*broken\.lua:1: .*slip.*\n.*broken\.lua:2: in main chunk\n[^\t]/,
        );
    });

    it("refuses a change to a design table's row, and sends and copies the row", async () => {
      const { installed } = await serveWithoutUpdates({
        ...TABLES_GAME,
        "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_ITEM, {}, function(_, _, item, reply)
          reply(0, MessageEnum.E_ITEM, item)
        end)`,
        "client/main.lua": `function OnJoin()
          local sword, fields = Tables.items[1001], 0
          print(select(2, pcall(function() sword.price = 1 end)):match("read%-only"))
          for _ in pairs(sword) do fields = fields + 1 end
          print(fields, next(sword) ~= nil, table.concat(sword.tags, "+"), Json.Encode(sword))
          print(Json.Encode((select(2, Client.Network:Request(MessageEnum.E_ITEM, sword)))))
          os.exit(0)
        end`,
      });
      const json = '{"id":1001,"name":"Sword","price":100,"tags":["sharp","metal"]}';
      await expectEnd(
        playOnEach({ Package: installed }, LEAST),
        () => `read-only\n4\ttrue\tsharp+metal\t${json}\n${json}\n`,
        0,
      );
    });

    it("gives a game's math 5.4's results, or an error", async () => {
      const { installed } = await serveWithoutUpdates({
        "client/main.lua": `print(("%.4f %.4f %.4f %.4f"):format(math.atan(1, -1), math.atan(1), math.log(8, 2), math.log(8)))
        local isDrawn, drawn = pcall(math.random, math.mininteger, math.maxinteger)
        print(not isDrawn or drawn ~= math.mininteger, math.floor(math.log(1000, 10)))
        os.exit(0)`,
      });
      await expectEnd(
        playOnEach({ Package: installed }, LEAST),
        () => "2.3562 0.7854 3.0000 2.0794\ntrue\t3\n",
      );
    });

    it("without Guest, takes over the state of Lua 5.4", async () => {
      const { installed } = await serveWithoutUpdates({
        "client/main.lua": "function OnJoin() Joined = Client.Room Quit() end",
      });
      const shell = tempFolder({
        "shell.lua": `local host, folder = ...
        local say, exit = print, os.exit
        local client = dofile(folder .. "/tidewire/client.lua")(host.primitives, { Package = folder, Room = "hall" })
        function Quit() client.Stop("done") end
        repeat host.awaitFrame() client.Update() until client.Pump()
        say(Joined, client.Globals == _G, (io.open("a"))) exit(0)`,
      });
      const host = startPipedHost([LUAS[0].program], [join(shell, "shell.lua"), installed], 15);
      onTestFinished(host.kill);
      await expectEnd([{ ...host, lua: LUAS[0] }], () => "hall\ttrue\tnil\n");
    });

    it("predicts its hero", async () => {
      const { installed, server } = await serveWithoutUpdates(LUA_GAME, "dev");
      const players = playOnEach({ Package: installed }, LEAST);
      // A busy machine can stall a host for longer than the server waits, which is a correction and no drift.
      const printed = LUA_GAME_PRINTS.replace("again 0", "again \\d+");
      await expectEnd(players, () => expect.stringMatching(printed));
      expect(server.stderr).not.toMatch(/differs|not stepped/);
    });

    it("takes an edit and keeps its state, or says that this Lua cannot", async () => {
      const main = (word: string) => `local count = 0
      function Engine.draw() return "${word}" end
      function OnJoin() count, Total = count + 1, 5 print("joined") end
      function OnReload() print(Engine.draw(), count, Total) ${word === "new" ? 'print(require("physics").gravity) os.exit(0)' : ""} end
      ${word === "new" ? 'local physics = require("physics")' : ""}`;
      const { game, installed } = await serveWithoutUpdates({ "client/main.lua": main("old") }, "dev");
      const players = playOnEach({ Package: installed, Dev: game }, LEAST);
      await waitForEach(players, () => /joined/);
      writeFiles(game, { "client/main.lua": main("new") });
      await waitForEach(players, ({ name }) =>
        name === "Lua 5.1" ? /not taken: Lua 5.1 cannot reload/ : /new\t1\t5\n10/,
      );
      await expectEnd(
        players.filter(({ lua }) => lua.name !== "Lua 5.1"),
        () => expect.stringContaining("new"),
      );
    });

    it("reads design tables, and takes an edit of one", async () => {
      const { game, installed } = await serveWithoutUpdates(
        { ...TABLES_GAME, "client/main.lua": TABLES_CLIENT },
        "dev",
      );
      const players = playOnEach({ Package: installed, Dev: game }, LEAST);
      await waitForEach(players, () => new RegExp(shownAt(100)));
      writeFiles(game, { "design/items.csv": itemsCsv(120) });
      await expectEnd(
        players.filter(({ lua }) => lua.name !== "Lua 5.1"),
        () => expect.stringContaining(shownAt(120)),
      );
    });

    it("keeps its account, takes a release by a delta, and rolls a bad one back", async () => {
      const main = (word: string) => `-- ${noise(5000, 1).toString("hex")}
      function OnJoin() print("${word}", #Assets.Read("art.bin"), Client.UID) os.exit(0) end`;
      const files = {
        "tidewire.json": '{ "accounts": true }',
        "client/main.lua": main("packaged"),
        "assets/art.bin": "a",
      };
      const { game, installed, data, relay, release } = await install(files);
      relay.leadTo((await serve("serve", game)).tcpUrl);
      await release({ "client/main.lua": main("released"), "assets/art.bin": noise(100_000, 2) });
      const options = { Package: installed, Data: join(data, "LUA") };
      const first = playOnEach(options);
      await expectEnd(first, () => expect.stringMatching(/^released\t100000\t\d{9}\n$/));

      const bad = await release({ "client/main.lua": "function OnStart() Wait(0) error('broken') end" });
      const second = playOnEach(options);
      await expectEnd(second, (lua) => first[LUAS.indexOf(lua)].output.printed);
      await waitForEach(second, () => new RegExp(`Release ${bad} did not start, and is rolled back`));

      const lacking = playOnEach(options, `${LEAST} WriteFile Download RemoveFile ListFolder`);
      await waitForEach(
        lacking,
        () => /the host owes the primitives Sha256, Gunzip, since this package takes updates/,
      );
    });
  },
);
