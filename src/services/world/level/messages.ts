import type { BakedPolygon } from "../navigation/mesh.js";
import type { TreeData } from "../trace/triangle-tree.js";
import type { LevelSettings } from "./settings.js";
import type { Files } from "./sources.js";

export interface BakeRequest {
  readonly sources: Files;
  readonly settings: LevelSettings;
}

export interface BakedLevel {
  readonly polygons: BakedPolygon[];
  readonly triangles: TreeData;
  /** This is logged at every start, also from the cache. */
  readonly warning: string | undefined;
}

export type BakeMessage =
  | { kind: "progress"; share: number }
  | { kind: "baked"; level: BakedLevel }
  | { kind: "refused"; problem: string };
