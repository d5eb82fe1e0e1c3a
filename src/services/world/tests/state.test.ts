import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import type { AnyState } from "../../../core/js/typed.js";
import { Random } from "../../../core/sim/random.js";
import type { GameRoom } from "../../../server/index.js";
import type { Files } from "../../../../test/support/games.js";
import { gameOf, PROTO, worldStage } from "./games.js";

const WIDE = `syntax = "proto2"; package game;
  enum Mood { CALM = 0; ANGRY = 1; }
  message Tree { optional Tree child = 1; required int32 id = 2; }
  message Hero {
    optional int32 health = 1 [default = 100]; optional Mood mood = 2; optional bool ready = 3; optional string name = 4;
    optional uint64 big = 5; optional Tree tree = 6; map<int32, string> ranks = 7; repeated string notes = 8;
    oneof action { string say = 9; bool wait = 10; } optional float share = 11;
  }
  message Packet { oneof payload { Hero news = 1; } }`;

const SMALL_LIMITS = { "tidewire.json": '{ "limits": { "downBytes": 2000, "depth": 5 } }' };

/** Runs the body with `hero` and its state `s`, and returns what it prints. `try` prints an error. */
async function inLua(body: string, files: Files = {}) {
  const { stage, server } = await worldStage({
    "server/main.lua": `local function try(fn) print((select(2, pcall(fn)))) end
      function OnStart() local hero = DS.World:Spawn({ Kind = "hero", StateType = "Hero" }) local s = hero.State
      ${body}
      end`,
    ...files,
  });
  await stage.advance(0.2);
  expect(server.logs).toEqual([]);
  return server.printed;
}

async function inTypeScript(files: Files = {}) {
  let room!: GameRoom;
  const { stage } = await worldStage(files, { room: (given) => ((room = given), {}) });
  const hero = room.world.spawn({ kind: "hero", stateType: "Hero" });
  return { stage, room, hero, s: hero.state };
}

describe("in Lua", () => {
  it("acts as plain tables do under random changes, and clients see the same", async () => {
    const { stage, server, addBot } = await worldStage({
      "server/model.lua": readFileSync(new URL("state_model.lua", import.meta.url), "utf8"),
      "server/main.lua": `function OnPlayerJoin(uid) Async(function()
        local hero = DS.World:Spawn({ Kind = "hero", StateType = "Hero" })
        for seed = 1, 30 do
          local change = require("model")(hero, seed)
          for _ = 1, 8 do
            local plain = change(math.random(20))
            Wait(0.1)
            print(Json.Encode(plain), Json.Encode(plain))
            DS.Network:SendMessage(uid, MessageEnum.E_NEWS, hero.State)
          end
        end
      end) end`,
      "client/main.lua": `Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, message)
        print(Json.Encode(message), Json.Encode(Client.World:Find(1).State))
      end)`,
    });
    const bot = addBot();
    await stage.advance(26);
    expect([server.logs, bot.logs, server.printed.length]).toEqual([[], [], 240]);
    expect(bot.printed).toEqual(server.printed);
  });

  it("encodes no more than each assignment assigns, and a changed field once a tick", async () => {
    const calls: string[] = [];
    const { stage, server } = await worldStage(
      {
        "server/main.lua": `function OnPlayerJoin()
          local s = DS.World:Spawn({ Kind = "hero", StateType = "Hero" }).State
          for n = 1, 1000 do table.insert(s.items, { count = n * 7919 % 1000 }) end
          table.sort(s.items, function(a, b) return a.count < b.count end)
          for n = 1, 1000 do s.health, s.items[n].count = n, s.items[n].count + 1 end
          for _ = 1, 10 do table.remove(s.items, 1) end
          print(#s.items, s.items[1].count, s.items[990].count)
        end`,
      },
      { observe: () => ({ onCall: (name) => calls.push(name) }) },
    );
    stage.addClient();
    await stage.advance(1);
    expect([server.logs, server.printed]).toEqual([[], ["990\t11\t1000"]]);
    const count = (name: string) => calls.filter((call) => call === `world.${name}`).length;
    expect(["checkField", "encodeField", "measureState", "assignState"].map(count)).toEqual([1000, 2, 0, 0]);
  });

  it("copies a table that stays where it is, and says so if a held table has been left behind", async () => {
    const printed = await inLua(`local outside = { name = "a" }
      s.items = { outside, outside }
      s.weapon = s.items[1]
      s.items[3] = s.items[2]
      outside.count, s.weapon.count, s.items[3].count = 1, 2, 3
      print(s.items[1].count, s.items[2].count, s.items[3].count, s.weapon.count)
      local held = s.items[3]
      s.slots.head = held
      local copy = s.slots.head
      table.remove(s.items)
      copy.count = 4
      try(function() held.count = 5 end)
      print(s.slots.head.count)
      local other = DS.World:Spawn({ Kind = "hero", StateType = "Hero" }).State
      held = table.remove(s.items)
      table.insert(other.items, held)
      held.count = 6
      print(other.items[1].count, other.items[1] == held)`);
    expect(printed).toEqual([
      "0\t0\t3\t2",
      expect.stringMatching(/^server.main.lua:14: .*has been moved/),
      "4",
      "6\ttrue",
    ]);
  });

  it("follows proto2's presence, enums, oneofs and maps", async () => {
    const printed = await inLua(
      `s.health, s.mood, s.ready, s.big, s.share = 1, 1, false, -1, 0.1
      s.health, s.ranks[1], s.ranks[5.0], s.action = nil, "a", "b", "wait"
      print(s.health, s.mood, s.ready, s.big, s.share, #s.ranks, s.ranks[5], s.action, s.wait)
      s.action, s.ready = nil, nil
      s.tree = { id = 1, child = { id = 2 } }
      local child = s.tree.child
      s.tree = child
      child.child = child
      print(s.action, s.wait, s.ready, Json.Encode(s.tree))
      s.say = "hello"
      for _, code in ipairs({ "s.wait = true", "s.mood = 7", "s.tree.child.id = nil", "s.name = '\\\\xff'",
        "s.ranks.x = 'a'", "s.ranks[2] = 2", "s.notes = s.ranks", "s.notes = s.tree", "s.action = 'run'", "s.share = 1e39" }) do
        try(load(code, "=code", "t", { s = s }))
      end`,
      { "proto/game.proto": WIDE },
    );
    expect(printed.slice(0, 2)).toEqual([
      "100\tANGRY\tfalse\t-1\t0.1\t1\tb\twait\tfalse",
      'nil\tnil\tnil\t{"child":{"id":2},"id":2}',
    ]);
    expect(printed.slice(2).map((line) => /^code:1: game\.Hero(\S+): \S+ \S+/.exec(line)?.[1])).toEqual([
      ".action",
      ".mood",
      ".tree.child.id",
      ".name",
      '.ranks["x"]',
      ".ranks[2]",
      ".notes[2]",
      ".notes[1]",
      ".action",
      ".share",
    ]);
  });

  it("refuses the assignment that passes a limit, and can still shrink", async () => {
    const printed = await inLua(
      `s.notes = { "short" }
      try(function() while true do table.insert(s.notes, 2, ("x"):rep(97)) end end)
      table.remove(s.notes, 1)
      print(#s.notes)
      s.notes = nil
      s.tree = { id = 1 }
      local tree = s.tree
      try(function() while true do tree.child = { id = tree.id + 1 } tree = tree.child end end)
      print(tree.id)`,
      { "proto/game.proto": WIDE, ...SMALL_LIMITS },
    );
    const refusal = (line: number) =>
      expect.stringMatching(`^server/main.lua:${line}: .*limit of 2000 bytes`);
    expect(printed).toEqual([refusal(4), "20", refusal(10), "5"]);
  });

  it("leaves the raw functions as they are for other tables, and lets a state be copied and shown", async () => {
    const printed =
      await inLua(`local t = setmetatable({ 1 }, { __index = function() return 2 end, __newindex = error })
      print(rawget(t, 2), rawlen(rawset(t, 2, 5)), rawlen("abc"), next(t, 1))
      try(function() next(nil) end)
      s.items = { { name = "a" } }
      local copy = setmetatable({}, getmetatable(s.items))
      copy[2] = 1
      print(copy[2], Log.Dump(s.items))`);
    expect(printed).toEqual([
      "nil\t2\t3\t2\t5",
      "server/main.lua:5: bad argument #1 to 'next' (table expected, got nil)",
      '1\t{ { count = 0, name = "a", tags = {} } }',
    ]);
  });

  it("takes this tick's assignments through a reload, and refuses a table whose field is gone", async () => {
    const files = {
      "server/main.lua": `function OnStart()
        State = DS.World:Spawn({ Kind = "hero", StateType = "Hero", State = { weapon = {}, items = { {} } } }).State
        Weapon, Item, State.friend = State.weapon, State.items[1], 2
        Timer.After(1, function()
          Item.count = 3
          print(State.mana, State.items[1].count, pcall(function() Weapon.count = 1 end))
        end)
      end`,
    };
    const { stage, server } = await worldStage(files);
    const proto = PROTO.replace("int32 friend", "int32 mana").replace("Item weapon", "Item tool");
    stage.rooms.reload(gameOf({ ...files, "proto/game.proto": proto }), () => undefined);
    await stage.advance(2);
    expect(server.printed).toEqual([
      expect.stringMatching(/^2\t3\tfalse\t.*a reload has renamed or removed/),
    ]);
  });
});

describe("in TypeScript", () => {
  type Change = (s: AnyState, held: AnyState[], i: number, j: number, name: string) => unknown;
  const item = (name: string) => ({ name, count: 0, tags: ["new"] });
  const CHANGES: Change[] = [
    (s, _, _i, _j, name) => s.items.push(item(name), item(`${name}+`)),
    (s, _, _i, _j, name) => s.items.unshift(item(name)),
    (s, held, i, j, name) => held.push(...s.items.splice(-i, j % 3, item(name), item(`${name}+`))),
    (s, held) => held.push(s.items.pop(), s.items.shift()),
    (s, held, i) => held.push(s.items[i], s.weapon, ...s.slots.values()),
    (s) => s.items.sort((first: AnyState, second: AnyState) => (first.name < second.name ? -1 : 1)).length,
    (s) => s.items.reverse().length,
    (s, _, i, j) => void ([s.items[i], s.items[j]] = [s.items[j], s.items[i]]),
    (s, _, i) => void ([s.weapon, s.items[i]] = [s.items[i], s.weapon]),
    (s, _, i, j) => s.items.splice(j, 0, ...s.items.splice(i, 1)).length,
    (s, _, i) => void (s.items = s.items.filter((_item: unknown, index: number) => index !== i)),
    (s, _, i, j) => (s.slots.set(`slot ${j % 3}`, s.items[i]), s.items.splice(i, 1).length),
    (s, _, i) => s.slots.delete(`slot ${i % 3}`),
    (s, _, i) => Array.prototype.splice.call(s.items, i, 1).length,
    (s, _, i) => (s.items.length -= i % 2),
    (s, _, i, j, name) => (s.items[i].tags.push(name), (s.health = s.items[j].tags.join().length)),
    (s, _, i) => (s.weights.push(i, 0.5), s.weights.copyWithin(0, 1).fill(i, -1).length),
    (_, held, i) => held.slice(-9).map((each) => (each.count += i)),
  ];
  const MISTAKES: ((s: AnyState) => unknown)[] = [
    (s) => s.items.splice(0, 1, item("right"), { cuont: 1 }),
    (s) => (s.items[s.items.length + 1] = item("far")),
    (s) => delete s.items[0],
    (s) => s.items.length++,
    (s) => (s.slots.head = item("no entry")),
    (s) => Object.defineProperty(s, "health", { value: 1 }),
  ];

  it("acts as plain objects do under random changes, and clients see the same", async () => {
    const { stage, hero, s } = await inTypeScript();
    const client = stage.addClient();
    for (let seed = 1; seed <= 20; seed++) {
      const random = new Random(seed);
      const below = (limit: number) => Math.floor(random.uniform(0, limit));
      const plain: AnyState = {
        health: 0,
        friend: 0,
        weapon: item("fist"),
        items: [],
        slots: new Map(),
        weights: [],
      };
      const held: AnyState[][] = [[], []];
      hero.state = plain;
      for (let step = 0; step < 100; step++) {
        const { length } = plain.items;
        const change = CHANGES[length < 3 ? 0 : below(CHANGES.length)];
        const args = [below(length), below(length), `${below(1000)} ${step}`] as const;
        const results = [plain, s].map((side, index) => change(side, held[index], ...args));
        expect(results[1], `seed ${seed}: ${String(change)}`).toEqual(results[0]);
        const mistake = MISTAKES[plain.items.length > 1 ? below(MISTAKES.length) : 0];
        expect(() => mistake(s)).toThrow(/game.Hero/);
        if (step % 25 !== 24) continue;
        await stage.advance(0.2);
        expect([client.world.find(hero.id)!.state, held[1]], `seed ${seed}`).toEqual([plain, held[0]]);
        expect({ ...s, slots: new Map(s.slots) }).toEqual(plain);
      }
    }
  });

  it("builds and sorts a list that would take minutes if each change checked all of it", async () => {
    const { s, stage } = await inTypeScript();
    const client = stage.addClient();
    for (let n = 0; n < 20_000; n++) s.items.push({ count: (n * 7919) % 20_000 });
    s.items.sort((first: AnyState, second: AnyState) => first.count - second.count);
    await stage.advance(0.5);
    expect(client.world.find(1)!.state.items.map(({ count }: AnyState) => count)).toEqual([
      ...Array(20_000).keys(),
    ]);
  });

  it("follows proto2's presence, oneofs and the limits", async () => {
    const { s } = await inTypeScript({ "proto/game.proto": WIDE, ...SMALL_LIMITS });
    Object.assign(s, { health: 1, mood: 1, big: 5, action: "wait", tree: { id: 1 } });
    delete s.health;
    expect([s.health, s.mood, s.big, s.wait]).toEqual([100, "ANGRY", 5n, false]);
    expect(() => (s.say = "a")).toThrow('game.Hero.action: "wait" and "say" are both set');
    expect(() => delete s.tree.id).toThrow("game.Hero.tree.id: this required field is missing");
    expect(() => s.ranks.set(1, 2)).toThrow("game.Hero.ranks[1]: expected a string");
    s.wait = undefined;
    expect(Object.keys(s)).not.toContain("action");
    expect(() => {
      for (;;) s.notes.push("x".repeat(97));
    }).toThrow("limit of 2000 bytes");
    expect(s.notes.length).toBe(20);
  });
});
