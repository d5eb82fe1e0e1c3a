import fc from "fast-check";
import { expect, it } from "vitest";
import { Stage } from "../../../tools/testing/stage.js";
import { createGame } from "../../../game/game.js";
import { NetError } from "../../rpc/net-error.js";
import { byteTools } from "../../js/bytes.js";
import { VirtualTime } from "../../time/virtual-time.js";
import { ClientSession } from "../client-session.js";
import { LinkContext } from "../context.js";
import type { Dial, SocketListener } from "../socket.js";
import { toBytes } from "../../../../test/support/games.js";
import { PROTO, recorder, stageOf } from "../../../../test/support/stage.js";
import { SOUND, useWires } from "../../../../test/support/wires.js";

/** Rooms that write what happens in them to `events`, and answer with their name. */
function noting(events: string[]) {
  return (room) => {
    room.handle(
      "E_ASK",
      ({ n }) => {
        events.push(`${room.name} ask ${n}`);
        return { n, text: room.name };
      },
      { reply: "E_ANSWER" },
    );
    return {
      onPlayerJoin(uid) {
        events.push(`${room.name} join`);
        room.send(uid, "E_NEWS", { text: room.name });
      },
      onPlayerLeave: (_, reason) => void events.push(`${room.name} ${reason}`),
    };
  };
}

it("keeps a script's socket and clock, takes one round trip, and gives each session its OnClockReady", async () => {
  const { stage, addBot } = stageOf({
    "server/main.lua": "",
    "client/main.lua": `local began
      function OnJoin(room) print(room, Clock:IsReady(), began and math.floor(Clock:Now() - began + 0.5)) end
      function OnClockReady()
        print("ready")
        if began then return end
        began = Clock:Now()
        Client:Join({ Room = "b" })
        print("changing", Clock:IsReady())
      end`,
  });
  const wires = useWires(stage);
  const bot = addBot();
  await stage.advance(5);
  expect(bot.printed).toEqual(["main\tfalse\tnil", "ready", "changing\ttrue", "b\ttrue\t40", "ready"]);
  expect(wires.dialled).toBe(1);
});

it("seats the client once and loses nothing, wherever the link is cut in a change", async () => {
  const fate = fc.record({
    up: fc.integer({ min: 1, max: 120 }),
    down: fc.integer({ min: 1, max: 260 }),
    tells: fc.constantFrom("both", "client", "server", "nobody"),
    piece: fc.constantFrom(1, 7, Infinity),
  });
  let cuts = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(fate, { minLength: 1, maxLength: 3 }), async ([first, ...fates]) => {
      const events: string[] = [];
      const { stage } = stageOf({}, noting(events));
      // The first connection gets through its own handshake. A join that starts afresh is not cut, as it would fail.
      const resumes = fates.map((later) => ({ ...later, up: Math.min(later.up, 40) }));
      const wires = useWires(stage, [{ ...first, up: first.up + 30, down: first.down + 130 }, ...resumes]);
      const client = stage.addClient();
      const news: string[] = [];
      client.on("E_NEWS", ({ text }) => news.push(`${client.room} hears ${text}`));
      await stage.settle(client.joined);
      client.send("E_ASK", { n: 1 });
      const old = client.request("E_ASK", { n: 2 }).catch(({ code }) => code);
      const joined = client.join({ room: "b" });
      const next = client.request("E_ASK", { n: 3 }, { reply: "E_ANSWER" });
      next.catch(() => undefined);
      const failure = await stage.settle(joined.catch((error) => error));
      fc.pre(failure === undefined || wires.dialled < 3);
      expect(failure).toBeUndefined();
      expect(await stage.settle(next)).toMatchObject({ n: 3, text: "b" });
      expect(await old).toBe(NetError.E_DISCONNECTED);
      expect(events).toEqual(["main join", "main ask 1", "main ask 2", "main left", "b join", "b ask 3"]);
      expect(news.filter((line) => line !== "main hears main")).toEqual(["b hears b"]);
      cuts += wires.dialled - 1;
    }),
    { seed: 3, numRuns: 200 },
  );
  expect(cuts).toBeGreaterThan(200);
});

it("joins on a new socket when the old room has just closed the session", async () => {
  const events: string[] = [];
  const { stage } = stageOf({}, noting(events));
  const wires = useWires(stage);
  const client = stage.addClient();
  await stage.settle(client.joined);
  stage.rooms.players()[0].link.close("the match is over");
  await stage.settle(client.join({ room: "b" }));
  expect([events, wires.dialled]).toEqual([["main join", "main the match is over", "b join"], 2]);
});

it("is in no room and has no ready clock after a refusal, or after a cut that outlasts the grace period", async () => {
  const { stage } = stageOf({}, noting([]));
  const wires = useWires(stage, [SOUND, SOUND]);
  const client = stage.addClient();
  await stage.advance(3);
  await expect(stage.settle(client.join({ kind: "unknown" }))).rejects.toMatchObject({
    code: NetError.E_REFUSED,
  });
  expect([client.clock.isReady(), stage.rooms.players()]).toEqual([false, []]);

  await stage.settle(client.join());
  await stage.advance(3);
  wires.isDown = true;
  wires.cut("nobody");
  await expect(stage.settle(client.join({ room: "b" }), 45)).rejects.toMatchObject({
    code: NetError.E_DISCONNECTED,
  });
  expect(client.clock.isReady()).toBe(false);
});

it("keeps the channel, and delivers no datagram in another session than its own", async () => {
  const strays: string[] = [];
  const heard = new Set<string>();
  const stage = new Stage(createGame(toBytes({ "proto/game.proto": PROTO })), {
    output: recorder(),
    delay: 0.01,
    datagrams: true,
    room(room) {
      room.handle("E_ASK", ({ text }, { uid }) => {
        if (text !== room.name) strays.push(`${room.name} got ${text}`);
        room.send(uid, "E_NEWS", { text: room.name }, { unreliable: true });
      });
    },
  });
  const { scheduler } = stage.time;
  const open = stage.openChannel!;
  let [offers, datagrams] = [0, 0];
  // Datagrams take longer than the stream, so each change overtakes some in both directions.
  stage.openChannel = (listener) => {
    offers++;
    const receive = (bytes) => void scheduler.after(0.06, () => (datagrams++, listener.receive(bytes)));
    const channel = open({ ...listener, receive });
    return { ...channel, send: (bytes) => void scheduler.after(0.06, () => channel.send(bytes)) };
  };
  const client = stage.addClient();
  client.on("E_NEWS", ({ text }) => (text === client.room ? heard.add(text) : strays.push(text)));
  await stage.advance(1);
  // More changes than their count has numbers.
  for (let index = 0; index < 140; index++) {
    await stage.settle(client.join({ room: `r${index}` }));
    for (let tick = 0; tick < 10; tick++) {
      client.sendUnreliable("E_ASK", { text: client.room });
      stage.time.advance(0.02);
    }
  }
  expect([strays, heard.size, offers]).toEqual([[], 140, 1]);
  expect(datagrams).toBeGreaterThan(140 * 3);
});

it("ends the last session before the next begins, even if the Welcome arrives before the client's next turn", () => {
  const { scheduler } = new VirtualTime();
  const context = new LinkContext(scheduler, byteTools);
  const { limits } = createGame(toBytes({ "proto/game.proto": PROTO })).settings;
  const terms = { uid: 1, key: "k", gracePeriod: 9, requestTimeout: 9, limits, pass: "", home: "" };
  const welcome = (room: string) => context.writer.welcome({ ...terms, room, takesChanges: true });
  let listener!: SocketListener<Uint8Array>;
  const dial: Dial<Uint8Array> = (given) => {
    listener = given;
    return { send() {}, close() {}, abort() {}, setPaused() {}, unsent: () => 0 };
  };
  const manager = { expectPeer() {}, adopt() {}, connect() {}, disconnect() {} };
  const options = { context, dial, connectTimeout: 9, random: () => 0 };
  const session = new ClientSession(options, manager as never, { rejoinSeconds: 0 });
  const heard: string[] = [];
  const join = (room: string) =>
    session.join({
      hello: () => ({ room, token: "", follows: "" }),
      onJoined: () => heard.push(`joined ${room}`),
      onEnded: () => heard.push(`left ${room}`),
      onAway() {},
      onBack() {},
    });
  join("a");
  listener.opened();
  listener.receive(welcome("a"));
  join("b");
  listener.receive(Buffer.concat([context.writer.change().slice(), welcome("b")]));
  scheduler.run();
  expect(heard).toEqual(["joined a", "left a", "joined b"]);
});
