import { describe, expect, it } from "vitest";
import { toBytes } from "../../test/support/games.js";
import { ECHO, PROTO, stageOf } from "../../test/support/stage.js";
import { NetError } from "../core/rpc/net-error.js";
import { createGame } from "../game/game.js";

const NARRATOR = `print(DS.Room, "loaded")
  function OnStart(options) print(DS.Room, "start", type(options)) end
  function OnPlayerJoin(uid) print(DS.Room, "join", math.type(uid), #DS:GetPlayers()) end
  function OnPlayerLeave(uid, reason) print(DS.Room, "leave", reason, #DS:GetPlayers()) end
  function OnStop(reason) print(DS.Room, "stop", reason) end`;

describe("rooms", () => {
  it("keeps main for as long as the server, and any other from its first join until it is empty", async () => {
    const { stage, server } = stageOf({ "server/main.lua": NARRATOR });
    const clients = ["", "a", "a"].map((room) => stage.addClient({ room }));
    await stage.advance(1);
    expect(clients.map((client) => client.room)).toEqual(["main", "a", "a"]);
    expect(new Set(clients.map((client) => client.uid)).size).toBe(3);
    for (const client of clients) {
      void client.close();
      await stage.advance(1);
    }
    const last = stage.addClient({ room: "a" });
    await stage.advance(1);
    stage.rooms.close("bye", () => undefined);
    await stage.advance(1);
    expect(await last.closed).toBe("bye");
    expect(server.printed.map((line) => line.replaceAll("\t", " "))).toEqual(
      `main loaded,main start table,main join integer 1,a loaded,a start table,a join integer 1,a join integer 2,\
main leave left 0,a leave left 1,a leave left 0,a stop empty,a loaded,a start table,a join integer 1,\
main stop bye,a leave bye 0,a stop bye`.split(","),
    );
  });

  it("shares nothing between rooms: not globals, broadcasts or random numbers", async () => {
    const { stage } = stageOf({
      "server/main.lua": `function OnPlayerJoin()
        Joins = (Joins or 0) + 1
        DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { n = Joins, big = math.random(0) })
      end`,
    });
    const heard = ["a", "b"].map((room) => {
      const news: { n: number; big: bigint }[] = [];
      stage.addClient({ room }).on("E_NEWS", (message) => news.push(message));
      return news;
    });
    await stage.advance(1);
    expect(heard).toMatchObject([[{ n: 1 }], [{ n: 1 }]]);
    expect(heard[0][0].big).not.toBe(heard[1][0].big);
  });

  it("confines an error in one room's tick to that tick: its players rejoin, and new ones connect", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `${ECHO}
        local ticks = 0
        function Update(dt)
          ticks = ticks + 1
          if DS.Room == "a" and ticks == 3 then require("rules").apply(dt) end
        end`,
      "shared/rules.lua":
        "local rules = {}\nfunction rules.apply(dt) return dt + rules.missing end\nreturn rules",
    });
    const [stayer, rejoiner] = [stage.addClient({ room: "a" }), stage.addClient({ room: "a" })];
    await stage.advance(1);
    void rejoiner.close();
    const replies = [stayer, stage.addClient({ room: "a" }), stage.addClient()].map((client) =>
      client.request("E_ASK", { n: 5 }, { reply: "E_ANSWER" }),
    );
    await stage.advance(1);
    expect(await Promise.all(replies)).toMatchObject([{ n: 5 }, { n: 5 }, { n: 5 }]);
    expect(server.logs).toHaveLength(1);
    expect(server.logs[0]).toMatch(
      /^\[a\] shared\/rules\.lua:2: .*missing.*\nstack traceback:.*\n.*rules\.lua:2.*\n.*server\/main\.lua:7/,
    );
    expect(server.logs[0]).not.toContain("tidewire");
  });

  it("calls Update at the tick rate, with a fixed step", () => {
    const { stage, server } = stageOf({
      "server/main.lua": "Update = print",
      "tidewire.json": '{ "tickRate": 4 }',
    });
    stage.time.advance(1);
    expect(server.printed).toEqual(["0.25", "0.25", "0.25", "0.25"]);
  });

  it("delivers what was sent before a kick, then the reason, and tells the script after the handler", async () => {
    const { stage, server, addBot } = stageOf({
      "server/main.lua": `${NARRATOR}
        DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, _, reply)
          reply(3)
          print(DS:Kick(uid, "cheating"), DS:Kick(uid))
        end)`,
      "client/main.lua": `for _ = 1, 2 do Client.Network:SendMessage(MessageEnum.E_ASK, {}, print) end
        function OnDisconnect(reason) print(reason, Client.UID) end`,
    });
    const bot = addBot();
    await stage.advance(1);
    expect(bot.printed).toEqual(
      ["3", `${NetError.E_DISCONNECTED}`, "cheating\tnil"].map((line, index) =>
        index < 2 ? `${line}\tnil` : line,
      ),
    );
    expect(server.printed.slice(3)).toEqual(["true\tfalse", "main\tleave\tcheating\t0"]);
  });

  it("refuses a join, without the script's words, when the room cannot start", async () => {
    const { stage, server } = stageOf({
      "server/main.lua":
        'Timer.Every(0.1, function() print(DS.Room) end)\nassert(DS.Room == "main", "secret")',
    });
    const client = stage.addClient({ room: "a" });
    await stage.advance(1);
    await expect(client.joined).rejects.toMatchObject({
      code: NetError.E_REFUSED,
      message: "could not join: the room could not start",
    });
    expect(server.logs[0]).toContain("server/main.lua:2: secret");
    expect(server.printed).not.toContain("a");
  });

  it("opens new rooms slowly after many have failed, and still admits to those that are open", async () => {
    const { stage, server } = stageOf({ "server/main.lua": 'assert(DS.Room == "main")' });
    for (let index = 0; index < 8; index++) stage.addClient({ room: `room ${index}` });
    const regular = stage.addClient();
    await stage.advance(1);
    const failures = () => server.logs.filter((log) => log.includes("could not start")).length;
    expect([failures(), regular.room]).toEqual([6, "main"]);
    await stage.advance(3);
    expect(failures()).toBe(7);
  });

  it.each(["", 'DS:ListRooms("main")'])(
    "stays ready and opens other rooms while one room's load keeps failing %s",
    async (wait) => {
      const { stage, server } = stageOf({
        "server/main.lua": `function OnStart() if DS.Room == "bad" then print("try") ${wait} error("no") end end`,
      });
      for (let index = 0; index < 10; index++) {
        stage.addClient({ room: "bad" });
        await stage.advance(0.5);
      }
      const clients = ["a", "b", "c"].map((room) => stage.addClient({ room }));
      await stage.advance(0.3);
      expect([stage.rooms.isReady(), ...clients.map(({ room }) => room)]).toEqual([true, "a", "b", "c"]);
      // Each client tries at most once a second.
      server.printed.length = 0;
      await stage.advance(3);
      expect(server.printed.length).toBeLessThanOrEqual(30);
    },
  );

  it.each(["3 s", "a reload"])(
    "says that many rooms have halted, and opens rooms again after %s",
    async (cure) => {
      const files = {
        "server/main.lua": 'Timer.After(2, function() if DS.Room:find("match") then ("x"):rep(1e9) end end)',
      };
      const { stage, server } = stageOf(files);
      for (let index = 0; index < 30; index++) stage.addClient({ room: `match ${index}` });
      await stage.advance(2.2);
      expect(server.logs.filter((log) => log.includes("new ones open 3 s apart"))).toHaveLength(1);
      expect(stage.rooms.isReady()).toBe(false);

      if (cure === "3 s") await stage.advance(3);
      else
        stage.rooms.reload(
          createGame(toBytes({ "proto/game.proto": PROTO, "server/main.lua": "" })),
          () => {},
        );
      expect([stage.rooms.isReady(), stage.rooms.find("main")?.isOpen()]).toEqual([true, true]);
      const late = stage.addClient({ room: "late" });
      await stage.advance(0.3);
      expect(late.room).toBe("late");
    },
  );

  const HOARD = 'Hoard = ("x"):rep(20000000)';
  const TIMERS = "Timer.After(0, function() for _ = 1, 200 do Timer.After(9, type) end end)";

  it("starts a matched room that has halted again at its next join", async () => {
    const { stage } = stageOf({
      "tidewire.json": '{ "rooms": { "match": {} }, "limits": { "memoryBytes": 16777216 } }',
      "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() ${HOARD} end)`,
    });
    const client = stage.addClient({ kind: "match" });
    await stage.settle(client.joined);
    const { room } = client;
    client.send("E_ASK", {});
    expect(await stage.settle(client.closed)).toContain("the room has stopped");
    await stage.settle(stage.addClient({ room }).joined);
    expect(stage.rooms.find(room)!.lease.kind).toBe("match");
  });

  it.each([
    ["halted", HOARD],
    ["closed", TIMERS],
  ])("starts a created room that a guard has %s again, with its options", async (_, mistake) => {
    const { stage, server } = stageOf({
      "tidewire.json":
        '{ "rooms": { "match": { "scriptsOnly": true } }, "limits": { "memoryBytes": 16777216, "timers": 100 } }',
      "server/main.lua": `function OnStart(options)
          if DS.Kind == "main" then print(DS:CreateRoom("match", { Map = "harbour" })) else print(options.Map) end
        end
        DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() ${mistake} end)`,
    });
    await stage.advance(1);
    const room = server.printed.find((line) => line.startsWith("match~"));
    const client = stage.addClient({ room });
    client.send("E_ASK", {});
    expect(await stage.settle(client.closed)).toContain("the room has stopped");
    await stage.settle(stage.addClient({ room }).joined);
    expect(server.printed.filter((line) => line === "harbour")).toHaveLength(2);
  });

  it("refuses odd names, and rooms past the limit", async () => {
    const { stage } = stageOf({ "server/main.lua": "", "tidewire.json": '{ "limits": { "rooms": 2 } }' });
    const clients = ["x".repeat(129), "a\nb", "房间 1", "b"].map((room) => stage.addClient({ room }));
    await stage.advance(1);
    expect(await clients[0].closed).toContain("128 characters");
    expect(await clients[1].closed).toContain("control characters");
    expect(clients[2].room).toBe("房间 1");
    expect(await clients[3].closed).toContain("limits.rooms");
  });
});
