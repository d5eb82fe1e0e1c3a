import { expect, it } from "vitest";
import type { ClientEntity } from "../../../client/common.js";
import { MOST_SAMPLES, InterpolationBuffer } from "../../../core/replica/interpolation-buffer.js";
import type { GameRoom, RoomCallbacks } from "../../../server/index.js";
import { withLevels } from "../game-levels.js";
import type { StageOptions } from "../../../tools/testing/stage.js";
import { World } from "../world.js";
import type { Files } from "../../../../test/support/games.js";
import { useWires } from "../../../../test/support/wires.js";
import { FLOOR, gameOf, worldStage } from "./games.js";
import { rig } from "./rig.js";

const at = (x: number) => ({ x, y: 0, z: 0 });

async function typedStage(files: Files = {}, options: Partial<StageOptions> = {}) {
  const callbacks: RoomCallbacks = { update: undefined };
  let room!: GameRoom;
  const staged = await worldStage(files, { ...options, room: (given) => ((room = given), callbacks) });
  return { ...staged, room, world: room.world, callbacks };
}

it("checks a state at each assignment, and sends it from any depth", async () => {
  const { stage, world } = await typedStage();
  const client = stage.addClient();
  const shared = { name: "a" };
  const hero = world.spawn({ kind: "hero", stateType: "game.Hero", state: { weapon: shared } });
  const { state } = hero;
  await stage.advance(0.5);
  state.items.push(shared, { name: "b" }, { name: "c" });
  const held = state.items[2];
  state.items.shift();
  held.count = 4;
  state.slots.set("head", shared);
  for (const item of state.slots.values()) item.tags.push("worn");
  shared.name = "changed";
  expect(() => (state.weapon.cuont = 1)).toThrow(/game.Hero.weapon.cuont.*count/);
  expect(() => state.items.push(5)).toThrow(/game.Hero.items\[2\]/);
  await stage.advance(0.5);
  expect(client.world.find(hero.id)!.state).toMatchObject({
    weapon: { name: "a", tags: [] },
    items: [{ name: "b" }, { name: "c", count: 4 }],
    slots: new Map([["head", { name: "a", count: 0, tags: ["worn"] }]]),
  });
  hero.destroy();
  expect(() => (state.health = 1)).toThrow("has been destroyed");
  expect([state.health, hero.isValid, world.find(hero.id)]).toEqual([0, false, undefined]);
});

it("copies a part of a state that is assigned to a second place in it", async () => {
  const { world } = await typedStage();
  const { state } = world.spawn({ kind: "hero", stateType: "Hero", state: { items: [{ count: 1 }] } });
  state.weapon = state.items[0];
  state.slots.set("head", state.weapon);
  state.items.push(state.items[0], state.weapon);
  const { weapon } = state;
  state.weapon = weapon;
  weapon.count = 2;
  state.items[1].count = 3;
  const held = state.items[0];
  [state.items[2], state.items[0]] = [held, state.items[2]];
  held.count = 4;
  expect([state.weapon.count, state.slots.get("head").count]).toEqual([2, 1]);
  expect([0, 1, 2].map((index) => state.items[index].count)).toEqual([1, 3, 4]);
});

it("walks, and resolves with how the move ended", async () => {
  const { stage, world } = await typedStage(FLOOR);
  const client = stage.addClient();
  const hero = world.spawn({ kind: "hero", speed: 5 });
  const moves = [hero.moveTo(at(-9)), hero.moveTo(at(7))];
  expect(() => hero.moveTo(at(NaN))).toThrow("NaN");
  await stage.advance(3);
  expect(await Promise.all(moves)).toEqual(["Aborted", "Arrived"]);
  expect(client.world.find(hero.id)!.position.x).toBe(7);
  expect(client.world.find(hero.id)!.heading).toBeCloseTo(Math.PI / 2);
});

it("answers from a new level before the next tick, and then moves characters onto it", async () => {
  const { stage, world } = await typedStage(FLOOR);
  const client = stage.addClient();
  world.spawn({ kind: "hero", speed: 5 });
  await stage.advance(3);
  const raised = gameOf({ ...FLOOR, "assets/floor.obj": FLOOR["assets/floor.obj"].replaceAll(" 0 ", " 1 ") });
  stage.rooms.reload(await withLevels(raised, undefined, () => undefined), () => undefined);
  expect(world.nearestPoint(at(0))!.y).toBeCloseTo(1);
  await stage.advance(1);
  expect(client.world.entities()[0].position.y).toBe(1);
});

it("refuses a step of NaN, and neither opens the level nor reads the clock without entities", () => {
  const unused = () => expect.unreachable();
  const world = new World({ clock: { now: unused }, viewRange: 50, level: unused, seed: unused });
  world.replicator.join(1, { push: unused, isKeepingUp: unused });
  world.tick(0.05);
  expect(() => world.tick(NaN)).toThrow("the time step must be a finite number");
});

it("spawns and destroys a hundred thousand entities of one owner", () => {
  const { world } = rig();
  const bullets = Array.from({ length: 100_000 }, () => world.spawn({ kind: "bullet", owner: 1 }));
  for (const bullet of bullets) if (bullet.id % 30_000 !== 0) world.destroy(bullet);
  const left = world.scene.ownedBy(1).map(({ id }) => id);
  expect(new Set(left)).toEqual(new Set([30_000, 60_000, 90_000]));
  world.dispose();
  expect(world.scene.ownedBy(1)).toEqual([]);
});

it("gives a late joiner the present of its own view, whole before its first event", async () => {
  const { stage, world, callbacks } = await typedStage();
  const places = [0, 1000];
  callbacks.onPlayerJoin = async (owner) => {
    await Promise.resolve();
    world.spawn({ kind: "hero", owner, position: at(places.shift()!) });
  };
  const spawn = (x: number) => world.spawn({ kind: "npc", position: at(x), stateType: "Hero" });
  const [near, far, friend] = [spawn(10), spawn(990), spawn(1010)];
  const first = stage.addClient();
  await stage.advance(1);
  near.state.health = 1;
  far.state.friend = friend.id;
  await stage.advance(1);
  const seen: unknown[] = [];
  const second = stage.addClient({
    onEntityAdded: ({ id, owner, state }): unknown =>
      seen.push([id, owner, second.world.find(state?.friend)?.position.x]),
  });
  await stage.advance(1);
  expect(first.world.entities().map(({ id }) => id)).toEqual([near.id, 4]);
  expect(seen).toEqual([
    [far.id, undefined, 1010],
    [friend.id, undefined, undefined],
    [5, second.uid, undefined],
  ]);
});

it("lets an entity leave a view further out than it enters, and keeps the view of a player who has lost its own", async () => {
  const { stage, world } = await typedStage({ "tidewire.json": '{ "viewRange": 10 }' });
  const client = stage.addClient();
  await stage.advance(0.5);
  const hero = world.spawn({ kind: "hero", owner: client.uid });
  const npc = world.spawn({ kind: "npc", position: at(20) });
  const isSeen: boolean[] = [];
  for (const x of [10.5, 9.9, 10.9, 11.1, 10.5, undefined, 9.9]) {
    if (x === undefined) hero.destroy();
    else npc.position = at(x);
    await stage.advance(0.3);
    isSeen.push(client.world.find(npc.id) !== undefined);
  }
  expect(isSeen).toEqual([false, true, true, false, false, false, true]);
});

it("shows a steady walk evenly, at frames far faster and then far slower than the ticks", async () => {
  const { stage, world, callbacks } = await typedStage();
  const client = stage.addClient();
  const runner = world.spawn({ kind: "runner" });
  callbacks.update = (seconds) => (runner.position = at(runner.position.x + 4 * seconds));
  await stage.advance(3);
  const shown = client.world.find(runner.id)!;
  for (const frame of [0.002, 3, 0.002]) {
    for (let count = 0; count < (frame < 1 ? 100 : 4); count++) {
      const before = shown.position.x;
      await stage.advance(frame);
      expect((shown.position.x - before) / frame).toBeCloseTo(4, 1);
      expect(runner.position.x - shown.position.x).toBeLessThan(4 * 0.15);
    }
  }
});

it("keeps few poses, whether or not the shown time moves on", () => {
  const pose = { x: 0, y: 0, z: 0, heading: 0 };
  const [running, stalled] = [new InterpolationBuffer(0, pose), new InterpolationBuffer(0, pose)];
  for (let time = 50; time < 50_000; time += 50) {
    running.add({ time, pose, isJump: false }, time - 100, 50);
    stalled.add({ time, pose, isJump: false }, 0, 50);
  }
  expect([running.samples.length, stalled.samples.length]).toEqual([3, MOST_SAMPLES]);
});

it("jumps at a teleport, glides to an assigned position, and turns the short way", async () => {
  const { stage, world } = await typedStage();
  const client = stage.addClient();
  const [jumper, glider] = [0, 1].map(() => world.spawn({ kind: "a", heading: -0.2 }));
  await stage.advance(3);
  jumper.teleport(at(30));
  glider.position = at(30);
  glider.heading = 0.2;
  const places = [new Set<number>(), new Set<number>()];
  for (let frame = 0; frame < 40; frame++) {
    await stage.advance(0.01);
    client.world.entities().forEach(({ position }, index) => places[index].add(position.x));
    expect(Math.cos(client.world.find(glider.id)!.heading)).toBeGreaterThan(0.97);
  }
  expect([...places[0]]).toEqual([0, 30]);
  expect(places[1].size).toBeGreaterThan(4);
});

it.each(["both", "nobody"] as const)("sends the newest state after a cut that %s heard of", async (tells) => {
  const { stage, world, callbacks } = await typedStage();
  const wires = useWires(stage);
  const healths: number[] = [];
  const added: ClientEntity[] = [];
  stage.addClient({
    onEntityAdded: (entity) => added.push(entity),
    onEntityChanged: ({ state }) => healths.push(state.health),
  });
  const hero = world.spawn({ kind: "hero", stateType: "Hero" });
  await stage.advance(1);
  wires.isDown = true;
  wires.cut(tells);
  callbacks.update = () => hero.state.health++;
  await stage.advance(2);
  const passing = world.spawn({ kind: "passing" });
  await stage.advance(8);
  passing.destroy();
  callbacks.update = undefined;
  wires.isDown = false;
  await stage.advance(8);
  expect(added.map(({ kind }) => kind)).toEqual(["hero"]);
  expect(healths.at(-1)).toBe(200);
  expect(healths.length).toBeLessThanOrEqual(tells === "both" ? 2 : 12);
});

it("removes every entity when the session ends", async () => {
  const { stage, world } = await typedStage();
  const removed: unknown[] = [];
  const client = stage.addClient({ onEntityRemoved: ({ id, position }) => removed.push([id, position.x]) });
  for (const x of [1, 2]) world.spawn({ kind: "a", position: at(x) });
  await stage.advance(1);
  void client.close();
  await stage.advance(1);
  expect([removed.flat(), client.world.entities()]).toEqual([[1, 1, 2, 2], []]);
});
