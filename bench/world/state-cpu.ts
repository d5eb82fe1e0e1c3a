import { StateView } from "@colyseus/schema";
import { ByteWriter } from "../../src/core/js/byte-writer.js";
import { CHANGES_ID } from "../../src/core/replica/format.js";
import { World } from "../../src/services/world/world.js";
import { mediansOfRounds } from "../lib/rounds.js";
import { median } from "../lib/statistics.js";
import { progress, type Row, type SuiteOptions } from "../lib/suite.js";
import { cpuSeconds } from "../lib/usage.js";
import { colyseusState } from "./colyseus.js";
import { JOSTLED, TICK_SECONDS, type Walker, wander } from "./motion.js";

interface Shape {
  name: string;
  rooms: number;
  /** In each room. The first `views` of them are the players' own. */
  entities: number;
  views: number;
  /** Of the square that they walk in, in metres. */
  side: number;
}

const SHAPES: Shape[] = [
  // In these two, a view holds about 50.
  { name: "state-cpu", rooms: 1, entities: 1000, views: 100, side: 375 },
  { name: "state-cpu-town", rooms: 1, entities: 300, views: 100, side: 212 },
  { name: "state-cpu-arena", rooms: 20, entities: 32, views: 8, side: 30 },
];

const RANGE = 50;
const WARM_UP_TICKS = 400;
const TICKS = 200;
/** In ticks, for each ten players. The last is longer than the time between two keyframes. */
const ROUND_TRIPS = [1, 1, 1, 1, 2, 2, 2, 3, 3, 5];

interface Room {
  /** Prepares one tick, and returns the part that is timed: from assigning the poses to each view's bytes. */
  prepare(): () => void;
  bytes: number;
}

/** This includes finding who is in range. A player joins in each tick, so no two views start alike. */
function ours(walkers: Walker[], { views }: Shape): Room {
  let now = Date.now();
  const world = new World({
    clock: { now: () => now },
    viewRange: RANGE,
    level: () => undefined,
    seed: () => 1,
  });
  const entities = walkers.map((position, index) =>
    world.spawn({ kind: "npc", position, owner: index < views ? index : undefined }),
  );
  const players: { uid: number; lastId: number; keyframes: number; answersIn: number }[] = [];
  const writer = new ByteWriter();

  function join(): void {
    const player = { uid: players.length, lastId: CHANGES_ID, keyframes: 0, answersIn: 0 };
    players.push(player);
    world.replicator.join(player.uid, {
      push(id, bytes) {
        player.lastId = id;
        room.bytes += bytes.length;
      },
      isKeepingUp: () => true,
      close() {},
    });
  }

  function dueAnswers(): { uid: number; bytes: Uint8Array }[] {
    return players.flatMap((player) => {
      if (player.lastId === 0) throw new Error("A view was sent nothing");
      // Everything moves in every tick, so a tick that ends without poses has had a keyframe.
      if (player.lastId === CHANGES_ID) player.answersIn = ROUND_TRIPS[player.uid % ROUND_TRIPS.length];
      player.lastId = 0;
      if (--player.answersIn !== 0) return [];
      writer.varint(0, ++player.keyframes);
      return [{ uid: player.uid, bytes: writer.finish() }];
    });
  }

  const room: Room = {
    bytes: 0,
    prepare() {
      const answers = dueAnswers();
      if (players.length < views) join();
      now += TICK_SECONDS * 1000;
      return () => {
        for (const { uid, bytes } of answers) world.replicator.acknowledge(uid, bytes);
        for (let index = 0; index < entities.length; index++) {
          world.setPosition(entities[index], walkers[index]);
          world.setHeading(entities[index], walkers[index].heading);
        }
        world.tick(TICK_SECONDS);
      };
    },
  };
  return room;
}

/** Where everyone sees everything, Colyseus needs no views, and encodes one patch for all. */
function colyseusWithoutViews(walkers: Walker[], { views }: Shape): Room {
  const { encoder, assign } = colyseusState(walkers, false);
  const room: Room = {
    bytes: 0,
    prepare: () => () => {
      assign();
      room.bytes += encoder.encode().length * views;
      encoder.discardChanges();
    },
  };
  return room;
}

/** Colyseus leaves finding who is in range to the game, so that is not timed. */
function colyseus(walkers: Walker[], shape: Shape): Room {
  if (shape.side * Math.SQRT2 < RANGE) return colyseusWithoutViews(walkers, shape);
  const { encoder, characters, assign } = colyseusState(walkers, true);
  const views = walkers
    .slice(0, shape.views)
    .map((centre) => ({ centre, view: new StateView(), seen: new Set() }));
  let ticks = 0;
  const room: Room = {
    bytes: 0,
    prepare() {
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
      if (++ticks === WARM_UP_TICKS + TICKS / 2)
        progress(
          `A view holds ${views.reduce((sum, { seen }) => sum + seen.size, 0) / views.length} entities`,
        );
      return () => {
        assign();
        for (const cross of crossings) cross();
        const iterator = { offset: 0 };
        encoder.encode(iterator);
        const sharedOffset = iterator.offset;
        for (const { view } of views) room.bytes += encoder.encodeView(view, sharedOffset, iterator).length;
        encoder.discardChanges();
      };
    },
  };
  return room;
}

/** A room's CPU time, as the median over runs of four ticks, since one tick in four is a keyframe; and a view's bytes. */
function measure(create: typeof ours, shape: Shape): { time: number; bytes: number } {
  const { walkers, step } = wander(shape.rooms * shape.entities, shape.side, JOSTLED);
  const rooms = Array.from({ length: shape.rooms }, (_, index) =>
    create(walkers.slice(index * shape.entities, (index + 1) * shape.entities), shape),
  );
  const runs = Array.from({ length: (WARM_UP_TICKS + TICKS) / 4 }, (_, run) => {
    if (run === WARM_UP_TICKS / 4) for (const room of rooms) room.bytes = 0;
    let spent = 0;
    for (let tick = 0; tick < 4; tick++) {
      step();
      const timed = rooms.map((room) => room.prepare());
      const start = cpuSeconds();
      for (const body of timed) body();
      spent += cpuSeconds() - start;
    }
    return (spent * 1e6) / 4 / shape.rooms;
  });
  const bytes = rooms.reduce((sum, room) => sum + room.bytes, 0) / TICKS / shape.rooms / shape.views;
  return { time: median(runs.slice(WARM_UP_TICKS / 4)), bytes };
}

export async function stateCpuRows({ quick, rounds }: SuiteOptions): Promise<Row[]> {
  const systems = [
    { name: "tidewire", create: ours },
    { name: "@colyseus/schema", create: colyseus },
  ];
  const rows: Row[] = [];
  for (const shape of SHAPES) {
    const medians = await mediansOfRounds(systems, rounds ?? (quick ? 1 : 5), ({ create }) =>
      Promise.resolve(measure(create, shape)),
    );
    const [own, peer] = systems.map((system) => medians.get(system)!);
    const row = (name: string, unit: string, figure: string): Row => {
      return { name, unit, better: "lower", ours: own[figure], peers: { [systems[1].name]: peer[figure] } };
    };
    rows.push(
      row(shape.name, "µs/tick", "time"),
      row(shape.name.replace("cpu", "view-bytes"), "bytes/tick", "bytes"),
    );
  }
  return rows;
}
