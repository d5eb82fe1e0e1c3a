import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { virtualCluster } from "../cluster/tests/rig.js";
import { Room } from "./room.js";

/** The message's text is Lua that its handler runs. A request for "News" lists the numbers that have been handled. */
const GAME = `
  local handled, entity = {}, nil
  local ACTS = {
    [""] = function() end,
    move = function(n) entity.Position = Vector(n, 0, 0) end,
    send = function(n, uid) DS.Network:SendMessage(uid, MessageEnum.E_NEWS, { n = n }) end,
    clock = function() Clock.Now() end,
    time = function() os.time() end,
    timer = function() Timer.After(1, function() end) end,
    fail = function() error("planted") end,
    rewind = function() entity:GetPositionAt(0) end,
    kick = function(n) DS:Kick(n) end,
    subscribe = function() DS.Topics:Subscribe("news", DS, function() end) end,
    unsubscribe = function() DS.Topics:Unsubscribe("news", DS) end,
    close = function() DS:CloseRoom("over") end,
  }
  function OnStart() entity = DS.World:Spawn({ Kind = "npc", Radius = 1 }) end
  function Update() end
  DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, note)
    handled[#handled + 1] = note.n
    ACTS[note.text](note.n, uid)
  end)
  DS.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, _, _, reply)
    reply(0, MessageEnum.E_ANSWER, { text = table.concat(handled, " ") })
    handled = {}
  end)`;

async function playing(players = 1, game = GAME) {
  const cluster = virtualCluster({ "server/main.lua": game });
  const clients = Array.from({ length: players }, () => cluster.join({ room: "a", delay: 0.001 }));
  await cluster.advance(3);
  const room = cluster.owners("a")[0].rooms.find("a")!;
  const deliveries = vi.spyOn(room.members, "receive");

  /** Sends a message just after a tick, and tells whether it is handled before the next. */
  async function isPrompt(text: string) {
    const ticks = vi.spyOn(room.world, "tick");
    while (room.isTicking && ticks.mock.calls.length === 0) await cluster.advance(0.002);
    ticks.mockRestore();
    deliveries.mockClear();
    clients[0].send("E_ASK", { text });
    await cluster.advance(0.01);
    const wasHandled = deliveries.mock.calls.some(([{ id }]) => id > 0);
    await cluster.advance(0.05);
    return wasHandled;
  }

  async function repeat(text: string, count: number) {
    for (let sent = 0; sent < count; sent++) {
      clients[0].send("E_ASK", { text });
      await cluster.advance(0.02);
    }
  }

  async function takeHandled() {
    const answer = clients[0].request("E_NEWS", {});
    await cluster.advance(0.01);
    return (await answer).message.text;
  }
  return { cluster, clients, room, isPrompt, repeat, takeHandled };
}

/** A batch then waits for whatever else comes next. */
function skipTicks(room: Room) {
  vi.spyOn(room, "receive").mockImplementation((event) =>
    event.type === "tick" ? undefined : Room.prototype.receive.call(room, event),
  );
}

describe("a message without a callback", () => {
  it.each(["", "move"])(
    "waits for the tick once its handler has shown that it only does '%s'",
    async (text) => {
      const { isPrompt, repeat } = await playing();
      expect(await isPrompt(text)).toBe(true);
      await repeat(text, 101);
      expect(await isPrompt(text)).toBe(false);
    },
  );

  it.each(["send", "clock", "time", "timer", "fail", "rewind"])(
    "never waits if it does '%s'",
    async (text) => {
      const { isPrompt, repeat, cluster } = await playing();
      await repeat(text, 110);
      expect(await isPrompt(text)).toBe(true);
      expect(cluster.output.logs.some((line) => line.includes("main.lua"))).toBe(text === "fail");
    },
  );

  it("is late once for a rare outside call, and then needs a far longer streak", async () => {
    const { isPrompt, repeat } = await playing();
    await repeat("", 101);
    expect(await isPrompt("send")).toBe(false);
    await repeat("", 300);
    expect(await isPrompt("send")).toBe(true);
  });

  it("does not wait in a room that has no tick", async () => {
    const { isPrompt, repeat } = await playing(1, GAME.replace("function Update() end", ""));
    await repeat("", 110);
    expect(await isPrompt("")).toBe(true);
  });

  it("keeps its place among all players' messages and requests", async () => {
    const { cluster, clients, repeat, takeHandled } = await playing(3);
    await repeat("", 101);
    await takeHandled();
    const send = fc.record({ player: fc.nat(2), pauseMs: fc.integer({ min: 2, max: 30 }) });
    const inOrder = fc.asyncProperty(fc.array(send, { maxLength: 12 }), async (sends) => {
      for (const [n, { player, pauseMs }] of sends.entries()) {
        clients[player].send("E_ASK", { n });
        await cluster.advance(pauseMs / 1000);
      }
      expect(await takeHandled()).toBe([...sends.keys()].join(" "));
    });
    await fc.assert(inOrder, { seed: 1, numRuns: 40 });
  });

  it("is handled before its player's leave, and not after a kick in the same batch", async () => {
    const { cluster, clients, isPrompt, repeat, takeHandled } = await playing(3);
    await repeat("", 101);
    await takeHandled();
    clients[1].send("E_ASK", { n: 7 });
    await cluster.advance(0.002);
    void clients[1].close();
    await cluster.advance(0.1);
    expect(await takeHandled()).toBe("7");

    expect(await isPrompt("")).toBe(false);
    const { uid } = clients[2];
    clients[0].send("E_ASK", { text: "kick", n: uid });
    await cluster.advance(0.002);
    clients[2].send("E_ASK", { n: 8 });
    await cluster.advance(0.1);
    expect(await takeHandled()).toBe(`0 ${uid}`);
  });

  it("is handled before a join is allowed, since it may close the room", async () => {
    const { cluster, clients, room, isPrompt, repeat } = await playing();
    await repeat("", 101);
    expect(await isPrompt("")).toBe(false);
    skipTicks(room);
    clients[0].send("E_ASK", { text: "close" });
    await cluster.advance(0.002);
    const newcomer = cluster.join({ room: "a", delay: 0.001 });
    await cluster.advance(5);
    expect(room.state).toBe("closed");
    expect(newcomer.events).toEqual(["join"]);
  });

  it("is handled before a topic's value is given to a listener, since it may unsubscribe", async () => {
    const game = `${GAME}
      function OnAnnouncement() DS.Topics:Publish("news", 1) end`;
    const { cluster, clients, room, isPrompt, repeat } = await playing(1, game);
    cluster.join({ room: "b" });
    await repeat("subscribe", 1);
    await repeat("", 101);
    expect(await isPrompt("")).toBe(false);
    skipTicks(room);
    clients[0].send("E_ASK", { text: "unsubscribe" });
    await cluster.advance(0.002);
    cluster.owners("b")[0].rooms.find("b")!.receive({ type: "announcement", text: "" });
    await cluster.advance(0.1);
    expect(cluster.output.logs.filter((line) => line.includes("attempt to"))).toEqual([]);
  });

  it("does not wait if its player has lately made a handler slow, since others would pay for that", async () => {
    const { cluster, clients, room, isPrompt, repeat } = await playing();
    await repeat("", 101);
    const { manager } = room.runtime;
    vi.spyOn(manager, "receive").mockImplementationOnce(() => void (cluster.time.now += 20));
    clients[0].send("E_ASK", {});
    await repeat("", 110);
    expect(await isPrompt("")).toBe(true);
    await cluster.advance(20);
    expect(await isPrompt("")).toBe(false);
  });
});
