import { describe, expect, it } from "vitest";
import { NetError } from "../../core/rpc/net-error.js";
import { createGame } from "../../game/game.js";
import type { Authenticate } from "../../api/host/sign-in.js";
import { Stage } from "../../tools/testing/stage.js";
import { toBytes } from "../../../test/support/games.js";
import { ECHO, PROTO, recorder, stageOf } from "../../../test/support/stage.js";
import { HELLO, readBatch, writeBatch } from "../../../test/support/wire.js";
import { useWires } from "../../../test/support/wires.js";
import { addressKey } from "./addresses.js";

function signedIn(main: string, authenticate: Authenticate) {
  const server = recorder();
  const game = createGame(toBytes({ "proto/game.proto": PROTO, "server/main.lua": main }));
  return { server, stage: new Stage(game, { output: server, delay: 0.05, serverHost: { authenticate } }) };
}

const limited = (limits: object, main = ECHO) =>
  stageOf({ "server/main.lua": main, "tidewire.json": JSON.stringify({ limits }) });

it.each([
  ["203.0.113.9", "203.0.113.9"],
  ["::ffff:203.0.113.9", "203.0.113.9"],
  ["2001:DB8:0:01:a:b:c:d", "2001:db8:0:1::/64"],
  ["2001::1:a:b:c:d", "2001:0:0:1::/64"],
  ["::ffff:127.0.0.1", ""],
  ["::1", ""],
])("counts the address %s as %j", (address, key) => expect(addressKey(address)).toBe(key));

describe("sign-in", () => {
  it("gives the UID and the account, before any room starts", async () => {
    const { stage, server } = signedIn(
      `print("start", DS.Room) function OnPlayerLeave(uid) print(uid, DS:GetPlayer(uid).Account.names[1]) end`,
      ({ token, room }) => {
        if (token === "throws") throw new Error("secret");
        return Promise.resolve(
          { good: { uid: -7, account: { names: [room] } }, odd: { uid: 2 ** 31 } }[token],
        );
      },
    );
    const clients = ["bad", "throws", "odd", "good"].map((token) =>
      stage.addClient({ token, room: `room ${token}` }),
    );
    await stage.advance(1);
    await expect(clients[0].joined).rejects.toMatchObject({
      code: NetError.E_REFUSED,
      message: "could not join: sign-in was refused",
    });
    expect([await clients[1].closed, await clients[2].closed, clients[3].uid]).toEqual([
      "sign-in has failed",
      "sign-in has failed",
      -7,
    ]);
    expect(server.logs).toEqual([expect.stringContaining("secret"), expect.stringContaining("int32")]);
    void clients[3].close();
    await stage.advance(1);
    expect(server.printed).toEqual(["start\tmain", "start\troom good", "-7\troom good"]);
  });

  it("tells a client why it is refused, and the log what is wrong with a uid", async () => {
    const verdicts: Record<string, object> = {
      banned: { uid: 1, refused: "banned until May" },
      text: { uid: "1" },
      big: { uid: 1n },
    };
    const { stage, server } = signedIn("", ({ token }) => verdicts[token] as never);
    const clients = ["banned", "", "text", "big"].map((token) => stage.addClient({ token }));
    await stage.advance(1);
    expect(await Promise.all(clients.map(({ closed }) => closed))).toEqual([
      "sign-in was refused: banned until May",
      "sign-in was refused: no token was given",
      "sign-in has failed",
      "sign-in has failed",
    ]);
    expect(server.logs).toEqual([expect.stringContaining("not '1'"), expect.stringContaining("not 1n")]);
  });

  it("replaces an account's first connection, whose leave ends before the newest one's join, in whichever room", async () => {
    const { stage, server } = signedIn(
      `function OnPlayerJoin() print("join " .. DS.Room) end function OnPlayerLeave() Wait(2) print("saved " .. DS.Room) end`,
      () => ({ uid: 1 }),
    );
    const clients = [];
    for (const room of ["a", "b", "c"]) {
      clients.push(stage.addClient({ room }));
      await stage.advance(0.5);
    }
    await stage.advance(60);
    expect(server.printed).toEqual(["join a", "saved a", "join c"]);
    expect([await clients[0].closed, await clients[1].closed]).toEqual(
      Array(2).fill("this account has signed in somewhere else"),
    );
  });

  it("seats nobody whose connection has ended meanwhile, and is not waited for for ever", async () => {
    const pending: (() => void)[] = [];
    const { stage, server } = signedIn(
      "OnPlayerJoin = print",
      () => new Promise((resolve) => pending.push(() => resolve({ uid: 1 }))),
    );
    const client = stage.addClient({ connectTimeout: 60 });
    await stage.advance(11);
    pending[0]();
    await stage.advance(1);
    expect([await client.closed, server.printed]).toEqual([
      expect.stringContaining("did not finish within 10 s"),
      [],
    ]);
  });
});

describe("the limits", () => {
  it("slow a client that is past a rate, and drop none of its messages, not even if it has left", async () => {
    const { stage, server } = limited(
      { messagesPerSecond: 100 },
      "DS.Network:RegisterMessage(1, {}, function(_, _, note) print(note.n) end)",
    );
    const client = stage.addClient();
    await stage.advance(1);
    for (let n = 0; n < 1200; n++) client.send("E_ASK", { n });
    void client.close();
    await stage.advance(3);
    expect(server.printed.length).toBeGreaterThan(500);
    expect(server.printed.length).toBeLessThan(1000);
    await stage.advance(6);
    expect(server.printed).toEqual(Array.from({ length: 1200 }, (_, n) => String(n)));
  });

  it.each([
    ["messagesPerSecond", 100, 150, 0],
    ["bytesPerSecond", 100_000, 15, 10_000],
  ])("close one that stays past %s, by name, and it stays out", async (name, limit, count, size) => {
    const { stage, server } = limited({ [name]: limit });
    const [flooder, steady] = [stage.addClient(), stage.addClient({ onLost: () => expect.unreachable() })];
    for (let second = 0; second < 60; second++) {
      for (let n = 0; n < count; n++) flooder.send("E_ASK", { blob: new Uint8Array(size) });
      for (let n = 0; n < count / 2; n++)
        expect(steady.send("E_ASK", { blob: new Uint8Array(size) })).toBe(0);
      stage.time.advance(1);
    }
    expect(await flooder.closed).toBe(`the client has stayed past limits.${name}`);
    expect(server.logs).toEqual([expect.stringContaining(`limits.${name}`)]);
  });

  it("drop unreliable pushes and the answers to probes first, for a client that does not read", () => {
    const { stage } = limited(
      {},
      "function OnPlayerJoin(uid) DS.Network:SendMessage(uid, 2, {}, true) DS.Network:SendMessage(uid, 3, {}) end",
    );
    const sent: Uint8Array[] = [];
    const listener = stage.rooms.accept({
      send: (bytes) => void sent.push(bytes),
      unsent: () => 100_000,
      setPaused() {},
      close() {},
      abort() {},
    });
    listener.receive(writeBatch(HELLO, ["probe", new Uint8Array([1])]));
    stage.time.advance(0.1);
    expect(sent.flatMap(readBatch).map(([type]) => type)).toEqual(["welcome", "push"]);
  });

  it("let a replay through after a resume", async () => {
    const { stage } = limited({ messagesPerSecond: 100 });
    const wires = useWires(stage);
    const client = stage.addClient();
    await stage.advance(1);
    wires.isDown = true;
    wires.cut("both");
    await stage.advance(24);
    const replies = Promise.all(Array.from({ length: 2400 }, () => client.request("E_ASK", {})));
    wires.isDown = false;
    await stage.advance(6);
    expect(await replies).toHaveLength(2400);
  });

  it("give every client its turn during another's burst", async () => {
    const order: number[] = [];
    const { stage } = stageOf({}, (room) => void room.handle("E_ASK", ({ n }) => order.push(n)));
    const [loud, quiet] = [stage.addClient(), stage.addClient()];
    await stage.advance(1);
    for (let n = 0; n < 5000; n++) loud.send("E_ASK", {});
    quiet.send("E_ASK", { n: 1 });
    await stage.advance(1);
    expect([order.length, order.indexOf(1) < 300]).toEqual([5001, true]);
  });

  it("give a running room its turn while many others start", async () => {
    const order: string[] = [];
    const { stage } = stageOf({}, (room) => {
      room.handle("E_ASK", () => order.push("ask"));
      if (room.name === "main") return;
      order.push("start");
      stage.time.now += 10;
    });
    const regular = stage.addClient();
    await stage.advance(1);
    const hoarders = Array.from({ length: 30 }, (_, n) => stage.addClient({ room: `r${n}` }));
    stage.time.scheduler.after(0.11, () => regular.send("E_ASK", {}));
    await stage.settle(Promise.all(hoarders.map(({ joined }) => joined)));
    expect([order.length, order.indexOf("ask") < 15]).toEqual([31, true]);
  });

  it("count connections in all and from one address, but take back a player who resumes", async () => {
    const { stage } = limited({ connections: 4, connectionsPerAddress: 2 });
    const wires = useWires(stage);
    const clients = [];
    for (const address of ["203.0.113.1", "203.0.113.1", "203.0.113.1", "127.0.0.1", "127.0.0.1"]) {
      wires.address = address;
      clients.push(stage.addClient());
      await stage.advance(1);
    }
    wires.cut("both");
    const reply = clients[4].request("E_ASK", {});
    const late = stage.addClient();
    await stage.advance(2);
    expect([await clients[2].closed, await late.closed]).toEqual([
      "the server is full (limits.connectionsPerAddress)",
      "the server is full (limits.connections)",
    ]);
    expect(await reply).toBeDefined();
  });

  it("keep one address from joining without end, and no other", async () => {
    const { stage, server } = limited({});
    const wires = useWires(stage);
    wires.address = "203.0.113.1";
    let reason = "";
    for (let round = 0; round < 2; round++) {
      const clients = Array.from({ length: 1100 }, () => stage.addClient());
      await stage.advance(0.3);
      for (const client of clients) void client.close();
      await stage.advance(0.2);
      reason = await clients[1099].closed;
    }
    expect([reason, server.logs]).toEqual([
      "this address has joined too often (limits.connectionsPerAddress)",
      [expect.stringContaining("joins too often")],
    ]);
    wires.address = "203.0.113.2";
    await stage.settle(stage.addClient().joined);
    wires.address = "203.0.113.1";
    await stage.settle(stage.addClient().joined);
  });

  it("leave half of the rooms to other addresses, and give an address its share back", async () => {
    const { stage, server } = limited({ rooms: 9 });
    const wires = useWires(stage);
    async function join(address: string, room: string) {
      wires.address = address;
      const client = stage.addClient({ room });
      await stage.advance(0.5);
      return client;
    }
    const clients = [];
    for (const n of [1, 2, 3, 4, 5]) clients.push(await join(`2001:db8::${n}`, `r${n}`));
    expect(await clients.pop()!.closed).toBe(
      "this address has opened its share of the server's rooms (limits.rooms)",
    );
    clients.push(await join("2001:db8:0:1::1", "other"), await join("2001:db8::1", "other"));
    for (const client of clients.splice(0, 2)) void client.close();
    await stage.advance(0.5);
    clients.push(await join("2001:db8::1", "r5"));
    expect(clients.map(({ room }) => room)).toEqual(["r3", "r4", "other", "other", "r5"]);
    expect(server.logs).toEqual([expect.stringContaining("an address has opened its share")]);
  });

  /** Clients whose sockets send nothing on. Each gets `count` pushes of 100 kB when it joins. */
  function stalledClients(limits: object, counts: number[]) {
    const left: number[] = [];
    const sockets = counts.map(() => ({ held: 0, isAborted: false }));
    let joins = 0;
    const { stage } = stageOf({ "tidewire.json": JSON.stringify({ limits }) }, (room) => {
      const indexes = new Map<number, number>();
      return {
        onPlayerJoin(uid) {
          indexes.set(uid, joins);
          for (let n = counts[joins++]; n > 0; n--) room.send(uid, "E_NEWS", { blob: new Uint8Array(1e5) });
        },
        onPlayerLeave: (uid, reason) =>
          reason.includes("limits.totalUnsentBytes") && left.push(indexes.get(uid)!),
      };
    });
    const listeners = sockets.map((socket) => {
      const listener = stage.rooms.accept({
        send: (bytes) => void (socket.held += bytes.length),
        unsent: () => (socket.isAborted ? 0 : socket.held),
        abort: () => void (socket.isAborted = true),
        setPaused() {},
        close() {},
      });
      return () => (listener.receive(writeBatch(HELLO)), stage.time.advance(0.01), listener);
    });
    return { stage, left, sockets, listeners };
  }

  it("end the sessions that are furthest behind when all hold too much, and free their sockets", () => {
    const { left, sockets, listeners } = stalledClients(
      { totalUnsentBytes: 1e7, downBytes: 2e5 },
      [10, 30, 5, 20],
    );
    for (const join of listeners) join();
    expect([left, sockets.map(({ isAborted }) => isAborted)]).toEqual([[1], [false, true, false, false]]);
  });

  it("hold a client's requests while it has much still to read, so that it can ask for more than unsentBytes", async () => {
    const { stage } = stageOf(
      { "tidewire.json": '{ "limits": { "downBytes": 10000, "unsentBytes": 100000 } }' },
      (room) => {
        room.handle("E_ASK", ({ n }) => ({ n, blob: new Uint8Array(9000) }), { reply: "E_ANSWER" });
      },
    );
    const client = stage.addClient();
    const numbers = Array.from({ length: 30 }, (_, n) => n);
    const replies = Promise.all(numbers.map((n) => client.request("E_ASK", { n }, { reply: "E_ANSWER" })));
    expect((await stage.settle(replies)).map(({ n }) => n)).toEqual(numbers);
  });

  it("count what the sockets of ended sessions still hold", () => {
    const { left, sockets, listeners } = stalledClients({ totalUnsentBytes: 1e7, downBytes: 2e5 }, [40, 40]);
    listeners[0]().receive(writeBatch(["close", "", 0]));
    listeners[1]();
    expect([left, sockets.map(({ isAborted }) => isAborted)]).toEqual([[], [true, false]]);
  });

  it("give a broadcast that passes the total two seconds to be read", () => {
    const { stage, left, listeners } = stalledClients({ totalUnsentBytes: 1e6 }, Array(8).fill(1));
    for (const join of listeners) join();
    stage.time.advance(1);
    expect(left).toEqual([]);
    stage.time.advance(2);
    expect(left).toHaveLength(4);
  });

  it.each([
    ["Lua", undefined],
    [
      "TypeScript",
      (room: Parameters<NonNullable<Parameters<typeof stageOf>[1]>>[0]) =>
        void room.handle("E_ASK", ({ n }) => (n > 0 ? new Promise(() => {}) : Promise.resolve())),
    ],
  ])("close a client that piles up %s handlers which do not end", async (_, room) => {
    const main = "DS.Network:RegisterMessage(1, {}, function(_, _, note) Wait(note.n) end)";
    const { stage } = stageOf(
      { "server/main.lua": main, "tidewire.json": '{ "limits": { "runningHandlers": 100 } }' },
      room,
    );
    const [piler, other] = [stage.addClient(), stage.addClient()];
    for (let round = 0; round < 20; round++) {
      for (let n = 0; n < 20; n++)
        expect([piler.send("E_ASK", { n: 999 }), other.send("E_ASK", {})][1]).toBe(0);
      await stage.advance(0.2);
    }
    expect(await piler.closed).toContain("limits.runningHandlers");
  });
});
