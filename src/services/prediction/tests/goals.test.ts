import { describe, expect, it } from "vitest";
import { gap } from "../../world/tests/levels.js";
import { FRAME, percentile, play, steering, walk } from "./rig.js";

const LINKS = [
  { network: "wifi", datagrams: false },
  { network: "wifi", datagrams: true },
  { network: "mobile", datagrams: false },
  { network: "mobile", datagrams: true },
] as const;

it.each(["0ms", "120ms", "300ms"] as const)(
  "shows a key in the next frame at a round trip of %s",
  async (network) => {
    const { time, addPlayer } = await play({ network });
    let x = 0;
    const player = addPlayer(() => ({ x }));
    time.advance(2);
    const moved: number[] = [];
    let [frames, before] = [0, 0];
    player.onFrame = () => {
      const now = player.hero()!.position.x;
      if (++frames % 7 === 1 && frames > 1) moved.push(now - before);
      x = frames % 7 === 0 ? 1 : 0;
      before = now;
    };
    time.advance(20);
    expect(moved.length).toBeGreaterThan(150);
    expect(Math.min(...moved)).toBeGreaterThan(0.02);
  },
);

describe.each(LINKS)("on $network, with datagrams: $datagrams", (link) => {
  it("steps each input once, in order and soon, and corrects nothing", async () => {
    const [sampled, stepped]: { input; at: number }[][] = [[], []];
    const { time, server, addPlayer } = await play({
      ...link,
      step(hero, input, seconds) {
        // A filler is empty.
        if (input.aim !== 0) stepped.push({ input, at: time.now });
        walk(hero, input, seconds);
      },
    });
    const steer = steering(1);
    const player = addPlayer(
      () => {
        const input = steer();
        sampled.push({ input: { ...input, aim: Math.fround(input.aim) }, at: time.now });
        return input;
      },
      { ownStep: walk },
    );
    time.advance(45);
    expect(stepped.length).toBeGreaterThan(2550);
    expect(stepped.map(({ input }) => input)).toEqual(
      sampled.slice(0, stepped.length).map(({ input }) => input),
    );
    expect([player.resimulated, server.logs]).toEqual([0, []]);
    const delays = stepped.map(({ at }, index) => at - sampled[index].at);
    expect(percentile(delays, 0.5)).toBeLessThan(link.network === "wifi" ? 60 : 100);
  });

  it.each([
    { aside: 0, least: 0.99, most: 1 },
    { aside: 0.6, least: 0, most: 0.01 },
  ])(
    "hits what the screen showed, aimed $aside m from the middle of a target of 0.4 m",
    async ({ aside, least, most }) => {
      const hits: boolean[] = [];
      const { time, room, addPlayer } = await play({
        ...link,
        files: { "tidewire.json": '{ "viewRange": 1000 }' },
        step(hero, input, seconds) {
          walk(hero, input, seconds);
          const direction = { x: Math.sin(input.aim), y: 0, z: Math.cos(input.aim) };
          if (input.fire)
            hits.push(
              room.world.trace(hero.position, direction, 1000, { asSeenBy: hero.owner, ignore: hero }) !==
                undefined,
            );
        },
      });
      const target = addPlayer(steering(2), { ownStep: walk });
      const steer = steering(3);
      let seen;
      let count = 0;
      const shooter = addPlayer(
        (hero) => {
          const input = steer();
          if (seen === undefined || ++count % 5 !== 0) return input;
          const [x, z] = [seen.x - hero.position.x, seen.z - hero.position.z];
          const distance = Math.hypot(x, z);
          return distance < 2
            ? input
            : {
                aim: Math.atan2(x, z) + Math.asin(aside / distance) * (count % 2 === 0 ? 1 : -1),
                fire: true,
              };
        },
        { ownStep: walk },
      );
      time.advance(2);
      shooter.onFrame = () => (seen = shooter.client.world.find(target.truth().id)?.position);
      time.advance(90);
      const share = hits.filter(Boolean).length / hits.length;
      expect(hits.length).toBeGreaterThan(900);
      expect(share).toBeGreaterThanOrEqual(least);
      expect(share).toBeLessThanOrEqual(most);
    },
  );
});

it("shows the others sooner on a steady link, and as late as ever when packets are lost", async () => {
  const { stage, time, room, addPlayer } = await play({ network: "100ms", datagrams: true });
  const player = addPlayer(() => ({ x: 1 }));
  const behind = () => room.clock.now() - player.client.world.renderTime();
  time.advance(20);
  expect(behind()).toBeGreaterThan(99);
  expect(behind()).toBeLessThan(130);
  stage.network!.profile = { delay: 0.05, loss: 0.2 };
  time.advance(5);
  expect(behind()).toBeGreaterThan(145);
});

it.each([
  { hasMouse: false, most: 85 },
  { hasMouse: true, most: 190 },
])(
  "sends a packet a tick, and under $most bytes a second in all, with a mouse: $hasMouse",
  async ({ hasMouse, most }) => {
    const { stage, time, addPlayer } = await play({ network: "wifi" });
    const { dial } = stage;
    let sent: number[] = [];
    stage.dial = (listener) => {
      const socket = dial(listener);
      return { ...socket, send: (bytes) => (sent.push(bytes.length), socket.send(bytes)) };
    };
    addPlayer(steering(4, hasMouse));
    time.advance(3);
    sent = [];
    time.advance(30);
    expect(sent.length / 30).toBeLessThan(21.5);
    expect(sent.reduce((sum, size) => sum + size) / 30).toBeLessThan(most);
  },
);

it.each([
  { datagrams: true, most: 0.6 },
  { datagrams: false, most: 3 },
])(
  "stays within $most m of the truth at 5% loss among players who push, with datagrams: $datagrams",
  async ({ datagrams, most }) => {
    const truths = new Map<number, unknown[]>();
    const { time, heroes, addPlayer } = await play({
      network: { delay: 0.04, jitter: 0.004, loss: 0.05 },
      datagrams,
      step(hero, input, seconds) {
        walk(hero, input, seconds);
        if (input.aim !== 0) truths.set(hero.owner, [...(truths.get(hero.owner) ?? []), hero.position]);
      },
      update(seconds) {
        for (const hero of heroes.values()) {
          for (const other of heroes.values()) {
            const [from, to] = [other.position, hero.position];
            const push = other === hero || gap(from, to) > 0.8 ? 0 : (3 * seconds) / (gap(from, to) || 1);
            hero.slide({ x: (to.x - from.x) * push, y: 0, z: (to.z - from.z) * push });
          }
        }
      },
    });
    const players = [1, 2, 3, 4].map((seed) => {
      const steer = steering(seed);
      const shown: unknown[] = [];
      const homeward = ({ position: { x, z } }) =>
        Math.hypot(x, z) > 1.5 ? { x: -Math.sign(x), z: -Math.sign(z) } : {};
      const player = addPlayer((hero) => ({ ...steer(), ...homeward(hero) }), { ownStep: walk });
      player.onFrame = () => (shown[player.steps - 1] = player.hero()?.position);
      return { player, shown };
    });
    time.advance(30);
    const errors = players.flatMap(({ player, shown }) => {
      const truth = truths.get(player.client.uid)!;
      // Inputs that were lost for good would put the two lists out of step.
      return player.steps - truth.length > 1 / FRAME
        ? []
        : truth.flatMap((at, index) => (shown[index] ? gap(at, shown[index]) : []));
    });
    expect(errors.length).toBeGreaterThan(1500);
    expect(players.every(({ player }) => player.resimulated > 100)).toBe(true);
    expect(percentile(errors, 0.99)).toBeLessThan(most);
  },
);
