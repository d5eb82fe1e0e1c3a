import { expect, it } from "vitest";
import { bake } from "../level/bake.js";
import { Carving } from "../navigation/carve.js";
import { NavMesh } from "../navigation/mesh.js";
import type { Obstacle, OffMeshLink } from "../navigation/types.js";
import { at, floor, gap, HOUSE, levelOf, run, seeded, SETTINGS, startMove, wall } from "./levels.js";

const meshOf = async (level: number[]) => NavMesh.of(await bake(level, SETTINGS), SETTINGS);

/** Each polygon with its portals, by their shapes and not by their ids. */
function describeMesh(mesh: NavMesh): string[] {
  return mesh
    .walkable()
    .flatMap((polygon) => [
      `${polygon.vertices.join()} ${mesh.polygons[polygon.id] === polygon}`,
      ...polygon.portals.map(
        ({ to, link }) =>
          `${polygon.vertices.join()} > ${mesh.polygons[to].vertices.join()} ${link !== undefined}`,
      ),
    ])
    .sort();
}

it.each([1, 2, 3, 4])("gives the same mesh change by change as all at once (seed %i)", async (seed) => {
  const baked = await meshOf(HOUSE);
  const untouched = describeMesh(baked);
  const random = seeded(seed * 7919);
  const round = (value: number) => (seed % 2 === 1 ? Math.round(value) : value);
  const place = () => at(round(random() * 20), random() < 0.3 ? 4 : 0, round(random() * 24));
  const [obstacles, links] = [new Set<Obstacle>(), new Set<OffMeshLink>()];
  const carving = new Carving(baked);
  for (let update = 0; update < 60; update++) {
    for (let change = random() * 3; change > 0; change--) {
      const kind = random();
      if (kind < 0.5)
        obstacles.add({
          position: place(),
          size: at(round(random() * 4), 2, 0.2),
          heading: (round(random() * 4) * Math.PI) / 4,
        });
      else if (kind < 0.8) obstacles.delete([...obstacles][Math.floor(random() * obstacles.size)]);
      else if (kind < 0.95)
        links.add({ from: at(random() * 20, 0, random() * 20), to: at(33, 0, 3), oneWay: random() < 0.5 });
      else links.delete([...links][0]);
    }
    carving.update(obstacles, links);
    const fresh = new Carving(baked);
    fresh.update(obstacles, links);
    expect(describeMesh(carving.mesh)).toEqual(describeMesh(fresh.mesh));
  }
  expect(describeMesh(baked)).toEqual(untouched);
});

it("replaces few polygons for one change among 1,000 obstacles, and reuses their ids", async () => {
  const random = seeded(3);
  const crate = () => ({
    position: at(random() * 100, 0, random() * 100),
    size: at(1, 1, 1),
    heading: random(),
  });
  const obstacles = new Set(Array.from({ length: 1000 }, crate));
  const carving = new Carving(await meshOf(floor(0, 0, 100, 100)));
  carving.update(obstacles, new Set());
  const count = carving.mesh.polygons.length;
  for (let change = 0; change < 50; change++) {
    const added = crate();
    expect(carving.update(obstacles.add(added), new Set()).removedIds.size).toBeLessThan(20);
    obstacles.delete(added);
    expect(carving.update(obstacles, new Set()).removedIds.size).toBeLessThan(40);
  }
  expect(carving.mesh.polygons.length).toBeLessThan(count + 60);
});

it.each([1, 2, 3])("brings every agent to its goal while obstacles come and go (seed %i)", async (seed) => {
  const navigation = (await levelOf(floor(0, 0, 60, 60))).open();
  const random = seeded(seed * 104_729);
  const trips = Array.from({ length: 25 }, (_, n) => {
    const [agent, goal] = [navigation.addAgent(at(2, 0, 5 + n * 2), 4), at(58, 0, 55 - n * 2)];
    return { agent, goal, results: startMove(navigation, agent, goal) };
  });
  const removers: (() => void)[] = [];
  run(navigation, 40, () => {
    for (const { agent } of trips) expect(gap(navigation.nearestPoint(agent)!, agent)).toBeLessThan(1e-3);
    removers.push(
      navigation.addObstacle({
        position: at(8 + random() * 44, 0, random() * 60),
        size: at(1, 2, 2),
        heading: random() * 3,
      }),
    );
    if (removers.length > 30) removers.shift()!();
  });
  expect(trips.flatMap(({ results }) => results)).toEqual(Array(25).fill("Arrived"));
  for (const { agent, goal } of trips) expect(gap(agent, goal)).toBeLessThan(1.5);
});

it("spreads a crowd's new routes over several steps, and ends no move on an outdated route", async () => {
  const navigation = (
    await levelOf([floor(0, 0, 100, 100), wall(90, 0, 90, 48), wall(90, 52, 90, 100)].flat())
  ).open();
  for (let n = 0; n < 400; n++)
    navigation.addObstacle({
      position: at(42 + (n % 20) * 2.3, 0, 3 + Math.floor(n / 20) * 4.7),
      size: at(0.3, 2, 0.3),
    });
  const door = { position: at(90, 0, 50), size: at(0.2, 2.5, 4) };
  const agents = Array.from({ length: 100 }, (_, n) =>
    navigation.addAgent(at(2 + (n % 10) * 3, 0, 5 + Math.floor(n / 10) * 9), 4),
  );
  for (const agent of agents) startMove(navigation, agent, at(95, 0, 50));
  const countMoving = () => {
    let moving = 0;
    navigation.step(0.05, () => moving++);
    return moving;
  };
  expect(countMoving()).toBe(100);
  const open = navigation.addObstacle(door);
  expect(countMoving()).toBeLessThan(50);
  expect(navigation.pathOf(agents[99]).at(-1)!.x).toBeLessThan(90);
  run(navigation, 2);
  expect(countMoving()).toBe(100);

  const results = startMove(navigation, navigation.addAgent(at(89.1, 0, 50), 4), at(95, 0, 50));
  navigation.step(0.05);
  open();
  expect(countMoving()).toBe(101);
  run(navigation, 3);
  expect(results).toEqual(["Arrived"]);
});
