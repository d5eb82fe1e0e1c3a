import { describe, expect, it } from "vitest";
import { lengthOf } from "../navigation/funnel.js";
import { at, DOOR, floor, gap, HOUSE, levelOf, startMove, run, seeded, wall } from "./levels.js";

const house = await levelOf(HOUSE);

function setUp(start = at(2, 0, 2), level = house) {
  const navigation = level.open();
  return { navigation, agent: navigation.addAgent(start, 4) };
}

describe("a move", () => {
  it.each([
    ["around a wall", at(18, 0, 2), "Arrived", at(18, 0, 2), 0.01],
    ["to the floor right above", at(2, 4, 2), "Arrived", at(2, 4, 2), 0.01],
    ["to where it stands", at(2, 0, 2), "Arrived", at(2, 0, 2), 0.01],
    ["just off the mesh", at(-0.5, 0.3, 5), "Arrived", at(0.5, 0, 5), 0.2],
    ["far off the mesh", at(-30, 0, 5), "OffMesh", at(2, 0, 2), 0.01],
    ["absurdly far off", at(1e6, 0, -1e6), "OffMesh", at(2, 0, 2), 0.01],
    ["to an island", at(33, 0, 3), "Unreachable", at(19.5, 0, 3), 0.2],
  ])("%s ends once, later, in the right place", (_, goal, result, place, within) => {
    const { navigation, agent } = setUp();
    const results = startMove(navigation, agent, goal);
    expect(results).toEqual([]);
    run(navigation, 30, () => expect(gap(navigation.nearestPoint(agent)!, agent)).toBeLessThan(1e-3));
    expect(results).toEqual([result]);
    expect(gap(agent, place)).toBeLessThan(within);
  });

  it("keeps its speed, faces its way, and reports only who has moved", () => {
    const { navigation, agent } = setUp();
    navigation.addAgent(at(15, 0, 15), 4);
    startMove(navigation, agent, at(8, 0, 2));
    const moved: unknown[] = [];
    navigation.step(1, (who) => moved.push(who));
    expect(moved).toEqual([agent]);
    expect(agent.x).toBeCloseTo(6);
    expect(agent.heading).toBeCloseTo(Math.PI / 2);
  });

  it("is aborted by another, a stop, a teleport and a removal", () => {
    const { navigation, agent } = setUp();
    const results = [
      () => {},
      () => navigation.stop(agent),
      () => navigation.teleport(agent, at(5, 4, 5)),
      () => navigation.removeAgent(agent),
    ].map((interrupt) => {
      const list = startMove(navigation, agent, at(18, 0, 2));
      interrupt();
      return list;
    });
    expect(results.flat()).toEqual([]);
    run(navigation, 1);
    expect(results).toEqual([["Aborted"], ["Aborted"], ["Aborted"], ["Aborted"]]);
    expect(gap(agent, at(5, 4, 5))).toBeLessThan(0.01);
  });

  it("refuses what is not a number, and goes on", () => {
    const { navigation, agent } = setUp();
    const results = startMove(navigation, agent, at(18, 0, 2));
    expect(() => navigation.moveTo(agent, at(NaN, 0, 0))).toThrow(
      "the goal must be three numbers from -1000000 to 1000000, not (NaN, 0, 0)",
    );
    expect(() => navigation.moveTo(agent, { x: 1, y: 0 } as never)).toThrow("not (1, 0, undefined)");
    expect(() => navigation.findPath(at(2, 0, 2), at(1e300, 0, 0))).toThrow("the goal must be");
    expect(() => navigation.addObstacle({ ...DOOR, size: at(1, -1, 1) })).toThrow(
      "must be 0 or more, not -1",
    );
    expect(() => navigation.step(NaN)).toThrow("the step must be");
    run(navigation, 10);
    expect(results).toEqual(["Arrived"]);
  });

  it("stays on its path through a huge step", () => {
    const { navigation, agent } = setUp();
    const before = lengthOf(navigation.findPath(agent, at(18, 0, 2)).points);
    startMove(navigation, agent, at(18, 0, 2));
    navigation.step(1e9);
    expect(lengthOf(navigation.pathOf(agent))).toBeCloseTo(before - 8);
  });

  it("measures its radius along the walk, not through a wall", () => {
    const { navigation, agent } = setUp(at(9, 0, 2));
    const results = startMove(navigation, agent, at(11, 0, 2), 3);
    run(navigation, 10);
    expect(results).toEqual(["Arrived"]);
    expect(agent.x).toBeGreaterThan(10);
    expect(gap(agent, at(11, 0, 2))).toBeCloseTo(2.9, 0);
  });

  it("gets through a long maze far from the origin", async () => {
    const walls = Array.from({ length: 99 }, (_, n) =>
      wall(5003 + n * 3, 5000 + (n % 2) * 3, 5003 + n * 3, 5027 + (n % 2) * 3),
    );
    const maze = await levelOf([floor(5000, 5000, 5300, 5030), ...walls].flat());
    const { navigation, agent } = setUp(at(5001, 0, 5001), maze);
    navigation.setSpeed(agent, 50);
    const results = startMove(navigation, agent, at(5299, 0, 5001));
    run(navigation, 70);
    expect(results).toEqual(["Arrived"]);
    expect(gap(agent, at(5299, 0, 5001))).toBeLessThan(0.01);
  });

  it("still tells the others when one callback throws", () => {
    const { navigation, agent } = setUp();
    navigation.moveTo(agent, agent, { onEnd: () => JSON.parse("{") });
    const results = startMove(navigation, agent, agent);
    expect(() => navigation.step(0.05)).toThrow(SyntaxError);
    navigation.step(0.05);
    expect(results).toEqual(["Arrived"]);
  });

  it("goes on in a new level, with its obstacles", async () => {
    const { navigation, agent } = setUp();
    navigation.addObstacle(DOOR);
    const results = startMove(navigation, agent, at(33, 0, 3));
    run(navigation, 0.5);
    navigation.switchLevel(await levelOf(floor(0, 0, 40, 20)));
    run(navigation, 15);
    expect(results).toEqual(["Arrived"]);
    expect(navigation.raycast(at(5, 0, 10), at(15, 0, 10)).status).toBe("Hit");
  });
});

describe("a chase", () => {
  it("catches a target that moves, and ends when one is removed", () => {
    const { navigation, agent } = setUp();
    const target = navigation.addAgent(at(12, 0, 2), 1.5);
    startMove(navigation, target, at(2, 4, 2));
    const results: unknown[] = [];
    navigation.chase(agent, target, { onEnd: (result) => results.push(result, gap(agent, target) < 1.1) });
    run(navigation, 30);
    expect(results).toEqual(["Arrived", true]);

    navigation.teleport(target, at(18, 0, 2));
    navigation.chase(agent, target, { onEnd: (result) => results.push(result) });
    run(navigation, 1);
    navigation.removeAgent(target);
    run(navigation, 1);
    expect(results.slice(2)).toEqual(["TargetGone"]);
  });
});

describe("among others, an agent", () => {
  it("passes one that stands and one that comes head on, without touching", () => {
    const { navigation, agent } = setUp(at(15, 0, 2));
    const [standing, oncoming] = [
      navigation.addAgent(at(15, 0, 6), 4),
      navigation.addAgent(at(15, 0, 18), 4),
    ];
    const results = [
      startMove(navigation, agent, at(15, 0, 18)),
      startMove(navigation, oncoming, at(15, 0, 2)),
    ];
    run(navigation, 6, () =>
      expect(Math.min(gap(agent, standing), gap(agent, oncoming))).toBeGreaterThan(0.79),
    );
    expect(results.flat()).toEqual(["Arrived", "Arrived"]);
    expect(gap(standing, at(15, 0, 6))).toBeLessThan(0.01);
  });

  it.each([
    [0, "Blocked"],
    [4, "Arrived"],
  ])("that meets one of speed %i in a narrow passage ends in %s", async (speed, result) => {
    const { navigation, agent } = setUp(at(1, 0, 0.8), await levelOf(floor(0, 0, 20, 1.6)));
    navigation.addAgent(at(10, 0, 0.8), speed);
    const results = startMove(navigation, agent, at(19, 0, 0.8));
    run(navigation, 30);
    expect(results).toEqual([result]);
  });

  it("arrives when many leave one spot for one goal", () => {
    const navigation = house.open();
    const results = Array.from({ length: 30 }, () =>
      startMove(navigation, navigation.addAgent(at(2, 0, 2), 4), at(15, 0, 5)),
    );
    run(navigation, 60);
    expect(results.flat()).toEqual(Array(30).fill("Arrived"));
  });

  it("starts on the next step, as do a thousand", async () => {
    const navigation = (await levelOf(floor(0, 0, 100, 100))).open();
    const agents = Array.from({ length: 1000 }, (_, n) =>
      navigation.addAgent(at(2 + (n % 40) * 2, 0, 2 + Math.floor(n / 40) * 2), 4),
    );
    for (const agent of agents) startMove(navigation, agent, at(95, 0, 95));
    let moved = 0;
    navigation.step(0.05, () => moved++);
    expect(moved).toBe(1000);
  });
});

describe("an obstacle", () => {
  it("stops a move under way, in its room and on its floor only", () => {
    const { navigation, agent } = setUp();
    const results = startMove(navigation, agent, at(18, 0, 10));
    run(navigation, 1);
    navigation.addObstacle(DOOR);
    navigation.addObstacle({ position: at(4, 0, 18), size: at(2, 4, 2) });
    run(navigation, 10);
    expect(results).toEqual(["Unreachable"]);
    expect(gap(agent, at(9.5, 0, 10))).toBeLessThan(0.3);
    expect(navigation.raycast(at(1, 4, 18), at(7, 4, 18)).status).toBe("Clear");
    expect(house.open().findPath(agent, at(18, 0, 10)).status).toBe("Complete");
  });

  it("lets a move through once it is gone", () => {
    const { navigation, agent } = setUp();
    const open = navigation.addObstacle(DOOR);
    const results = startMove(navigation, agent, at(18, 0, 10));
    run(navigation, 1);
    open();
    run(navigation, 10);
    expect(results).toEqual(["Arrived"]);
  });

  it("pushes out whoever stands there", () => {
    const { navigation, agent } = setUp(at(9.9, 0, 10));
    navigation.addObstacle(DOOR);
    navigation.step(0.05);
    expect(agent.x).toBeCloseTo(9.5);
  });

  it("blocks, as do a hundred in one frame", async () => {
    const navigation = (await levelOf(floor(0, 0, 44, 44))).open();
    const places = Array.from({ length: 100 }, (_, n) => at(4 + (n % 10) * 4, 0, 4 + Math.floor(n / 10) * 4));
    for (const position of places)
      navigation.addObstacle({ position, size: at(1, 2, 1), heading: position.x });
    const rays = places.map(({ x, z }) => navigation.raycast(at(x - 2, 0, z), at(x + 2, 0, z)).status);
    expect(rays).toEqual(Array(100).fill("Hit"));
    expect(navigation.findPath(at(1, 0, 1), at(43, 0, 43)).status).toBe("Complete");
  });
});

describe("a link", () => {
  it("is crossed, one way if it says so, until it is removed", () => {
    const { navigation, agent } = setUp();
    const remove = navigation.addLink({ from: at(19, 0, 3), to: at(31, 0, 3), oneWay: true });
    const results = startMove(navigation, agent, at(34, 0, 5));
    let last = at(2, 0, 2);
    run(navigation, 15, () => {
      expect(gap(last, agent)).toBeLessThan(0.21);
      last = at(agent.x, agent.y, agent.z);
    });
    expect(results).toEqual(["Arrived"]);
    expect(navigation.findPath(agent, at(2, 0, 2)).status).toBe("Partial");
    remove();
    expect(navigation.findPath(at(2, 0, 2), agent).status).toBe("Partial");
    expect(() => navigation.addLink({ from: agent, to: at(99, 0, 0) })).toThrow("from walkable ground");
  });

  it("may be a ladder, which is climbed to its end after a stop", () => {
    const { navigation, agent } = setUp();
    navigation.addLink({ from: at(2, 0, 2), to: at(2, 4, 2) });
    startMove(navigation, agent, at(5, 4, 5));
    run(navigation, 0.5);
    navigation.stop(agent);
    run(navigation, 1);
    expect(gap(agent, at(2, 4, 2))).toBeLessThan(0.01);
  });
});

describe("queries", () => {
  it("cast rays along one floor", () => {
    const navigation = house.open();
    expect(navigation.raycast(at(2, 0, 10), at(18, 0, 10)).status).toBe("Clear");
    expect(navigation.raycast(at(2, 0, 2), at(5, 4, 5)).status).toBe("Hit");
    expect(navigation.raycast(at(2, 0, 2), at(18, 0, 2))).toMatchObject({
      status: "Hit",
      point: { x: expect.closeTo(9.5, 0) },
    });
    expect(navigation.raycast(at(-50, 0, 2), at(2, 0, 2))).toEqual({ status: "OffMesh" });
  });

  it("give random points that are near and reachable, the same for a seed", () => {
    const navigation = house.open();
    navigation.addObstacle(DOOR);
    const draw = (random = seeded(7)) =>
      Array.from({ length: 200 }, () => navigation.randomPoint(random, at(8, 0, 10), 5)!);
    const points = draw();
    expect(points).toEqual(draw());
    expect(new Set(points.map(({ x }) => x)).size).toBe(200);
    expect(points.filter((point) => point.x > 9.6 || gap(point, at(8, 0, 10)) > 5.001)).toEqual([]);
  });
});

it.each([1, 2, 3, 4, 5, 6, 53, 72, 321])(
  "ends each random move as its path says, among random obstacles (seed %i)",
  (seed) => {
    const random = seeded(seed * 7919);
    const navigation = house.open();
    // Odd seeds line everything up, which gives the most edges that touch or are seen edge-on.
    const round = (value: number) => (seed % 2 === 1 ? Math.round(value) : value);
    const place = () => at(round(random() * 20), random() < 0.3 ? 4 : 0, round(random() * 24));
    for (let count = 0; count < 25; count++) {
      navigation.addObstacle({
        position: place(),
        size: at(1.2, 2, 0.2),
        heading: (round(random() * 4) * Math.PI) / 4,
      });
    }
    for (let count = 0; count < 200; count++) {
      const [agent, goal] = [navigation.addAgent(place(), 10), place()];
      const path = navigation.findPath(agent, goal);
      const results = startMove(navigation, agent, goal);
      run(navigation, lengthOf(path.points ?? []) / 10 + 0.15);
      expect(results).toEqual([
        { Complete: "Arrived", Partial: "Unreachable", OffMesh: "OffMesh" }[path.status],
      ]);
      expect(gap(agent, path.points?.at(-1) ?? agent)).toBeLessThan(0.01);
      navigation.removeAgent(agent);
    }
  },
);
