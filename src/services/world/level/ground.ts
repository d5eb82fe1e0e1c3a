// Recast's own heights are samples of its voxels, and can be metres off on hills. So a polygon takes its heights from the
// level's own triangles, and Recast only tells which of them are the polygon's floor.

import { centreOf, clip, fanOf, intersect, subtract, type Vertices } from "../navigation/clip.js";
import { Grid } from "../navigation/grid.js";
import { areaOf, clamp, EPSILON, Outline } from "../../../core/navigation/polygon.js";
import { gridIndex, type Surface } from "../../../core/navigation/surface.js";
import type { FloorCells } from "./floor-cells.js";
import { normalOf } from "./shape.js";

/** A triangle that rises by more than this for each metre is a wall, and gives no heights. */
const STEEPEST_GROUND = 20;
/** Two heights this close, in metres, count as one. */
const SAME_HEIGHT = 1e-4;
const TRIANGLES_PER_CELL = 2;

/** The height at (x, z) is `y + slopeX * (x - this.x) + slopeZ * (z - this.z)`. */
class Plane {
  constructor(
    private readonly x: number,
    private readonly y: number,
    private readonly z: number,
    private readonly slopeX: number,
    private readonly slopeZ: number,
  ) {}

  heightAt(x: number, z: number): number {
    return this.y + this.slopeX * (x - this.x) + this.slopeZ * (z - this.z);
  }
}

/** A convex part of one of the level's triangles. */
export class Patch extends Outline {
  readonly lowest: number = Infinity;
  readonly highest: number = -Infinity;

  constructor(
    vertices: Vertices,
    readonly plane: Plane,
  ) {
    super(vertices);
    for (let at = 0; at < vertices.length; at += 2) {
      const height = plane.heightAt(vertices[at], vertices[at + 1]);
      this.lowest = Math.min(this.lowest, height);
      this.highest = Math.max(this.highest, height);
    }
  }

  liesIn(plane: Plane): boolean {
    const { vertices } = this;
    return vertices.every(
      (x, at) =>
        at % 2 === 1 ||
        Math.abs(plane.heightAt(x, vertices[at + 1]) - this.plane.heightAt(x, vertices[at + 1])) <
          SAME_HEIGHT,
    );
  }
}

/** The triangles that face up, and so may be ground. */
export function groundPatches(triangles: readonly number[]): Patch[] {
  const patches: Patch[] = [];
  for (let at = 0; at < triangles.length; at += 9) {
    const [a, b, c] = [0, 3, 6].map((vertex) => triangles.slice(at + vertex, at + vertex + 3));
    const [x, up, z] = normalOf([a, b, c]);
    if (up < EPSILON ** 2 || up * STEEPEST_GROUND < Math.hypot(x, z)) continue;
    patches.push(
      new Patch([a[0], a[2], c[0], c[2], b[0], b[2]], new Plane(a[0], a[1], a[2], -x / up, -z / up)),
    );
  }
  return patches;
}

/** How far the ground can lie under the top of its voxel: a step and a slope may share the cell, and Recast rounds up. */
function mostDepth({ voxels }: FloorCells): number {
  return (voxels.walkableClimb + 2) * voxels.cellHeight + voxels.cellSize;
}

/** Whether a patch lies at the floor's height in all of its cells, in some, or in none. */
function shareOnFloor(patch: Patch, floor: FloorCells): "all" | "some" | "none" {
  const { origin, cellSize, cellHeight } = floor.voxels;
  const depth = mostDepth(floor);
  let isOn = false;
  let isOff = false;
  const compare = (x: number, z: number): void => {
    const top = floor.heightAt(x, z);
    if (top === undefined) return;
    const height = patch.plane.heightAt(x, z);
    if (height >= top - depth && height <= top + cellHeight) isOn = true;
    else isOff = true;
  };
  const firstCentre = (min: number, start: number): number =>
    start + (Math.ceil((min - start) / cellSize - 0.5) + 0.5) * cellSize;
  compare(...centreOf(patch.vertices));
  for (let z = firstCentre(patch.minZ, origin[2]); z <= patch.maxZ; z += cellSize) {
    for (let x = firstCentre(patch.minX, origin[0]); x <= patch.maxX; x += cellSize)
      if (patch.contains(x, z)) compare(x, z);
  }
  return isOn ? (isOff ? "some" : "all") : "none";
}

/** The parts of a patch that lie at the floor's height. One triangle can be the ground in one place, and under a bridge in another. */
function partsOnFloor(patch: Patch, floor: FloorCells): Patch[] {
  const share = shareOnFloor(patch, floor);
  const [width, depth] = [patch.maxX - patch.minX, patch.maxZ - patch.minZ];
  if (share === "none") return [];
  if (share === "all" || Math.max(width, depth) <= floor.voxels.cellSize) return [patch];
  const pastMiddle = (x: number, z: number): number =>
    width > depth ? x - patch.minX - width / 2 : z - patch.minZ - depth / 2;
  return [1, -1]
    .map((sign) => clip(patch.vertices, (x, z) => sign * pastMiddle(x, z)))
    .flatMap((half) => (half.length === 0 ? [] : partsOnFloor(new Patch(half, patch.plane), floor)));
}

/** What is seen of the patches from above: a step or a rug hides the floor under it. */
function withoutHiddenParts(patches: Patch[]): Patch[] {
  const grid = new Grid(patches);
  const earlier = new Set<Patch>();
  return patches.flatMap((patch) => {
    const covers: Outline[] = [];
    for (const other of grid.near(patch)) {
      if (other === patch || !other.overlaps(patch)) continue;
      // Where two patches are at one height, the earlier one stays.
      const bias = earlier.has(other) ? SAME_HEIGHT : -SAME_HEIGHT;
      const above = clip(
        other.vertices,
        (x, z) => other.plane.heightAt(x, z) - patch.plane.heightAt(x, z) + bias,
      );
      if (above.length > 0) covers.push(new Outline(above));
    }
    earlier.add(patch);
    return covers.length === 0
      ? patch
      : subtract(patch.vertices, covers).map((part) => new Patch(part, patch.plane));
  });
}

/** The triangles of a patch, facing up, with the largest first. */
function trianglesOf({ vertices, plane }: Patch): number[] {
  return fanOf(vertices)
    .filter((triangle) => areaOf(triangle) > EPSILON ** 2)
    .sort((first, second) => areaOf(second) - areaOf(first))
    .flatMap(([ax, az, bx, bz, cx, cz]) => [
      ax,
      plane.heightAt(ax, az),
      az,
      cx,
      plane.heightAt(cx, cz),
      cz,
      bx,
      plane.heightAt(bx, bz),
      bz,
    ]);
}

function indexSurface(
  triangles: number[],
  isPlanar: boolean,
  outline: Outline,
  leastCellSize: number,
): Surface {
  const { minX, minZ } = outline;
  const [width, depth] = [outline.maxX - minX, outline.maxZ - minZ];
  const wantedSize = Math.sqrt((width * depth * TRIANGLES_PER_CELL * 9) / triangles.length);
  const cellSize = clamp(isPlanar ? Infinity : wantedSize, leastCellSize, Math.max(width, depth));
  const [columns, rows] = [Math.ceil(width / cellSize), Math.ceil(depth / cellSize)];
  const cells = Array.from({ length: columns * rows + 1 }, (): number[] => []);
  for (let at = 0; at < triangles.length; at += 9) {
    const range = (axis: number, min: number, count: number): number[] => {
      const [a, b, c] = [triangles[at + axis], triangles[at + axis + 3], triangles[at + axis + 6]];
      return [Math.min(a, b, c) - EPSILON, Math.max(a, b, c) + EPSILON].map((end) =>
        gridIndex(end - min, cellSize, count),
      );
    };
    const [[firstColumn, lastColumn], [firstRow, lastRow]] = [range(0, minX, columns), range(2, minZ, rows)];
    for (let row = firstRow; row <= lastRow; row++)
      for (let column = firstColumn; column <= lastColumn; column++) cells[row * columns + column].push(at);
    cells[columns * rows].push(at);
  }
  const starts = [0];
  for (const cell of cells) starts.push(starts.at(-1)! + cell.length);
  const index = { offsets: Uint32Array.from(cells.flat()), starts: Uint32Array.from(starts) };
  return { triangles: Float64Array.from(triangles), isPlanar, minX, minZ, cellSize, columns, rows, ...index };
}

/** The ground under a polygon, from the `patches` of its tile. It is undefined if there is none. */
export function surfaceOf(
  outline: Outline,
  floor: FloorCells,
  patches: readonly Patch[],
): Surface | undefined {
  const { cellSize, cellHeight } = floor.voxels;
  const [lowest, highest] = [floor.lowest - mostDepth(floor), floor.highest + cellHeight];
  const onFloor = patches
    .filter((patch) => patch.touches(outline) && patch.highest >= lowest && patch.lowest <= highest)
    .flatMap(({ vertices, plane }) => {
      const isInside = vertices.every((x, at) => at % 2 === 1 || outline.contains(x, vertices[at + 1]));
      const inside = isInside ? vertices : intersect(vertices, outline.vertices);
      return inside.length === 0 ? [] : partsOnFloor(new Patch(inside, plane), floor);
    });
  const visible = onFloor.length === 0 ? [] : withoutHiddenParts(onFloor);
  if (visible.length === 0) return undefined;
  const { plane } = visible.reduce((largest, patch) => (patch.area > largest.area ? patch : largest));
  const isPlanar = visible.every((patch) => patch.liesIn(plane));
  const triangles = (isPlanar ? [new Patch(outline.vertices, plane)] : visible).flatMap(trianglesOf);
  // Recast bridges a crack of less than two voxels, so a cell of this size always has a triangle.
  return indexSurface(triangles, isPlanar, outline, 2 * cellSize);
}
