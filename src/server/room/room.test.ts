import { describe, expect, it } from "vitest";
import { stageOf } from "../../../test/support/stage.js";

const ON_ASK = `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, message, reply) print("ask " .. message.n) reply(0) end)`;

const slow = (name: string, seconds: number) =>
  `function ${name}() print("${name}") Wait(${seconds}) print("/${name}") end `;

describe("a room", () => {
  it("holds a player's messages, and then its leave, until OnPlayerJoin has ended", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": slow("OnPlayerJoin", 2) + slow("OnPlayerLeave", 0) + ON_ASK,
    });
    const client = stage.addClient();
    const reply = client.request("E_ASK", { n: 1 }).catch(() => "gone");
    client.send("E_ASK", { n: 2 });
    await stage.advance(1);
    void client.close();
    await stage.advance(2);
    expect([await reply, ...server.printed]).toEqual([
      "gone",
      "OnPlayerJoin",
      "/OnPlayerJoin",
      "ask 1",
      "ask 2",
      "OnPlayerLeave",
      "/OnPlayerLeave",
    ]);
  });

  it("handles none of them when OnPlayerJoin fails, or has removed the player", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `function OnPlayerJoin(uid) Wait(1) if DS.Room == "a" then DS:Kick(uid) else error("no") end end ${ON_ASK}`,
    });
    for (const [n, room] of ["a", "b"].entries()) stage.addClient({ room }).send("E_ASK", { n });
    await stage.advance(2);
    expect(server.printed).toEqual([]);
  });

  it("closes after every OnPlayerLeave and then OnStop, and its successor starts only after that", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `if DS.Room == "a" then print("start") ${slow("OnPlayerLeave", 1)} ${slow("OnStop", 1)} end`,
    });
    const clients = [1, 2].map(() => stage.addClient({ room: "a" }));
    await stage.advance(1);
    for (const client of clients) void client.close();
    await stage.advance(1.2);
    const late = stage.addClient({ room: "a" });
    await stage.advance(2);
    expect(late.room).toBe("a");
    expect(server.printed.join(" ")).toBe(
      "start OnPlayerLeave OnPlayerLeave /OnPlayerLeave /OnPlayerLeave OnStop /OnStop start",
    );
  });

  it("does not stop before OnStart has loaded what OnStop saves", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `if DS.Room == "a" then ${slow("OnStart", 2)} ${slow("OnStop", 0)} end`,
    });
    const client = stage.addClient({ room: "a" });
    await stage.advance(0.5);
    void client.close();
    await stage.advance(2);
    expect(server.printed).toEqual(["OnStart", "/OnStart", "OnStop", "/OnStop"]);
  });

  it("calls no Update while OnStart is loading, and does once it waits by Wait", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `local step = "loading"
        function OnStart()
          DS.Rooms:Request(DS.Room, MessageEnum.E_ASK, {}, { Timeout = 1 })
          step = "waiting"
          Wait(1)
        end
        function Update() print(step) end`,
    });
    await stage.advance(1.5);
    expect(new Set(server.printed)).toEqual(new Set(["waiting"]));
  });

  it("stays open for a player who joins while the last one's leave is running", async () => {
    const { stage, server } = stageOf({ "server/main.lua": slow("OnPlayerLeave", 1) + slow("OnStop", 0) });
    const first = stage.addClient({ room: "a" });
    await stage.advance(1);
    void first.close();
    await stage.advance(0.3);
    stage.addClient({ room: "a" });
    await stage.advance(30);
    expect([server.printed, server.logs]).toEqual([["OnPlayerLeave", "/OnPlayerLeave"], []]);
  });

  it.each([
    ["a join", slow("OnPlayerJoin", 99), ["OnPlayerJoin", "OnStop", "/OnStop"]],
    ["a leave", slow("OnPlayerLeave", 15), ["OnPlayerLeave", "OnStop", "/OnStop", "/OnPlayerLeave"]],
  ])("finishes its saves after %s has used up its 10 s", async (_, callback, printed) => {
    const { stage, server } = stageOf({ "server/main.lua": slow("OnStop", 2) + callback });
    stage.addClient();
    await stage.advance(1);
    let isClosed = false;
    stage.rooms.close("bye", () => (isClosed = true));
    await stage.advance(16);
    expect([isClosed, server.printed, stage.rooms.unsavedRooms]).toEqual([true, printed, 0]);
  });

  it.each([
    ["OnPlayerLeave", /closes without the end of OnPlayerLeave\(\d+\), OnStop/, ["OnPlayerLeave", "OnStop"]],
    ["OnStop", /closes without the end of OnStop, after 10 s/, ["OnStop"]],
  ])("waits 10 s at most for %s, and says so", async (name, text, printed) => {
    const { stage, server } = stageOf({ "server/main.lua": slow("OnStop", 99) + slow(name, 99) });
    stage.addClient();
    await stage.advance(1);
    let isClosed = false;
    stage.rooms.close("bye", () => (isClosed = true));
    await stage.advance(9.8);
    expect(isClosed).toBe(false);
    await stage.advance(10.5);
    expect([isClosed, server.printed, stage.rooms.unsavedRooms]).toEqual([true, printed, 1]);
    expect(server.logs.at(-1)).toMatch(text);
  });

  it("skips the leave of a player whose join never ends", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `function OnPlayerJoin() coroutine.yield() end OnPlayerLeave = function() print("left") end`,
    });
    const client = stage.addClient();
    await stage.advance(1);
    void client.close();
    await stage.advance(11);
    expect([server.printed, server.logs]).toEqual([[], [expect.stringContaining("leave is skipped")]]);
  });

  it("can be closed by its script, and main then starts again", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `print("start") OnStop = print
        DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply) reply(0) DS:CloseRoom("match over") end)`,
    });
    const client = stage.addClient();
    const reply = client.request("E_ASK", {});
    await stage.advance(2);
    expect([await reply, await client.closed, server.printed]).toEqual([
      undefined,
      "match over",
      ["start", "match over", "start"],
    ]);
  });

  it("pushes to a chosen set of players, once each", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `Timer.After(1, function()
        local uids = DS:GetPlayers()
        print(DS:GetPlayer(uids[2]).UID == uids[2], DS:GetPlayer(-1))
        DS.Network:MulticastMessage({ uids[1], uids[3], uids[1], -1 }, MessageEnum.E_NEWS, {})
        DS.Network:MulticastMessage({ [uids[2]] = true }, MessageEnum.E_NEWS, {})
      end)`,
    });
    const counts = [0, 0, 0];
    for (const index of counts.keys()) stage.addClient().on("E_NEWS", () => counts[index]++);
    await stage.advance(2);
    expect([counts, server.printed, server.logs]).toEqual([
      [1, 0, 1],
      ["true\tnil"],
      [expect.stringContaining("main.lua:5: each item of the UIDs must be a number")],
    ]);
  });

  it("waits for a TypeScript room's promises too", async () => {
    const events: string[] = [];
    const releases: (() => void)[] = [];
    const hold = (name: string) => () =>
      new Promise<void>((resolve) => (events.push(name), releases.push(resolve)));
    const { stage } = stageOf({}, (room) => {
      room.handle("E_ASK", () => events.push("ask"));
      return { onPlayerJoin: hold("join"), onPlayerLeave: hold("leave"), onStop: hold("stop") };
    });
    const client = stage.addClient({ room: "a" });
    client.send("E_ASK", {});
    await stage.advance(1);
    void client.close();
    for (const expected of [["join"], ["join", "ask", "leave"], ["join", "ask", "leave", "stop"]]) {
      await stage.advance(1);
      expect(events).toEqual(expected);
      releases.shift()!();
    }
  });
});
