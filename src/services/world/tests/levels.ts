import { bake } from "../level/bake.js";
import type { LevelSettings } from "../level/settings.js";
import { createLevel } from "../navigation/level.js";
import type { Agent, MoveResult, Navigation, Point } from "../navigation/types.js";

export const SETTINGS: LevelSettings = {
  level: "level.obj",
  agentRadius: 0.4,
  agentHeight: 1.8,
  maxStep: 0.4,
  maxSlope: 45,
};

export const at = (x: number, y: number, z: number): Point => ({ x, y, z });
export const gap = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

const quad = (a: number[], b: number[], c: number[], d: number[]) => [a, b, c, a, c, d].flat();

/** It rises from `y` to `farY` along X. */
export function floor(x: number, z: number, farX: number, farZ: number, y = 0, farY = y): number[] {
  return quad([x, y, z], [x, y, farZ], [farX, farY, farZ], [farX, farY, z]);
}

export function wall(x: number, z: number, farX: number, farZ: number): number[] {
  return quad([x, 0, z], [farX, 0, farZ], [farX, 2.5, farZ], [x, 2.5, z]);
}

/** A closed box with its faces outward. Its last two triangles are its bottom. */
export function box(x: number, z: number, farX: number, farZ: number, y = 0, top = 3): number[] {
  const corners = [
    [x, z],
    [x, farZ],
    [farX, farZ],
    [farX, z],
  ];
  const sides = corners.map(([ax, az], index) => {
    const [bx, bz] = corners[(index + 1) % 4];
    return quad([ax, y, az], [bx, y, bz], [bx, top, bz], [ax, top, az]);
  });
  return [...sides, floor(x, z, farX, farZ, top), floor(farX, z, x, farZ, y)].flat();
}

/** The same triangles with each vertex moved. */
export function moved(triangles: number[], move: (x: number, y: number, z: number) => number[]): number[] {
  return triangles.flatMap((x, index) =>
    index % 3 === 0 ? move(x, triangles[index + 1], triangles[index + 2]) : [],
  );
}

export function flipped(triangles: number[]): number[] {
  return triangles.map((_, index) => triangles[index + [0, 3, -3][Math.floor(index / 3) % 3]]);
}

/** A square of ground from the origin, with a vertex every `step` metres. */
export function terrain(size: number, step: number, height: (x: number, z: number) => number): number[] {
  const count = size / step;
  const squares = Array.from({ length: count * count }, (_, index) => {
    const [x, z] = [(index % count) * step, Math.floor(index / count) * step];
    return floor(x, z, x + step, z + step);
  });
  return moved(squares.flat(), (x, _, z) => [x, height(x, z), z]);
}

/** Two rooms with a doorway at x = 10, z = 8 to 12; a ramp to a floor above the first; and an island. */
export const HOUSE = [
  floor(0, 0, 20, 20),
  wall(10, 0, 10, 8),
  wall(10, 12, 10, 20),
  floor(16, 20, 20, 24),
  floor(8, 21, 16, 24, 4, 0),
  floor(0, 0, 8, 24, 4),
  floor(30, 0, 36, 6),
].flat();

export const DOOR = { position: at(10, 0, 10), size: at(0.2, 2.5, 4) };

export async function levelOf(triangles: number[], settings: Partial<LevelSettings> = {}) {
  return createLevel(await bake(triangles, { ...SETTINGS, ...settings }), { ...SETTINGS, ...settings });
}

export function objOf(triangles: number[]): string {
  return Array.from({ length: triangles.length / 3 }, (_, index) => {
    return `v ${triangles.slice(index * 3, index * 3 + 3).join(" ")}\n${index % 3 === 2 ? "f -3 -2 -1\n" : ""}`;
  }).join("");
}

export function seeded(seed: number): () => number {
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** The list that the move's results go into. */
export function startMove(navigation: Navigation, agent: Agent, goal: Point, radius?: number): MoveResult[] {
  const results: MoveResult[] = [];
  navigation.moveTo(agent, goal, { radius, onEnd: (result) => results.push(result) });
  return results;
}

export function run(navigation: Navigation, seconds: number, afterStep?: () => void): void {
  for (let tick = 0; tick < seconds * 20; tick++) {
    navigation.step(0.05);
    afterStep?.();
  }
}
