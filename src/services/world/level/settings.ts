import type { AgentSize } from "../navigation/mesh.js";

export type Triple = [number, number, number];

export interface Bounds {
  readonly min: Triple;
  readonly max: Triple;
}

/** The `world` of `tidewire.json`, in metres and degrees. */
export interface LevelSettings extends AgentSize {
  readonly level: string;
  readonly maxSlope: number;
  readonly cellSize?: number;
  readonly bounds?: Bounds;
}
