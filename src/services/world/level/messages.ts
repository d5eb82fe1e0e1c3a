import type { BakedPolygon } from "../navigation/mesh.js";
import type { LevelSettings } from "./settings.js";
import type { Files } from "./sources.js";

export interface BakeRequest {
  readonly sources: Files;
  readonly settings: LevelSettings;
}

export type BakeMessage =
  | { kind: "progress"; share: number }
  | { kind: "baked"; polygons: BakedPolygon[] }
  | { kind: "refused"; problem: string };
