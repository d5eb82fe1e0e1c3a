import { expect, it } from "vitest";
import { type Files, printedBy, tempFolder, tidewire } from "../../../../test/support/games.js";
import { blocks } from "../../../../test/support/manual.js";
import { recorder } from "../../../../test/support/stage.js";
import { defineHost, fn } from "../../../api/host/index.js";
import { Stage, type StageOptions } from "../../../tools/testing/stage.js";
import { LUA_GAME, LUA_GAME_PRINTS } from "./lua-game.js";
import { gameOf, PROTO } from "./rig.js";

async function start(files: Files, options: Partial<StageOptions> = {}) {
  const [server, bot] = [recorder(), recorder()];
  const stage = new Stage(await gameOf(files), { output: server, network: "120ms", ...options });
  stage.addBot(bot);
  return { stage, server, bot };
}

/** A game whose hero has this definition, and whose client prints its X whenever the server asks. */
const withHero = (definition: string, files: Files = {}): Files => ({
  "shared/hero.lua": `Again = 0 Predict("hero", { Input = "HeroInput", ${definition} })`,
  "server/main.lua": `require("hero")
    function OnPlayerJoin(uid) DS.World:Spawn({ Kind = "hero", Owner = uid, StateType = "Hero" }) end`,
  "client/main.lua": `require("hero")
    Timer.Every(1, function()
      local hero = Client.World:GetEntities()[1]
      print(("%.0f %d"):format(hero.Position.X, Again))
    end)`,
  ...files,
});

const walking = (speed: number, input = "{ x = 1 }") => `Sample = function() return ${input} end,
  Step = function(hero, input, dt, again)
    Again = Again + (again and 1 or 0)
    hero.Position = hero.Position + Vector(input.x * ${speed} * dt, 0, 0)
  end`;

it.each([false, true])("predicts a Lua game in a bot, with datagrams: %s", async (datagrams) => {
  const { stage, server, bot } = await start(LUA_GAME, { network: "wifi", datagrams });
  stage.time.advance(4);
  expect([...bot.printed, ...bot.logs, ...server.logs]).toEqual([LUA_GAME_PRINTS]);
});

it("predicts under `tidewire test`, across a cut", async () => {
  const game = tempFolder({
    ...withHero(walking(6)),
    "proto/game.proto": PROTO,
    "test/hero_spec.lua": `it("is ahead of the server", function()
      local ann, room = Test.Play(), Test.Room()
      local function lead()
        local own = ann:Run(function() return Client.World:GetEntities()[1].Position.X end)
        return own - room:Run(function() return DS.World:GetEntities()[1].Position.X end)
      end
      Wait(2)
      assert.is_true(lead() > 0.3 and lead() < 1)
      assert.are.equal(0, ann:Get("Again"))
      ann:Cut(2)
      Wait(6)
      assert.is_true(lead() > 0.3 and lead() < 1)
    end)`,
  });
  expect(await printedBy(tidewire("test", game, "--network", "120ms"))).toContain("1 passed, 0 failed");
});

it("takes an edit of Step, of the rate and of the input, and the removal of Predict", async () => {
  const { stage, server, bot } = await start(withHero(walking(1)));
  async function gainAfter(files: Files) {
    stage.rooms.reload(await gameOf(files), (problem) => expect(problem).toBeUndefined());
    stage.time.advance(4);
    const [before, after] = bot.printed.slice(-2).map((line) => line.split(" ").map(Number));
    return [after[0] - before[0], after[1] - before[1]];
  }
  stage.time.advance(2.5);
  expect(await gainAfter(withHero(walking(10)))).toEqual([10, 0]);
  expect(await gainAfter(withHero(`Rate = 30, ${walking(20)}`))).toEqual([20, 0]);
  const proto = PROTO.replace("float x = 1;", "sint32 x = 9; string note = 1;");
  expect(
    await gainAfter(withHero(walking(20, '{ x = 2, note = "hi" }'), { "proto/game.proto": proto })),
  ).toEqual([40, 0]);
  expect(
    await gainAfter(withHero("", { "shared/hero.lua": "Again = 0", "proto/game.proto": proto })),
  ).toEqual([0, 0]);
  expect([...server.logs, ...bot.logs]).toEqual([]);
});

it("steps the same input on both ends when the client's protocol is older", async () => {
  const step =
    "Step = function(hero, input, dt, again) Again = Again + (again and 1 or 0) hero:Slide(Vector(input.x * dt, 0, 0)) end";
  const files = withHero(`Sample = function() return { x = 5 } end, ${step}`);
  const newer = PROTO.replace("float x = 1;", "int32 dash = 7; float x = 1;").replace(
    "int32 ammo = 1;",
    "int32 ammo = 1; int32 gold = 9;",
  );
  const [server, bot] = [recorder(), recorder()];
  const main = (files["server/main.lua"] as string).replace('"Hero"', '"Hero", State = { gold = 1 }');
  const stage = new Stage(await gameOf({ ...files, "proto/game.proto": newer, "server/main.lua": main }), {
    output: server,
    network: "120ms",
  });
  stage.addBot(bot, await gameOf(files));
  stage.time.advance(3.1);
  expect([bot.printed.at(-1), ...bot.logs, ...server.logs]).toEqual([expect.stringMatching(/^1[34] 0$/)]);
});

it.each([
  [
    'Input = "Nope", Sample = print, Step = print',
    /hero.lua:1: the protocol has no message Nope to be the input's type/,
  ],
  ["Rate = 0, Sample = print, Step = print", /hero.lua:1: the rate must be from 1 to 240/],
  ["Sample = print", /hero.lua:1: Step must be a function, not nil/],
  ["Step = print, Smaple = print", /hero.lua:1: Predict has no option Smaple/],
])("refuses the definition %s at its line", async (definition, problem) => {
  await expect(start(withHero(definition))).rejects.toThrow(problem);
});

it.each([
  [
    "Sample = function() return { y = 1 } end, Step = function() end",
    /hero.lua:1: Sample has returned a wrong input: HeroInput.y/,
  ],
  [
    "Sample = function(hero) hero:Slide(Vector()) end, Step = function() end",
    /hero.lua:1: a client moves only an entity that it predicts, and only inside/,
  ],
  [
    "Sample = function() end, Step = function() Wait(1) end",
    /hero.lua:1: Wait waits, and cannot do so in a Step or a Sample/,
  ],
  [
    "Sample = function() end, Step = function(hero) hero.State.ammo = 'x' end",
    /hero.lua:1: Step has left a wrong State: Hero.ammo/,
  ],
  [
    "Sample = function() end, Step = function(hero) hero:Slide(Vector(0/0, 0, 0)) end",
    /hero.lua:1: the offset must be three numbers/,
  ],
])("logs the client's mistake in %s, and plays on", async (definition, problem) => {
  const { stage, bot } = await start(withHero(definition));
  stage.time.advance(2.1);
  expect(bot.logs[0]).toMatch(problem);
  expect([bot.logs.length <= 3, bot.printed]).toEqual([true, ["0 0", "0 0"]]);
});

it("enters Lua once for all of a tick's steps, outside dev", async () => {
  const entries: string[] = [];
  const { stage } = await start(withHero(walking(1)), {
    observe: () => ({ onRun: (name) => entries.push(name) }),
  });
  Object.assign(stage.rooms, { isDev: false });
  for (let count = 0; count < 3; count++) stage.addBot(recorder());
  stage.time.advance(1);
  entries.length = 0;
  stage.time.advance(1);
  expect(entries.filter((name) => name === "stepInputs")).toHaveLength(20);
});

it.each([
  ["a function", 'function Predict() return "own" end print(Predict())', undefined],
  [
    "a table",
    'Predict = Predict or {} function Predict.next() return "own" end print(Predict.next())',
    undefined,
  ],
  [
    "a host's function",
    "print(Predict())",
    defineHost({ expose: { Predict: fn([], "string", () => "own") } }),
  ],
])("leaves the name Predict to a game that has %s of that name", async (_, code, serverHost) => {
  const { server } = await start({ "server/main.lua": code, "client/main.lua": "" }, { serverHost });
  expect([...server.printed, ...server.logs]).toEqual(["own"]);
});

it("loses only the step that runs away", async () => {
  const step =
    "Step = function(hero, input) while DS and input.x == 5 do end if DS and input.x > 0 then Seen = (Seen or 0) + 1 end end";
  const files = withHero(
    `Sample = function() Count = (Count or 0) + 1 return { x = Count <= 10 and Count or 0 } end, ${step}`,
  );
  const main = `${files["server/main.lua"] as string} Timer.After(2, function() print(Seen) end)`;
  const { stage, server } = await start({
    ...files,
    "server/main.lua": main,
    "tidewire.json": '{ "limits": { "runSeconds": 0.05 } }',
  });
  stage.time.advance(2.1);
  expect([server.printed, server.logs[0]]).toEqual([
    ["9"],
    expect.stringMatching(/hero.lua:1: the script has run for too long/),
  ]);
});

it("plays the game of the docs' page", async () => {
  const [hero, main] = blocks("docs/prediction.md", "lua");
  const { stage, server, bot } = await start({
    "proto/game.proto": `syntax = "proto3"; ${blocks("docs/prediction.md", "proto")[0]} message Packet { oneof payload { Hero news = 1; } }`,
    "shared/hero.lua": hero,
    "server/main.lua": `${main}
      function OnStart() DS.World:Spawn({ Kind = "dummy", Position = Vector(0, 0, 20), Radius = 0.4, StateType = "Hero" }) end`,
    "client/main.lua": `View = { Input = function() return { z = 1, fire = true } end }
      require("hero")
      Timer.After(2, function() print(Client.World:GetEntities("dummy")[1].State.health < -4, Client.World:GetEntities("hero")[1].Position.Z > 9) end)`,
  });
  stage.time.advance(2.1);
  expect([...bot.printed, ...bot.logs, ...server.logs]).toEqual(["true\ttrue"]);
});

it("rounds a float between steps, also in a message inside one of its own type", async () => {
  const { stage, server, bot } = await start({
    "proto/game.proto": `syntax = "proto3"; message Input {} message Link { Link next = 1; float length = 2; }
      message Packet { oneof payload { Link news = 1; } }`,
    "shared/chain.lua": `Predict("chain", { Input = "Input", Sample = function() end, Step = function(chain)
        local link = chain.State.next.next
        link.length = link.length + 0.1
      end })`,
    "server/main.lua": `require("chain")
      function OnPlayerJoin(uid)
        DS.World:Spawn({ Kind = "chain", Owner = uid, StateType = "Link", State = { next = { next = {} } } })
      end
      Timer.After(2, function()
        local length, rounded = DS.World:GetEntities()[1].State.next.next.length, 0
        while rounded + 0.1 < length - 0.05 do rounded = string.unpack("f", string.pack("f", rounded + 0.1)) end
        print(length > 5, length == rounded + 0.1)
      end)`,
    "client/main.lua": 'require("chain")',
  });
  stage.time.advance(2.1);
  expect([...server.printed, ...bot.logs, ...server.logs]).toEqual(["true\ttrue"]);
});
