import { expect, it } from "vitest";
import { useWires } from "../../../../test/support/wires.js";
import { Random } from "../../../core/sim/random.js";
import { at, box, floor, gap, objOf, terrain } from "../../world/tests/levels.js";
import { Prefix } from "../portable/format.js";
import { play, steering, walk } from "./rig.js";

/** Jumps while `fire` is held, with its speed in a `float`. */
function jump(hero, input, seconds: number): void {
  walk(hero, input, seconds);
  const { x, y, z } = hero.position;
  hero.state.fall = y <= 0 && input.fire ? -7.3 : y <= 0 ? 0 : hero.state.fall + 9.81 * seconds;
  hero.position = { x, y: Math.max(y - hero.state.fall * seconds, 0), z };
}

/** Lets a test put bytes of its own into a client's stream. */
const sendRaw = ({ client }, bytes: number[]) => client.manager.peer.sendInput(Uint8Array.from(bytes));

it("smooths a correction away, and shows a teleport at once", async () => {
  const { time, addPlayer } = await play({ network: "120ms" });
  const player = addPlayer(() => ({}));
  time.advance(1);
  let shown: number[] = [];
  player.onFrame = () => shown.push(player.hero()!.position.x);
  player.truth().position = at(2, 0, 0);
  time.advance(1);
  expect(Math.max(...shown.map((x, index) => x - (shown[index - 1] ?? 0)))).toBeLessThan(0.7);
  expect(shown.at(-1)).toBeCloseTo(2, 5);
  shown = [];
  player.truth().teleport(at(9, 0, 0));
  time.advance(0.5);
  expect(new Set(shown.map((x) => x.toFixed(4)))).toEqual(new Set(["2.0000", "9.0000"]));
});

it("steps again only once for a change of the state, though a float and a map are in it", async () => {
  const changes: number[] = [];
  const { time, server, addPlayer } = await play({ network: "120ms", step: jump });
  const player = addPlayer(() => ({ x: 1, fire: true }), {
    onEntityChanged: ({ state }) => changes.push(state.ammo),
  });
  time.advance(1.3);
  Object.assign(player.truth().state, {
    ammo: 7,
    bag: new Map([
      ["b", 1],
      ["a", 2],
    ]),
    story: "long ".repeat(100),
  });
  time.advance(0.3);
  const { resimulated } = player;
  time.advance(5);
  expect([resimulated > 0, player.resimulated, server.logs]).toEqual([true, resimulated, []]);
  expect([changes.at(-1), player.hero()!.state.story.length]).toEqual([7, 500]);
});

it("moves a client that sends twice as many inputs no faster", async () => {
  const { time, addPlayer } = await play({ network: "lan" });
  const player = addPlayer(() => ({ x: 1 }));
  time.advance(1);
  player.isHidden = true;
  const { x } = player.truth().position;
  // A packet that goes on from the last, with six more of the same input.
  for (let tick = 0; tick < 200; tick++)
    time.scheduler.after(tick * 0.05, () => sendRaw(player, [Prefix.Count, 6]));
  time.advance(10);
  expect(player.truth().position.x - x).toBeGreaterThan(59);
  expect(player.truth().position.x - x).toBeLessThan(61);
});

it.each([0.05, 0.4])("steps a client that sends one input every %s s at half the rate", async (interval) => {
  let stepped = 0;
  const { time, addPlayer } = await play({ network: "lan", step: () => void stepped++ });
  const player = addPlayer(() => ({ x: 1 }), { ownStep() {} });
  time.advance(1);
  player.isHidden = true;
  for (let delay = 0; delay < 11; delay += interval)
    time.scheduler.after(delay, () => sendRaw(player, [Prefix.Count, 1]));
  time.advance(2);
  stepped = 0;
  time.advance(8);
  expect(Math.abs(stepped / 8 - 30)).toBeLessThan(2);
});

it.each([0.97, 1.03])(
  "loses no input of a client whose clock runs at %s of the server's, and builds no queue",
  async (pace) => {
    let stepped = 0;
    const { time, addPlayer } = await play({ network: "wifi", step: () => void stepped++ });
    const player = addPlayer(() => ({ x: 1 }), { ownStep() {} });
    const { predictor } = player.client.prediction.stepper;
    predictor.scheduler = Object.assign(Object.create(predictor.scheduler), {
      now: () => time.now * pace,
      ...Object.fromEntries(
        ["soon", "move", "cancel"].map((name) => [name, (...args) => time.scheduler[name](...args)]),
      ),
    });
    predictor.holdAcknowledgement = () => false;
    time.advance(60);
    expect(player.steps - stepped).toBeLessThan(9);
    expect(player.steps).toBeGreaterThan(3400);
  },
);

it("lets a hero land and stand while its tab is hidden, and predicts it again afterwards", async () => {
  const { time, server, addPlayer } = await play({ network: "120ms", step: jump });
  const player = addPlayer(() => ({ x: 1, fire: true }));
  time.advance(1);
  player.isHidden = true;
  time.advance(0.3);
  const { x, y } = player.truth().position;
  expect(y).toBeGreaterThan(1);
  time.advance(10);
  expect(player.truth().position).toEqual(at(x, 0, 0));
  const { steps } = player;
  player.isHidden = false;
  time.advance(0.02);
  expect(player.steps - steps).toBeLessThanOrEqual(2);
  expect(player.hero()!.position.x).toBeGreaterThan(x);
  expect(player.hero()!.position.x).toBeLessThan(x + 0.2);
  const { resimulated } = player;
  time.advance(2);
  expect([player.resimulated, server.logs]).toEqual([resimulated, []]);
  expect(player.truth().position.x).toBeGreaterThan(x + 10);
});

it.each([
  ["both", 0.2],
  ["both", 4],
  ["nobody", 1],
] as const)("goes on after a cut that is told to %s and lasts %s s", async (tells, seconds) => {
  const { stage, time, server, addPlayer } = await play();
  const wires = useWires(stage);
  let steer = steering(5);
  const player = addPlayer(() => steer());
  time.advance(2);
  wires.isDown = true;
  wires.cut(tells);
  time.advance(seconds);
  wires.isDown = false;
  time.advance(10);
  const [{ resimulated }, before] = [player, player.truth().position];
  time.advance(2);
  steer = () => ({ x: 0, z: 0, aim: 0, fire: false });
  time.advance(1);
  expect([wires.dialled > 1, player.resimulated, server.logs]).toEqual([true, resimulated, []]);
  expect(gap(player.truth().position, before)).toBeGreaterThan(1);
  expect(gap(player.truth().position, player.hero()!.position)).toBeLessThan(1e-6);
});

it("keeps no queue of inputs after the first ones were held up", async () => {
  const { time, addPlayer } = await play({ network: "120ms" });
  const player = addPlayer(() => ({ x: 1 }));
  while (player.hero() === undefined) time.advance(0.005);
  const { peer } = player.client.manager;
  const held: Uint8Array[] = [];
  peer.sendInput = (bytes) => held.push(bytes.slice());
  time.advance(1.8);
  delete peer.sendInput;
  for (const bytes of held) peer.sendInput(bytes);
  time.advance(1);
  const { x } = player.truth().position;
  expect(x).toBeGreaterThan(3);
  expect(player.hero()!.position.x - x).toBeLessThan(1.5);
});

it("predicts the hero of a new session, and of a respawn", async () => {
  const { time, room, addPlayer } = await play({ network: "120ms" });
  const player = addPlayer(() => ({ z: 1 }), { hasFrames: false });
  time.advance(1);
  player.truth().destroy();
  void player.client.join();
  time.advance(2);
  expect(player.hero()!.position.z - player.truth().position.z).toBeGreaterThan(0.3);
  player.truth().destroy();
  const heroes = [1, 2].map(() => room.world.spawn({ kind: "hero", owner: player.client.uid }));
  time.advance(2);
  for (const { id, position } of heroes) {
    expect(position.z).toBeGreaterThan(10);
    expect(player.client.world.find(id)!.position.z - position.z).toBeGreaterThan(0.3);
  }
  expect(player.resimulated).toBe(0);
});

it("lets a bad input fail alone", async () => {
  const seen: number[] = [];
  const { time, server, addPlayer } = await play({
    network: "lan",
    step(_, { x }) {
      if (x === 4) throw new Error("four");
      seen.push(x);
    },
  });
  const inputs = [1, NaN, 2, Infinity, 3, 4, "five", 6];
  const player = addPlayer(() => ({ x: inputs.shift() ?? 7 }), { ownStep() {} });
  time.advance(1);
  expect(seen.slice(0, 8)).toEqual([1, 0, 2, 0, 3, 0, 6, 7]);
  expect(server.logs.map((text) => text.split("\n")[0]).toSorted()).toEqual([
    expect.stringMatching(/HeroInput.x: expected a number/),
    expect.stringMatching(/was not stepped: it cannot be decoded, or has a number that is not finite/),
    expect.stringMatching(/Error: four/),
  ]);

  const other = addPlayer(() => ({ x: 8 }), { ownStep() {} });
  const random = new Random(1);
  for (let count = 0; count < 3000; count++) {
    const noise = Array.from({ length: random.uniform(0, 12) }, () =>
      random.chance(0.7) ? random.uniform(0, 20) : random.uniform(0, 256),
    );
    sendRaw(player, noise);
    time.advance(0.001);
  }
  expect(seen.every(Number.isFinite)).toBe(true);
  expect(other.steps - seen.filter((x) => x === 8).length).toBeLessThan(6);
});

it("reports a step that differs between the ends once, by its field, and not what others do to the entity", async () => {
  const { time, server, addPlayer } = await play({
    network: "120ms",
    step: (hero, { fire }) => void (hero.state.ammo += fire ? 1 : 0),
  });
  let fire = false;
  const player = addPlayer(() => ({ fire }), {
    ownStep: (hero, input) => void (hero.state.ammo += input.fire ? 2 : 0),
  });
  time.advance(1);
  player.truth().state.ammo = 100;
  player.truth().heading = 1;
  time.advance(2);
  expect([player.resimulated > 0, server.logs]).toEqual([true, []]);
  fire = true;
  time.advance(3);
  expect(server.logs).toEqual([
    expect.stringMatching(
      /The Step of hero differs between player -?\d+ and the server, first in "State.ammo": the client has 10\d, and the server 10\d\./,
    ),
  ]);
});

const HILLS = objOf([
  ...terrain(24, 2, (x, z) => Math.sin(x / 3) + Math.cos(z / 4)),
  ...box(6, 6, 9, 12, -3, 5),
  ...floor(24, 0, 200, 24, 0),
]);

it("slides alike on both ends, over hills and along walls and obstacles, with only the nearby ground", async () => {
  const files = {
    "tidewire.json": '{ "world": { "level": "assets/hills.obj" } }',
    "assets/hills.obj": HILLS,
  };
  const { time, room, server, addPlayer } = await play({ files, network: "120ms" });
  const remove = room.world.addObstacle({ position: at(14, -3, 10), size: at(2, 8, 9), heading: 0.5 });
  const steer = steering(6);
  const player = addPlayer(() => steer());
  time.advance(0.2);
  player.truth().teleport(room.world.nearestPoint(at(12, 0, 4), 5));
  time.advance(1);
  const { resimulated } = player;
  const heights = new Set<number>();
  player.onFrame = () => {
    const { position } = player.truth();
    heights.add(Math.round(position.y));
    expect(gap(position, room.world.nearestPoint(position))).toBeLessThan(1e-6);
  };
  time.advance(40);
  expect([player.resimulated, server.logs, heights.size > 2]).toEqual([resimulated, [], true]);
  const { ground } = player.client.prediction.stepper.predictor;
  expect(Math.max(...ground.polygonsNear().map(({ minX }) => minX))).toBeLessThan(100);

  player.onFrame = () => undefined;
  remove();
  player.truth().teleport(at(190, 0, 12));
  time.advance(5);
  expect(gap(player.hero()!.position, player.truth().position)).toBeLessThan(2);
  expect([Math.min(...ground.polygonsNear().map(({ maxX }) => maxX)) > 100, server.logs]).toEqual([true, []]);
});

it.each([false, true])("gives clients a level under server/ only by a setting: %s", async (shareLevels) => {
  const settings = JSON.stringify({ shareLevels, world: { level: "server/floor.obj" } });
  const { time, server, addPlayer } = await play({
    files: { "tidewire.json": settings, "server/floor.obj": objOf(floor(-3, -3, 3, 3)) },
    network: "120ms",
  });
  const player = addPlayer(() => ({ x: 1 }));
  time.advance(3);
  expect(player.truth().position.x).toBeLessThan(2.7);
  expect(player.hero()!.position.x < 2.7).toBe(shareLevels);
  expect(server.logs.some((text) => text.includes('Set "shareLevels": true'))).toBe(!shareLevels);
});

function shoot(hero, { fire }): void {
  if (fire) hero.launch({ kind: "rocket", velocity: at(0, 0, 20), stateType: "Hero", state: { ammo: 1 } });
}

async function shooting(options) {
  const events: string[] = [];
  const game = await play({
    network: "200ms",
    files: { "tidewire.json": '{ "viewRange": 1000 }' },
    ...options,
  });
  let fire = false;
  const tell =
    (what: string) =>
    ({ kind, id }) =>
      kind === "rocket" && events.push(`${what} ${id}`);
  const player = game.addPlayer(() => [{ fire }, (fire = false)][0], {
    ownStep: shoot,
    onEntityAdded: tell("added"),
    onEntityRemoved: tell("removed"),
  });
  game.time.advance(2);
  fire = true;
  game.time.advance(0.02);
  return { ...game, player, events };
}

it("shows a projectile at once, and lets the server's entity take its place without a jump", async () => {
  const { time, room, player, events } = await shooting({ step: shoot });
  const [rocket] = player.client.world.entities("rocket");
  expect([events, rocket.state.ammo, rocket.serverId]).toEqual([["added -1"], 1, undefined]);
  const shown: number[] = [];
  player.onFrame = () => shown.push(rocket.position.z);
  time.advance(2);
  const moves = shown.slice(1).map((z, index) => z - shown[index]);
  expect([Math.min(...moves) > 0.18, Math.max(...moves) < 0.4]).toEqual([true, true]);
  const [real] = room.world.entities("rocket");
  expect([
    rocket.serverId,
    player.client.world.find(real.id),
    player.client.world.entities("rocket"),
  ]).toEqual([real.id, rocket, [rocket]]);
  expect(real.position.z - rocket.position.z).toBeGreaterThan(2);
  real.state.ammo = 2;
  time.advance(0.3);
  expect(rocket.state.ammo).toBe(2);
  real.destroy();
  time.advance(0.3);
  expect([events, player.client.world.find(real.id)]).toEqual([["added -1", "removed -1"], undefined]);
});

it.each([
  ["does not launch", () => undefined],
  ["destroys in the same tick", (hero, { fire }) => fire && hero.launch({ kind: "rocket" }).destroy()],
])("removes a projectile that the server %s", async (_, step) => {
  const { time, events } = await shooting({ step });
  time.advance(0.5);
  expect(events).toEqual(["added -1", "removed -1"]);
});

it("removes a projectile when the session ends first", async () => {
  const { time, player, events } = await shooting({ step: shoot });
  void player.client.close();
  time.advance(0.1);
  expect(events).toEqual(["added -1", "removed -1"]);
});

it.each([
  { settings: {}, lie: 0, least: 100, most: 200 },
  { settings: {}, lie: 900, least: 200, most: 400 },
  { settings: { maxRewind: 0.05 }, lie: 0, least: 0, most: 50 },
])(
  "rewinds by $least to $most ms for a client that claims $lie ms too much, under $settings",
  async ({ settings, lie, least, most }) => {
    const ages: number[] = [];
    const { time, room, addPlayer } = await play({
      network: "20ms",
      files: { "tidewire.json": JSON.stringify({ ...settings, viewRange: 1000 }) },
      step(hero, { fire }) {
        const hit =
          fire &&
          room.world.trace(hero.position, at(1, 0, 0), 1000, { asSeenBy: hero.owner, ignore: [hero] });
        if (hit) ages.push((target.position.x - 0.5 - hit.distance) * 100 + 50);
      },
    });
    const target = room.world.spawn({
      kind: "target",
      position: at(5, 0, 0),
      radius: 0.5,
      velocity: at(10, 0, 0),
    });
    let fire = false;
    const player = addPlayer(() => ({ fire }), { ownStep() {} });
    time.advance(1);
    const { playback } = player.client.manager.replica;
    const seenTime = playback.seenTime.bind(playback);
    playback.seenTime = () => seenTime() - lie;
    time.advance(1);
    fire = true;
    time.advance(1);
    expect(ages.length).toBeGreaterThan(50);
    expect(Math.min(...ages)).toBeGreaterThanOrEqual(least);
    expect(Math.max(...ages)).toBeLessThanOrEqual(most + 1e-6);
  },
);

it("gives a room the position that a client showed at its render time, and each player's round trip", async () => {
  const { time, room, addPlayer } = await play({ network: "120ms" });
  const [walker, watcher] = [addPlayer(steering(7)), addPlayer(() => ({}))];
  time.advance(3);
  const { world, uid } = watcher.client;
  const [shown, renderTime] = [world.find(walker.truth().id)!.position, world.renderTime()];
  time.advance(0.4);
  expect(gap(walker.truth().positionAt(renderTime), shown)).toBeLessThan(0.01);
  expect(gap(walker.truth().position, shown)).toBeGreaterThan(0.5);
  expect(room.roundTrip(uid)).toBeCloseTo(0.12, 3);
});
