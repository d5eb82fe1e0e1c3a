import { describe, expect, it } from "vitest";
import { Slider } from "../../../core/navigation/slide.js";
import { Random } from "../../../core/sim/random.js";
import { buildTree, TriangleTree } from "../trace/triangle-tree.js";
import { worldStage } from "./games.js";
import { at, box, floor, gap, levelOf, terrain, wall } from "./levels.js";

describe("a level's triangles", () => {
  it("are found by the tree as they are one by one", () => {
    const triangles = [
      ...terrain(16, 1, (x, z) => Math.sin(x) * Math.cos(z)),
      ...box(3, 3, 6, 9),
      ...wall(10, 0, 12, 16),
    ];
    const tree = new TriangleTree(buildTree(triangles));
    const singles = Array.from(
      { length: triangles.length / 9 },
      (_, index) => new TriangleTree(buildTree(triangles.slice(index * 9, index * 9 + 9))),
    );
    const random = new Random(1);
    const distances = Array.from({ length: 200 }, () => {
      const origin = at(random.uniform(0, 16), random.uniform(-2, 4), random.uniform(0, 16));
      const [turn, y] = [random.uniform(0, 7), random.uniform(-0.6, 0.6)];
      const direction = at(Math.sin(turn) * Math.sqrt(1 - y * y), y, Math.cos(turn) * Math.sqrt(1 - y * y));
      const distance = tree.trace(origin, direction, 10);
      expect(distance).toBe(Math.min(...singles.map((single) => single.trace(origin, direction, 10))));
      return distance;
    });
    expect(distances.filter(Number.isFinite).length).toBeGreaterThan(60);
  });

  it("stop a ray that starts on them only if it leads into their front", () => {
    const tree = new TriangleTree(buildTree([...floor(-5, -5, 5, 5, 0.1), ...box(3, -1, 4, 1, 0.1)]));
    const distances = [at(0, -1, 0), at(0, 1, 0), at(1, 0, 0), at(-1, 0, 0)].map((way) =>
      tree.trace(at(0, 0.1, 0), way, 20),
    );
    expect(distances).toEqual([0, Infinity, 3, Infinity]);
  });
});

it("slides to the same place whether or not it remembers its polygon, and never through a wall", async () => {
  const navigation = (
    await levelOf([...terrain(16, 2, (x) => Math.sin(x / 3)), ...box(8, -1, 8.1, 17, -2)])
  ).open();
  navigation.addObstacle({ position: at(4, -2, 8), size: at(1, 5, 6), heading: 0.4 });
  const { mesh } = navigation;
  const [random, slider] = [new Random(2), new Slider()];
  let position = navigation.nearestPoint(at(2, 0, 2))!;
  let travelled = 0;
  for (let count = 0; count < 3000; count++) {
    const reach = count % 50 === 0 ? 30 : 0.7;
    const [x, z] = [random.uniform(-reach, reach), random.uniform(-reach, reach)];
    const end = slider.slide(mesh, position, x, z)!;
    expect(gap(end, new Slider().slide(mesh, position, x, z)!)).toBeLessThan(1e-12);
    expect(end.x).toBeLessThan(8);
    travelled += gap(end, position);
    position = end;
  }
  expect(travelled).toBeGreaterThan(1000);
});

const ROOM = {
  "tidewire.json": '{ "world": { "level": "assets/room.obj" } }',
  "assets/room.obj":
    "v -20 0 -20\nv -20 0 20\nv 20 0 20\nv 20 0 -20\nf 1 2 3 4\nv 10 0 -20\nv 10 0 20\nv 10 3 20\nv 10 3 -20\nf 5 6 7 8\n",
};

async function printedBy(code: string, files = ROOM as object) {
  const { stage, server } = await worldStage({
    ...files,
    "server/main.lua": `local World, X = DS.World, Vector(1, 0, 0)
      local function show(hit) print(hit and ("%s %.2f %.2f"):format(hit.Entity and hit.Entity.Kind, hit.Distance, hit.Point.X)) end
      function OnStart() ${code} end`,
  });
  await stage.advance(3);
  return [...server.printed, ...server.logs];
}

it("traces against balls, cylinders, the level and obstacles", async () => {
  expect(
    await printedBy(`local me = World:Spawn({ Kind = "me", Radius = 0.5 })
      local ball = World:Spawn({ Kind = "ball", Position = Vector(3, 0, 0), Radius = 0.5 })
      World:Spawn({ Kind = "ghost", Position = Vector(1, 0, 0) })
      local post = World:Spawn({ Kind = "post", Position = Vector(5, 0, 0), Radius = 0.5, Height = 2 })
      show(World:Trace(me.Position, X, 30))
      show(World:Trace(me.Position, X * 9, 30, { Ignore = me }))
      show(World:Trace(me.Position, X, 2, { Ignore = me }))
      show(World:Trace(Vector(0, 1.5, 0), X, 30))
      show(World:Trace(Vector(5, 9, 0), Vector(0, -1, 0), 30))
      show(World:Trace(me.Position, X, 30, { Ignore = { me, ball, post }, AsSeenBy = 77 }))
      local crate = World:AddObstacle({ Position = Vector(8, 0, 0), Size = Vector(4, 1, 2), Heading = math.pi / 2 })
      post:Destroy()
      show(World:Trace(Vector(4, 0, 0), X, 30))
      crate:Remove()
      ball.Radius = 1
      show(World:Trace(Vector(9, 0, 0), -X, 30))
      show(World:Trace(me.Position, Vector(), 30))`),
  ).toEqual([
    "me 0.00 0.00",
    "ball 2.50 2.50",
    "nil",
    "post 4.50 4.50",
    "post 7.00 5.00",
    "nil 10.00 10.00",
    "nil 3.00 7.00",
    "ball 5.00 4.00",
    "nil",
  ]);
});

it("leaves a game its own field Radius, and says what GetPositionAt and Slide need", async () => {
  expect(
    await printedBy(`local old = World:Spawn({ Kind = "old", Position = Vector(0, 9, 0) })
      old.Radius = "wide"
      print(old.Radius, World:Trace(Vector(0, 9, -5), Vector(0, 0, 1), 30))
      print(pcall(function() old:GetPositionAt(0) end))
      print(pcall(function() old:Slide(X) end))`),
  ).toEqual([
    "wide\tnil",
    expect.stringMatching(
      /main.lua:6: past positions are kept only for an entity that is predicted or was spawned with a radius/,
    ),
    expect.stringMatching(/main.lua:7: entity 1 \(old\) is more than 2 m from walkable ground/),
  ]);
});

it("slides freely without a level, flies until it is stopped, and remembers a second", async () => {
  expect(
    await printedBy(
      `local hero = World:Spawn({ Kind = "hero", Heading = 1 })
      hero:Slide(Vector(1, 2, 3))
      local rocket = hero:Launch({ Kind = "rocket", Velocity = X * 10, Radius = 0 })
      print(rocket.Position, rocket.Heading, rocket:IsMoving())
      Wait(2.01)
      rocket:Stop()
      print(("%.1f %.1f %.1f"):format(rocket.Position.X, rocket:GetPositionAt(Clock:Now() - 535).X, rocket:GetPositionAt(0).X))
      Wait(0.5)
      print(rocket.Position.X, rocket:IsMoving())`,
      {},
    ),
  ).toEqual([
    "Vector(1.0, 2.0, 3.0)\t1.0\ttrue",
    expect.stringMatching(/^21.0 15.[78] 11.1$/),
    "21.0\tfalse",
  ]);
});
