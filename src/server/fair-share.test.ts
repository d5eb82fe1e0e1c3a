import { describe, expect, it } from "vitest";
import { toBytes } from "../../test/support/games.js";
import { PROTO, recorder } from "../../test/support/stage.js";
import { createGame } from "../game/game.js";
import { Stage } from "../tools/testing/stage.js";
import { VirtualTime } from "../core/time/virtual-time.js";
import { DecodeThrottle } from "./gateway/decode-throttle.js";

/** A game in which `print(label, milliseconds)` takes that much virtual time. */
function gameOf(main: string) {
  const runs: { label: string; at: number }[] = [];
  const output = recorder();
  const time = new VirtualTime();
  const print = (bytes: Uint8Array) => {
    const [label, milliseconds] = Buffer.from(bytes).toString().split("\t");
    runs.push({ label, at: time.now });
    time.now += Number(milliseconds);
  };
  const game = createGame(toBytes({ "proto/game.proto": PROTO, "server/main.lua": main }));
  const events: string[] = [];
  const stage = new Stage(game, {
    output: { ...output, print },
    time,
    observe: () => ({ onEvent: ({ type }) => events.push(type) }),
  });
  const timesOf = (label: string) => runs.filter((run) => run.label === label).map(({ at }) => at);
  return {
    stage,
    events,
    logs: output.logs,
    timesOf,
    /** Unlike `advance`, this ends although there is always more to do. */
    play(seconds: number) {
      for (const end = time.now + seconds * 1000; time.now < end;) time.step(end);
    },
    longestGap: (label: string) =>
      Math.max(...timesOf(label).map((at, index, all) => at - (all[index - 1] ?? at))),
  };
}

const TICKS = 'if DS.Room == "main" then function Update() print("tick", 0) end end ';

describe("a room's share of the process", () => {
  it("lets main tick on time beside rooms that have leaked timers, which take the rest", () => {
    const game = gameOf(`${TICKS} if DS.Room ~= "main" then
      for _ = 1, 2000 do Timer.Every(0.01, function() print(DS.Room, 0.5) end) end end`);
    for (const room of ["a", "b"]) game.stage.addClient({ room });
    game.play(3);
    expect(game.longestGap("tick")).toBeLessThan(55);
    const [a, b] = ["a", "b"].map((room) => game.timesOf(room).length);
    expect(Math.min(a, b)).toBeGreaterThan(2800);
    // A record of the events is enough to run the same timers again.
    expect(game.events.filter((type) => type === "timer").length).toBeGreaterThanOrEqual(a + b);
  });

  it.each([0, 5])(
    "keeps the rate of a tick of %d ms beside a room whose ticks take 200 ms",
    (milliseconds) => {
      const game = gameOf(
        `function Update() print(DS.Room, DS.Room == "main" and ${milliseconds} or 200) end`,
      );
      game.stage.addClient({ room: "slow" });
      game.play(10);
      expect(game.timesOf("main").length).toBeGreaterThan(190);
      expect(game.timesOf("slow").length).toBeGreaterThan(40);
    },
  );

  it("gives a room that is alone all the time that it needs", () => {
    const game = gameOf('function Update() print("tick", 45) end');
    game.play(5);
    expect(game.timesOf("tick").length).toBeGreaterThanOrEqual(99);
  });
});

describe("a client's share of the process", () => {
  const HANDLER = `${TICKS} DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, note, reply)
    if note.text == "wait" then Wait(1) end
    print(note.n, 2) reply(0)
  end) `;

  it.each([
    ["as they arrive", "", ""],
    ["held behind a request", "", "wait"],
    ["held behind the join", "function OnPlayerJoin() Wait(1) end", ""],
  ])("runs its requests in order and between main's ticks: %s", async (_, join, text) => {
    const game = gameOf(HANDLER + join);
    const client = game.stage.addClient({ room: "other" });
    const answered: number[] = [];
    for (let n = 0; n < 1000; n++)
      void client.request("E_ASK", { n, text: n === 0 ? text : "" }).then(() => answered.push(n));
    game.play(4);
    await game.stage.advance(0);
    expect(answered).toEqual([...Array(1000).keys()]);
    expect(game.longestGap("tick")).toBeLessThan(55);
  });

  it("saves a player who has left once all that waited for its join has run, however long that takes", () => {
    const game = gameOf(`function OnPlayerJoin() Wait(1) end function OnPlayerLeave() print("left", 0) end
      DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() print("ask", 100) end)`);
    const client = game.stage.addClient();
    for (let n = 0; n < 150; n++) client.send("E_ASK", {});
    game.play(0.5);
    void client.close();
    game.play(20);
    expect([game.timesOf("ask").length, game.timesOf("left").length, game.logs]).toEqual([150, 1, []]);
  });

  it("delays the large messages of a client whose last ones were slow to decode, and nobody else's", () => {
    const game = gameOf(
      `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, note) print(note.n, 0) end)`,
    );
    const [slow, other] = [game.stage.addClient(), game.stage.addClient()];
    game.play(1);
    game.stage.rooms.noteDecode(slow.uid, 29);
    const blob = new Uint8Array(1000);
    slow.send("E_ASK", { n: 1 });
    slow.send("E_ASK", { n: 2, blob });
    slow.send("E_ASK", { n: 3 });
    other.send("E_ASK", { n: 4, blob });
    game.stage.addClient().send("E_ASK", { n: 5, blob });
    game.play(5);
    expect(["1", "2", "3", "4", "5"].flatMap(game.timesOf)).toEqual([1000, 4000, 4000, 1000, 4000]);

    game.stage.rooms.noteDecode(slow.uid, 1000);
    slow.send("E_ASK", { blob });
    game.play(11);
    expect(game.logs).toEqual([expect.stringContaining("has stayed past limits.decodeShare")]);
  });

  it.each(["close", "onLost"] as const)("gives a client that joins again after %s no new burst", (method) => {
    const game = gameOf('DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() print("ask", 0) end)');
    for (let session = 0; session < 3; session++) {
      const client = game.stage.addClient();
      for (let count = 0; count < 9000; count++) client.send("E_ASK", {});
      game.play(0.25);
      game.stage.rooms.players().at(-1)!.link[method]("it has gone");
      void client.close();
    }
    // The burst is 10,000, and 2,000 more may come in each second.
    expect(game.timesOf("ask").length).toBeGreaterThan(9500);
    expect(game.timesOf("ask").length).toBeLessThan(11_600);
  });

  it("makes no other address wait for one's slow messages", () => {
    const throttle = new DecodeThrottle(new VirtualTime().scheduler, 0.02);
    const [slow, neighbour, stranger] = [1, 2, 3].map(() => ({ close() {} }));
    throttle.noteDecode(slow, "192.0.2.1", 64);
    throttle.noteArrival(neighbour, "192.0.2.1");
    throttle.noteArrival(stranger, "192.0.2.2");
    expect([throttle.delayOf(neighbour, "192.0.2.1"), throttle.delayOf(stranger, "192.0.2.2")]).toEqual([
      1000, 0,
    ]);
  });
});
