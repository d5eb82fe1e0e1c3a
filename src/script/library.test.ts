import { expect, it } from "vitest";
import { toBytes } from "../../test/support/games.js";
import { stageOf } from "../../test/support/stage.js";
import { createGame } from "../game/game.js";

it("gives each room its own random numbers, its own globals and its own name", async () => {
  const { stage, server, addBot } = stageOf({
    "server/main.lua": "print(math.random(1 << 40), string.taken, DS.Room) string.taken = true",
    "client/main.lua": "",
  });
  addBot("main:a");
  addBot("main:b");
  await stage.advance(1);
  const columns = [0, 1, 2].map((index) => new Set(server.printed.map((line) => line.split("\t")[index])));
  expect(columns.map(({ size }) => size)).toEqual([3, 1, 3]);
});

it("loads a service when it is first used, whatever the game has done to Lua's globals by then", () => {
  const { server } = stageOf({
    "server/main.lua": `local function kilobytes() collectgarbage() return collectgarbage("count") end
      local next, print, before = next, print, kilobytes()
      math.type, string.pack = nil, nil
      function OnStart()
        local state = DS.World:Spawn({ Kind = "a", StateType = "Note", State = { n = 7 } }).State
        print(kilobytes() - before > 30, state.n, next(state) ~= nil, Json.Encode({ 1.5 }))
      end`,
  });
  expect([server.printed, server.logs]).toEqual([["true\t7\ttrue\t[1.5]"], []]);
});

it("reloads a game that has removed a function of `os`", async () => {
  const main = (version: number) => ({
    "server/main.lua": `function OnStart() os.clock = nil end function OnReload() print(${version}) end`,
  });
  const { stage, server } = stageOf(main(1));
  const { game } = stage.rooms;
  stage.rooms.reload(createGame(new Map([...game.files, ...toBytes(main(2))]), game), () => undefined);
  await stage.advance(1);
  expect([server.printed, server.logs]).toEqual([["2"], []]);
});

it("keeps the lines of a game's code, and the names of its locals and upvalues", () => {
  const { server } = stageOf({
    "server/main.lua": `local outer
      print(select(2, pcall(function() local inner; return inner.x end)))
      print(select(2, pcall(function() return outer.x end)))`,
  });
  expect(server.printed).toEqual([
    "server/main.lua:2: attempt to index a nil value (local 'inner')",
    "server/main.lua:3: attempt to index a nil value (upvalue 'outer')",
  ]);
});
