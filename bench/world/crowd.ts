import * as library from "recast-navigation";
import * as generators from "recast-navigation/generators";
import { bake } from "../../src/services/world/level/bake.js";
import { createLevel } from "../../src/services/world/navigation/level.js";
import type { Navigation, Point } from "../../src/services/world/navigation/types.js";
import { type Figures, mediansOfRounds } from "../lib/rounds.js";
import type { Row, SuiteOptions } from "../lib/suite.js";

// The package's declarations do not resolve under Node's rules.
// oxlint-disable-next-line typescript/no-explicit-any
const detour: any = { ...library, ...generators };

const AGENTS = 1000;
const SPEED = 3.5;
const TICK = 0.05;
const SIDE = 100;
/** Time for the longest walk, after the wait for Detour's queue of paths. */
const TICKS = 1500;
/** Ticks are timed from here, while at least this share of the agents walks. */
const FIRST_TIMED_TICK = 20;
const TIMED_SHARE = 0.9;
const WARM_UP_TICKS = 400;
const ARRIVAL_METRES = 0.5;
const SETTINGS = { level: "town", agentRadius: 0.4, agentHeight: 1.8, maxStep: 0.4, maxSlope: 45 };

interface Trip {
  from: Point;
  to: Point;
}

interface Walk {
  tick(): void;
  positions(): Point[];
  stop(index: number): void;
  dispose(): void;
}

/** A square with 64 houses. */
function town(): number[] {
  const numbers: number[] = [];
  const quad = (a: number[], b: number[], c: number[], d: number[]) =>
    numbers.push(...a, ...b, ...c, ...a, ...c, ...d);
  quad([0, 0, 0], [0, 0, SIDE], [SIDE, 0, SIDE], [SIDE, 0, 0]);
  for (let house = 0; house < 64; house++) {
    const [x, z, size] = [5 + (house % 8) * 12, 5 + Math.floor(house / 8) * 12, 3 + ((house * 7) % 5)];
    const corners = [
      [x, z],
      [x, z + size],
      [x + size, z + size],
      [x + size, z],
    ];
    for (const [at, [ax, az]] of corners.entries()) {
      const [bx, bz] = corners[(at + 1) % 4];
      quad([ax, 0, az], [bx, 0, bz], [bx, 3, bz], [ax, 3, az]);
    }
  }
  return numbers;
}

/** Starts are apart, and so are goals, so that every agent can arrive. */
function chooseTrips(navigation: Navigation): Trip[] {
  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const scatter = (): Point[] => {
    const points: Point[] = [];
    while (points.length < AGENTS) {
      const point = navigation.randomPoint(random, { x: 1, y: 0, z: 1 })!;
      if (points.every((other) => gap(point, other) > 1)) points.push(point);
    }
    return points;
  };
  const goals = scatter();
  return scatter().map((from, index) => ({ from, to: goals[index] }));
}

function gap(a: Point, b: Point): number {
  return Math.sqrt((a.x - b.x) ** 2 + (a.z - b.z) ** 2);
}

function ourWalk(navigation: Navigation, trips: Trip[]): Walk {
  const agents = trips.map(({ from }) => navigation.addAgent(from, SPEED));
  for (const [index, agent] of agents.entries()) navigation.moveTo(agent, trips[index].to);
  return {
    tick: () => navigation.step(TICK),
    positions: () => agents,
    stop: (index) => navigation.stop(agents[index]),
    dispose: () => navigation.dispose(),
  };
}

/** With the library's defaults for avoidance and separation. */
function detourWalk(navMesh: unknown, trips: Trip[]): Walk {
  const { agentRadius: radius, agentHeight: height } = SETTINGS;
  const crowd = new detour.Crowd(navMesh, { maxAgents: AGENTS, maxAgentRadius: radius });
  const agents = trips.map(({ from }) => crowd.addAgent(from, { radius, height, maxSpeed: SPEED }));
  for (const [index, agent] of agents.entries()) agent.requestMoveTarget(trips[index].to);
  return {
    tick: () => crowd.raw.update(TICK, undefined),
    positions: () => agents.map((agent) => agent.position()),
    stop: (index) => agents[index].resetMoveTarget(),
    dispose: () => crowd.destroy(),
  };
}

function cpuMs(work: () => void): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** The depths by which pairs of agents overlap, added up, in metres. */
function overlapOf(positions: Point[]): number {
  const width = SETTINGS.agentRadius * 2;
  const sorted = positions.toSorted((a, b) => a.x - b.x);
  let sum = 0;
  for (const [at, a] of sorted.entries()) {
    for (let next = at + 1; next < sorted.length && sorted[next].x - a.x < width; next++) {
      sum += Math.max(0, width - gap(a, sorted[next]));
    }
  }
  return sum;
}

function measureWalk(walk: Walk, trips: Trip[]): Figures {
  const arrived = new Set<number>();
  let [timedMs, timedTicks, overlap] = [0, 0, 0];
  for (let tick = 0; tick < TICKS; tick++) {
    const ms = cpuMs(() => walk.tick());
    if (tick >= FIRST_TIMED_TICK && arrived.size <= AGENTS * (1 - TIMED_SHARE)) {
      timedMs += ms;
      timedTicks++;
    }
    const positions = walk.positions();
    overlap += overlapOf(positions);
    for (const [index, position] of positions.entries()) {
      if (arrived.has(index) || gap(position, trips[index].to) > ARRIVAL_METRES) continue;
      arrived.add(index);
      walk.stop(index);
    }
  }
  walk.dispose();
  return { tick: timedMs / timedTicks, arrivals: arrived.size, overlap: (overlap / TICKS) * 100 };
}

/** The CPU for giving every agent its order and taking the tick that starts them all. */
function startMs(navigation: Navigation, trips: Trip[]): number {
  const agents = trips.map(({ from }) => navigation.addAgent(from, SPEED));
  return cpuMs(() => {
    for (const [index, agent] of agents.entries()) navigation.moveTo(agent, trips[index].to);
    navigation.step(TICK);
  });
}

function meanOfWarmRuns(measure: () => number): number {
  return (
    Array.from({ length: 15 }, measure)
      .slice(5)
      .reduce((sum, ms) => sum + ms) / 10
  );
}

/** 1,000 agents cross a town, in our crowd and in Detour's. */
export async function crowdRows({ quick, rounds = quick ? 1 : 3 }: SuiteOptions): Promise<Row[]> {
  const triangles = town();
  const level = createLevel(await bake(triangles, SETTINGS), SETTINGS);
  const navigation = level.open();
  const trips = chooseTrips(navigation);
  const indices = Array.from({ length: triangles.length / 3 }, (_, index) => index);
  const voxels = { cs: 0.2, ch: 0.1, walkableRadius: 2, walkableHeight: 18, walkableClimb: 4, maxEdgeLen: 0 };
  const { navMesh } = detour.generateTiledNavMesh(triangles, indices, { ...voxels, tileSize: 128 });
  const query = new detour.NavMeshQuery(navMesh);

  const systems = [
    {
      name: "tidewire",
      walk: () => ourWalk(level.open(), trips),
      findPath: ({ from, to }: Trip): unknown => navigation.findPath(from, to),
    },
    {
      name: "Detour",
      walk: () => detourWalk(navMesh, trips),
      findPath: ({ from, to }: Trip): unknown => query.computePath(from, to),
    },
  ];
  for (const system of systems) {
    const walk = system.walk();
    for (let tick = 0; tick < WARM_UP_TICKS; tick++) walk.tick();
    walk.dispose();
  }
  const figures = await mediansOfRounds(systems, rounds, ({ walk, findPath }) =>
    Promise.resolve({
      ...measureWalk(walk(), trips),
      paths: meanOfWarmRuns(() => cpuMs(() => trips.forEach(findPath))),
    }),
  );
  query.destroy();
  navMesh.destroy();

  const [ours, theirs] = systems.map((system) => figures.get(system)!);
  const row = (name: string, figure: string, unit: string, better: Row["better"]): Row => ({
    name,
    unit,
    better,
    ours: ours[figure],
    peers: { Detour: theirs[figure] },
  });
  return [
    row("crowd", "tick", "ms", "lower"),
    row("crowd-arrivals", "arrivals", "agents", "higher"),
    row("crowd-overlap", "overlap", "cm", "lower"),
    {
      name: "move-start",
      unit: "ms",
      better: "lower",
      ours: meanOfWarmRuns(() => startMs(level.open(), trips)),
      peers: { "Detour's path queries": theirs.paths },
      references: { "our path queries": ours.paths },
    },
  ];
}
