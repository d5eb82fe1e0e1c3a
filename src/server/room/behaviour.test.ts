import { describe, expect, it } from "vitest";
import { toBytes } from "../../../test/support/games.js";
import { PROTO, recorder } from "../../../test/support/stage.js";
import { fn } from "../../api/host/index.js";
import { memoryDial } from "../../core/link/memory.js";
import { createGame } from "../../game/game.js";
import { ClientNetwork } from "../../tools/testing/client-network.js";
import { Stage } from "../../tools/testing/stage.js";
import type { RoomContext } from "./context.js";

// One game in both languages. Each callback tells the test, and waits for as long as the test holds it.

const LUA = `function OnStart() Step("start") end
  function OnPlayerJoin(uid)
    DS.World:Spawn({ Kind = "hero", Owner = uid })
    Step("join")
  end
  function OnPlayerAway() Step("away") end
  function OnPlayerBack() Step("back") end
  function OnPlayerLeave(_, reason) Step("leave " .. reason) end
  function OnPlayerDropped() Step("dropped, entities " .. #DS.World:GetEntities()) end
  function OnStop() Step("stop") end
  DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, message, reply)
    if message.text ~= "" then DS:Kick(message.n, message.text) end
    reply(0, MessageEnum.E_ANSWER, { n = #DS:GetPlayers() })
    if message.big == 1 then print(DS:GetPlayer(message.n)) end
  end)`;

const gameOf = (proto = PROTO) => createGame(toBytes({ "proto/game.proto": proto, "server/main.lua": LUA }));

describe.each(["Lua", "TypeScript"])("a room in %s", (language) => {
  /** `held` names the steps that wait, the first time only, until the test ends them. */
  function open(held: string[] = [], observe?: (room: RoomContext) => object) {
    const steps: string[] = [];
    const pending = new Map<string, { resolve: () => void; reject: (error: Error) => void }>();
    function step(text: string) {
      const [name] = text.split(" ");
      steps.push(text);
      if (!held.includes(name) || pending.has(name)) return undefined;
      return new Promise<void>((resolve, reject) => pending.set(name, { resolve, reject }));
    }
    const output = recorder();
    const stage = new Stage(gameOf(), {
      output,
      observe,
      delay: 0.01,
      authenticate: ({ token }) => ({ uid: Number(token) }),
      serverHost: { expose: { Step: fn(["string"], step) } },
      room:
        language === "Lua"
          ? undefined
          : (room) => {
              room.handle(
                "E_ASK",
                ({ n, text }) => (text !== "" && room.kick(n, text), { n: room.players().length }),
                { reply: "E_ANSWER" },
              );
              return {
                onStart: () => step("start"),
                onPlayerJoin: (owner) => (room.world.spawn({ kind: "hero", owner }), step("join")),
                onPlayerAway: () => step("away"),
                onPlayerBack: () => step("back"),
                onPlayerLeave: (_, reason) => step(`leave ${reason}`),
                onPlayerDropped: () => step(`dropped, entities ${room.world.entities().length}`),
                onStop: () => step("stop"),
              };
            },
    });
    function join(uid = 1, room = "") {
      const line = new ClientNetwork(stage.time.scheduler, { delay: 0.01 }, 1, (socket) =>
        stage.rooms.accept(socket),
      );
      const lost: string[] = [];
      stage.dial = line.dial;
      const client = stage.addClient({
        token: String(uid),
        room,
        onLost: (reason) => lost.push(reason),
        log() {},
      });
      return Object.assign(client, { line, lost });
    }
    async function end(name: string, error?: Error) {
      if (error === undefined) pending.get(name)!.resolve();
      else pending.get(name)!.reject(error);
      await stage.advance(0.1);
    }
    const close = () => stage.rooms.close("bye", () => steps.push("closed"));
    return { stage, steps, output, join, end, close };
  }

  it("calls the game in order, from its start to its stop", async () => {
    const { stage, steps, join, close } = open();
    const client = join();
    await stage.advance(1);
    client.line.cut(1);
    await stage.advance(3);
    void client.close();
    await stage.advance(1);
    close();
    await stage.advance(1);
    expect(steps).toEqual(["start", "join", "away", "back", "leave left", "stop", "closed"]);
  });

  it.each([
    ["start", 0.5, []],
    ["join", 0.5, []],
    ["start", 9, ["away"]],
  ])(
    "tells nothing of a link before the join, while the %s waits and the link is cut for %d s",
    async (held, seconds, after) => {
      const { stage, steps, join, end } = open([held]);
      const client = join();
      await stage.advance(0.5);
      client.line.cut(seconds);
      await stage.advance(3);
      await end(held);
      expect(steps).toEqual(["start", "join", ...after]);
    },
  );

  it("fails a join whose load fails, saves nothing, and lets the client try again a second later", async () => {
    const { stage, steps, join, end } = open(["join"]);
    const client = join();
    await stage.advance(0.5);
    await end("join", new Error("the database is down"));
    await stage.advance(0.7);
    expect([steps, client.lost]).toEqual([
      ["start", "join", "dropped, entities 0"],
      ["the join has failed; try again"],
    ]);
    await stage.advance(1);
    expect(steps.slice(3)).toEqual(["join"]);
  });

  it("does not open when its load fails, saves nothing, and starts again", async () => {
    const { stage, steps, join, end } = open(["start"]);
    const client = join();
    await stage.advance(0.5);
    await end("start", new Error("the database is down"));
    expect([steps, client.lost, stage.rooms.isReady()]).toEqual([
      ["start"],
      ["the room could not start"],
      false,
    ]);
    await stage.advance(2);
    expect([steps, stage.rooms.isReady()]).toEqual([["start", "start", "join"], true]);
  });

  it.each([
    [9, ["start", "stop", "closed"]],
    [11, ["start", "closed"]],
  ])(
    "is told to stop during a load of %d s, and never saves before that has ended",
    async (seconds, expected) => {
      const { stage, steps, join, end, close } = open(["start"]);
      join();
      await stage.advance(0.1);
      close();
      await stage.advance(seconds);
      await end("start");
      expect(steps).toEqual(expected);
    },
  );

  it("drops a player whose join still waits 10 s after they left", async () => {
    const { stage, steps, output, join, end } = open(["join"]);
    const client = join(1);
    await stage.advance(0.5);
    void client.close();
    await stage.advance(11);
    const asked = join(2).request("E_ASK", { n: 1, big: 1 }, { reply: "E_ANSWER" });
    expect((await stage.settle(asked)).n).toBe(1);
    expect(output.printed).toEqual(language === "Lua" ? ["nil"] : []);
    await end("join");
    await stage.settle(join(1).joined);
    expect(steps).toEqual(["start", "join", "dropped, entities 0", "join", "join"]);
  });

  it.each(["main", "other"])(
    "lets no second login into %s load while the first is still saving",
    async (room) => {
      const { stage, steps, join, end } = open(["leave"]);
      join(1, room);
      await stage.advance(1);
      const second = join(1).joined.catch((error: Error) => error.message);
      await stage.advance(40);
      expect([steps.filter((text) => text === "join"), await second]).toEqual([
        ["join"],
        expect.stringContaining("could not join"),
      ]);
      await end("leave");
      await stage.settle(join(1).joined);
      expect(steps.at(-1)).toBe("join");
    },
  );

  it.each(["left", "redirected", "resumed", "limits.x"])(
    "keeps out an away player who was kicked with the reason %s",
    async (reason) => {
      const { stage, steps, output, join } = open();
      const [away, other] = [join(1), join(2)];
      await stage.advance(1);
      away.line.cut(2);
      await stage.advance(0.5);
      other.send("E_ASK", { n: 1, text: reason });
      expect(await stage.settle(away.closed, 10)).toBe(reason);
      expect([steps.at(-1), stage.rooms.counters.redirects, output.logs]).toEqual([`leave ${reason}`, 0, []]);
    },
  );

  it("follows a reload that gives its messages other ids", async () => {
    const { stage } = open();
    const game = gameOf(PROTO.replace("ask = 1", "ask = 7").replace("answer = 2", "answer = 1"));
    expect(await stage.settle(new Promise((resolve) => stage.rooms.reload(game, resolve)))).toBeUndefined();
    const later = new Stage(game, { output: recorder(), room() {}, time: stage.time });
    later.dial = memoryDial(stage.time.scheduler, 0, (socket) => stage.rooms.accept(socket));
    const asked = later.addClient({ token: "1" }).request("E_ASK", {}, { reply: "E_ANSWER" });
    expect((await stage.settle(asked)).n).toBe(1);
  });

  it("refuses a reload that removes a message that it handles", async () => {
    const { stage } = open();
    const game = gameOf(PROTO.replace("Note ask = 1;", ""));
    expect(await stage.settle(new Promise((resolve) => stage.rooms.reload(game, resolve)))).toMatch(
      /E_ASK|message id/,
    );
  });

  it("shows its observer every event, as plain data", async () => {
    const events: { type: string }[] = [];
    const { stage, join } = open([], () => ({
      onEvent: (event: { type: string }) => events.push(structuredClone(event)),
    }));
    const client = join();
    await stage.settle(client.request("E_ASK", {}));
    await stage.settle(client.close());
    await stage.advance(1);
    expect([...new Set(events.map(({ type }) => type))].toSorted()).toEqual([
      "join",
      "leave",
      "message",
      "start",
      "tick",
      "timer",
    ]);
  });
});
