import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { withLevels } from "../game-levels.js";
import { type Files, ROOT } from "../../../../test/support/games.js";
import { FLOOR, gameOf, PROTO, worldStage } from "./games.js";

const WATCHER = `
  function OnEntityAdded(e) print("added", e.Id, e.Kind, Json.Encode(e.State or {})) end
  function OnEntityChanged(e) print("changed", e.Id, Json.Encode(e.State)) end
  function OnEntityRemoved(e) print("removed", e.Id, e.Position.X, Client.World:Find(e.Id)) end
  function OnDisconnect() print("out", #Client.World:GetEntities()) end`;

/** Runs the body as the server's `OnStart`, with `hero` spawned, and returns what it prints. */
async function onServer(body: string, files: Files = {}, seconds = 0) {
  const { stage, server } = await worldStage({
    "server/main.lua": `local function try(fn) print((select(2, pcall(fn)))) end
      function OnStart() local hero = DS.World:Spawn({ Kind = "hero", Speed = 4, StateType = "Hero" })
      ${body}
      end`,
    ...files,
  });
  await stage.advance(seconds);
  expect(server.logs).toEqual([]);
  return server.printed;
}

it("takes a point from any table that has the numbers, itself or through its metatable", async () => {
  const printed = await onServer(`local wide = { X = -1, Y = 2.5, Z = 3 }
    for index = 1, 100 do wide["key" .. index] = index end
    hero.Position = wide print(hero.Position)
    hero.Position = setmetatable({ X = 4 }, { __index = wide }) print(hero.Position)
    wide.Z = nil try(function() hero:Slide(wide) end)`);
  expect(printed).toEqual([
    "Vector(-1.0, 2.5, 3.0)",
    "Vector(4.0, 2.5, 3.0)",
    expect.stringMatching(/^server\/main.lua:7: the offset must be a Vector/),
  ]);
});

describe("state", () => {
  it.each([
    ["hero.State.helth = 1", /game.Hero.helth: .*no such field.*health/],
    ["hero.State.health = 'x'", /game.Hero.health: expected/],
    ["hero.State.weapon = { count = 1.5 }", /game.Hero.weapon.count: expected/],
    ["hero.State.items[2] = {}", /game.Hero.items\[1\]: this item is missing/],
    ["local loop = {} loop.tags = loop hero.State.weapon = loop", /game.Hero.weapon.tags/],
    ["hero.State[nil] = 1", /:3: table index is nil$/],
    ["hero.State.slots[0 / 0] = {}", /:3: table index is NaN$/],
    ["hero[nil] = 1", /:3: table index is nil$/],
    ["hero.State = { nope = 1 }", /game.Hero.nope/],
  ])("refuses %s on its line, and changes nothing", async (code, problem) => {
    const [error, state] = await onServer(`try(function() ${code} end) print(Json.Encode(hero.State))`);
    expect(error).toMatch(/^server\/main.lua:3: /);
    expect(error).toMatch(problem);
    expect(JSON.parse(state)).toMatchObject({ health: 0, friend: 0 });
    expect(state).not.toMatch(/helth|weapon|nope|count/);
  });

  it("sends changes at any depth, and keeps a held part through a rearranged list", async () => {
    const { stage, server } = await worldStage({
      "server/main.lua": `function OnPlayerJoin()
        local state = DS.World:Spawn({ Kind = "hero", StateType = "Hero", State = { health = 3, song = "la" } }).State
        Timer.After(0.5, function()
          state.weapon = { name = "bow" }
          state.weapon.count = state.weapon.count + 2
          table.insert(state.weapon.tags, "old")
          for _, name in ipairs({ "c", "a", "b" }) do table.insert(state.items, { name = name }) end
          local held = state.items[3]
          table.remove(state.items, 1)
          table.sort(state.items, function(a, b) return a.name > b.name end)
          held.count = 7
          state.slots.head = { name = "hat" }
          state.health, state.song = nil, nil
          state.rage = 1
          print(state.health, state.mood)
        end)
      end`,
    });
    const seen: unknown[] = [];
    stage.addClient({ onEntityChanged: (entity) => seen.push(entity.state) });
    await stage.advance(1);
    expect([server.logs, server.printed]).toEqual([[], ["0\trage"]]);
    expect(seen).toEqual([
      {
        health: 0,
        weapon: { name: "bow", count: 2, tags: ["old"] },
        items: [
          { name: "b", count: 7, tags: [] },
          { name: "a", count: 0, tags: [] },
        ],
        slots: new Map([["head", { name: "hat", count: 0, tags: [] }]]),
        friend: 0,
        mood: "rage",
        rage: 1,
        weights: [],
      },
    ]);
  });

  it.each([
    ["state.weapon = state.items[1] state.weapon.count = 9", "9 1 2"],
    ["state.items[2] = state.weapon state.items[2].count = 9", "0 1 9"],
    ["state.items[2] = state.items[1] state.items[2].count = 9", "0 1 9"],
    ["state.items = { state.weapon, state.weapon } state.items[1].count = 9", "0 9 0"],
    ["local items = state.items state.items = items items[1].count = 9", "0 9 2"],
    ["local a = state.items[1] state.items[1], state.items[2] = state.items[2], a a.count = 9", "0 2 9"],
  ])("keeps its own parts apart after %s", async (code, counts) => {
    const printed = await onServer(`local state = hero.State
      state.weapon, state.items = {}, { { count = 1 }, { count = 2 } }
      ${code}
      print(("%d %d %d"):format(state.weapon.count, state.items[1].count, state.items[2].count))`);
    expect(printed).toEqual([counts]);
  });

  it("keeps two entities apart when one table is assigned into both, for an early and a late client", async () => {
    const { stage, server } = await worldStage({
      "server/main.lua": `function OnStart()
        local a, b, c = DS.World:Spawn({ Kind = "a", StateType = "Hero" }), DS.World:Spawn({ Kind = "b", StateType = "Hero" }),
          DS.World:Spawn({ Kind = "c", StateType = "Hero" })
        local sword = { name = "sword" }
        a.State.weapon, b.State.weapon = sword, sword
        c.State.weapon = b.State.weapon
        Timer.After(0.5, function()
          a.State.weapon = { name = "axe" }
          c.State.weapon.name = "club"
          sword.name = "stick"
          b.State.health = 1
        end)
      end`,
    });
    const early = stage.addClient();
    await stage.advance(1);
    const late = stage.addClient();
    await stage.advance(1);
    expect(server.logs).toEqual([]);
    for (const { world } of [early, late]) {
      expect(world.entities().map(({ state }) => state.weapon.name)).toEqual(["axe", "sword", "club"]);
    }
  });
});

describe("mistakes", () => {
  it.each([
    ["DS.World:Spawn({ Kind = 'a', Positon = Vector() })", /Spawn has no option Positon; it has .*Position/],
    ["DS.World:Spawn({})", /Kind must be a string/],
    ["DS.World:Spawn({ Kind = 'a', StateType = 'Herro' })", /no message Herro.*Hero/],
    ["DS.World:Spawn({ Kind = 'a', State = {} })", /needs a StateType/],
    ["DS.World:Spawn({ Kind = 'a', Owner = 1.5 })", /owner must be a player's UID/],
    ["DS.World:Spawn({ Kind = 'a', Position = Vector(0, 0 / 0, 0) })", /position must be three numbers.*NaN/],
    ["hero.Position = { X = 1, Y = 2 }", /X, Y and Z/],
    ["hero.Heading = math.huge", /heading must be a finite number/],
    ["hero.Speed = -1", /speed must be 0 or more/],
    ["hero.Id = 2", /Id cannot be changed/],
    ["hero.Stop()", /with a colon/],
    ["hero:MoveTo(Vector())", /world\.level/],
    ["DS.World:FindPath(Vector(), Vector())", /world\.level/],
    ["local state = hero.State hero:Destroy() state.health = 1", /entity 1 \(hero\) has been destroyed/],
    ["hero:Destroy() hero:Teleport(Vector())", /has been destroyed/],
  ])("names the line of %s", async (code, problem) => {
    const [error, others] = await onServer(`try(function() ${code} end) print(DS.World:Find(2))`);
    expect(error).toMatch(/^server\/main.lua:3: /);
    expect(error).toMatch(problem);
    expect(others).toBe("nil");
  });
});

it("lets a destroyed entity be read", async () => {
  const printed = await onServer(`hero.Position, hero.State.health, hero.mine = Vector(1, 2, 3), 5, "x"
    hero:Destroy() hero:Destroy() hero:Stop()
    print(hero:IsValid(), hero:IsMoving(), #hero:GetPath(), hero.Position.Z, hero.State.health, hero.mine, DS.World:Find(1))`);
  expect(printed).toEqual(["false\tfalse\t0\t3.0\t5\tx\tnil"]);
});

it("finds entities by kind and by distance", async () => {
  const printed = await onServer(`
    for _, x in ipairs({ 70, -3, 2, 500 }) do DS.World:Spawn({ Kind = "coin", Position = Vector(x, 0, 0) }) end
    local function ids(list) for index, entity in ipairs(list) do list[index] = entity.Id end return table.concat(list, " ") end
    print(ids(DS.World:FindWithin(Vector(), 70)), ids(DS.World:FindWithin(Vector(), 3, "coin")))
    DS.World:Find(3):Destroy()
    print(ids(DS.World:GetEntities("coin")), ids(DS.World:FindWithin(Vector(), 1e300)))`);
  expect(printed).toEqual(["1 4 3 2\t4 3", "2 4 5\t1 4 2 5"]);
});

it("tells a Lua client of each entity, and removes all before the session's end is told", async () => {
  const { stage, server, addBot } = await worldStage({
    "client/main.lua": WATCHER,
    "server/main.lua": `function OnPlayerJoin(uid)
      local coin = DS.World:Spawn({ Kind = "coin", Position = Vector(1.5, 0, 0) })
      local key = DS.World:Spawn({ Kind = "key", StateType = "Item", State = { tags = { "a" } } })
      Timer.After(0.5, function() key.State.count = 2 key.Position = Vector(4, 0, 0) coin:Destroy() end)
      Timer.After(1, function() key.State.count = 2 end)
      Timer.After(2, function() DS:Kick(uid) end)
    end`,
  });
  const bot = addBot();
  await stage.advance(3);
  expect([server.logs, bot.printed]).toEqual([
    [],
    [
      "added\t1\tcoin\t{}",
      'added\t2\tkey\t{"count":0,"name":"","tags":["a"]}',
      "removed\t1\t1.5\tnil",
      'changed\t2\t{"count":2,"name":"","tags":["a"]}',
      "removed\t2\t4.0\tnil",
      "out\t0",
    ],
  ]);
});

it("refuses a reload that would spawn again, and keeps entities through one that does not", async () => {
  const script = (top: string, health: number) => ({
    "server/main.lua": `${top}
      function OnStart() Hero = DS.World:Spawn({ Kind = "hero", StateType = "Hero" }) end
      function Update() Hero.State.health = ${health} end`,
  });
  const { stage, server } = await worldStage(script("", 1));
  const client = stage.addClient();
  const problems: unknown[] = [];
  for (const files of [script("DS.World:Spawn({ Kind = 'extra' })", 2), script("", 3)]) {
    stage.rooms.reload(gameOf(files), (problem) => problems.push(problem));
    await stage.advance(0.5);
  }
  expect(problems).toEqual([expect.stringContaining("DS.World:Spawn acts outside Lua"), undefined]);
  expect(client.world.entities().map(({ kind, state }) => [kind, state.health])).toEqual([["hero", 3]]);
  expect(server.logs.filter((line) => !/reload/i.test(line))).toEqual([]);
});

it.each([
  ["removed", "", "nil"],
  ["added", "int32 friend = 5; int32 mana = 9;", "0"],
  ["renamed", "int32 mana = 5;", "2"],
])("goes on with a state after a reload has %s a field", async (_, fields, mana) => {
  const files = {
    "server/main.lua": `function OnStart()
      local state = DS.World:Spawn({ Kind = "hero", StateType = "Hero", State = { friend = 2, weapon = {} } }).State
      local weapon = state.weapon
      Timer.After(1, function() print(state.mana) weapon.count = 7 end)
    end`,
  };
  const { stage, server } = await worldStage(files);
  const client = stage.addClient();
  await stage.advance(0.5);
  const proto = PROTO.replace("int32 friend = 5;", fields);
  stage.rooms.reload(gameOf({ ...files, "proto/game.proto": proto }), () => undefined);
  await stage.advance(1);
  expect(server.logs.filter((line) => !/reload/i.test(line))).toEqual([]);
  expect([server.printed, client.world.entities()[0].state.weapon.count]).toEqual([[mana], 7]);
});

it("matches a state's numbers by field number after a reload, and keeps a float as it was assigned", async () => {
  const files = {
    "server/main.lua": `function OnStart()
      local state = DS.World:Spawn({ Kind = "hero", StateType = "Hero", State = { friend = 2 } }).State
      state.weights = { 0.1 }
      Timer.After(1, function() print(state.mana, state.friend, state.weights[1]) end)
    end`,
  };
  const { stage, server } = await worldStage(files);
  stage.addClient();
  await stage.advance(0.5);
  const proto = PROTO.replace("int32 friend = 5;", "int32 mana = 5; int32 friend = 9;");
  stage.rooms.reload(gameOf({ ...files, "proto/game.proto": proto }), () => undefined);
  await stage.advance(1);
  expect(server.printed).toEqual(["2\t0\t0.1"]);
});

it("gives a Lua client's states a new field once it has taken the edit", async () => {
  const files = {
    "client/main.lua": `Timer.After(2, function() print(Client.World:Find(1).State.mana) end)
      function OnEntityChanged(e) print("changed", e.State.mana) end`,
    "server/main.lua": "function OnStart() DS.World:Spawn({ Kind = 'hero', StateType = 'Hero' }) end",
  };
  const { stage, addBot } = await worldStage(files);
  const bot = addBot();
  await stage.advance(0.5);
  const proto = PROTO.replace("int32 friend = 5;", "int32 friend = 5; int32 mana = 9;");
  stage.rooms.reload(gameOf({ ...files, "proto/game.proto": proto }), () => undefined);
  await stage.advance(2);
  expect(bot.printed).toEqual(["changed\t0", "0"]);
});

it("shows OnReload the level of its edit, and keeps the old one if the edit is refused", async () => {
  const main = `function OnReload() print(("%.1f"):format(DS.World:NearestPoint(Vector()).Y)) end
    Timer.After(1, OnReload)`;
  const { stage, server } = await worldStage({ ...FLOOR, "server/main.lua": main });
  const raised = { ...FLOOR, "assets/floor.obj": FLOOR["assets/floor.obj"].replaceAll(" 0 ", " 1 ") };
  for (const code of ["error()", main]) {
    const game = await withLevels(gameOf({ ...raised, "server/main.lua": code }), undefined, () => undefined);
    stage.rooms.reload(game, () => undefined);
    await stage.advance(2);
  }
  expect(server.printed).toEqual(["0.0", "1.0"]);
});

it("reads a request whole while a finalizer assigns a state", async () => {
  const { stage, server } = await worldStage({
    "proto/game.proto": PROTO.replace("Hero news = 1;", "Hero ask = 1;"),
    "server/main.lua": `function OnPlayerJoin()
        Hero = DS.World:Spawn({ Kind = "hero", StateType = "Hero" })
        collectgarbage("generational")
        setmetatable({}, { __gc = function() Hero.State.weapon = { name = "bow" } end })
      end
      DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, message)
        print(#message.items, message.items[900].name, Hero.State.weapon.name, Hero.State.weapon.count)
      end)`,
  });
  const client = stage.addClient();
  await stage.advance(1);
  client.send("E_ASK", { items: Array.from({ length: 900 }, (_, n) => ({ name: `item ${n + 1}` })) });
  await stage.advance(1);
  expect([server.printed, server.logs]).toEqual([["900\titem 900\tbow\t0"], []]);
});

it("takes another entity's state, or a part of one, as a whole state", async () => {
  const printed = await onServer(`hero.State = { health = 3, weapon = { name = "bow" }, weights = { 1, 2 } }
    local twin = DS.World:Spawn({ Kind = "twin", StateType = "Hero", State = hero.State })
    local heir = DS.World:Spawn({ Kind = "heir", StateType = "Hero" })
    heir.State = { weapon = hero.State.weapon, weights = hero.State.weights }
    hero.State = hero.State
    for _, each in ipairs({ hero, twin, heir }) do
      print(each.State.health, each.State.weapon.name, #each.State.weights)
    end`);
  expect(printed).toEqual(["3\tbow\t2", "3\tbow\t2", "0\tbow\t2"]);
});

it("names the line on which a client gives an entity the key nil", async () => {
  const { stage, addBot } = await worldStage({
    "client/main.lua": "function OnEntityAdded(e) print((select(2, pcall(function() e[nil] = 1 end)))) end",
    "server/main.lua": "function OnStart() DS.World:Spawn({ Kind = 'coin' }) end",
  });
  const bot = addBot();
  await stage.advance(1);
  expect(bot.printed).toEqual(["client/main.lua:1: table index is nil"]);
});

describe("with a level", () => {
  it("ends each move once, and never from inside the call", async () => {
    const printed = await onServer(
      `local function report(name) return function(result) print(name, result) end end
      local function walker(x) return DS.World:Spawn({ Kind = "a", Speed = 4, Position = Vector(x, 0, 10) }) end
      hero:MoveTo(Vector(5, 0, 0), report("replaced"))
      hero:MoveTo(Vector(8, 0, 0), report("walked"), { AcceptanceRadius = 1 })
      local doomed, prey = walker(-5), DS.World:Spawn({ Kind = "prey", Position = Vector(0, 0, -15) })
      doomed:MoveTo(Vector(), report("destroyed"))
      doomed:Destroy()
      walker(0):MoveTo(doomed, report("late"))
      walker(5):MoveTo(prey, report("chase"))
      walker(10):MoveTo(Vector(500, 0, 0), report("far"))
      Timer.After(0.5, function() prey:Destroy() end)
      print("called", hero:IsMoving())`,
      FLOOR,
      5,
    );
    expect(printed[0]).toBe("called\ttrue");
    expect(printed.slice(1).toSorted()).toEqual([
      "chase\tTargetGone",
      "destroyed\tAborted",
      "far\tOffMesh",
      "late\tTargetGone",
      "replaced\tAborted",
      "walked\tArrived",
    ]);
  });

  it("refuses a target with NaN or a missing coordinate, and walks on", async () => {
    const printed = await onServer(
      `hero:MoveTo(Vector(3, 0, 0), function(result) print(result, math.floor(hero.Position.X + 0.5)) end)
      try(function() hero:MoveTo({ X = 0 / 0, Y = 0, Z = 0 }, print) end)
      try(function() hero:MoveTo({ X = 1, Z = 0 }, print) end)`,
      FLOOR,
      3,
    );
    expect(printed).toEqual([
      expect.stringMatching(/:4: .*NaN/),
      expect.stringMatching(/:5: .*X, Y and Z/),
      "Arrived\t3",
    ]);
  });

  it("answers queries, around an obstacle and over a link", async () => {
    const printed = await onServer(
      `local World, west, east = DS.World, Vector(-5, 0, 0), Vector(5, 0, 0)
      local function status() return (select(2, World:FindPath(west, east))) end
      local wall = World:AddObstacle({ Position = Vector(), Size = Vector(1, 2, 50) })
      print(status(), World:Raycast(west, east).X < 0, World:RandomPoint(west, 10).X < 0)
      local link = World:AddLink({ From = Vector(-2, 0, 0), To = Vector(2, 0, 0) })
      print(status())
      link:Remove() wall:Remove() wall:Remove()
      print(status(), World:Raycast(west, east), #World:GetTriangles() % 9, World:NearestPoint(Vector(0, 90, 0)))`,
      FLOOR,
    );
    expect(printed).toEqual(["Partial\ttrue\ttrue", "Complete", "Complete\tnil\t0\tnil"]);
  });

  it("runs the Lua of the world page", async () => {
    const page = readFileSync(join(ROOT, "docs/world.md"), "utf8");
    const [main, client] = [...page.matchAll(/```lua\n(.*?)```/gs)].map(([, code]) => code);
    const { stage, server, addBot } = await worldStage({
      ...FLOOR,
      "server/main.lua": main,
      "client/main.lua": client,
    });
    const bot = addBot();
    await stage.advance(3);
    expect([...server.logs, ...bot.logs]).toEqual([]);
    expect(bot.printed[0]).toBe("hero\t1\t5");
    expect(bot.printed.at(-1)).toMatch(/^3\.0\t2\.0\t0\.9/);
  });
});
