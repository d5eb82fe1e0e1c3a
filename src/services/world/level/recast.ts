import * as library from "recast-navigation";
import type { Triple } from "./settings.js";

interface Handle<Name> {
  readonly handle: Name;
}
type Field = Handle<"heightfield">;
type Contours = Handle<"contours">;

interface Owned {
  destroy(): void;
}

interface Numbers extends Owned {
  copy(values: ArrayLike<number>): void;
}

export interface PolyMesh {
  npolys(): number;
  polys(index: number): number;
  verts(index: number): number;
}

export interface Compact {
  width(): number;
  cells(index: number): { raw: unknown };
  spans(index: number): { raw: unknown };
}

type Stage<Arguments extends unknown[]> = (context: Owned, ...rest: Arguments) => boolean;

interface Recast {
  init(): Promise<void>;
  Raw: { Module: { HEAPU32: Uint32Array; getPointer: (object: unknown) => number } };
  RecastBuildContext: new (keepsLogs: boolean) => Owned & { logs: { msg: string }[] };
  VerticesArray: new () => Numbers;
  TrianglesArray: new () => Numbers;
  TriangleAreasArray: new () => Numbers;
  allocHeightfield(): Field;
  allocCompactHeightfield(): Compact;
  allocContourSet(): Contours;
  allocPolyMesh(): PolyMesh;
  freeHeightfield(field: Field): void;
  freeCompactHeightfield(compact: Compact): void;
  freeContourSet(contours: Contours): void;
  freePolyMesh(mesh: PolyMesh): void;
  createHeightfield: Stage<[Field, number, number, Triple, Triple, number, number]>;
  markWalkableTriangles: Stage<[number, Numbers, number, Numbers, number, Numbers]>;
  rasterizeTriangles: Stage<[Numbers, number, Numbers, Numbers, number, Field, number]>;
  filterLowHangingWalkableObstacles: Stage<[number, Field]>;
  filterLedgeSpans: Stage<[number, number, Field]>;
  filterWalkableLowHeightSpans: Stage<[number, Field]>;
  buildCompactHeightfield: Stage<[number, number, Field, Compact]>;
  erodeWalkableArea: Stage<[number, Compact]>;
  buildDistanceField: Stage<[Compact]>;
  buildRegions: Stage<[Compact, number, number, number]>;
  buildContours: Stage<[Compact, number, number, Contours]>;
  buildPolyMesh: Stage<[Contours, number, PolyMesh]>;
}

/** The package's declarations import without file extensions, so under Node's resolution they declare nothing. */
export const recast = library as unknown as Recast;
