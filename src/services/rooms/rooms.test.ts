import { describe, expect, it } from "vitest";
import { parseSettings } from "../../game/settings.js";
import { fn } from "../../api/host/index.js";
import { guestPassFor, uidOnPass } from "../../server/gateway/passes.js";
import type { Files } from "../../../test/support/games.js";
import { roomOf } from "../../script/host/tests/room.js";
import { blocks, namedScripts } from "../../../test/support/manual.js";
import { floor, objOf } from "../world/tests/levels.js";
import { stageOf } from "../../../test/support/stage.js";
import { worldStage } from "../world/tests/games.js";

const KINDS = {
  match: { entry: "match", capacity: 4 },
  raid: { entry: "match", scriptsOnly: true, emptyTimeout: 5 },
};

function lobbyOf(files: Files = {}) {
  const staged = stageOf({
    "tidewire.json": JSON.stringify({ rooms: KINDS }),
    "server/main.lua": "",
    "server/match.lua": "",
    ...files,
  });
  async function outcome(options: object) {
    const client = staged.stage.addClient(options);
    await staged.stage.advance(0.5);
    return Object.assign(client, {
      outcome: await client.joined.then(
        () => client.room,
        () => client.closed,
      ),
    });
  }
  return { ...staged, outcome };
}

describe("kinds", () => {
  it("seat a hundred simultaneous joins in 25 rooms, and fill a seat that comes free", async () => {
    const { stage, outcome } = lobbyOf();
    const clients = Array.from({ length: 100 }, () => stage.addClient({ kind: "match" }));
    await stage.advance(1);
    expect(stage.rooms.all().map(({ members }) => members.connectedCount)).toEqual([0, ...Array(25).fill(4)]);
    void clients[41].close();
    expect((await outcome({ kind: "match" })).outcome).toBe(clients[41].room);
  });

  it("run their own script, and say why a join is refused", async () => {
    const { server, outcome } = lobbyOf({
      "server/match.lua": "function OnStart(o) print(DS.Kind, DS.Room, next(o)) end",
    });
    for (let seat = 0; seat < 4; seat++) await outcome({ room: "a", kind: "match" });
    const wishes = [
      { room: "a" },
      { kind: "mach" },
      { kind: "constructor" },
      { kind: "match", room: "main" },
    ];
    const outcomes = [];
    for (const wish of [...wishes, { kind: "raid" }, { kind: "raid", room: "b" }, { room: "match~guess" }])
      outcomes.push((await outcome(wish)).outcome);
    expect(server.printed).toEqual(["match\ta\tnil"]);
    expect(outcomes).toEqual([
      "the room is full",
      expect.stringMatching(/no kind of room "mach".*match/),
      expect.stringMatching(/no kind of room "constructor"/),
      'the room is of the kind "main"',
      "no room of this kind has a free seat",
      "there is no such room",
      "there is no such room",
    ]);
  });

  it("have their own levels", async () => {
    const { stage, server } = await worldStage({
      "tidewire.json":
        '{ "world": { "level": "assets/a.obj" }, "rooms": { "far": { "level": "assets/b.obj" } } }',
      "assets/a.obj": objOf(floor(0, 0, 10, 10)),
      "assets/b.obj": objOf(floor(100, 0, 110, 10)),
      "server/main.lua": "print(DS.Kind, DS.World:NearestPoint(Vector(105, 0, 5)) ~= nil)",
    });
    stage.addClient({ kind: "far" });
    await stage.advance(1);
    expect(server.printed).toEqual(["main\tfalse", "far\ttrue"]);
  });

  it("are checked in the settings", () => {
    const parse = (rooms: object) => () => parseSettings(Buffer.from(JSON.stringify({ rooms })));
    expect(parse({ a: { capasity: 1 } })).toThrow(/no setting "rooms.a.capasity".*capacity/);
    expect(parse({ "a b": {} })).toThrow(/"rooms.a b": a kind's name/);
    expect(parse({ a: { entry: "server\\modes\\duel.LUA" } })().rooms.a.entry).toBe("modes/duel");
  });
});

describe("a script", () => {
  it("runs the manual's lobby", async () => {
    const { stage, server, addBot } = stageOf({
      "tidewire.json": blocks("docs/rooms.md", "json")[0],
      ...namedScripts(blocks("docs/rooms.md", "lua")[0]),
    });
    const impatient = stage.addClient();
    await stage.advance(1);
    void impatient.close();
    await stage.advance(1);
    const bots = [addBot(), addBot()];
    await stage.advance(2);
    expect([server.printed, server.logs, bots[0].logs]).toEqual([["playing on harbour"], [], []]);
    expect(stage.rooms.all().map(({ members }) => members.connectedCount)).toEqual([0, 2]);
  });

  it("keeps a party's seats for a time, and offers only a public room", async () => {
    const { stage, server, outcome } = lobbyOf({
      "server/main.lua": `function OnStart()
        print(DS:CreateRoom("match", { Title = "secret" }))
        print(DS:CreateRoom("match", { Title = "open" }, { Seats = { 1, 2, 3 }, Public = true }))
        Wait(10)
        for _, room in ipairs(DS:ListRooms("match")) do
          print(room.Options.Title, room.Players, room.Capacity, room.Open, room.Locked)
        end
      end`,
    });
    await stage.advance(0.1);
    const [secret, open] = server.printed;
    expect((await outcome({ kind: "match" })).outcome).toBe(open);
    expect((await outcome({ room: open })).outcome).toBe("the room is full");
    await stage.advance(30);
    expect(server.printed.slice(2)).toEqual(["open\t1\t4\tfalse\tfalse"]);
    expect([(await outcome({ room: open })).outcome, (await outcome({ room: secret })).outcome]).toEqual([
      open,
      "there is no such room",
    ]);
  });

  it("locks its room against all but those who were in it and were not kicked", async () => {
    const { stage, addBot } = lobbyOf({
      "server/main.lua": `function OnPlayerJoin(uid)
        if #DS:GetPlayers() == 2 then DS:LockRoom() end
      end
      DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid) DS:Kick(uid) end)`,
      "client/main.lua": `function OnStart()
        for _, kicked in ipairs({ false, true, false }) do
          Client:Join({}, print)
          Wait(1)
          if kicked then Client.Network:SendMessage(MessageEnum.E_ASK, {}) end
          Wait(1)
        end
      end`,
    });
    stage.addClient();
    const [member, stranger] = [addBot(), addBot()];
    await stage.advance(7);
    expect(member.printed).toEqual(["0", "0", expect.stringMatching(/the room is locked$/)]);
    expect(stranger.printed).toEqual(Array(3).fill(member.printed[2]));
  });

  it("gives options exactly, whatever they hold", async () => {
    const { stage, server } = lobbyOf({
      "shared/sample.lua": `return function(seed)
        math.randomseed(seed)
        local made = {}
        local function value(depth)
          local pick = math.random(depth > 3 and 6 or 9)
          local scalars = { math.random(0), math.random(9) + 0.0, string.char(0, math.random(255)), false, Vector(1, 2.5, 3) }
          if pick <= 6 then return pick == 6 and (made[math.random(#made)]) or scalars[math.min(pick, 5)] end
          local table = {}
          made[#made + 1] = table
          for _, key in ipairs({ 1, 2, -7, 1.5, "1", false, math.maxinteger }) do table[key] = value(depth + 1) end
          return table
        end
        made[1] = { Seed = seed }
        made[1].Data = { value(1), value(1), value(1) }
        return made[1]
      end`,
      "server/main.lua":
        "function OnStart() for seed = 1, 12 do DS:CreateRoom('match', require('sample')(seed)) end end",
      "server/match.lua": `local function same(a, b, seen)
        if type(a) ~= "table" or type(b) ~= "table" then return a == b and math.type(a) == math.type(b) end
        if seen[a] then return rawequal(seen[a], b) end
        seen[a] = b
        for key in pairs(b) do if a[key] == nil then return false end end
        for key, item in pairs(a) do if not same(item, b[key], seen) then return false end end
        return getmetatable(a) == getmetatable(b)
      end
      function OnStart(options) print(same(require("sample")(options.Seed), options, {})) end`,
    });
    await stage.advance(1);
    expect([server.printed, server.logs]).toEqual([Array(12).fill("true"), []]);
  });

  it.each([
    ['DS:CreateRoom("mach")', /no kind of room "mach".*match/],
    ['DS:CreateRoom("match", { a = { print } })', /options\.a\[1\] is a function/],
    ['DS:CreateRoom("match", { ("x"):rep(70000) })', /at most 65536 bytes/],
    ['DS:CreateRoom("match", {}, { Seats = { 1, 2, 3, 4, 5 } })', /has 4 seats, not 5/],
    ['DS:CreateRoom("match", {}, { Seats = { [77] = true } })', /each item of Seats must be a number/],
    ['DS:CreateRoom("match", {}, { Seats = { 0.5 } })', /list of UIDs/],
    ['DS:CreateRoom("match", {}, { Seats = { 1 << 60 } })', /list of UIDs/],
    ['DS:CreateRoom("match", {}, { Private = true })', /no option Private/],
    ['DS:ListRooms("match", 0)', /from 1 to 1000/],
  ])("is told what is wrong with %s", async (call, problem) => {
    const { stage, server } = lobbyOf({ "server/main.lua": `Async(function()\n${call}\nend)` });
    await stage.advance(0.1);
    expect(server.logs).toEqual([expect.stringMatching(new RegExp(`main.lua:2: .*${problem.source}`))]);
  });

  it("in TypeScript creates, lists and locks too", async () => {
    const seen: unknown[] = [];
    const { stage } = stageOf({ "tidewire.json": JSON.stringify({ rooms: KINDS }) }, (room) => {
      if (room.kind === "match") return (seen.push(room.options), room.lock());
      void room
        .createRoom("match", { seed: 1n }, { public: true })
        .then(async () => seen.push(await room.listRooms("match")));
    });
    await stage.advance(1);
    expect(seen).toMatchObject([
      { seed: 1n },
      [{ options: { seed: 1n }, isLocked: true, isOpen: false, capacity: 4 }],
    ]);
  });
});

it.each([
  ["loads", "", ["loaded", "join", "asked"]],
  ["fails to load", "error('no')", []],
  ["goes on for ever", "while true do Wait(1) end", ["join", "asked"]],
])("holds a join back while OnStart waits for the host, and then %s", async (_, rest, printed) => {
  let answer!: () => void;
  const Db = { Load: fn([], () => new Promise<void>((resolve) => (answer = resolve))) };
  const room = roomOf(
    { Db },
    `function OnStart() Async(Wait, 0.1) Db.Load() ${rest} print("loaded") end
    function OnPlayerJoin() print("join") end
    DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() print("asked") end)`,
  );
  room.stage.addClient().send("E_ASK", {});
  await room.stage.advance(4);
  expect(room.printed).toEqual([]);
  answer();
  await room.stage.advance(0.5);
  expect(room.printed).toEqual(printed);
});

it("keeps a join waiting, with a warning, while OnStart waits for the host for ever", async () => {
  const room = roomOf(
    { Next: fn([], () => new Promise<void>(() => {})) },
    'function OnStart() Next() end function OnPlayerJoin() print("join") end',
  );
  room.stage.addClient();
  await room.stage.advance(6);
  expect([room.printed, room.logs]).toEqual([[], [expect.stringContaining("Put a loop inside Async")]]);
});

describe("a client that changes rooms", () => {
  it("keeps its Lua, listeners and UID, and loses its entities and waiting requests", async () => {
    const room = `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() Wait(9) end)
      function OnStart() DS.World:Spawn({ Kind = DS.Kind }) end
      function OnPlayerJoin(uid) DS.Network:SendMessage(uid, MessageEnum.E_NEWS, { text = DS.Kind }) end`;
    const { stage, addBot } = lobbyOf({
      "server/main.lua": room,
      "server/match.lua": room,
      "client/main.lua": `Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, news) print("news", news.text) end)
      function OnEntityAdded(entity) print("added", entity.Kind) end
      function OnEntityRemoved(entity) print("removed", entity.Kind) end
      function OnDisconnect(reason) print(reason) end
      Timer.After(1, {}, function()
        local uid = Client.UID
        Client.Network:SendMessage(MessageEnum.E_ASK, {}, function(code) print("ended", code == NetError.E_DISCONNECTED) end)
        Client:Join({ Kind = "match" }, function() print("same", Client.UID == uid) end)
      end)`,
    });
    const bot = addBot();
    await stage.advance(3);
    expect(bot.printed.slice(0, 2)).toEqual(["news\tmain", "added\tmain"]);
    expect(bot.printed.slice(2, 4).toSorted()).toEqual(["ended\ttrue", "removed\tmain"]);
    expect(bot.printed.slice(4)).toEqual(["same\ttrue", "news\tmatch", "added\tmatch"]);
  });

  it("in TypeScript keeps its guest's UID, and so can take a seat that was kept for it", async () => {
    const { stage } = lobbyOf({
      "server/main.lua": `function OnPlayerJoin(uid)
        local name = DS:CreateRoom("match", {}, { Seats = { uid, 1, 2, 3 } })
        DS.Network:SendMessage(uid, MessageEnum.E_NEWS, { text = name })
      end`,
    });
    const client = stage.addClient();
    const { text } = await stage.settle(
      new Promise<{ text: string }>((resolve) => client.on("E_NEWS", resolve)),
    );
    const { uid, closed } = client;
    await stage.settle(client.join({ room: text }));
    expect([client.uid, client.room]).toEqual([uid, text]);
    await expect(stage.settle(stage.addClient({ room: text }).joined)).rejects.toThrow("the room is full");
    await expect(stage.settle(client.join({ kind: "none" }))).rejects.toThrow("no kind of room");
    expect(await closed).toMatch("no kind of room");
    await stage.settle(client.join());
    expect([client.uid, client.room, await stage.settle(client.close())]).toEqual([uid, "main", "left"]);
  });

  it("cannot take another guest's UID", () => {
    const pass = guestPassFor(12, "secret");
    const forged = [
      pass.replace("12", "13"),
      `0${pass}`,
      `${pass}x`,
      "12",
      "NaN.",
      guestPassFor(12, "other"),
    ];
    expect([pass, ...forged].map((text) => uidOnPass(text, "secret"))).toEqual([
      12,
      ...forged.map(() => undefined),
    ]);
  });
});

it("keeps an empty room for its kind's emptyTimeout", async () => {
  const { stage, server, outcome } = lobbyOf({
    "server/main.lua": 'function OnStart() print(DS:CreateRoom("raid")) end',
  });
  await stage.advance(0.1);
  const [room] = server.printed;
  for (const [seconds, expected] of [
    [0, room],
    [4, room],
    [6, "there is no such room"],
  ] as const) {
    await stage.advance(seconds);
    const client = await outcome({ room });
    expect(client.outcome).toBe(expected);
    void client.close();
  }
});

describe("an idle room", () => {
  async function counting(script: string) {
    const staged = await worldStage({
      "tidewire.json": '{ "world": { "level": "assets/a.obj" } }',
      "assets/a.obj": objOf(floor(0, 0, 40, 10)),
      "server/main.lua": script,
    });
    async function ticksIn(seconds: number) {
      let ticks = 0;
      staged.stage.rooms.find("main")!.observer.onTick = () => ticks++;
      await staged.stage.advance(seconds);
      return ticks;
    }
    return { ...staged, ticksIn };
  }

  it("does not tick, with players and entities, and still shows a newcomer everything", async () => {
    const { stage, ticksIn } = await counting(
      `function OnStart() DS.World:Spawn({ Kind = "rock", Speed = 1 }) end`,
    );
    await ticksIn(5);
    const client = stage.addClient();
    await ticksIn(2);
    expect([await ticksIn(60), client.world.entities().length]).toEqual([0, 1]);
  });

  it("does not tick for a timer that changes no entity", async () => {
    const { server, ticksIn } = await counting(`Timer.Every(1, function() print("rang") end)`);
    await ticksIn(2.5);
    expect([await ticksIn(10), server.printed.length]).toEqual([0, 12]);
  });

  it("wakes for a timer's move and for a late Update, without players, and rests after them", async () => {
    const { server, ticksIn } = await counting(`function OnStart()
      Wait(10)
      DS.World:Spawn({ Kind = "a", Position = Vector(5, 0, 5), Speed = 5 }):MoveTo(Vector(30, 0, 5), print)
      Wait(20)
      function Update() end
      Wait(5)
      Update = nil
    end`);
    const ticks = [];
    for (const seconds of [1, 8, 7, 1, 12, 7, 60]) ticks.push(await ticksIn(seconds));
    expect([server.printed, ticks[1], ticks[4], ticks[6]]).toEqual([["Arrived"], 0, 0, 0]);
    expect(ticks[5]).toBeCloseTo(100, -1);
  });
});
