import { type AgentSize, type BakedPolygon, NavMesh } from "./mesh.js";
import { RoomNavigation } from "./navigation.js";
import type { Level } from "./types.js";

export function createLevel(polygons: readonly BakedPolygon[], size: AgentSize): Level {
  const mesh = NavMesh.of(polygons, size);
  return { open: () => new RoomNavigation(mesh) };
}
