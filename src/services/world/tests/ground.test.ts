import { describe, expect, it } from "vitest";
import type { Point } from "../navigation/types.js";
import { at, box, flipped, floor, levelOf, moved, run, seeded, startMove, terrain } from "./levels.js";

/** The heights of the level's own triangles that face up, above and below a point. */
function groundHeights(level: number[], x: number, z: number): number[] {
  const heights: number[] = [];
  for (let index = 0; index < level.length; index += 9) {
    const weight = (from: number, to: number) =>
      (level[index + from + 2] - z) * (level[index + to] - x) -
      (level[index + from] - x) * (level[index + to + 2] - z);
    const [a, b, c] = [weight(3, 6), weight(6, 0), weight(0, 3)];
    if (Math.min(a, b, c) >= -1e-9 && a + b + c > 1e-9)
      heights.push((a * level[index + 1] + b * level[index + 4] + c * level[index + 7]) / (a + b + c));
  }
  return heights;
}

/** How far a point is from the highest ground that is not over a character's head there. */
function heightError(level: number[], { x, y, z }: Point): number {
  const heights = groundHeights(level, x, z).filter((height) => height < y + 1.5);
  return Math.abs(Math.max(...heights) - y);
}

const hills = (x: number, z: number) =>
  2.5 * Math.sin(x / 6) * Math.cos(z / 7) + 0.4 * Math.sin(x / 2 + z / 3);
const steps = Array.from({ length: 16 }, (_, n) => box(10.03 + n * 0.3, 4, 20, 12, 0, 0.18 * (n + 1)));
const rubble = (random = seeded(5)) =>
  Array.from({ length: 60 }, () => {
    const [x, z] = [2 + random() * 24, 2 + random() * 24];
    return box(x, z, x + 0.1 + random(), z + 0.1 + random(), -1, random() * 0.3);
  });

describe.each(
  Object.entries({
    "hills across several tiles": terrain(60, 2, hills),
    "hills far from the origin": moved(terrain(30, 3, hills), (x, y, z) => [x + 5000, y + 300, z - 5000]),
    "two floors of hills": [...terrain(30, 2, hills), ...terrain(30, 3, (x, z) => hills(x, z) + 3)],
    "stairs on a floor": [...floor(0, 0, 30, 16), ...steps.flat()],
    "rubble and a rug": [floor(0, 0, 28, 28), floor(5, 5, 20, 9, 0.02), ...rubble()].flat(),
    "a hill that rises through a plane": [...floor(0, 0, 30, 30), ...terrain(30, 2, hills)],
    "a ramp to a bridge": [floor(0, 0, 40, 12), floor(5, 3, 15, 9, 0, 4), floor(15, 3, 38, 9, 4)].flat(),
  }),
)("on %s", async (_, level) => {
  const navigation = (await levelOf(level)).open();
  const start = navigation.nearestPoint(at(level[0] + 1, level[1], level[2] + 1), 10)!;
  const random = seeded(11);
  const place = () => navigation.randomPoint(random, start)!;
  const worst = (points: Point[]) => Math.max(...points.map((point) => heightError(level, point)));

  it("points, rays and the mesh's triangles lie on the level's own triangles", () => {
    const numbers = navigation.triangles();
    const centres = Array.from({ length: 300 }, () => {
      const first = Math.floor((random() * numbers.length) / 9) * 9;
      const [x, y, z] = [0, 1, 2].map(
        (axis) => (numbers[first + axis] + numbers[first + axis + 3] + numbers[first + axis + 6]) / 3,
      );
      return at(x, y, z);
    });
    const points = Array.from({ length: 300 }, place);
    const rays = points.slice(200).map((point) => navigation.raycast(point, place()).point);
    expect(worst([...points, ...rays])).toBeLessThan(0.001);
    expect(worst(centres)).toBeLessThan(0.01);
  });

  it("a walker keeps to the ground, and so does its path between its points", () => {
    const [walked, drawn]: Point[][] = [[], []];
    for (let trip = 0; trip < 6; trip++) {
      const [agent, goal] = [navigation.addAgent(place(), 6), place()];
      const { points } = navigation.findPath(agent, goal);
      for (const [index, to] of points.slice(1).entries())
        drawn.push(
          at((points[index].x + to.x) / 2, (points[index].y + to.y) / 2, (points[index].z + to.z) / 2),
        );
      const results = startMove(navigation, agent, goal);
      run(navigation, 20, () => agent.isMoving && walked.push(at(agent.x, agent.y, agent.z)));
      expect(results).toEqual(["Arrived"]);
      navigation.removeAgent(agent);
    }
    expect(worst(walked)).toBeLessThan(0.001);
    // A line cannot follow the edge of a step.
    expect(worst(drawn)).toBeLessThan(0.31);
  });
});

it("keeps a walker on a bridge of planks, over the ground that it rises from", async () => {
  const planks = Array.from({ length: 40 }, (_, n) =>
    floor(5 + n / 2, 0, 5.4 + n / 2, 6, n * 0.1, n * 0.1 + 0.08),
  );
  const navigation = (await levelOf([floor(0, 0, 30, 6), ...planks].flat())).open();
  const agent = navigation.addAgent(at(1, 0, 3), 1);
  const results = startMove(navigation, agent, at(24, 3.8, 3));
  run(navigation, 25, () =>
    expect(Math.abs(agent.y - Math.max(0, (agent.x - 5) / 5))).toBeLessThan(agent.x < 10 ? 0.9 : 0.03),
  );
  expect(results).toEqual(["Arrived"]);
});

describe("the floor", () => {
  const GROUND = floor(-20, -20, 20, 20);
  const BLOCK = box(-3, -3, 3, 3);
  const bottomless = (solid: number[]) => solid.slice(0, -18);
  const turned = (level: number[]) => moved(level, (x, y, z) => [0.8 * x - 0.6 * z, y, 0.6 * x + 0.8 * z]);

  async function isWalkable(level: number[][], y = 0) {
    return (await levelOf(level.flat())).open().nearestPoint(at(0.1, y, 0.1), 0.5) !== undefined;
  }

  it.each(
    Object.entries({
      "a block": [GROUND, BLOCK],
      "a turned block": [GROUND, turned(BLOCK)],
      "a block without a bottom": [GROUND, bottomless(BLOCK)],
      "such a block, sunk into the ground": [GROUND, bottomless(box(-3, -3, 3, 3, -2))],
      "a block on a slab": [box(-20, -20, 20, 20, -1, 0), BLOCK],
      "a block on a slope": [floor(-20, -20, 20, 20, -4, 4), box(-3, -3, 3, 3, -1, 4)],
      "a block across tiles": [floor(-30, -30, 30, 30), box(-25, -25, 25, 25)],
      "blocks that share faces": [GROUND, BLOCK, box(3, -3, 9, 3), box(-3, -3, 3, 3, 3, 6)],
      "blocks that overlap": [GROUND, BLOCK, box(1, 1, 7, 7, 0, 5)],
      "a block with a walkway at its edge": [GROUND, BLOCK, floor(3, -3, 12, 3, 3)],
      "a pillar of a closed room": [flipped(box(-20, -20, 20, 20)), BLOCK],
      "a block in a sky box": [GROUND, BLOCK, box(-40, -40, 40, 40, -9, 30)],
      "a hill": [
        GROUND,
        moved(
          terrain(24, 2, (x, z) => 6 - Math.hypot(x - 12, z - 12) * 0.6),
          (x, y, z) => [x - 12, y, z - 12],
        ),
      ],
    }),
  )("is not walkable inside %s", async (_, level) => expect(await isWalkable(level)).toBe(false));

  it.each(
    Object.entries({
      "a closed room": [GROUND, flipped(BLOCK)],
      "a room within a solid": [GROUND, box(-4, -4, 4, 4, -1, 4), flipped(BLOCK)],
      "a room with two-sided walls": [GROUND, BLOCK, flipped(BLOCK)],
      "a house with an open side": [GROUND, BLOCK.slice(18)],
      "a yard without a roof": [GROUND, BLOCK.slice(0, 72)],
      "the space under a floating block": [GROUND, box(-3, -3, 3, 3, 2.5, 5)],
      "a sky box with its faces outward": [GROUND, box(-40, -40, 40, 40, -9, 30)],
    }),
  )("is walkable in %s", async (_, level) => expect(await isWalkable(level)).toBe(true));

  it("is walkable on top of a block", async () => expect(await isWalkable([GROUND, BLOCK], 3)).toBe(true));

  it("is walkable upstairs in a house with one-sided walls and a door", async () => {
    const [lower, upper] = [BLOCK.slice(18, 72), bottomless(box(-3, -3, 3, 3, 3, 8))];
    expect(await isWalkable([GROUND, lower, upper, floor(-2.9, -2.9, 2.9, 2.9, 4)], 4)).toBe(true);
  });
});
