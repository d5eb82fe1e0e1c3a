import fc from "fast-check";
import { expect, it } from "vitest";
import { Client } from "../../../client/typed-client.js";
import { byteTools } from "../../js/bytes.js";
import { FrameWriter } from "../frame-writer.js";
import { FrameType } from "../frames.js";
import { NetError } from "../../rpc/net-error.js";
import { VirtualTime } from "../../time/virtual-time.js";
import { createGame } from "../../../game/game.js";
import { Rooms } from "../../../server/rooms.js";
import { typescriptRuntime } from "../../../server/runtimes/typescript.js";
import { toBytes } from "../../../../test/support/games.js";
import { PROTO } from "../../../../test/support/stage.js";
import { useWires } from "../../../../test/support/wires.js";

const game = createGame(toBytes({ "proto/game.proto": PROTO }));
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);

/** Channels whose datagrams each take `delay()` seconds, or are lost if that is undefined. They outlive a close. */
function simulatedPath(scheduler) {
  const path = {
    delay: (): number | undefined => 0.01,
    isUnable: false,
    sent: [] as Uint8Array[],
    sentUp: [] as Uint8Array[],
    clients: [],
    servers: [],
    openChannel: (listener) => {
      const end = { listener, isClosed: false };
      const offer = String(path.clients.push(end) - 1);
      scheduler.soon(() => listener.offered(offer));
      return {
        accept(answer) {
          if (path.delay() !== undefined) scheduler.after(0.05, () => path.servers[answer].listener.opened());
        },
        send(datagram) {
          const delay = path.delay();
          path.sentUp.push(datagram);
          if (delay !== undefined)
            scheduler.after(delay, () => path.servers.at(-1).listener.receive(datagram));
        },
        close: () => (end.isClosed = true),
      };
    },
    answerOffer: (offer, listener) => {
      const end = { listener, isClosed: false };
      const answer = String(path.servers.push(end) - 1);
      scheduler.soon(() => (path.isUnable ? listener.closed(true) : listener.answered(answer)));
      return {
        send(datagram) {
          const delay = path.delay();
          path.sent.push(datagram);
          if (delay !== undefined)
            scheduler.after(delay, () => path.clients[offer].listener.receive(datagram));
        },
        close: () => (end.isClosed = true),
      };
    },
  };
  return path;
}

function setUp({ hasPort = true } = {}) {
  const time = new VirtualTime();
  const path = simulatedPath(time.scheduler);
  let room;
  let seed = 1;
  const rooms = new Rooms({
    game,
    scheduler: time.scheduler,
    log() {},
    createRuntime: typescriptRuntime((own) => void (room = own)),
    random: () => (seed = (seed * 48_271) % 2_147_483_647),
    answerOffer: hasPort ? path.answerOffer : undefined,
    isDev: false,
  });
  const stage = { time, rooms };
  // oxlint-disable-next-line typescript/no-unsafe-class-instance-assignment -- all that the wires use of a stage
  const wires = useWires(stage);
  const client = new Client(game.protocol.schema, time.scheduler, stage.dial, {}, path.openChannel);
  const [reliable, unreliable]: number[][] = [[], []];
  client.on("E_ANSWER", ({ n }) => reliable.push(n));
  client.on("E_NEWS", ({ n }) => unreliable.push(n));
  const push = (n: number, size = 0) =>
    room.broadcast("E_NEWS", { n, blob: new Uint8Array(size) }, { unreliable: true });
  /** Which way a push goes now. */
  function route() {
    const [sent, heard] = [path.sent.length, unreliable.length];
    push(-1, 100);
    time.advance(0.1);
    if (unreliable.length === heard) return "lost";
    return path.sent.slice(sent).some(({ length }) => length > 100) ? "datagram" : "stream";
  }
  const open = () => [path.clients, path.servers].map((ends) => ends.filter((end) => !end.isClosed).length);
  return { time, path, rooms, room, wires, client, reliable, unreliable, push, route, open };
}

function joined() {
  const play = setUp();
  play.time.advance(0.5);
  play.path.sent.length = 0;
  return play;
}

it("packs one turn's pushes into datagrams of at most 1,100 bytes, and gives larger ones to the stream", () => {
  const { time, path, push, unreliable } = joined();
  for (const n of range(1, 26)) push(n, 100);
  push(26, 1091);
  push(27, 1092);
  time.advance(0.1);
  expect(path.sent.map(({ length }) => length)).toEqual([1070, 1070, 535, 1100]);
  expect(unreliable).toEqual(range(1, 28));
});

it("delivers reliable pushes in order and on time, whatever becomes of the datagrams between them", () => {
  const delays = fc.array(fc.option(fc.constantFrom(0, 10, 20, 60, 300), { nil: undefined, freq: 3 }), {
    minLength: 15,
    maxLength: 15,
  });
  fc.assert(
    fc.property(delays, (fates) => {
      const { time, path, room, push, reliable, unreliable } = joined();
      for (const [n, fate] of fates.entries()) {
        path.delay = () => (fate === undefined ? undefined : fate / 1000);
        room.broadcast("E_ANSWER", { n });
        push(n);
        time.advance(0.025);
        expect(reliable).toEqual(range(0, n + 1));
        expect(unreliable.includes(n)).toBe(fate !== undefined && fate <= 25);
      }
      time.advance(1);
      expect(unreliable.toSorted((a, b) => a - b)).toEqual(
        range(0, 15).filter((n) => fates[n] !== undefined),
      );
    }),
    { numRuns: 30 },
  );
});

it("keeps one channel for as long as it is heard, with no pushes to carry", () => {
  const { time, path, route } = joined();
  time.advance(120);
  expect([route(), path.servers.length]).toEqual(["datagram", 1]);
});

it("uses the stream while UDP is blocked from the start, asks ever more seldom, and moves when it can", () => {
  const { time, path, route, open } = setUp();
  path.delay = () => undefined;
  time.advance(0.5);
  expect(route()).toBe("stream");
  time.advance(100);
  expect([route(), path.servers.length, open()]).toEqual(["stream", 5, [1, 1]]);
  path.delay = () => 0.01;
  time.advance(33);
  expect(route()).toBe("datagram");
});

it.each([
  [4.1, 1],
  [20, 3],
])("goes back to the stream when UDP stops, and returns after %d s", (seconds, channels) => {
  const { time, path, route } = joined();
  path.delay = () => undefined;
  expect(route()).toBe("lost");
  time.advance(3.9);
  expect(route()).toBe("stream");
  time.advance(seconds - 4.1);
  path.delay = () => 0.01;
  time.advance(channels === 1 ? 1.1 : 5);
  expect([route(), path.servers.length]).toEqual(["datagram", channels]);
});

it("takes the stream at once when the server's end fails, and then gets another channel", () => {
  const { time, path, route } = joined();
  path.servers[0].listener.closed(false);
  expect(route()).toBe("stream");
  time.advance(9);
  expect(route()).toBe("datagram");
});

it.each(["has no port", "cannot open its port"])("asks only once of a server that %s", (which) => {
  const { time, path, route, open } = setUp({ hasPort: which !== "has no port" });
  path.isUnable = true;
  time.advance(100);
  expect([route(), path.clients.length, open()]).toEqual(["stream", 1, [0, 0]]);
});

it("closes the channel while the client is away, and makes another after the resume", () => {
  const { time, path, wires, route, open } = joined();
  wires.isDown = true;
  wires.cut("both");
  time.advance(1);
  expect(open()).toEqual([0, 0]);
  wires.isDown = false;
  time.advance(6);
  expect([route(), path.servers.length, open()]).toEqual(["datagram", 2, [1, 1]]);
});

it("replaces the channel when a resume takes over from a socket that still looks open", () => {
  const { time, path, wires, route, open } = joined();
  wires.cut("client");
  time.advance(1);
  expect([route(), path.servers.length, open()]).toEqual(["datagram", 2, [1, 1]]);
});

it("lets no datagram of one session into the next", () => {
  const { time, path, wires, rooms, push, unreliable, route } = joined();
  path.delay = () => 60;
  push(1);
  time.advance(0.1);
  path.delay = () => 0.01;
  wires.isDown = true;
  wires.cut("both");
  time.advance(35);
  wires.isDown = false;
  time.advance(40);
  expect(rooms.counters.joins).toBe(2);
  expect(unreliable).toEqual([]);
  expect(route()).toBe("datagram");
});

it("reads no further in a datagram once a listener has left, and closes both ends", () => {
  const { time, client, push, unreliable, open } = joined();
  client.on("E_NEWS", () => client.close());
  push(1);
  push(2);
  time.advance(1);
  expect([unreliable, open()]).toEqual([[1], [0, 0]]);
});

it("takes only whole unreliable pushes from a datagram", () => {
  const { path, reliable, unreliable, route } = joined();
  const writer = new FrameWriter(byteTools);
  const note = (id, n, isUnreliable) => writer.push(id, Uint8Array.of(8, n), isUnreliable);
  const frames = [
    note(2, 1, false),
    writer.close("no", false),
    note(3, 2, true),
    note(3, 3, true).subarray(0, 4),
  ];
  path.clients[0].listener.receive(writer.join(frames));
  path.clients[0].listener.receive(Uint8Array.of(255, 255, 255, 255, 255, 255));
  expect([reliable, unreliable]).toEqual([[], [2]]);
  expect(route()).toBe("datagram");
});

it("answers few of a client's endless offers, keeps one at a time, and ignores nonsense", () => {
  const { time, path, rooms } = joined();
  const writer = new FrameWriter(byteTools);
  let isClosed = false;
  const close = () => void (isClosed = true);
  const server = rooms.accept({ send() {}, unsent: () => 0, setPaused() {}, close, abort: close });
  const signal = (text: string) => server.receive(writer.withText(FrameType.Signal, text));
  server.receive(writer.hello({ room: "", token: "", follows: "", lostKey: "" }));
  for (const text of ["", "up", "down", "answer 1 1", `offer 1 ${"x".repeat(2000)}`]) signal(text);
  expect(path.servers).toHaveLength(1);
  for (const serial of range(0, 2000)) {
    signal(`offer ${serial} 0`);
    expect(path.servers.slice(1, -1).every((end) => end.isClosed)).toBe(true);
    time.advance(0.01);
  }
  expect([path.servers.length - 1, isClosed]).toEqual([4 + 20 / 4, false]);
});

function sendingUp(play: ReturnType<typeof setUp>) {
  const heard: number[] = [];
  play.room.handle("E_ASK", ({ n }) => void heard.push(n));
  return {
    heard,
    send: (n: number, size = 0) => play.client.sendUnreliable("E_ASK", { n, blob: new Uint8Array(size) }),
  };
}

it("sends a client's unreliable messages as datagrams, and one that is too large on the stream", () => {
  const play = joined();
  const { heard, send } = sendingUp(play);
  expect([send(1), send(2), send(3, 2000)]).toEqual([0, 0, 0]);
  play.time.advance(0.1);
  play.path.delay = () => undefined;
  send(4);
  play.client.send("E_ASK", { n: 5 });
  play.time.advance(0.1);
  expect([heard, play.path.sentUp.length]).toEqual([[1, 2, 3, 5], 2]);
});

it("sends them on the stream without a channel, and never keeps one for a later connection", () => {
  const play = setUp({ hasPort: false });
  const { heard, send } = sendingUp(play);
  expect(send(1)).toBe(NetError.E_DISCONNECTED);
  play.time.advance(0.5);
  send(2);
  play.time.advance(0.1);
  send(3);
  play.wires.cut("both");
  play.time.advance(0.03);
  send(4);
  play.time.advance(1);
  send(5);
  play.time.advance(0.1);
  expect(heard).toEqual([2, 5]);
});

it("drops the datagrams of a client that is past its rate, and keeps its session", () => {
  const play = joined();
  const { heard, send } = sendingUp(play);
  for (const n of range(0, 12_000)) send(n);
  play.time.advance(1);
  expect(heard.length).toBeGreaterThan(9900);
  expect(heard.length).toBeLessThan(11_100);
  send(-1);
  play.time.advance(0.1);
  expect(heard.at(-1)).toBe(-1);
});
