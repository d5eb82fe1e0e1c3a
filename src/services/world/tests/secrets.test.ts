// A game is played twice from one seed, and the two runs differ only in what one player, the spy, may not see. The spy's socket
// must then get the same bytes in both. So a leak fails the test in whatever form it travels.

import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import type { GameRoom, Point, RoomEntity } from "../../../server/index.js";
import { useWires } from "../../../../test/support/wires.js";
import { disturbPushes, type Random, seeded } from "./disturbance.js";
import { gameOf, tapSockets, worldStage } from "./games.js";

const RANGE = 10;
const SETTINGS = { "tidewire.json": JSON.stringify({ viewRange: RANGE }) };

/** Each reload renames or renumbers the hidden field. */
const SECRETS = [
  ["ammo", 2],
  ["ammo", 3],
  ["shells", 3],
  ["shells", 4],
] as const;

const filesOf = (version: number) => ({
  ...SETTINGS,
  "proto/game.proto": `syntax = "proto3";
    message Unit { int32 health = 1; int32 ${SECRETS[version].join(" = ")}; }
    message Packet { oneof payload { Unit news = 1; } }`,
});

afterEach(() => void vi.restoreAllMocks());

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

/** The manual's rules for the spy, written without the product's code. */
class Rules {
  readonly audiences = new Map<RoomEntity, number[] | undefined>();
  view: RoomEntity | Point | "All" | "None" | undefined;
  private centres: Point[] = [];
  private lastOwned: RoomEntity[] = [];

  constructor(readonly spy: number) {}

  endTick(entities: RoomEntity[]): void {
    const owned = entities.filter(({ owner }) => owner === this.spy);
    const hadOwn = this.lastOwned.some(({ isValid }) => isValid) || owned.length > 0;
    if (owned.length > 0) this.lastOwned = owned;
    if (typeof this.view === "object" && "isValid" in this.view && !this.view.isValid && hadOwn)
      this.view = undefined;
    const { view } = this;
    const centres = view === undefined ? this.lastOwned : typeof view === "string" ? [] : [view];
    this.centres = centres.map((centre) => ("position" in centre ? centre.position : centre));
  }

  allows(entity: RoomEntity, range: number): boolean {
    if (entity.owner === this.spy) return true;
    if (this.audiences.get(entity)?.includes(this.spy) === false) return false;
    return this.view === "All" || this.centres.some((centre) => distance(centre, entity.position) <= range);
  }
}

function stir({ world }: GameRoom, rules: Rules, rival: number, secret: string, random: Random): void {
  const pick = <Item>(...items: Item[]) => items[Math.floor(random(items.length))];
  const anywhere = () => ({ x: random(40) - 20, y: 0, z: random(40) - 20 });
  for (const entity of world.entities()) {
    const { x, y, z } = entity.position;
    const roll = random();
    if (roll < 0.5) entity.position = { x: x + random(3) - 1.5, y, z: z + random(3) - 1.5 };
    else if (roll < 0.52) entity.position = anywhere();
    else if (roll < 0.54) entity.teleport(anywhere());
    else if (roll < 0.6) {
      rules.audiences.set(entity, pick(undefined, undefined, [], [rules.spy], [rival]));
      entity.setVisibleTo(rules.audiences.get(entity));
    } else if (roll < (entity.owner === rules.spy ? 0.63 : 0.61)) entity.destroy();
  }
  if (random() < 0.3) {
    const owner = pick(undefined, undefined, undefined, rival, rival, rival, rules.spy);
    world.spawn({ kind: "unit", owner, position: anywhere(), stateType: "Unit", ownerOnly: [secret] });
  }
  if (random() < 0.08) {
    rules.view = pick<Rules["view"]>(
      undefined,
      undefined,
      "All",
      "None",
      anywhere(),
      pick(...world.entities()),
    );
    world.setView(rules.spy, rules.view);
  }
}

/** Gives all that the spy may not see values from `secrets`, and all else values that both runs share. */
function disguise({ world }: GameRoom, rules: Rules, secret: string, tick: number, secrets: Random): void {
  for (const entity of world.entities()) {
    const maySee = rules.allows(entity, RANGE * 1.1);
    entity.heading = maySee ? entity.id % 3 : 3.2 + secrets(3);
    entity.state.health = maySee ? 1 + ((tick + entity.id) >> 3) : 1000 + Math.floor(secrets(1e6));
    if (entity.owner === rules.spy) entity.state[secret] = tick;
    else if (secrets() < 0.3) entity.state[secret] = Math.floor(secrets(3)) * 1000;
  }
}

async function play(seed: number, loss: number, secretSeed: number) {
  vi.restoreAllMocks();
  // A client waits a random time before it connects again.
  vi.spyOn(Math, "random").mockReturnValue(0.5);
  const [random, secrets] = [seeded(seed), seeded(secretSeed)];
  let [version, tick] = [0, 0];
  let room!: GameRoom;
  let onTick: (() => void) | undefined;
  const { stage } = await worldStage(filesOf(0), {
    room: (given) => ((room = given), { update: () => onTick?.() }),
  });
  disturbPushes(stage.time.scheduler, seed, loss);
  const [spy, rival] = [0, 1].map(() => {
    const wires = useWires(stage);
    return { wires, received: tapSockets(stage), client: stage.addClient({ log() {} }) };
  });
  await stage.advance(0.5);
  // A Welcome has a random key.
  spy.received.length = rival.received.length = 0;
  const rules = new Rules(spy.client.uid);
  room.world.spawn({ kind: "unit", owner: rival.client.uid, stateType: "Unit", ownerOnly: ["ammo"] });
  onTick = () => {
    stir(room, rules, rival.client.uid, SECRETS[version][0], random);
    rules.endTick(room.world.entities());
    disguise(room, rules, SECRETS[version][0], ++tick, secrets);
  };
  for (let round = 0; round < 6; round++) {
    await stage.advance(0.3 + random());
    if (random() < 0.5)
      spy.wires.cut((["both", "client", "server", "nobody"] as const)[Math.floor(random(4))]);
    if (round % 2 === 0) stage.rooms.reload(gameOf(filesOf(version + 1)), () => undefined);
    await stage.advance(0);
    if (round % 2 === 0) version++;
  }
  await stage.advance(0.5);
  onTick = undefined;
  await stage.advance(12);

  expect(room.players()).toHaveLength(2);
  const seen = new Set(spy.client.world.entities().map(({ id }) => id));
  for (const entity of room.world.entities())
    expect(seen.delete(entity.id) ? rules.allows(entity, RANGE * 1.1) : !rules.allows(entity, RANGE)).toBe(
      true,
    );
  expect([...seen]).toEqual([]);
  return [spy, rival].map(({ received }) => received.map((bytes) => Buffer.from(bytes).toString("hex")));
}

it("sends a player the same bytes whatever its secrets are, through loss, resumes and reloads", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 1, max: 2 ** 30 }),
      fc.constantFrom(0, 0.1, 0.5, 1),
      async (seed, loss) => {
        const [spy, rival] = await play(seed, loss, 1);
        const [spyAgain, rivalAgain] = await play(seed, loss, 2);
        expect(spyAgain).toEqual(spy);
        expect(rivalAgain).not.toEqual(rival);
      },
    ),
    { seed: 1, numRuns: 25, endOnFailure: true },
  );
});
