import { cut } from "./clip.js";
import { NavMesh } from "./mesh.js";
import { Polygon, type MeshPoint } from "./polygon.js";
import type { OffMeshLink, Obstacle, Point } from "./types.js";

type Shapes = (readonly number[])[];

/** An obstacle counts as this much lower, so that a wall which ends at the floor above does not cut that floor too. */
const TOP_MARGIN = 0.01;

/** An obstacle's outline, grown by the agents' radius as the level's own walls are. */
function footprintOf({ position, size, heading = 0 }: Obstacle, radius: number): Polygon {
  const [sin, cos] = [Math.sin(heading), Math.cos(heading)];
  const [x, z] = [size.x / 2 + radius, size.z / 2 + radius];
  const corner = (side: number, ahead: number): number[] => [
    position.x + side * cos + ahead * sin,
    position.z - side * sin + ahead * cos,
  ];
  return new Polygon(-1, [corner(-x, -z), corner(x, -z), corner(x, z), corner(-x, z)].flat(), []);
}

function subtract(shapes: Shapes, ground: Polygon, footprint: Polygon, low: number, high: number): Shapes {
  return shapes.flatMap((shape) => {
    const { inside, outside } = cut(shape, footprint.vertices);
    const heights = inside.flatMap((x, at) => (at % 2 === 0 ? [ground.heightAt(x, inside[at + 1])] : []));
    return Math.min(...heights) < high && Math.max(...heights) > low ? outside : [shape];
  });
}

function addLink(baked: NavMesh, carved: NavMesh, link: OffMeshLink): void {
  const locate = (end: Point): MeshPoint | undefined => {
    const spot = baked.nearest(end);
    // An end that an obstacle covers must not slip to the obstacle's other side.
    return spot && carved.nearest(spot, TOP_MARGIN);
  };
  const join = (from: MeshPoint, to: MeshPoint): void => {
    const { x, z } = from;
    from.polygon.portals.push({
      to: to.polygon.id,
      rightX: x,
      rightZ: z,
      leftX: x,
      leftZ: z,
      link: { from, to },
    });
  };
  const [from, to] = [locate(link.from), locate(link.to)];
  if (from === undefined || to === undefined) return;
  join(from, to);
  if (link.oneWay !== true) join(to, from);
}

/** The baked mesh, less the obstacles and with the links. */
export function carve(
  baked: NavMesh,
  obstacles: ReadonlySet<Obstacle>,
  links: ReadonlySet<OffMeshLink>,
): NavMesh {
  if (obstacles.size + links.size === 0) return baked;
  const remains = new Map<Polygon, Shapes>();
  const shapesOf = (polygon: Polygon): Shapes => remains.get(polygon) ?? [polygon.vertices];
  const neighboursOf = ({ portals }: Polygon): Polygon[] => portals.map(({ to }) => baked.polygons[to]);

  for (const obstacle of obstacles) {
    const footprint = footprintOf(obstacle, baked.size.agentRadius);
    const low = obstacle.position.y - baked.size.agentHeight;
    const high = obstacle.position.y + obstacle.size.y - TOP_MARGIN;
    for (const polygon of baked.grid.near(footprint)) {
      remains.set(polygon, subtract(shapesOf(polygon), polygon, footprint, low, high));
    }
  }
  // Polygons that only get other portals are copied too, since every room shares the baked ones.
  const linked = [...links].flatMap(({ from, to }) =>
    [from, to].flatMap((end) => baked.nearest(end)?.polygon ?? []),
  );
  for (const polygon of [...linked, ...[...linked, ...remains.keys()].flatMap(neighboursOf)]) {
    remains.set(polygon, shapesOf(polygon));
  }

  const polygons = [...baked.polygons];
  const pieces = new Map<Polygon, Polygon[]>();
  for (const [polygon, shapes] of remains) {
    // One piece takes over the id, which untouched neighbours' portals still name.
    const parts = shapes.map((shape, at) => {
      const part = new Polygon(at === 0 ? polygon.id : polygons.length, shape, polygon.surface);
      polygons[part.id] = part;
      return part;
    });
    pieces.set(polygon, parts);
  }
  for (const [polygon, parts] of pieces) {
    const others = [...new Set([polygon, ...neighboursOf(polygon)])].flatMap(
      (near) => pieces.get(near) ?? near,
    );
    for (const part of parts) {
      for (const other of others)
        if (other !== part && part.touches(other)) part.connectTo(other, baked.floorTolerance);
    }
  }

  const carved = new NavMesh(baked.size, polygons, baked.grid, pieces);
  for (const link of links) addLink(baked, carved, link);
  return carved;
}
