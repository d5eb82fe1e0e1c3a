import { describe, expect, it } from "vitest";
import type { GameRoom } from "../../../server/index.js";
import type { Files } from "../../../../test/support/games.js";
import { gameOf, PROTO, tapSockets, worldStage } from "./games.js";
import { rig } from "./rig.js";

const at = (x: number) => ({ x, y: 0, z: 0 });

/** A Lua room with two players, `a` and `b`, that runs the code which a test gives it. */
async function twoPlayers(setUp = "", files: Files = {}) {
  const scripts = {
    "server/main.lua": `function spawn(kind, x, owner) return DS.World:Spawn({ Kind = kind, Position = Vector(x, 0, 0), Owner = owner }) end
      DS.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, _, message)
        a, b = table.unpack(DS:GetPlayers())
        assert(load(message.song, "=code"))()
      end)
      ${setUp}`,
  };
  const { stage, server } = await worldStage({ ...scripts, ...files });
  const { dial } = stage;
  function addPlayer() {
    stage.dial = dial;
    const received = tapSockets(stage);
    const client = stage.addClient({ log() {} });
    const sees = () =>
      client.world
        .entities()
        .map(({ kind }) => kind)
        .toSorted()
        .join(" ");
    return { client, sees, text: () => Buffer.concat(received).toString("latin1") };
  }
  const [a, b] = [addPlayer(), addPlayer()];
  await stage.advance(0.3);
  /** What it changes has reached the clients two ticks later, so before any search for what is in range is due. */
  async function run(code: string) {
    a.client.send("E_NEWS", { song: code });
    await stage.advance(0.1);
  }
  async function reload(proto: string) {
    stage.rooms.reload(gameOf({ ...scripts, "proto/game.proto": proto }), () => undefined);
    await stage.advance(0.1);
  }
  return { stage, server, a, b, run, reload, addPlayer };
}

describe("a player without an entity", () => {
  it("sees everything until an entity has an owner, and nothing from then on, with one hint", async () => {
    const { server, a, b, run, addPlayer, stage } = await twoPlayers();
    await run('spawn("far", 900)');
    expect([a.sees(), b.sees(), server.logs]).toEqual(["far", "far", []]);
    await run('hero = spawn("hero", 0, a)');
    expect([a.sees(), b.sees()]).toEqual(["hero", ""]);
    await run('hero:Destroy() spawn("chest", 0)');
    const late = addPlayer();
    await stage.advance(1);
    expect([b.text(), late.text()].join()).not.toMatch(/hero|chest/);
    expect(server.logs).toEqual([
      expect.stringMatching(new RegExp(`Player ${b.client.uid} sees no entities.*SetView`)),
    ]);
  });

  it("keeps the view of the entities that it has lost last", async () => {
    const { server, a, run } = await twoPlayers();
    await run(`DS.World:SetView(b, "None")
      own = { spawn("own", 0, a), spawn("own", 200, a), spawn("own", 400, a) }
      spawn("x0", 0) spawn("x200", 200) walker = spawn("x400", 400) own[1]:Destroy()`);
    await run("own[2]:Destroy() own[3]:Destroy()");
    expect(a.sees()).toBe("x200 x400");
    await run('walker.Position = Vector(500, 0, 0) spawn("near", 210) spawn("distant", 300)');
    expect([a.sees(), a.text().includes("distant")]).toEqual(["near x200", false]);
    await run('spawn("own", 0, a)');
    expect([a.sees(), server.logs]).toEqual(["own x0", []]);
  });
});

describe("SetView", () => {
  it("takes a point, an entity, All, None and nil, and always leaves a player its own", async () => {
    const { a, run, stage } = await twoPlayers();
    await run(`spawn("own", 0, a) spawn("x0", 0) spawn("x200", 200) scout = spawn("scout", 400)
      spawn("secret", 0):SetVisibleTo({})`);
    const seen = [];
    for (const view of ["Vector(200, 0, 0)", '"All"', '"None"', "nil", "scout"]) {
      await run(`assert(DS.World:SetView(a, ${view}))`);
      seen.push(a.sees());
    }
    expect(seen).toEqual(["own x200", "own scout x0 x200", "own", "own x0", "own scout"]);
    await run("scout.Position = Vector(210, 0, 0)");
    await stage.advance(0.2);
    expect([a.sees(), a.text().includes("secret")]).toEqual(["own scout x200", false]);
  });

  it.each([
    "DS.World:SetView(a, scout) DS.World:SetView(b, scout) scout:Destroy()",
    "scout:Destroy() DS.World:SetView(a, scout) DS.World:SetView(b, scout)",
  ])("stays where its entity was destroyed, until the player owns one: %s", async (code) => {
    const { a, b, run } = await twoPlayers();
    await run(`spawn("own", 0, a) spawn("x200", 200) scout = spawn("scout", 200) ${code}`);
    expect([a.sees(), b.sees()]).toEqual(["own", "x200"]);
    await run('spawn("new", 400, b)');
    expect(b.sees()).toBe("new");
  });

  it("holds from the first byte when it is called in OnPlayerJoin", async () => {
    const { a, server } = await twoPlayers(`function OnStart() spawn("near", 0) spawn("distant", 200) end
      function OnPlayerJoin(uid) DS.World:SetView(uid, Vector(0, 0, 0)) end`);
    expect([a.sees(), a.text().includes("distant"), server.logs]).toEqual(["near", false, []]);
  });

  it("does not outlast the player's session", () => {
    const { world } = rig({ seesAll: true });
    const sent: number[] = [];
    const hero = world.spawn({ kind: "hero", owner: 1 });
    world.spawn({ kind: "chest" });
    world.replicator.leave(1);
    world.destroy(hero);
    expect(world.scene.setFocus(1, "All")).toBe(false);
    world.join(1, { push: (id) => void sent.push(id), isKeepingUp: () => true, close() {} });
    world.tick(0.05);
    expect(sent).toEqual([]);
  });
});

it("SetVisibleTo shows an entity to its owner and to the listed players in range", async () => {
  const { a, b, run } = await twoPlayers();
  await run('hero = spawn("lurker", 0, a) hero:SetVisibleTo({}) other = spawn("other", 0, b)');
  expect([a.sees(), b.text().includes("lurker")]).toEqual(["lurker other", false]);
  const seen = [];
  for (const code of [
    "hero:SetVisibleTo({ b })",
    "hero:SetVisibleTo({ 5 })",
    "hero:SetVisibleTo(nil)",
    "hero:SetVisibleTo({ b }) other:Teleport(Vector(99, 0, 0))",
  ]) {
    await run(code);
    seen.push(b.sees());
  }
  expect(seen).toEqual(["lurker other", "other", "lurker other", "other"]);
});

describe("OwnerOnly", () => {
  const SPAWN = `spawn("eye", 0, b)
    hero = DS.World:Spawn({ Kind = "hero", Owner = a, StateType = "Hero", OwnerOnly = { "weapon", "mood" },
      State = { health = 5, weapon = { name = "secret1" }, song = "secret2" } })`;

  it("sends its fields to the owner alone, and tells others nothing when they change", async () => {
    const { stage, a, b, run } = await twoPlayers();
    await run(SPAWN);
    await stage.advance(1);
    const before = b.client.world.entities("hero")[0].state;
    await run('hero.State.weapon.name = "secret3"');
    expect(b.client.world.entities("hero")[0].state).toBe(before);
    await run('hero.State = { health = 6, weapon = { name = "secret4" } }');
    expect(a.text().match(/secret\d/g)).toEqual(["secret1", "secret2", "secret3", "secret4"]);
    expect(b.text()).not.toContain("secret");
    const { health, weapon } = b.client.world.entities("hero")[0].state!;
    expect([health, weapon]).toEqual([6, undefined]);
  });

  it("keeps a field hidden when reloads renumber it, rename it, and add to its oneof", async () => {
    const { a, b, run, reload, addPlayer, stage } = await twoPlayers();
    await run(SPAWN);
    await reload(PROTO.replace("weapon = 2", "weapon = 12"));
    await run('hero.State.weapon = { name = "secret3" }');
    await reload(PROTO.replace("weapon = 2", "arms = 12").replace("int32 rage = 7;", "$& string poem = 9;"));
    await run('hero.State.arms.name = "secret4" hero.State.mood = nil hero.State.poem = "secret5"');
    const late = addPlayer();
    await stage.advance(0.3);
    await run('DS.World:SetView(DS:GetPlayers()[3], "All")');
    expect(a.text()).toMatch(/secret3[^]*secret4[^]*secret5/);
    expect([late.sees(), (b.text() + late.text()).includes("secret")]).toEqual(["eye hero", false]);
  });
});

it.each([
  [
    'DS.World:Spawn({ Kind = "a", StateType = "Hero", OwnerOnly = { "helth" } })',
    /no field "helth".*did you mean "health"/,
  ],
  [
    'DS.World:Spawn({ Kind = "a", StateType = "Hero", OwnerOnly = { "weapon.name" } })',
    /only a top-level field/,
  ],
  [
    'DS.World:Spawn({ Kind = "a", StateType = "Hero", OwnerOnly = { health = true } })',
    /OwnerOnly must be a list/,
  ],
  ['DS.World:Spawn({ Kind = "a", OwnerOnly = { "health" } })', /only an entity with a state/],
  ['DS.World:Spawn({ Kind = "a", StateType = "Old", OwnerOnly = { "n" } })', /Old.n is required/],
  ['spawn("a", 0):SetVisibleTo(a)', /must be a table/],
  ['spawn("a", 0):SetVisibleTo({ [a] = true })', /each item of the UIDs must be a number/],
  ['spawn("a", 0):SetVisibleTo({ 0.5 })', /0.5 is not a player's UID/],
  ['local e = spawn("a", 0) e:Destroy() e:SetVisibleTo({})', /has been destroyed/],
  ['DS.World:SetView(a, "all")', /"All" or "None", not "all"/],
  ["DS.World:SetView(a, Vector(0 / 0, 0, 0))", /three numbers/],
])("refuses %s", async (code, problem) => {
  const { server, run } = await twoPlayers("", {
    "proto/old.proto": 'syntax = "proto2"; message Old { required int32 n = 1; }',
  });
  await run(code);
  expect(server.logs[0]).toMatch(problem);
  expect(server.logs[0]).toContain("code:1:");
});

it("has the same calls in TypeScript", async () => {
  let room!: GameRoom;
  const { stage } = await worldStage({}, { room: (given) => void (room = given) });
  const [a, b] = [stage.addClient(), stage.addClient()];
  await stage.advance(0.3);
  const { world } = room;
  const hero = world.spawn({
    kind: "hero",
    owner: a.uid,
    position: at(200),
    stateType: "Hero",
    state: { health: 5, friend: 7 },
    ownerOnly: ["friend"],
  });
  world.spawn({ kind: "trap", position: at(200) }).setVisibleTo(new Set([a.uid]));
  expect([world.setView(b.uid, hero), world.setView(5, "All")]).toEqual([true, false]);
  await stage.advance(0.1);
  const seenBy = ({ world: seen }: typeof a) =>
    seen.entities().map(({ kind, state }) => [kind, state?.friend]);
  expect([seenBy(a), seenBy(b)]).toEqual([
    [
      ["hero", 7],
      ["trap", undefined],
    ],
    [["hero", 0]],
  ]);
  expect(() => hero.setVisibleTo(5 as never)).toThrow("must be a list");
  expect(() => world.spawn({ kind: "a", stateType: "Hero", ownerOnly: "friend" as never })).toThrow(
    "must be a list",
  );
});
