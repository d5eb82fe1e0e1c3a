import type { Bounds, LevelSettings, Triple } from "./settings.js";

/** A face's normal, by Newell's method. Its length is twice the face's area. */
export function normalOf(face: readonly (readonly number[])[]): Triple {
  const normal: Triple = [0, 0, 0];
  for (const [at, from] of face.entries()) {
    const to = face[(at + 1) % face.length];
    for (let axis = 0; axis < 3; axis++) {
      const [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
      normal[axis] += (from[u] - to[u]) * (from[v] + to[v]);
    }
  }
  return normal;
}

export function boundsOf(triangles: readonly number[]): Bounds {
  const min: Triple = [Infinity, Infinity, Infinity];
  const max: Triple = [-Infinity, -Infinity, -Infinity];
  for (let at = 0; at < triangles.length; at++) {
    min[at % 3] = Math.min(min[at % 3], triangles[at]);
    max[at % 3] = Math.max(max[at % 3], triangles[at]);
  }
  return { min, max };
}

export function describeSize({ min, max }: Bounds): string {
  return `${max.map((most, axis) => Number((most - min[axis]).toPrecision(4))).join(" x ")} m`;
}

/** For each axis, the area of the faces that look along it and against it, as seen along that axis. */
function facingAreas(triangles: readonly number[]): { forward: Triple; backward: Triple } {
  const forward: Triple = [0, 0, 0];
  const backward: Triple = [0, 0, 0];
  for (let at = 0; at < triangles.length; at += 9) {
    const normal = normalOf([0, 3, 6].map((vertex) => triangles.slice(at + vertex, at + vertex + 3)));
    for (const [axis, area] of normal.entries()) (area > 0 ? forward : backward)[axis] += Math.abs(area) / 2;
  }
  return { forward, backward };
}

/** An axis is taken for the up axis if the level is this many times flatter along it than along Y, and than along the third axis. */
const FLATTER_THAN_Y = 3;
const FLATTER_THAN_THIRD = 1.5;

/** A warning if the level seems to lie on its side or its back. Its shape cannot prove that, so the level is baked anyway. */
export function doubtUpAxis(triangles: readonly number[], { level }: LevelSettings): string | undefined {
  const { forward, backward } = facingAreas(triangles);
  const bounds = boundsOf(triangles);
  const sizes = bounds.max.map((most, axis) => most - bounds.min[axis]);
  // The faces of a closed solid cancel out, so what is left is open ground, which faces up.
  const openAreas = forward.map((area, axis) => area - backward[axis]);
  const hasOpenGround =
    Math.abs(openAreas[1]) >= Math.max((sizes[0] * sizes[2]) / 2, ...openAreas.map(Math.abs));
  if (hasOpenGround) {
    return openAreas[1] > 0
      ? undefined
      : `${level}: most of its ground faces down, and is not walkable. Export it with Y up, or flip the normals of its floors.`;
  }
  // Along its up axis a level is thin, and shows most of its area.
  const flatness = sizes.map((size, axis) => (forward[axis] + backward[axis]) / size);
  const up = [0, 2].find(
    (axis) =>
      flatness[axis] > flatness[1] * FLATTER_THAN_Y &&
      flatness[axis] > flatness[2 - axis] * FLATTER_THAN_THIRD,
  );
  if (up === undefined) return undefined;
  return `${level} is ${describeSize(bounds)}, and its up axis seems to be ${"XYZ"[up]}, so its walls are baked as the ground. Export it with Y up.`;
}

/** Why a level may have nothing to walk on. */
export function explainEmptyLevel(triangles: readonly number[], settings: LevelSettings): string {
  const { level, agentRadius, agentHeight, maxSlope, bounds } = settings;
  if (triangles.length === 0) return `${level}: nothing is walkable, since it has no faces`;
  const { forward, backward } = facingAreas(triangles);
  const areas = forward.map((area, axis) => area + backward[axis]);
  const up = areas[1] >= Math.max(...areas) ? 1 : areas.indexOf(Math.max(...areas));
  const extent = boundsOf(triangles);
  return [
    `${level}: nothing is walkable.`,
    `Its size is ${describeSize(extent)}, in ${triangles.length / 9} triangles. An agent needs ground that is wider than ${agentRadius * 2} m and no steeper than ${maxSlope} degrees, with ${agentHeight} m above it.`,
    up === 1
      ? "Its up axis seems to be Y, as it should be."
      : `Its up axis seems to be ${"XYZ"[up]}: export it with Y up.`,
    backward[up] > forward[up] * 1.5
      ? "Its winding seems to be clockwise, so that its floors face down: flip their normals."
      : "Its winding seems to be counter-clockwise, as it should be.",
    ...(bounds === undefined
      ? []
      : [`It lies from [${extent.min.join(", ")}] to [${extent.max.join(", ")}]: check "world.bounds".`]),
  ].join("\n  ");
}
