import type { BakedPolygon } from "../navigation/mesh.js";
import type { LevelSettings } from "./settings.js";
import type { Files } from "./sources.js";

export interface BakeOrder {
  readonly sources: Files;
  readonly settings: LevelSettings;
}

export type BakeNews =
  | { kind: "progress"; share: number }
  | { kind: "baked"; polygons: BakedPolygon[] }
  | { kind: "refused"; problem: string };
