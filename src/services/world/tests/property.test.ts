import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import { InterpolationBuffer } from "../../../core/replica/interpolation-buffer.js";
import type { GameRoom, Point, RoomWorld } from "../../../server/index.js";
import { Scene } from "../replication/scene.js";
import { useWires } from "../../../../test/support/wires.js";
import { disturbPushes, type Random, seeded } from "./disturbance.js";
import { worldStage } from "./games.js";

const RANGE = 10;

afterEach(() => void vi.restoreAllMocks());

/** Returns the poses that a client has decoded, and that no entity had at that time. */
function watchForFalsePoses(now: () => number): string[] {
  const [endTick, add] = [
    Reflect.get(Scene.prototype, "endTick"),
    Reflect.get(InterpolationBuffer.prototype, "add"),
  ];
  const truths = new Set<string>();
  const falsehoods: string[] = [];
  vi.spyOn(Scene.prototype, "endTick").mockImplementation(function (this: Scene, time) {
    endTick.call(this, time);
    for (const { pose } of this.bodies.values()) truths.add(JSON.stringify([now(), pose]));
  });
  vi.spyOn(InterpolationBuffer.prototype, "add").mockImplementation(function (
    this: InterpolationBuffer,
    sample,
    ...rest
  ) {
    const claim = JSON.stringify([sample.time, sample.pose]);
    if (!truths.has(claim)) falsehoods.push(claim);
    add.call(this, sample, ...rest);
  });
  return falsehoods;
}

function stir(world: RoomWorld, random: Random): void {
  const anywhere = () => ({ x: random(40) - 20, y: random(2), z: random(40) - 20 });
  if (random() < 0.3) world.spawn({ kind: "npc", position: anywhere(), stateType: "Hero" });
  for (const entity of world.entities()) {
    const { x, y, z } = entity.position;
    const roll = random();
    if (roll < 0.5) entity.position = { x: x + random(3) - 1.5, y, z: z + random(3) - 1.5 };
    else if (roll < 0.6) entity.heading = random(20) - 10;
    else if (roll < 0.62) entity.teleport(anywhere());
    else if (roll < 0.67) entity.state.health = Math.floor(random(3));
    else if (roll < 0.69) entity.state.items.push({ count: Math.floor(random(9)) });
    else if (roll < 0.7) entity.state = {};
    else if (roll < 0.71 && entity.owner === undefined) entity.destroy();
  }
}

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

async function play(seed: number, loss: number): Promise<void> {
  vi.restoreAllMocks();
  const random = seeded(seed);
  let isStirring = true;
  let room!: GameRoom;
  const { stage, server } = await worldStage(
    { "tidewire.json": JSON.stringify({ viewRange: RANGE }) },
    {
      room: (given) => ({
        onPlayerJoin(owner) {
          if ((room = given).players().length > 1)
            room.world.spawn({ kind: "hero", owner, stateType: "Hero" });
          else room.world.setView(owner, "All");
        },
        update: () => isStirring && stir(given.world, random),
      }),
    },
  );
  disturbPushes(stage.time.scheduler, seed, loss);
  const falsehoods = watchForFalsePoses(() => room.clock.now());
  const players = [];
  for (let round = 0; round < 8; round++) {
    if (round < 3) players.push({ wires: useWires(stage), client: stage.addClient() });
    await stage.advance(0.3 + random());
    const tells = (["both", "client", "server", "nobody"] as const)[Math.floor(random(4))];
    if (random() < 0.6) players[Math.floor(random(players.length))].wires.cut(tells);
  }
  isStirring = false;
  await stage.advance(15);

  expect([falsehoods, server.logs, room.players().length]).toEqual([[], [], 3]);
  for (const { client } of players) {
    const centre = room.world.entities().find(({ owner }) => owner === client.uid)?.position;
    expect(client.world.entities().filter(({ id }) => room.world.find(id) === undefined)).toEqual([]);
    for (const real of room.world.entities()) {
      const seen = client.world.find(real.id);
      const away = centre === undefined ? 0 : distance(real.position, centre);
      expect(seen === undefined ? away > RANGE : away <= RANGE * 1.1).toBe(true);
      if (seen === undefined) continue;
      const [x, y, z] = Object.values(real.position).map((metres) => Math.round(metres * 100) / 100 + 0);
      expect([seen.kind, seen.owner, seen.position]).toEqual([real.kind, real.owner, { x, y, z }]);
      expect(Math.cos(seen.heading - real.heading)).toBeGreaterThanOrEqual(Math.cos(Math.PI / 256));
      expect(JSON.stringify(seen.state)).toBe(JSON.stringify(real.state));
    }
  }
}

it("ends with every client equal to the server's view for it, through loss, reordering and resumes", async () => {
  const seeds = fc.integer({ min: 1, max: 2 ** 31 - 2 });
  await fc.assert(fc.asyncProperty(seeds, fc.constantFrom(0, 0.1, 0.5, 1), play), {
    seed: 1,
    numRuns: 30,
    endOnFailure: true,
  });
});
