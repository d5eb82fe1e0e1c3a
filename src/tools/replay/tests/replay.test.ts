import { describe, expect, it, vi } from "vitest";
import { ECHO, recorder } from "../../../../test/support/stage.js";
import { VirtualTime } from "../../../core/time/virtual-time.js";
import type { Room } from "../../../server/room/room.js";
import { Commands } from "../../../services/admin/commands.js";
import { withLevels } from "../../../services/world/game-levels.js";
import { FLOOR } from "../../../services/world/tests/games.js";
import { Console } from "../../inspector/console.js";
import { openRecording } from "../recording.js";
import { Replay } from "../replay.js";
import { describeEditedRun, describeEnding } from "../report.js";
import { fileWith, gameWith, recordedStage, replayOf } from "./rig.js";

const EQUALS = /^The run equals the record: /;

/** Plays for a while with one player, who asks three times. Then the replay must print and log the same. */
async function expectRepeated(main: string, play?: (rig: ReturnType<typeof recordedStage>) => Promise<void>) {
  const rig = recordedStage({ "server/main.lua": main });
  const { stage, server } = rig;
  const client = stage.addClient();
  for (let n = 1; n <= 3; n++) await stage.settle(client.request("E_ASK", { n }).catch(() => undefined));
  await play?.(rig);
  await stage.advance(1);
  await stage.close();
  const replayed = await replayOf(rig.bytesOf());
  expect(replayed.ending).toMatch(EQUALS);
  expect(replayed.printed).toEqual(server.printed);
  expect(replayed.replay.ending).toEqual({ kind: "closed" });
  return { ...replayed, server };
}

describe("a replay repeats", () => {
  it("chance, the clocks and addresses", async () => {
    const { printed } = await expectRepeated(`${ECHO}
      Timer.Every(0.3, function()
        print(math.random(1 << 40), os.time(), os.clock(), os.date(), Clock:Now(), {}, print, coroutine.create(print))
      end)`);
    expect(new Set(printed).size).toBeGreaterThan(3);
  });

  it("the order of pairs, whatever the keys and however often the process has compiled the script", async () => {
    const main = `${ECHO}
      function OnPlayerJoin()
        local set, order = {}, {}
        for n = 1, 40 do set[{}], set["key" .. n], set[function() return n end] = n, -n, n * 100 end
        for _, n in pairs(set) do order[#order + 1] = n end
        print(table.concat(order, " "))
      end`;
    const { replay, printed } = await expectRepeated(main);
    for (let run = 0; run < 2; run++) {
      const output = recorder();
      new Replay(replay.recording, { output }).runTo(Infinity);
      expect(output.printed).toEqual(printed);
    }
  });

  it("the collector's work on weak tables and finalizers", async () => {
    const { printed } = await expectRepeated(`${ECHO}
      local weak, finalized = setmetatable({}, { __mode = "k" }), 0
      function Update()
        for _ = 1, 300 do weak[setmetatable({}, { __gc = function() finalized = finalized + 1 end })] = true end
        local left = 0
        for _ in pairs(weak) do left = left + 1 end
        print(left, finalized, collectgarbage("count"))
      end`);
    expect(Number(printed.at(-1)!.split("\t")[1])).toBeGreaterThan(0);
  });

  it("a clock that moves on while the script runs", async () => {
    const time = new VirtualTime();
    let isMoving = false;
    vi.spyOn(time.scheduler, "now").mockImplementation(() => (isMoving ? (time.now += 0.3) : time.now));
    const main = `Timer.After(1, function()
      local start, turns = Clock:Now(), 0
      while Clock:Now() - start < 20 do turns = turns + 1 end
      print(turns, Clock:Now() - start)
    end)`;
    const { stage, server, bytesOf } = recordedStage({ "server/main.lua": main }, { time });
    await stage.advance(0.9);
    isMoving = true;
    await stage.advance(0.5);
    expect(server.printed).toHaveLength(1);
    expect(await replayOf(bytesOf())).toMatchObject({
      printed: server.printed,
      ending: expect.stringMatching(EQUALS),
    });
  });

  it("the store's answers, with no database", async () => {
    const { printed } = await expectRepeated(`
      local Notes = DS.Store:Collection("notes", { Type = "Note", Default = { n = 5 } })
      local Board = DS.Store:Leaderboard("board")
      DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, message, reply)
        print(Notes:Update(uid, function(note) note.n = note.n + message.n return 0, note.n end))
        print(Board:Submit(uid, message.n), Board:Rank(uid), #Board:Top(3), #Notes:List())
        reply(0, MessageEnum.E_ANSWER, Notes:Get(uid))
      end)
      function OnStop()
        Async(function() print(Notes:Update("last", function(note) note.text = "bye" end)) end)
      end`);
    expect([printed[4], printed.at(-1)]).toEqual(["0\t11", "0"]);
  });

  it("design tables, also after an edit, and an operator's commands", async () => {
    const files = (price: number) => ({
      "tidewire.json":
        '{ "tables": { "Prices": { "file": "tables/prices.csv", "type": "Note", "key": "text" } } }',
      "tables/prices.csv": `text,n\nhat,${price}\n`,
      "server/main.lua": `local options = { Parameters = { { Name = "count", Type = "integer" } } }
        DS.Admin:RegisterCommand("price", options, {}, function(_, arguments, operator)
          Wait(0.1)
          print(operator, arguments.count * Tables.Prices.hat.n)
          return "done"
        end)`,
    });
    const { stage, server, bytesOf } = recordedStage(files(3));
    for (const price of [3, 5]) {
      await stage.advance(0.1);
      stage.rooms.reload(gameWith(files(price), stage.rooms.game), (problem) =>
        expect(problem).toBeUndefined(),
      );
      await stage.advance(0.1);
      const commands = stage.rooms.shared(Commands).byRoom.get("main")!;
      await stage.settle(new Promise((done) => commands.run("price", { count: 2 }, "ops", done)));
    }
    await stage.close();
    const { ending, printed } = await replayOf(bytesOf());
    expect(server.printed).toEqual(["ops\t6", "ops\t10"]);
    expect([ending, printed]).toEqual([expect.stringMatching(EQUALS), server.printed]);
  });

  it("kicks, errors and other rooms' answers", async () => {
    const { logs, server, replay } = await expectRepeated(`
      DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, message, reply)
        if message.n == 1 then error("the first fails") end
        print(#DS:ListRooms("main"), pcall(DS.CreateRoom, DS, "none"))
        if message.n == 3 then return print(DS:Kick(uid, "enough"), #DS:GetPlayers()) end
        reply(0, MessageEnum.E_ANSWER, message)
      end)
      function OnPlayerLeave(_, reason) print(reason) end`);
    expect(logs).toEqual([expect.stringContaining("the first fails")]);
    expect(server.logs).toContain(`[main] ${logs[0]}`);
    expect(replay.recording.marks.map(({ kind }) => kind)).toEqual(["join", "error", "leave"]);
  });

  it("reloads, also one that was refused", async () => {
    const version = (n: number) =>
      `${ECHO}\ncount = count or 0 function Update() count = count + ${n} print(count, {}) end`;
    await expectRepeated(version(1), async ({ stage }) => {
      const problems: unknown[] = [];
      for (const main of [version(10), `${version(20)} error("no")`, version(100)]) {
        stage.rooms.reload(gameWith({ "server/main.lua": main }, stage.rooms.game), (problem) =>
          problems.push(problem),
        );
        await stage.advance(0.2);
      }
      expect(problems).toEqual([undefined, expect.stringContaining("no"), undefined]);
    });
  });

  it("what was typed in the console", async () => {
    const { printed } = await expectRepeated(
      `${ECHO} score = 1 function Update() print(score, {}) end`,
      async ({ stage }) => {
        const typed = new Console(stage.rooms.find("main") as Room, () => undefined);
        typed.run("while true do score = score + 1 Wait(0.1) end");
        await stage.advance(0.45);
        typed.stop();
      },
    );
    expect(printed.at(-1)).toMatch(/^6\t/);
  });

  it("walks on a level, random points and states", async () => {
    const main = `function OnStart()
      for n = 1, 20 do
        local walker = DS.World:Spawn({ Kind = "a", Speed = 5, StateType = "Note" })
        local function go()
          walker.State.n = walker.State.n + 1
          walker:MoveTo(DS.World:RandomPoint(walker.Position, 6), go)
        end
        go()
      end
    end
    function OnPlayerJoin(uid) DS.World:SetView(uid, "All") end`;
    const game = await withLevels(
      gameWith({ ...FLOOR, "server/main.lua": main }),
      undefined,
      () => undefined,
    );
    const { stage, server, bytesOf } = recordedStage({}, { network: "mobile" }, game);
    await stage.settle(stage.addClient().join());
    await stage.advance(4);
    const { ending, replay } = await replayOf(bytesOf());
    const posesOf = ({ world }: Room) => [...world.scene.bodies.values()].map(({ x, z }) => [x, z]);
    expect([server.logs, ending]).toEqual([[], expect.stringMatching(EQUALS)]);
    expect(posesOf(replay.room)).toEqual(posesOf(stage.rooms.find("main")!));
  });
});

it("replays each of two rooms alone, with their requests, topics and announcements", async () => {
  const files = (more = "") => ({
    "tidewire.json": '{ "rooms": { "shop": { "entry": "shop", "service": true } } }',
    "server/shop.lua": `${more}
      DS.Rooms:RegisterMessage(MessageEnum.E_ASK, {}, function(_, from, order, reply)
        print(from, order.n, DS.Topics:Publish("sold", order.n * math.random(100)))
        reply(0, MessageEnum.E_ANSWER, { n = order.n + 1 })
      end)`,
    "server/main.lua": `${more}
      DS.Topics:Subscribe("sold", {}, function(_, price) print("sold", price) end)
      function OnAnnouncement(text) print(text) end
      DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, order, reply)
        local _, answer = DS.Rooms:Request("shop", MessageEnum.E_ASK, order)
        print(answer.n, DS.Players:Find(uid), DS.Players:SendMessage(uid, MessageEnum.E_NEWS, answer))
        reply(0)
      end)`,
  });
  const { stage, server, bytesOf } = recordedStage(files());
  const client = stage.addClient();
  client.on("E_NEWS", () => undefined);
  for (const n of [1, 2]) await stage.settle(client.request("E_ASK", { n }));
  const main = stage.rooms.find("main")!;
  const { script } = main.runtime;
  expect([script!.hasCallback("OnAnnouncement"), script!.hasCallback("OnNothing")]).toEqual([true, false]);
  main.receive({ type: "announcement", text: "closing" });
  await stage.close();
  expect([server.printed.length, server.logs]).toEqual([7, []]);
  // The edit gives every handler another handle than it had.
  for (const edited of [undefined, gameWith(files("Timer.After(100, print)"))]) {
    const rooms = [await replayOf(bytesOf("main"), edited), await replayOf(bytesOf("shop"), edited)];
    expect(rooms.map(({ replay }) => replay.difference)).toEqual([undefined, undefined]);
    expect(rooms.flatMap(({ printed }) => printed).sort()).toEqual(server.printed.toSorted());
  }
});

describe("a run that parts from the record", () => {
  /** Replays a recording with other scripts than it has, as if the library had changed. */
  async function partingOf(recorded: string, replayed: string, madeBy?: string) {
    const around = (code: string) => ({
      "server/main.lua": `local it = DS.World:Spawn({ Kind = "a", StateType = "Note" })
        DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, message, reply) ${code} reply(0) end)`,
    });
    const { stage, bytesOf } = recordedStage(around(recorded));
    await stage.settle(stage.addClient().request("E_ASK", {}));
    await stage.advance(0.2);
    const recording = await openRecording(fileWith(bytesOf()));
    recording.games[0] = gameWith(around(replayed));
    recording.header.madeBy = madeBy ?? recording.header.madeBy;
    const replay = new Replay(recording, { output: recorder() });
    replay.runTo(Infinity);
    return describeEnding(replay);
  }

  const ASK = /^The run parts from the record at event \d+, at 0:00\.\d+ \(E_ASK from player \d+\): /.source;

  it.each([
    ["print(1)", "print(2)", `${ASK}the script has printed something else$`],
    ["", "DS.Network:BroadcastMessage(MessageEnum.E_NEWS, {})", `${ASK}the room has sent other messages$`],
    ["it.Position = Vector(1, 0, 0)", "it.Position = Vector(2, 0, 0)", "\\(tick\\): the entities differ$"],
    ["it.State.n = 1", "it.State.n = 2", "\\(tick\\): the entities differ$"],
    ["Async(DS.ListRooms, DS, 'main')", "", `${ASK}the record has a call of rooms.listRooms`],
    ["", "DS:ListRooms('main')", `${ASK}server/main.lua:2: .*rooms.listRooms: the record has no call here`],
    ["DS:ListRooms('main', 1)", "DS:ListRooms('main', 2)", "the record has other arguments"],
  ])("says where, if `%s` has become `%s`", async (recorded, replayed, expected) => {
    expect(await partingOf(recorded, replayed)).toMatch(new RegExp(expected));
  });

  it("names the version that made the recording", async () => {
    expect(await partingOf("print(1)", "print(2)", "0.0.9+0123abcd")).toContain(
      "recorded by tidewire 0.0.9+0123abcd",
    );
  });
});

it("ends where the guard has interrupted the room, and shows that place", async () => {
  const { stage, bytesOf } = recordedStage({
    "tidewire.json": '{ "limits": { "runSeconds": 0.05 } }',
    "server/main.lua": `Timer.After(1, function()
      print("before")
      while true do end
    end)
    Timer.After(2, function() print("after") end)`,
  });
  await stage.advance(3);
  const { ending, printed, logs } = await replayOf(bytesOf());
  expect(ending).toMatch(
    /up to event \d+, at 0:01.000 \(timer\), where the guard stepped in: server\/main.lua:3: /,
  );
  expect([printed, logs]).toEqual([["before"], []]);
});

describe("edited scripts", () => {
  const shop = (check: string, more = "") => ({
    "server/main.lua": `local Notes = DS.Store:Collection("notes", { Type = "Note", Default = { n = 5 } })
      local prices = { 2, 3 }
      DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, message, reply)
        ${check}
        print(Notes:Update(uid, function(note) note.n = note.n - prices[message.n] return 0, note.n end))
        reply(0)
      end)
      ${more}`,
  });

  async function recordShop() {
    const { stage, bytesOf } = recordedStage(shop(""));
    const client = stage.addClient();
    for (const n of [1, 7, 2]) await stage.settle(client.request("E_ASK", { n }).catch(() => undefined));
    await stage.advance(2);
    await stage.close();
    return bytesOf();
  }

  it("fail as the recorded ones did, if nothing was edited", async () => {
    const { replay, printed } = await replayOf(await recordShop(), gameWith(shop("")));
    expect([replay.errors, replay.difference, printed]).toEqual([1, undefined, ["0\t3", "0\t0"]]);
  });

  it("show that a fix holds", async () => {
    const { replay, printed } = await replayOf(
      await recordShop(),
      gameWith(shop("if not prices[message.n] then return reply(1) end")),
    );
    expect([replay.errors, printed]).toEqual([0, ["0\t3", "0\t0"]]);
    expect(replay.difference?.what).toMatch(/^E_ASK/);
  });

  it.each([
    ["saves where it has failed", "prices[7] = 1", ["0\t3", "0\t2", "0\t0"]],
    ["fails where it has saved", "prices[2] = nil", ["0\t3"]],
  ])("go on after a transaction that now %s", async (_, edit, expected) => {
    const { replay, printed } = await replayOf(await recordShop(), gameWith(shop("", edit)));
    expect([replay.unanswered, replay.errors, printed]).toEqual([0, 3 - expected.length, expected]);
  });

  it("are not blamed for a call that the recording cannot answer", async () => {
    const fix = "if not prices[message.n] then return reply(1) end";
    const more = `Timer.After(0.1, function() Notes:Get("unseen") end)`;
    const { replay } = await replayOf(await recordShop(), gameWith(shop(fix, more)));
    expect(describeEditedRun(replay)).toMatch(/gave 0 errors, where the record has 1\.\n.*cannot answer/);
  });

  it("get the timers and ticks that the recorded ones did not need", async () => {
    const more = `local ticks, timers = 0, 0
      function Update() ticks = ticks + 1 end
      Timer.Every(0.1, function() timers = timers + 1 end)
      Timer.After(2.05, function() print(ticks >= 39 and ticks <= 42, timers) end)`;
    const { printed } = await replayOf(await recordShop(), gameWith(shop("", more)));
    expect(printed.at(-1)).toBe("true\t20");
  });

  it("get no ticks or timers besides those of a room that has rested and stalled", async () => {
    const files = {
      "server/main.lua": `local it = DS.World:Spawn({ Kind = "a", StateType = "Note" })
        DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply)
          it.State.n = it.State.n + 1
          reply(0)
          Timer.After(0.01, function() print(it.State.n) end)
        end)`,
    };
    const { stage, bytesOf, server } = recordedStage(files, { delay: 0 });
    const client = stage.addClient();
    for (let round = 0; round < 12; round++) {
      await stage.advance(0.313);
      await stage.settle(client.request("E_ASK", {}));
      if (round >= 6) stage.time.now += 40 * round;
    }
    await stage.advance(1);
    const { replay, printed } = await replayOf(bytesOf(), gameWith(files));
    expect([replay.difference, printed]).toEqual([undefined, server.printed]);
  });

  it("get an earlier answer again, and an error for a call that the record lacks", async () => {
    const more = `function OnPlayerJoin(uid) print(pcall(Notes.Get, Notes, "unseen")) end`;
    const { printed } = await replayOf(await recordShop(), gameWith(shop("", more)));
    expect(printed[0]).toMatch(/^false\t.*the recording has no answer to store.fetch/);
    const asks = (times: number) => ({
      "server/main.lua": `Timer.After(1, function() for _ = 1, ${times} do print(#DS:ListRooms("main")) end end)`,
    });
    const { stage, bytesOf, server } = recordedStage(asks(1));
    await stage.advance(2);
    await stage.close();
    expect((await replayOf(bytesOf(), gameWith(asks(3)))).printed).toEqual(Array(3).fill(server.printed[0]));
  });
});
