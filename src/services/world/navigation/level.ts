import { type TreeData, TriangleTree } from "../trace/triangle-tree.js";
import { type AgentSize, type BakedPolygon, NavMesh } from "./mesh.js";
import { RoomNavigation } from "./navigation.js";
import type { Level } from "./types.js";

export function createLevel(polygons: readonly BakedPolygon[], size: AgentSize, triangles?: TreeData): Level {
  const mesh = NavMesh.of(polygons, size);
  const tree = triangles && new TriangleTree(triangles);
  return { open: () => new RoomNavigation(mesh, tree) };
}
