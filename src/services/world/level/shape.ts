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

/** Why a level may have nothing to walk on. */
export function explainEmptyLevel(triangles: readonly number[], settings: LevelSettings): string {
  const { level, agentRadius, agentHeight, maxSlope, bounds } = settings;
  if (triangles.length === 0) return `${level}: nothing is walkable, since it has no faces`;
  const forward = [0, 0, 0];
  const backward = [0, 0, 0];
  for (let at = 0; at < triangles.length; at += 9) {
    const normal = normalOf([0, 3, 6].map((corner) => triangles.slice(at + corner, at + corner + 3)));
    for (const [axis, area] of normal.entries()) (area > 0 ? forward : backward)[axis] += Math.abs(area);
  }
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
