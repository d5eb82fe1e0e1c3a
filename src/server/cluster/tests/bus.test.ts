import { describe, expect, it, onTestFinished } from "vitest";
import { programs } from "../../../../test/support/programs.js";
import { nodePlatform } from "../../../transport/node.js";
import { DebuggerStops } from "../../debugger-stops.js";
import { Bus, type BusOptions, type Outcome, type Subject } from "../bus.js";
import { MemoryBroker } from "../memory-bus.js";
import { RedisTransport } from "../redis-bus.js";
import { startRedis } from "./redis.js";

const NOTE: Subject<unknown> = "note";
const DOUBLE: Subject<number, number> = "double";
const POLL = { timeout: 20_000, interval: 5 };
const scheduler = nodePlatform.createScheduler();

function startBus(id: string, transport: BusOptions["transport"], live = new Set(["a", "b"])) {
  const request = (name: string, asked: { id: string }, done: (answer: unknown) => void) =>
    done(name === "isAlive" ? live.has(asked.id) : { processes: [...live].map((each) => ({ id: each })) });
  const logged: string[] = [];
  const directory = { id, request } as BusOptions["directory"];
  const bus = new Bus({
    directory,
    scheduler,
    stops: new DebuggerStops(scheduler),
    transport,
    log: (_, text) => logged.push(text),
  });
  const heard: unknown[] = [];
  bus.handle(NOTE, (message) => heard.push(message));
  bus.handle(DOUBLE, (number, _, reply) => (reply(number * 2), reply(0)));
  bus.subscribe("news", {
    onMessage: (message) => heard.push(message),
    onMissed: () => heard.push("missed"),
  });
  onTestFinished(() => (bus.close(), transport?.close()));
  const ask = (to: string, subject = DOUBLE, seconds = 30) =>
    new Promise<Outcome<number>>((resolve) => bus.ask(to, subject, 21, resolve, seconds));
  return { bus, heard, ask, logged, transport };
}

async function inMemory() {
  const broker = new MemoryBroker(scheduler);
  const transports = [broker.connect(), broker.connect()];
  const setCutOff = (isCutOff: boolean) => transports.forEach((transport) => transport.setCutOff(isCutOff));
  return { transports, stop: async () => setCutOff(true), start: async () => setCutOff(false) };
}

async function inRedis() {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const connect = () => RedisTransport.connect(redis.url, 60, (_, text) => expect.unreachable(text));
  return {
    transports: [await connect(), await connect()],
    stop: () => redis.kill(),
    start: () => redis.restart(),
  };
}

const RIGS = [
  ["memory", inMemory],
  ["Redis", inRedis],
] as const;

describe.for(RIGS.slice(0, programs.redis ? 2 : 1))("a bus over %s", ([, rig]) => {
  async function pair() {
    const { transports, ...broker } = await rig();
    const live = new Set(["a", "b"]);
    const [a, b] = [startBus("a", transports[0], live), startBus("b", transports[1], live)];
    const connected = () => expect.poll(() => a.ask("b"), POLL).toEqual({ answer: 42 });
    await connected();
    return { a, b, live, connected, ...broker };
  }

  it("keeps one sender's order across sends, broadcasts and channels", async () => {
    const { a, b } = await pair();
    const sent = Array.from({ length: 3000 }, (_, index) => ({ index, bytes: new Uint8Array(index % 500) }));
    for (const message of sent) {
      if (message.index % 7 === 0) a.bus.broadcast(NOTE, message);
      else if (message.index % 11 < 2) a.bus.publish("news", message);
      else for (const to of ["a", "b"]) a.bus.send(to, NOTE, message);
    }
    await a.ask("b");
    const summary = (messages: unknown[]) =>
      (messages as typeof sent).map(({ index, bytes }) => `${index} ${bytes.length}`).join();
    expect([summary(a.heard), summary(b.heard)]).toEqual([summary(sent), summary(sent)]);
  });

  it("ends each question in one outcome", async () => {
    const { a, b, live } = await pair();
    b.bus.handle("silent", () => undefined);
    b.bus.handle("faulty", () => expect.unreachable("a fault"));
    expect(await a.ask("a")).toEqual({ answer: 42 });
    expect(await a.ask("nobody")).toEqual({ failure: "unreachable" });
    expect(await a.ask("b", "unknown")).toEqual({ failure: "unhandled" });
    expect(await a.ask("b", "silent", 0.02)).toEqual({ failure: "timeout" });
    expect([await a.ask("b", "faulty"), b.logged]).toEqual([
      { failure: "failed" },
      [expect.stringContaining("a fault")],
    ]);
    const all = await new Promise<object | undefined>((resolve) => a.bus.askAll(DOUBLE, 1, resolve));
    expect(all).toEqual(new Map(["a", "b"].map((id) => [id, { answer: 2 }])));
    live.delete("b");
    expect(await a.ask("b", "silent")).toEqual({ failure: "lost" });
  });

  it("drops what overfills a queue, and tells the subscribers", async () => {
    const { a, b } = await pair();
    const large = new Uint8Array(1 << 20);
    const accepted = Array.from({ length: 20 }, () => a.bus.publish("news", large)).filter(Boolean);
    await expect
      .poll(() => [a.heard.at(-1) === "missed", b.heard.at(-1) === "missed"], POLL)
      .toEqual([true, true]);
    expect([accepted.length, a.heard.length, b.heard.length]).toEqual([16, 17, 17]);
  });

  it("fails questions in an outage, and says afterwards that messages were missed", async () => {
    const { a, b, stop, start, connected } = await pair();
    b.bus.handle("silent", () => undefined);
    const open = a.ask("b", "silent");
    await stop();
    expect([await open, await a.ask("b")]).toEqual([{ failure: "lost" }, { failure: "unreachable" }]);
    expect(a.bus.publish("news", "during")).toBe(false);
    await start();
    await connected();
    a.bus.publish("news", "after");
    await a.ask("b");
    expect([...new Set(b.heard)]).toEqual(["missed", "after"]);
    expect(new Set(a.heard)).toEqual(new Set(["during", "missed", "after"]));
  });
});

describe.skipIf(!programs.redis)("a bus over one Redis", () => {
  it("keeps the games of two databases apart, and explains a missing permission", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const warnings: string[] = [];
    const connect = (url: string) => RedisTransport.connect(url, 60, (_, text) => warnings.push(text));
    const a = startBus("a", await connect(redis.url));
    startBus("b", await connect(`${redis.url}/0`));
    startBus("c", await connect(`${redis.url}/1`));
    await expect.poll(() => redis.send("PUBSUB", "CHANNELS", "*@*"), POLL).toHaveLength(3);
    expect([await a.ask("b"), await a.ask("c")]).toEqual([{ answer: 42 }, { failure: "unreachable" }]);
    await redis.send("ACL", "SETUSER", "few", "on", ">x", "resetchannels", "~tidewire:*", "+@all");
    (await connect(redis.url.replace("//", "//few:x@"))).close();
    expect(warnings).toEqual([expect.stringContaining("&tidewire:*")]);
  });
});
