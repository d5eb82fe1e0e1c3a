import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { Client } from "../../../client/typed-client.js";
import { ClientClock } from "../client-clock.js";
import { type Clock, serverClock } from "../clock.js";
import { ProbeFormat } from "../probe-format.js";
import { byteTools } from "../../js/bytes.js";
import { CLOCK_ID } from "../../rpc/calls.js";
import { Device } from "../../sim/device.js";
import { type NetworkProfile, type ProfileName, PROFILES } from "../../sim/profiles.js";
import { VirtualTime } from "../../time/virtual-time.js";
import { createGame } from "../../../game/game.js";
import { Stage } from "../../../tools/testing/stage.js";
import { nodePlatform } from "../../../transport/node.js";
import { toBytes } from "../../../../test/support/games.js";
import { PROTO, recorder, stageOf } from "../../../../test/support/stage.js";

const game = createGame(toBytes({ "proto/game.proto": PROTO }));

function play(network: ProfileName | NetworkProfile, seed = 1, drift = 0.0001) {
  let truth!: Clock;
  const stage = new Stage(game, {
    output: recorder(),
    network,
    seed,
    room: (room) => void (truth = room.clock),
  });
  const device = new Device(stage.time.scheduler, drift);
  const events: string[] = [];
  let latest = -Infinity;
  const client = new Client(game.protocol.schema, device.scheduler, stage.dial, {
    onClockReady: () => (events.push("ready"), (latest = -Infinity)),
    onBack: () => events.push("back"),
    onLost: () => events.push("lost"),
  });
  const { clock } = client;

  /** Lets time pass, and returns the worst error. The clock must not go back, nor past its bound if `isBound`. */
  function watch(seconds: number, isBound = true): number {
    let worst = 0;
    for (let left = seconds; left > 0.001; left -= 0.05) {
      stage.time.advance(0.05);
      const now = clock.now();
      const error = Math.abs(now - truth.now());
      if (clock.isReady() && now < latest) expect.fail(`went back by ${latest - now} ms`);
      if (isBound && error > clock.errorBound() * 1000)
        expect.fail(`${error} ms is past ${clock.errorBound()} s`);
      latest = now;
      worst = Math.max(worst, error);
    }
    return worst;
  }

  function sleep(seconds: number, counted: number): void {
    device.sleep(seconds, counted);
    stage.network!.cut(seconds);
    stage.time.advance(seconds);
  }

  return { stage, device, client, clock, events, watch, sleep };
}

afterEach(() => void vi.useRealTimers());

it.each([
  ["lan", 0.1],
  ["wifi", 1],
  ["mobile", 3],
  ["bufferbloat", 1],
  ["reroute", 1],
] as const)("on %s it settles within %d ms", (name, tolerance) => {
  const { watch, clock, events } = play(name);
  watch(100);
  expect(watch(500)).toBeLessThan(tolerance);
  expect(clock.roundTrip()).toBeGreaterThan(2 * PROFILES[name].delay);
  expect(events).toEqual(["ready"]);
});

it("keeps its error bound and never goes back, on any network and with any drift", () => {
  const seconds = (most: number) => fc.nat(most).map((milliseconds) => milliseconds / 1000);
  const leg = fc.record({ base: seconds(300), jitter: seconds(100) });
  const phase = fc.record({ up: leg, down: leg, loss: seconds(100), cut: seconds(9000) });
  const drifts = fc.integer({ min: -490, max: 490 }).map((ppm) => ppm / 1e6);
  fc.assert(
    fc.property(fc.array(phase, { minLength: 1, maxLength: 4 }), drifts, fc.nat(), (phases, drift, seed) => {
      const { stage, watch, clock } = play({ delay: 0 }, seed, drift);
      for (const { loss, cut, ...legs } of phases) {
        stage.network!.profile = {
          delay: 0,
          loss,
          jitter: (random, _, way) => legs[way].base + random.exponential(legs[way].jitter),
        };
        watch(20);
        stage.network!.cut(cut);
        watch(25);
      }
      expect(clock.errorBound()).toBeLessThan(1);
    }),
    { seed: 1, numRuns: 60 },
  );
});

it("corrects itself by at most 5% once it has settled", () => {
  const { stage, clock, watch } = play("mobile");
  watch(3);
  for (let step = 0; step < 5000; step++) {
    const before = clock.now();
    stage.time.advance(0.01);
    expect(Math.abs(clock.now() - before - 10)).toBeLessThan(0.51);
  }
});

describe("2 s after the link returns it is accurate again", () => {
  const counts = { "stands still": 0, "counts it": 1, "counts a little more": 1.002, "counts double": 2 };
  const cases = Object.entries(counts).flatMap(([how, share]) =>
    [0.015, 0.2, 1, 4, 20, 3600]
      // A gap of under 5 s is trusted, so what it overcounts can only be waited out.
      .filter((seconds) => share < 2 || seconds !== 4)
      .map((seconds) => [seconds, how, share] as const),
  );

  it.each(cases)("after a sleep of %d s, in which the device's clock %s", (seconds, _, share) => {
    for (let seed = 1; seed <= 5; seed++) {
      const { watch, sleep } = play("wifi", seed);
      watch(40 + seed * 0.2);
      sleep(seconds, seconds * share);
      watch(2, false);
      expect(watch(10)).toBeLessThan(4);
    }
  });

  it.each([1, 60])("after a hidden tab, with timers each %d s", (grain) => {
    const { device, watch, events } = play("wifi");
    watch(10);
    device.throttle(grain);
    watch(400);
    device.throttle(0);
    watch(2);
    expect(watch(10)).toBeLessThan(2);
    expect(events).toEqual(["ready"]);
  });

  it("after a cut that the link notices", () => {
    const { stage, watch, events } = play("wifi");
    watch(10);
    stage.network!.cut(25);
    watch(27);
    expect(watch(10)).toBeLessThan(2);
    expect(events).toEqual(["ready", "back"]);
  });
});

it.each([20, 0])(
  "knows that it does not know, after a sleep of 20 s that the device has counted as %d s",
  (counted) => {
    const { watch, sleep, clock } = play("wifi");
    watch(10);
    sleep(20, counted);
    expect([clock.isReady(), clock.errorBound()]).toEqual([true, Infinity]);
    watch(2);
    expect(clock.errorBound()).toBeLessThan(0.02);
  },
);

describe("an idle client", () => {
  function counting() {
    const played = play("wifi");
    const { members } = played.stage.rooms.find("main")!;
    const receive = vi.spyOn(members, "receive");
    function probesIn(seconds: number, eachTenth = (): unknown => undefined): number {
      receive.mockClear();
      for (let tenths = 0; tenths < seconds * 10; tenths++) {
        eachTenth();
        played.stage.time.advance(0.1);
      }
      return receive.mock.calls.filter(([{ id }]) => id === CLOCK_ID).length;
    }
    probesIn(40);
    return { ...played, probesIn };
  }

  it("probes rarely, is accurate at the next read, and then probes each second again", () => {
    const { probesIn, watch, clock } = counting();
    expect(probesIn(160)).toBe(20);
    expect(watch(0.05)).toBeLessThan(2);
    expect(probesIn(20, () => clock.now())).toBeGreaterThanOrEqual(19);
  });

  it("is not idle while it sends many messages", () => {
    const { probesIn, client } = counting();
    expect(probesIn(20, () => client.send("E_ASK", {}))).toBeGreaterThanOrEqual(19);
  });

  it.each([0, 1])(
    "is accurate 2 s after the first read that follows a sleep, of which it counts %d",
    (share) => {
      const { sleep, watch } = counting();
      sleep(2, 2 * share);
      watch(2, false);
      expect(watch(10)).toBeLessThan(4);
    },
  );
});

it("tells Lua once in each session, and is not ready before that or between them", async () => {
  const { stage, addBot } = stageOf({
    "server/main.lua": "function OnPlayerJoin(uid) Timer.After(3, function() DS:Kick(uid) end) end",
    "client/main.lua": `local function show(event) print(event, Clock:IsReady(), Clock:ErrorBound() < math.huge) end
      function OnJoin() show("join") end
      function OnClockReady() show("ready") end
      function OnDisconnect() show("gone") Client:Join() end`,
  });
  const { printed } = addBot();
  await stage.advance(5);
  const session = ["join\tfalse\tfalse", "ready\ttrue\ttrue"];
  expect(printed).toEqual([...session, "gone\tfalse\tfalse", ...session]);
});

it("does not follow the machine's wall clock", () => {
  const clock = serverClock(nodePlatform.createScheduler());
  const before = clock.now();
  vi.useFakeTimers({ toFake: ["Date"], now: 0 });
  expect(before).toBeGreaterThan(1.7e12);
  expect(clock.now()).toBeGreaterThanOrEqual(before);
});

it("survives any body, on both ends", () => {
  const time = new VirtualTime();
  const format = new ProbeFormat(byteTools);
  const clock = new ClientClock(time.scheduler, byteTools, () => undefined);
  let awaited = 0;
  clock.start({ request: (_id, _replyId, probe) => void (awaited = probe[0]) });
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 12 }), fc.double(), (bytes, serverTime) => {
      expect(format.answer(bytes, 0)?.length ?? 0).toBeLessThanOrEqual(13);
      time.advance(1);
      clock.receive(bytes);
      clock.receive(format.answer(Uint8Array.of(awaited), serverTime)!);
      expect(Number.isFinite(clock.now())).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(clock.isReady()).toBe(true);
});
