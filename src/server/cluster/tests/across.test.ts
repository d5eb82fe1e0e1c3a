import { describe, expect, it } from "vitest";
import { programs } from "../../../../test/support/programs.js";
import { RequestError } from "../../../core/js/typed.js";
import { NetError } from "../../../core/rpc/net-error.js";
import { TopicCounts } from "../../../services/topics/subscriptions.js";
import type { GameRoom } from "../../runtimes/typescript.js";
import { gameOf, LEASE, startWorld } from "./across-rig.js";

const BANK = `local total = 0
function OnStart(_, saved) total = saved or 0 end
function OnStop() return total end
DS.Rooms:RegisterMessage(MessageEnum.E_ASK, {}, function(_, from, message, reply)
  if message.text == "slow" then Wait(message.n) end
  if message.text == "fail" then error("the bank is broke") end
  if message.text == "silent" then return end
  if message.text == "close" then return DS:CloseRoom() end
  if message.text == "refuse" then return reply(7, MessageEnum.E_NEWS, { text = "no" }) end
  total = total + message.n
  reply(0, MessageEnum.E_ANSWER, { n = total, text = from })
end)`;

const MAIN = `function OnRoomClosed(name, reason) print("closed", name:match("^%w+"), reason) end
function Ask(message, room, options)
  local code, reply = DS.Rooms:Request(room or "bank", MessageEnum.E_ASK, message, options)
  return code, reply and reply.n, reply and reply.text
end
function Listen(topic)
  Heard = {}
  return DS.Topics:Subscribe(topic, Heard, function(heard, value) heard[#heard + 1] = value end, {
    OnMissed = function(heard) heard[#heard + 1] = "missed" end,
  })
end`;

const FILES = {
  "tidewire.json": JSON.stringify({
    rooms: { bank: { entry: "bank", service: true }, duel: { entry: "duel", capacity: 2 } },
  }),
  "server/main.lua": MAIN,
  "server/bank.lua": BANK,
  "server/duel.lua": `function OnStart() DS:LockRoom() end ${BANK.slice(BANK.indexOf("DS.Rooms"))} total = 0`,
};

const CLUSTERS = (["a cluster in memory", "a cluster on Redis"] as const).slice(0, programs.redis ? 2 : 1);

/** The rooms x, y and z each have a player, and in a cluster a process of their own. */
async function threeRooms(...options: Parameters<typeof startWorld>) {
  const world = await startWorld(...options);
  const players = [await world.enter("x", 0), await world.enter("y", 1), await world.enter("z", 2)];
  /** One of the three that is not in this room's process, if there is a cluster. */
  const farFrom = (name: string) =>
    ["x", "y", "z"].find((own) => world.ownersOf(own)[0] !== world.ownersOf(name)[0]) ?? "x";
  return { ...world, players, farFrom };
}

describe.for(["one process", ...CLUSTERS] as const)("on %s", (on) => {
  it("a request ends in the handler's reply or in one code", async () => {
    const { run, farFrom, output, ownersOf, advance } = await threeRooms(on, FILES);
    const from = farFrom("bank");
    const ask = (args: string) => run(from, `return Ask(${args})`);
    expect(ownersOf("bank")).toHaveLength(1);
    expect(await ask("{ n = 5 }")).toBe(`0 5 ${from}`);
    expect(await ask('{ text = "refuse" }')).toBe("7 0 no");
    const codeOf = async (args: string) => Number((await ask(args)).split(" ")[0]);
    expect(await codeOf('{ text = "fail" }')).toBe(NetError.E_HANDLER_ERROR);
    expect(await codeOf('{ text = "silent" }, nil, { Timeout = 1 }')).toBe(NetError.E_TIMEOUT);
    expect(await codeOf('{}, "main"')).toBe(NetError.E_NO_HANDLER);
    expect(await codeOf('{}, "nowhere"')).toBe(NetError.E_REFUSED);
    expect(await codeOf('{ text = ("x"):rep(2 << 20) }')).toBe(NetError.E_TOO_LARGE);
    expect(await codeOf('{ text = "close" }')).toBe(NetError.E_DISCONNECTED);
    // The service is starting again, and the request waits for it.
    expect(await ask("{ n = 1 }")).toBe(`0 1 ${from}`);
    await advance(1);
    expect(output.logs.join("\n")).toMatch(
      /bank.lua:6: the bank is broke[^]*E_ASK from the room \w has timed out/,
    );
  });

  it("requests run concurrently, and each once", async () => {
    const { run, farFrom, printed, advance } = await threeRooms(on, FILES);
    const code = `Async(function() print(Ask({ text = "slow", n = 2 })) end)
      for _ = 1, 300 do Async(Ask, { n = 1 }) end
      Wait(1)
      return Ask({})`;
    expect([await run(farFrom("bank"), code), printed()]).toEqual([expect.stringMatching(/^0 300 /), []]);
    await advance(2);
    expect(printed()).toEqual([expect.stringMatching(/^0\t302\t/)]);
  });

  it("no client reaches a service or a room's handlers", async () => {
    const { connect, settle, run, players, enter } = await threeRooms(on, FILES);
    for (const choice of [
      { room: "bank" },
      { kind: "bank" },
      { room: "b", kind: "bank" },
      { room: "bank", kind: "duel" },
    ])
      await expect(settle(connect(choice, 1).joined)).rejects.toThrow('"bank" is a service');
    const { uid } = players[0];
    for (const call of [
      'DS:CreateRoom("bank")',
      `DS.Players:Move(${uid}, "bank")`,
      `DS:AddSeats("bank", { ${uid} })`,
    ])
      expect(await run("x", `return ${call}`)).toContain('"bank" is a service');
    const duel = await run("x", `return DS:CreateRoom("duel", {}, { Seats = { ${uid} } })`);
    await settle(players[0].join({ room: duel }));
    await expect(settle(players[0].request("E_ASK", {}))).rejects.toMatchObject({
      code: NetError.E_NO_HANDLER,
    });
    await expect(enter(duel)).rejects.toThrow("locked");
  });

  it("a topic reaches each subscriber in its publisher's order, until it unsubscribes", async () => {
    const { run, advance, processes, players } = await threeRooms(on, FILES);
    for (const name of "xyz") expect(await run(name, 'return Listen("chat")')).toBe("true");
    await advance(0.1);
    for (const [name, first] of Object.entries({ x: 1000, y: 2000 }))
      await run(
        name,
        `for n = ${first}, ${first + 199} do DS.Topics:Publish("chat", n) DS.Topics:Publish("other", n) end`,
      );
    await advance(0.1);
    const series = (first: number) => Array.from({ length: 200 }, (_, index) => first + index);
    for (const name of "xyz") {
      const heard: number[] = JSON.parse(await run(name, "return Heard"));
      expect([heard.filter((n) => n < 2000), heard.filter((n) => n >= 2000)]).toEqual([
        series(1000),
        series(2000),
      ]);
    }
    await run("y", 'DS.Topics:Unsubscribe("chat", Heard)');
    await run("x", 'DS.Topics:Publish("chat", { at = Vector(1, 2, 3), [5] = 0.5 })');
    void players[0].close();
    await advance(0.1);
    expect([
      await run("y", "return #Heard"),
      await run("z", "return Heard[401].at.Y, Heard[401][5]"),
    ]).toEqual(["400", expect.stringMatching(/^2(\.0)? 0.5$/)]);
    const sum = (key: keyof TopicCounts) =>
      processes.reduce((total, { rooms }) => total + rooms.shared(TopicCounts)[key], 0);
    expect([sum("published"), sum("subscriptions"), sum("missed")]).toEqual([801, 1, 0]);
  });

  it("a subscriber that cannot keep up is told what it has missed", async () => {
    const { run, advance } = await threeRooms(on, FILES);
    await run("y", 'Listen("chat")');
    await advance(0.1);
    await run("x", 'for n = 1, 30000 do DS.Topics:Publish("chat", n) end');
    await advance(0.1);
    const heard: (number | string)[] = JSON.parse(await run("y", "return Heard"));
    // Wherever a number does not follow on the one before, a notice is between them.
    const gaps = [0, ...heard, 30_001].filter(
      (n, at, all) => typeof n === "number" && typeof all[at - 1] === "number" && all[at - 1] !== n - 1,
    );
    expect([gaps, heard.includes("missed") || heard.length === 30_000]).toEqual([[], true]);
  });

  it("a room finds, pushes to and moves the players of others", async () => {
    const { run, advance, players } = await threeRooms(on, FILES);
    const [first, second, third] = players.map(({ uid }) => uid);
    expect(await run("x", `return DS.Players:Find(${second}), DS.Players:Find(1)`)).toMatch(/^y nil/);
    const all = `local rooms = DS.Players:FindAll({ 1, ${first}, ${third} }) return rooms[1], rooms[${first}], rooms[${third}]`;
    expect(await run("y", all)).toBe("nil x z");
    await run(
      "bank",
      `for n = 1, 3 do for _, uid in ipairs({ 1, ${first}, ${second} }) do
      DS.Players:SendMessage(uid, MessageEnum.E_NEWS, { text = "n" .. n }) end end`,
    );
    await advance(0.1);
    expect(players.map(({ news }) => news.join())).toEqual(["n1,n2,n3", "n1,n2,n3", ""]);

    const duel = await run("bank", 'return DS:CreateRoom("duel")');
    const move = (uid: unknown, room: string) =>
      run("bank", `return DS.Players:Move(${String(uid)}, "${room}")`);
    expect([await move(first, duel), await move(second, duel)]).toEqual(["true nil", "true nil"]);
    expect([await move(third, duel), await move(third, "duel~none"), await move(1, "y")]).toEqual([
      "nil the room is full",
      "nil there is no such room",
      "nil the player is in no room",
    ]);
    expect(await move(third, "fresh")).toBe("true nil");
    await advance(25);
    expect(players.map(({ room, uid }) => [room, uid])).toEqual([
      [duel, first],
      [duel, second],
      ["fresh", third],
    ]);
    expect(await run("bank", `return DS.Players:Find(${second})`)).toBe(`${duel} nil`);
  });

  it("seats are added to a locked room, and a spectator's beyond its capacity", async () => {
    const { run, advance, settle, players } = await threeRooms(on, FILES);
    const [first, second, third] = players.map(({ uid }) => uid);
    const duel = await run("main", `return DS:CreateRoom("duel", {}, { Seats = { ${first} } })`);
    const add = (uids: unknown[], options = "{}") =>
      run("main", `return DS:AddSeats("${duel}", { ${uids.join()} }, ${options})`);
    await settle(players[0].join({ room: duel }));
    expect([await add([second, third]), await add([1]), await add([second])]).toEqual([
      "nil the room is full",
      "true nil",
      "nil the room is full",
    ]);
    await advance(31);
    expect([await add([second]), await add([third], "{ Spectators = true }")]).toEqual([
      "true nil",
      "true nil",
    ]);
    await settle(players[1].join({ room: duel }));
    expect(await run("main", `return DS.Players:Move(${third}, "${duel}")`)).toBe("true nil");
    await advance(1);
    // A spectator who comes back is still one, and leaves the free seat to others.
    void players[1].close();
    await settle(players[2].join({ room: duel }));
    expect(
      await run(duel, `return #DS:GetPlayers(), DS:IsSpectator(${first}), DS:IsSpectator(${third})`),
    ).toBe("2 false true");
    expect([await add([1]), await add([third])]).toEqual(["true nil", "nil the room is full"]);
  });

  it("a room hears once of the end of each room that it has created or watches", async () => {
    const { run, advance, printed, players } = await threeRooms(on, FILES);
    const duel = await run("x", 'return DS:CreateRoom("duel")');
    await run("x", 'DS:CreateRoom("duel") DS:WatchRoom("y") DS:WatchRoom("y") DS:WatchRoom("never")');
    expect(await run("z", `return Ask({ n = 3 }, "${duel}")`)).toBe("0 3 z");
    await run(duel, 'DS:CloseRoom("won")');
    void players[1].close();
    await advance(0.5);
    expect(printed().sort()).toEqual(["closed\tduel\twon", "closed\ty\tempty"]);
    await advance(70);
    expect(printed()).toEqual(["closed\tnever\tthe room has closed", "closed\tduel\tempty"]);
  });

  it("a reload replaces handlers and subscriptions, and loses no value", async () => {
    const listening = (word: string, more = "") => ({
      ...FILES,
      "server/bank.lua": `local Bank = {}
        function Bank:old(value) print("old", value) end
        function Bank:new(value) print("new", value) end
        DS.Topics:Subscribe("chat", Bank, Bank.${word}) ${more}`,
    });
    const { run, start, advance, printed, processes, farFrom, ownersOf } = await threeRooms(
      on,
      listening("old"),
    );
    const reload = (files: typeof FILES) => {
      for (const { rooms } of processes)
        rooms.reload(gameOf(files), (problem) => expect(problem).toBeUndefined());
    };
    start("bank", 'DS.Topics:Publish("chat", 1)');
    const proto = `syntax = "proto3"; message Note { int32 n = 1; string text = 2; }
      message Packet { oneof payload { Note ask = 11; Note answer = 12; Note news = 13; } }`;
    const handler =
      "DS.Rooms:RegisterMessage(MessageEnum.E_ASK, Bank, function(_, _, _, reply) reply(4) end)";
    reload(listening("new", handler));
    await advance(0.1);
    expect(printed()).toEqual(["=", "new\t1"]);
    // Only the service's process has the new ids.
    const renumbered = { ...listening("new", handler), "proto/game.proto": proto };
    ownersOf("bank")[0].rooms.reload(gameOf(renumbered), (problem) => expect(problem).toBeUndefined());
    expect(await run(farFrom("bank"), "return Ask({})")).toBe("4 nil nil");
    reload({ ...FILES, "server/bank.lua": "" });
    expect(await run("x", 'DS.Topics:Publish("chat", 2) return Ask({})')).toBe(
      `${NetError.E_NO_HANDLER} nil nil`,
    );
    expect(printed()).toEqual([]);
  });

  it("rooms in TypeScript have every call", async () => {
    const rooms = new Map<string, GameRoom>();
    const heard: unknown[] = [];
    const { settle, advance, players, output } = await threeRooms(on, FILES, (room) => {
      rooms.set(room.name, room);
      if (room.kind === "bank") {
        const double = async ({ n }: { n: number }, { from }: { from: string }) => {
          if (n === 0) throw new RequestError(7);
          if (n < 0) throw new Error("a debt");
          return { n: n * 2, text: from };
        };
        room.rooms.handle("E_ASK", double, { reply: "E_ANSWER" });
        room.topics.subscribe("chat", (value, topic) => heard.push([topic, value]));
      }
      return { onRoomClosed: (_, reason) => heard.push(reason) };
    });
    const room = rooms.get("y")!;
    const [{ uid }] = players as { uid: number }[];
    const ask = (n: number) => settle(room.rooms.request("bank", "E_ASK", { n }, { reply: "E_ANSWER" }));
    expect(await ask(2)).toMatchObject({ n: 4, text: "y" });
    await expect(ask(0)).rejects.toMatchObject({ code: 7 });
    await expect(ask(-1)).rejects.toMatchObject({ code: NetError.E_HANDLER_ERROR });
    expect(output.logs).toEqual([expect.stringContaining("a debt")]);
    expect(() => room.topics.publish("", 1)).toThrow("a topic is a text");
    expect([
      room.topics.publish("chat", new Set([1n])),
      room.sendToPlayer(uid, "E_NEWS", { text: "hi" }),
    ]).toEqual([true, 0]);
    expect([await settle(room.findPlayer(uid)), await settle(room.findPlayers([1, uid]))]).toEqual([
      "x",
      new Map([[uid, "x"]]),
    ]);
    const duel = await settle(room.createRoom("duel"));
    await settle(room.addSeats(duel, [uid], { spectators: true }));
    await settle(room.movePlayer(uid, duel));
    await expect(settle(room.movePlayer(1, duel))).rejects.toThrow("the player is in no room");
    await advance(1);
    expect([players[0].room, players[0].news, rooms.get(duel)!.isSpectator(uid)]).toEqual([
      duel,
      ["hi"],
      true,
    ]);
    rooms.get(duel)!.close("over");
    await advance(1);
    expect(heard).toEqual([["chat", new Set([1n])], "over"]);
  });

  it("a stopping process keeps its services until its other rooms have ended", async () => {
    const files = {
      ...FILES,
      "server/main.lua": `${MAIN} function OnStop() print(DS.Room, (Ask({ n = 1 }))) end`,
    };
    const { settle, printed, ownersOf } = await threeRooms(on, files);
    const [{ rooms }] = ownersOf("bank");
    const others = rooms.all().flatMap(({ lease }) => (lease.name === "bank" ? [] : `${lease.name}\t0`));
    await settle(new Promise<void>((resolve) => rooms.close("stopping", resolve, 2)));
    expect([printed().sort(), rooms.all()]).toEqual([others.sort(), []]);
  });
});

describe.for(CLUSTERS)("on %s, after a failure", (on) => {
  it("a service starts again elsewhere, and only a request that was under way is lost", async () => {
    const { run, start, advance, farFrom, ownersOf, printed } = await threeRooms(on, FILES);
    const from = farFrom("bank");
    start(from, 'return Ask({ text = "slow", n = 50 }, nil, { Timeout = 60 })');
    await advance(0.5);
    ownersOf("bank")[0].kill();
    await advance(0.1);
    start(from, "return Ask({ n = 1 })");
    await advance(LEASE + 3);
    expect(printed().sort()).toEqual([`=${NetError.E_DISCONNECTED} nil nil`, `=0 1 ${from}`]);
    expect([ownersOf("bank").length, await run(from, "return Ask({ n = 1 })")]).toEqual([1, `0 2 ${from}`]);
  });

  it("a service that moves keeps its state, and handles each request once", async () => {
    const { run, farFrom, ownersOf } = await threeRooms(on, FILES);
    const [from, [owner]] = [farFrom("bank"), ownersOf("bank")];
    owner.rooms.close("stopping", owner.kill, 0.5);
    const code =
      "local sum = 0 for _ = 1, 100 do sum = sum + Ask({ n = 1 }) Wait(0.02) end return sum, Ask({})";
    expect([await run(from, code), owner.rooms.all()]).toEqual([`0 0 100 ${from}`, []]);
  });

  it("a creator hears of a room whose process has died, unless its players bring it back", async () => {
    const { run, advance, settle, printed, processes, players, ownersOf } = await threeRooms(on, FILES);
    const create = () => run("x", `return DS:CreateRoom("duel", {}, { Seats = { ${players[2].uid} } })`);
    const [left, resumed] = [await create(), await create()];
    for (const name of [left, resumed]) processes[1].rooms.claim(name);
    await advance(0.1);
    await settle(players[2].join({ room: resumed }));
    processes[1].kill();
    await advance(LEASE + 1);
    expect(await run("x", `return DS.Players:Find(${players[1].uid}) == "y"`)).toBe(
      String(ownersOf("y").length > 0),
    );
    await advance(40);
    expect([printed(), ownersOf(resumed).length]).toEqual([["closed\tduel\tthe room's process has gone"], 1]);
    await run(resumed, 'DS:CloseRoom("won")');
    await advance(10);
    expect(printed()).toEqual(["closed\tduel\twon"]);
  });

  it("Redis's death fails what cannot be done, and all works again after its return", async () => {
    const { run, advance, backend, farFrom, players, printed, ownersOf } = await threeRooms(on, FILES);
    const from = farFrom("bank");
    const [first, second] = players.map(({ uid }) => uid);
    const duel = await run("x", 'return DS:CreateRoom("duel")');
    await run("x", `DS.Players:Move(${players[2].uid}, "${duel}") return Ask({ n = 1 })`);
    for (const name of "xy") await run(name, 'Listen("chat")');
    await advance(1);
    await backend.stop();
    expect(await run("x", 'return DS.Topics:Publish("chat", "during")')).toBe("false");
    expect(await run(from, "return Ask({ n = 10 }, nil, { Timeout = 1 })")).toBe(
      `${NetError.E_REFUSED} nil nil`,
    );
    expect(await run("x", `return DS.Players:Find(${second})`)).toBe(
      "nil the server cannot reach its directory",
    );
    await run("x", `DS.Players:SendMessage(${first}, MessageEnum.E_NEWS, { text = "near" })`);
    await run(duel, 'DS:CloseRoom("won")');
    await backend.start();
    expect(await run("x", `return DS.Players:Find(${second})`)).toBe("y nil");
    expect(await run(from, "return Ask({ n = 1 })")).toBe(`0 2 ${from}`);
    await run("x", 'DS.Topics:Publish("chat", "after")');
    await advance(LEASE + 6);
    const heard = async (name: string) => [...new Set(JSON.parse(await run(name, "return Heard")))];
    expect([await heard("x"), await heard("y")]).toEqual([
      ["during", "missed", "after"],
      ["missed", "after"],
    ]);
    expect([players[0].news, ownersOf("bank").length]).toEqual([["near"], 1]);
    expect(printed()).toEqual([expect.stringMatching(/^closed\tduel\t/)]);
  });
});
