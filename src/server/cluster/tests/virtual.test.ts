import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { blocks } from "../../../../test/support/manual.js";
import { LEASE, virtualCluster } from "./rig.js";

const SETTINGS = { "tidewire.json": '{ "rooms": { "match": { "capacity": 4 } } }' };

/** Each room counts its joins, and hands that count on. */
const COUNTER = {
  ...SETTINGS,
  "server/main.lua": `
    local joins = {}
    function OnStart(options, saved)
      joins = saved or joins
      print("start", DS.Room, DS.Epoch)
    end
    function OnPlayerJoin(uid) joins[uid] = (joins[uid] or 0) + 1 end
    function OnStop(reason)
      print("stop", DS.Room, reason)
      Wait(0.2)
      return joins
    end
    DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, message, reply)
      if message.text == "lock" then DS:LockRoom() end
      local name = message.text == "create" and DS:CreateRoom("match", {}, { Seats = { uid } })
      reply(0, MessageEnum.E_ANSWER, { n = joins[uid], text = name or nil })
    end)`,
};

type Rig = ReturnType<typeof virtualCluster>;

async function ask(rig: Rig, client: ReturnType<Rig["join"]>, text = "") {
  const answer = client.request("E_ASK", { text }, { reply: "E_ANSWER" });
  await rig.advance(0.5);
  return answer;
}

const epochsOf = ({ output }: Rig, room: string) =>
  output.printed
    .filter((line) => line.startsWith(`start\t${room}\t`))
    .map((line) => Number(line.split("\t")[2]));

it("seats a hundred simultaneous joins in as few rooms as they need, wherever they arrive", () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 1e9 }), async (seed) => {
      const { join, advance, processes } = virtualCluster(SETTINGS, { seed, room: () => undefined });
      const clients = Array.from({ length: 102 }, () => join({ kind: "match" }));
      await advance(3);
      expect(clients.filter(({ events }) => events.join() !== "join")).toEqual([]);
      const matches = processes.map(({ rooms }) => rooms.all().filter(({ lease }) => lease.kind === "match"));
      expect(
        matches
          .flat()
          .map(({ members }) => members.connectedCount)
          .toSorted((a, b) => a - b),
      ).toEqual([2, ...Array(25).fill(4)]);
      expect(matches.filter(({ length }) => length > 0).length).toBeGreaterThan(1);
    }),
    { seed: 1, numRuns: 8 },
  ));

it("has one main, to which every process sends its players", async () => {
  const rig = virtualCluster(COUNTER);
  const clients = rig.processes.map(({ url }) => rig.join({ via: url }));
  await rig.advance(1);
  expect([epochsOf(rig, "main").length, rig.output.logs]).toEqual([1, []]);
  expect(
    rig
      .owners("main")[0]
      .rooms.find("main")!
      .members.uids()
      .toSorted((a, b) => a - b),
  ).toEqual(clients.map(({ uid }) => uid).toSorted((a, b) => a - b));
});

it("starts a created room where its first player arrives, or else where it was created", async () => {
  const rig = virtualCluster(COUNTER);
  const client = rig.join();
  await rig.advance(1);
  const other = rig.processes.find((process) => process !== rig.owners("main")[0])!;
  const joined = (await ask(rig, client, "create")).text;
  rig.join({ room: joined, via: other.url });
  const unjoined = (await ask(rig, client, "create")).text;
  await rig.advance(2);
  expect([rig.owners(joined), rig.owners(unjoined)]).toEqual([[other], rig.owners("main")]);
});

it("offers a public room as soon as it is created", async () => {
  const rig = virtualCluster({
    "tidewire.json": '{ "rooms": { "raid": { "scriptsOnly": true } } }',
    "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply)
      reply(0, MessageEnum.E_ANSWER, { text = DS:CreateRoom("raid", {}, { Public = true }) })
    end)`,
  });
  const { text } = await ask(rig, rig.join());
  const client = rig.join({ kind: "raid" });
  await rig.advance(0.6);
  expect(client.room).toBe(text);
});

it("is not ready once main has failed to start in it", () => {
  const { processes } = virtualCluster({ "server/main.lua": "error('broken')" });
  expect(processes.some(({ rooms }) => !rooms.isReady())).toBe(true);
});

it("is ready again once main, whose load had failed in it, runs in another process", async () => {
  let starts = 0;
  const rig = virtualCluster(SETTINGS, {
    room: () => ({ onStart: () => expect(++starts).toBeGreaterThan(2) }),
  });
  await rig.advance(5);
  expect([starts, rig.processes.map(({ rooms }) => rooms.isReady())]).toEqual([3, [true, true, true]]);
});

it("keeps one owner for a room that closes and opens again while a match with it is on its way", async () => {
  const rig = virtualCluster(SETTINGS, { room: () => undefined });
  const [owner, other] = rig.processes;
  const near = { kind: "match", via: owner.url, delay: 0 };
  rig.join({ ...near, room: "r" });
  await rig.advance(1);
  // Each join asks the store for its UID, which takes two delays, and then for its room.
  rig.join(near);
  await rig.advance(owner.delay);
  rig.join({ ...near, room: "r" });
  await rig.advance(1.5 * owner.delay);
  owner.rooms.find("r")!.close("over");
  await rig.advance(1);
  rig.join({ room: "r", via: other.url });
  await rig.advance(1);
  expect(rig.owners("r").map(({ url }) => url)).toEqual([owner.url]);
});

describe("when a process dies", () => {
  it("tells its players, and starts its rooms elsewhere within seconds, with a higher epoch", async () => {
    const rig = virtualCluster(COUNTER);
    const client = rig.join({ kind: "match", via: rig.owners("main")[0].url });
    await rig.advance(1);
    const friend = rig.join({ room: client.room });
    await rig.advance(1);
    const { uid } = friend;
    rig.owners("main")[0].kill();
    await rig.advance(0.5);
    const newcomer = rig.join();
    await rig.advance(LEASE + 3);
    expect([friend.events, friend.uid]).toEqual([
      ["join", "away", "lost: the room's process has gone", "join"],
      uid,
    ]);
    expect(newcomer.events).toEqual(["join"]);
    for (const room of ["main", client.room]) {
      const [first, second] = epochsOf(rig, room);
      expect([rig.owners(room).length, second > first]).toEqual([1, true]);
    }
  });

  it("keeps its players' seats against strangers, and against a lock in OnStart", async () => {
    const rig = virtualCluster({
      ...SETTINGS,
      "server/main.lua": "function OnStart(_, _) Wait(0.5) DS:LockRoom() end",
    });
    const players = [1, 2, 3, 4].map(() => rig.join({ room: "r", kind: "match" }));
    await rig.advance(1);
    rig.owners("r")[0].kill();
    await rig.advance(LEASE - 1);
    const stranger = rig.join({ room: "r" });
    await rig.advance(8);
    expect([stranger.events, ...players.map(({ events }) => events.at(-1))]).toEqual([
      [expect.stringMatching(/full|locked/)],
      ...Array(4).fill("join"),
    ]);
  });

  it("lets its successor at the same address wait for the lease, without a loop of redirects", async () => {
    const rig = virtualCluster(COUNTER);
    const [owner] = rig.owners("main");
    owner.kill();
    rig.processes.push(rig.startProcess(owner.url));
    const client = rig.join({ via: owner.url });
    await rig.advance(LEASE + 2);
    expect(client.events).toEqual(["join"]);
    expect(rig.processes[3].rooms.counters.redirects).toBeLessThan(2);
  });
});

describe("a process that is cut off from the store", () => {
  it("plays on, admits nobody, and reclaims its rooms", async () => {
    const rig = virtualCluster(COUNTER);
    const client = rig.join({ room: "r" });
    await rig.advance(1);
    const [owner] = rig.owners("r");
    owner.isCutOff = true;
    await rig.advance(LEASE * 3);
    const refused = rig.join({ room: "r", via: owner.url });
    expect([(await ask(rig, client)).n, owner.rooms.isReady()]).toEqual([1, false]);
    await rig.advance(11);
    expect(refused.events).toEqual(["out: the server cannot reach its directory; try again"]);
    owner.isCutOff = false;
    await rig.advance(1);
    const late = rig.join({ room: "r" });
    await rig.advance(1);
    expect([client.events, late.events, rig.owners("r"), epochsOf(rig, "r").length]).toEqual([
      ["join"],
      ["join"],
      [owner],
      1,
    ]);
  });

  it("closes the rooms that it has lost, whose players join the new owner", async () => {
    const rig = virtualCluster(COUNTER);
    const client = rig.join({ room: "r" });
    await rig.advance(1);
    const [owner] = rig.owners("r");
    owner.isCutOff = true;
    await rig.advance(LEASE + 1);
    rig.join({ room: "r" });
    await rig.advance(1);
    owner.isCutOff = false;
    await rig.advance(3);
    expect(client.events).toEqual(["join", "lost: the room has started in another process", "join"]);
    expect(rig.owners("r").map(({ rooms }) => rooms.find("r")!.members.connectedCount)).toEqual([2]);
    expect(rig.owners("main")).toHaveLength(1);
  });

  it("learns of the room's new owner even if the store has forgotten it, and this one returns first", async () => {
    const rig = virtualCluster(COUNTER);
    const [former] = rig.owners("main");
    former.isCutOff = true;
    await rig.advance(LEASE + 2);
    const later = rig.owners("main").find((owner) => owner !== former)!;
    later.isCutOff = true;
    rig.loseData();
    former.isCutOff = false;
    await rig.advance(2);
    later.isCutOff = false;
    await rig.advance(3);
    expect(rig.owners("main").map(({ url }) => url)).toEqual([later.url]);
  });

  it("gives up the rooms and accounts that ended meanwhile", async () => {
    const rig = virtualCluster(COUNTER, { authenticate: () => ({ uid: 7 }) });
    const client = rig.join({ room: "r", via: "ws://a" });
    await rig.advance(1);
    rig.processes[0].isCutOff = true;
    void client.close();
    await rig.advance(1);
    rig.processes[0].isCutOff = false;
    await rig.advance(1);
    rig.join({ room: "r", via: "ws://b" });
    await rig.advance(1);
    expect(rig.owners("r")).toEqual([rig.processes[1]]);
  });
});

it("keeps every room with its owner when the store loses its data", async () => {
  const rig = virtualCluster(COUNTER);
  const clients = ["x", "y", "z"].map((room) => rig.join({ room }));
  await rig.advance(1);
  const starts = rig.output.printed.length;
  rig.loseData();
  clients.push(...["y", "z", "x", "main"].map((room) => rig.join({ room })));
  const fresh = rig.join({ room: "fresh" });
  await rig.advance(LEASE - 0.5);
  expect([rig.output.printed.length, fresh.events]).toEqual([starts, []]);
  await rig.advance(2);
  expect([...clients, fresh].map(({ events }) => events.join())).toEqual(Array(8).fill("join"));
  expect(rig.output.printed).toHaveLength(starts + 1);
});

describe("an account", () => {
  const files = {
    "server/main.lua": `
      function OnPlayerJoin() print("join", DS.Room) end
      function OnPlayerLeave() Wait(2) print("left", DS.Room) end`,
  };

  it("is in one process at a time, and its leave ends before its next join", async () => {
    const rig = virtualCluster(files, { authenticate: () => ({ uid: 7 }) });
    const first = rig.join({ room: "x", via: "ws://a" });
    await rig.advance(1);
    const second = rig.join({ room: "y", via: "ws://b" });
    await rig.advance(5);
    expect(rig.output.printed).toEqual(["join\tx", "left\tx", "join\ty"]);
    expect([first.events, second.events]).toEqual([
      ["join", "out: this account has signed in somewhere else"],
      ["join"],
    ]);
  });

  it("is not taken back by a client that returns by itself", async () => {
    const rig = virtualCluster(files, { authenticate: () => ({ uid: 7 }) });
    const first = rig.join({ room: "x" });
    await rig.advance(1);
    const [owner] = rig.owners("x");
    owner.isCutOff = true;
    await rig.advance(LEASE + 1);
    const second = rig.join({ room: "y" });
    await rig.advance(1);
    owner.kill();
    await rig.advance(10);
    expect([first.events.at(-1), second.events]).toEqual([
      "out: this account has signed in somewhere else",
      ["join"],
    ]);
  });
});

describe("a process that is told to stop", () => {
  it("takes no new rooms or strangers, and ends as soon as its rooms have", async () => {
    const rig = virtualCluster(COUNTER);
    const [owner] = rig.owners("main");
    const client = rig.join({ kind: "match", via: owner.url });
    await rig.advance(1);
    owner.terminate(60);
    const others = [{ kind: "match" }, { room: "new" }, {}].map((wish) =>
      rig.join({ ...wish, via: owner.url }),
    );
    await rig.advance(5);
    expect([owner.rooms.players().length, ...others.map(({ events }) => events.join())]).toEqual([
      1,
      "join",
      "join",
      "join",
    ]);
    void client.close();
    await rig.advance(2);
    expect([owner.hasExited, rig.output.printed.at(-1)]).toEqual([true, `stop\t${client.room}\tempty`]);
  });

  it("moves the rest at the deadline, with their players, their lock and what OnStop returned", async () => {
    const rig = virtualCluster(COUNTER);
    const clients = [rig.join({ kind: "match" }), rig.join({ kind: "match" })];
    await rig.advance(1);
    const { room, uid } = clients[0];
    await ask(rig, clients[0], "lock");
    for (const moves of [1, 2]) {
      const [owner] = rig.owners(room);
      owner.terminate(3);
      await rig.advance(2.9);
      expect(rig.owners(room)).toEqual([owner]);
      await rig.advance(3);
      expect([owner.hasExited, clients[0].room, clients[0].uid]).toEqual([true, room, uid]);
      for (const client of clients) expect((await ask(rig, client)).n).toBe(moves + 1);
    }
    const stranger = rig.join({ room });
    await rig.advance(1);
    expect(clients[1].events).toEqual(["join", "lost: moving", "join", "lost: moving", "join"]);
    expect([stranger.events, rig.output.logs]).toEqual([["out: the room is locked"], []]);
  });

  it("keeps the scores of the manual's room", async () => {
    const [script] = blocks("docs/cluster.md", "lua");
    const asked = `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, _, reply)
      scores[uid], scores.hook = scores[uid] + 1, print
      reply(0, MessageEnum.E_ANSWER, { n = scores[uid] })
    end)`;
    const rig = virtualCluster({ "server/main.lua": script + asked });
    const client = rig.join();
    await ask(rig, client);
    rig.owners("main")[0].terminate(0);
    await rig.advance(3);
    expect((await ask(rig, client)).n).toBe(2);
    expect(rig.output.logs).toEqual([expect.stringMatching(/OnStop\(\)\.hook is a function/)]);
  });

  it.each([
    ["is still running when the room moves again", "Wait(5)"],
    ["fails", "assert(os.time() > saved.until_)"],
    ["fails after a wait", "if os.time() < saved.until_ then Wait(11) error('no') end"],
  ])("keeps what was saved for an OnStart that %s", async (_, trouble) => {
    const rig = virtualCluster({
      "server/main.lua": `local state = { n = 0 }
        function OnStart(_, saved)
          if saved then ${trouble.replace("os.time()", "Clock:Now()")} state = saved end
        end
        function OnStop() state.until_ = Clock:Now() + 6000 return state end
        DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply)
          state.n = state.n + 1
          reply(0, MessageEnum.E_ANSWER, { n = state.n })
        end)`,
    });
    const client = rig.join({ room: "r" });
    await ask(rig, client);
    rig.owners("r")[0].terminate(0);
    await rig.advance(1.5);
    rig.owners("r")[0]?.terminate(0);
    await rig.advance(30);
    expect([(await ask(rig, client)).n, client.events.at(-1)]).toEqual([2, "join"]);
  });

  it("does not go back to what was saved when an OnStart that has long been playing fails", async () => {
    const rig = virtualCluster({
      "server/main.lua": `local state = { n = 0 }
        function OnStart(_, saved)
          if saved then state = saved Wait(100) error("a late mistake") end
        end
        function OnStop() return state end
        DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply)
          state.n = state.n + 1
          reply(0, MessageEnum.E_ANSWER, { n = state.n })
        end)`,
    });
    const client = rig.join({ room: "r" });
    await ask(rig, client);
    rig.owners("r")[0].terminate(0);
    await rig.advance(5);
    await ask(rig, client);
    await rig.advance(110);
    expect([(await ask(rig, client)).n, rig.output.logs]).toEqual([
      3,
      [expect.stringContaining("a late mistake")],
    ]);
  });

  it("hands over to a process that starts only after the last has gone", async () => {
    const rig = virtualCluster(COUNTER);
    const client = rig.join();
    await rig.advance(1);
    for (const process of rig.processes) process.terminate(0);
    await rig.advance(20);
    rig.processes.push(rig.startProcess("ws://d"));
    await rig.advance(6);
    expect((await ask(rig, client)).n).toBe(2);
  });

  it("hands over a TypeScript room's value, through a short outage of the store", async () => {
    const starts: unknown[] = [];
    const rig = virtualCluster(SETTINGS, {
      room: ({ saved }) => (starts.push(saved), { onStop: () => new Map([[1n, "one"]]) }),
    });
    const [owner] = rig.owners("main");
    owner.isCutOff = true;
    owner.terminate(0);
    await rig.advance(1);
    owner.isCutOff = false;
    await rig.advance(3);
    expect(starts).toEqual([undefined, new Map([[1n, "one"]])]);
  });
});

it("settles with one owner for each room and a seat for each client, whatever befalls it", () => {
  const mishap = fc.tuple(
    fc.constantFrom("cut", "mend", "kill", "stop", "lose", "join"),
    fc.nat(2),
    fc.nat(40),
  );
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 1e9 }),
    fc.array(mishap, { minLength: 6 }),
    async (seed, mishaps) => {
      const rig = virtualCluster(SETTINGS, { seed, room: () => undefined });
      const wishes = [{}, { room: "r" }, { kind: "match" }, { kind: "match" }];
      const clients = [...wishes, ...wishes].map((wish) => rig.join(wish));
      const current = [...rig.processes];
      await rig.advance(1);
      for (const [what, index, tenths] of mishaps) {
        const process = current[index];
        if (what === "cut" || what === "mend") process.isCutOff = what === "cut";
        else if (what === "lose") rig.loseData();
        else if (what === "join") clients.push(...wishes.map((wish) => rig.join(wish)));
        else {
          if (what === "kill") process.kill();
          else process.terminate(1);
          rig.processes.push((current[index] = rig.startProcess(`ws://${rig.processes.length}`)));
        }
        await rig.advance(tenths / 10);
      }
      for (const process of rig.processes) process.isCutOff = false;
      await rig.advance(45);
      const rooms = current.flatMap((process) => process.rooms.all());
      const names = rooms.map(({ lease }) => lease.name);
      expect([names, names.includes("main")]).toEqual([[...new Set(names)], true]);
      expect(rooms.filter(({ lease, members }) => members.connectedCount > lease.capacity)).toEqual([]);
      const staying = clients.filter(({ events }) => !events.at(-1)?.startsWith("out"));
      expect(
        rooms.flatMap(({ lease, members }) => members.uids().map((uid) => `${uid} ${lease.name}`)).toSorted(),
      ).toEqual(staying.map(({ uid, room }) => `${uid} ${room}`).toSorted());
      expect(rig.processes.filter((process) => !current.includes(process) && !process.isDead)).toEqual([]);
    },
  );
  return fc.assert(property, { seed: 2, numRuns: 40 });
});
