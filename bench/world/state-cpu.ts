import { StateView } from "@colyseus/schema";
import { World } from "../../src/services/world/world.js";
import { mediansOfRounds } from "../lib/rounds.js";
import { median } from "../lib/statistics.js";
import { progress, type Row, type SuiteOptions } from "../lib/suite.js";
import { cpuSeconds } from "../lib/usage.js";
import { colyseusState } from "./colyseus.js";
import { JOSTLED, TICK_SECONDS, type Walker, wander } from "./motion.js";

const ENTITIES = 1000;
const VIEWS = 100;
const RANGE = 50;
/** So that a view holds about 50. */
const SIDE = 375;
const WARM_UP_TICKS = 200;
const TICKS = 200;

/** Prepares one tick, and returns the part that is timed: from assigning the poses to each view's bytes. */
type Ticker = () => () => void;

/** This includes finding who is in range. Each keyframe is acknowledged before the next is due. */
function ours(walkers: Walker[]): Ticker {
  let now = Date.now();
  const world = new World({
    clock: { now: () => now },
    viewRange: RANGE,
    level: () => undefined,
    seed: () => 1,
  });
  const entities = walkers.map((position, index) =>
    world.spawn({ kind: "npc", position, owner: index < VIEWS ? index : undefined }),
  );
  let pushes = 0;
  for (let uid = 0; uid < VIEWS; uid++) {
    world.replicator.join(uid, { push: () => void pushes++, isKeepingUp: () => true, close: () => {} });
  }
  let tick = 0;
  return () => {
    if (pushes < tick * VIEWS) throw new Error("A view was sent nothing");
    now += TICK_SECONDS * 1000;
    const ack = tick % 4 === 3 ? Uint8Array.of((tick + 1) / 4) : undefined;
    tick++;
    return () => {
      if (ack !== undefined) for (let uid = 0; uid < VIEWS; uid++) world.replicator.acknowledge(uid, ack);
      for (let index = 0; index < ENTITIES; index++) {
        world.setPosition(entities[index], walkers[index]);
        world.setHeading(entities[index], walkers[index].heading);
      }
      world.tick(TICK_SECONDS);
    };
  };
}

/** Colyseus leaves finding who is in range to the game, so that is not timed. */
function colyseus(walkers: Walker[]): Ticker {
  const { encoder, characters, assign } = colyseusState(walkers, true);
  const views = walkers.slice(0, VIEWS).map((centre) => ({ centre, view: new StateView(), seen: new Set() }));
  let ticks = 0;
  return () => {
    const crossings: (() => unknown)[] = [];
    for (const { centre, view, seen } of views) {
      walkers.forEach(({ x, y, z }, index) => {
        const away = Math.sqrt((x - centre.x) ** 2 + (y - centre.y) ** 2 + (z - centre.z) ** 2);
        if (away > RANGE * 1.1 && seen.delete(index)) crossings.push(() => view.remove(characters[index]));
        if (away > RANGE || seen.has(index)) return;
        seen.add(index);
        crossings.push(() => view.add(characters[index]));
      });
    }
    if (++ticks === WARM_UP_TICKS + TICKS / 2) {
      progress(`A view holds ${views.reduce((sum, { seen }) => sum + seen.size, 0) / VIEWS} entities`);
    }
    return () => {
      assign();
      for (const cross of crossings) cross();
      const iterator = { offset: 0 };
      encoder.encode(iterator);
      const sharedOffset = iterator.offset;
      for (const { view } of views) encoder.encodeView(view, sharedOffset, iterator);
      encoder.discardChanges();
    };
  };
}

/** CPU time: the median over runs of four ticks, since one tick in four is a keyframe. */
function microsecondsPerTick(create: (walkers: Walker[]) => Ticker): number {
  const { walkers, step } = wander(ENTITIES, SIDE, JOSTLED);
  const prepare = create(walkers);
  const runs = Array.from({ length: (WARM_UP_TICKS + TICKS) / 4 }, () => {
    let spent = 0;
    for (let tick = 0; tick < 4; tick++) {
      step();
      const timed = prepare();
      const start = cpuSeconds();
      timed();
      spent += cpuSeconds() - start;
    }
    return (spent * 1e6) / 4;
  });
  return median(runs.slice(WARM_UP_TICKS / 4));
}

export async function stateCpuRows({ quick, rounds }: SuiteOptions): Promise<Row[]> {
  const systems = [
    { name: "tidewire", create: ours },
    { name: "@colyseus/schema", create: colyseus },
  ];
  const medians = await mediansOfRounds(systems, rounds ?? (quick ? 2 : 5), ({ create }) =>
    Promise.resolve({ time: microsecondsPerTick(create) }),
  );
  const [own, peer] = systems.map((system) => medians.get(system)!.time);
  return [
    { name: "state-cpu", unit: "µs/tick", better: "lower", ours: own, peers: { [systems[1].name]: peer } },
  ];
}
