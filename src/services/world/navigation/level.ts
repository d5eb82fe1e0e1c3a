import { type AgentSize, type BakedPolygon, Mesh } from "./mesh.js";
import { RoomNavigation } from "./navigation.js";
import type { Level } from "./types.js";

export function createLevel(polygons: readonly BakedPolygon[], size: AgentSize): Level {
  const mesh = Mesh.of(polygons, size);
  return { open: () => new RoomNavigation(mesh) };
}
