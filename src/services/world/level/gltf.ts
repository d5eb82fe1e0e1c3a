import { posix } from "node:path";
import {
  Logger,
  type mat4,
  MathUtils,
  type Node,
  PlatformIO,
  type Primitive,
  type vec3,
  type vec4,
} from "@gltf-transform/core";
import { ALL_EXTENSIONS, type InstancedMesh, KHRDracoMeshCompression } from "@gltf-transform/extensions";
import { MeshoptDecoder } from "meshoptimizer/decoder";
import { InputError } from "../../../core/js/input-error.js";
import { type Files, resolveUri } from "./sources.js";

const [TRIANGLES, STRIP, FAN] = [4, 5, 6];

/** Reads from a game's snapshot, never from the disk or the network. */
class SnapshotIO extends PlatformIO {
  constructor(private readonly files: Files) {
    super();
  }

  protected readURI(uri: string, type: "view"): Promise<Uint8Array<ArrayBuffer>>;
  protected readURI(uri: string, type: "text"): Promise<string>;
  protected readURI(uri: string, type: "view" | "text"): Promise<Uint8Array<ArrayBuffer> | string> {
    // Only images can be missing, and a navmesh needs none.
    const bytes = new Uint8Array(this.files.get(uri) ?? []);
    return Promise.resolve(type === "view" ? bytes : new TextDecoder().decode(bytes));
  }

  protected resolve(folder: string, uri: string): string {
    return resolveUri(folder, uri);
  }

  protected dirname(path: string): string {
    return posix.dirname(path);
  }
}

/** The vertices' indices, three for each triangle. */
function cornersOf(primitive: Primitive, vertexCount: number): number[] {
  const indices = primitive.getIndices();
  const count = indices?.getCount() ?? vertexCount;
  const mode = primitive.getMode();
  const corners: number[] = [];
  for (let at = 0; at + 2 < count; at += mode === TRIANGLES ? 3 : 1) {
    if (mode === TRIANGLES) corners.push(at, at + 1, at + 2);
    else if (mode === STRIP) corners.push(at, at + 1 + (at % 2), at + 2 - (at % 2));
    else if (mode === FAN) corners.push(0, at + 1, at + 2);
  }
  return indices === null ? corners : corners.map((at) => indices.getScalar(at));
}

/** For each copy of a node's mesh, the matrices to apply in turn. */
function placementsOf(node: Node): mat4[][] {
  const world = node.getWorldMatrix();
  const batch = node.getExtension<InstancedMesh>("EXT_mesh_gpu_instancing");
  if (batch === null) return [[world]];
  return Array.from({ length: batch.listAttributes()[0]?.getCount() ?? 0 }, (_, index) => {
    const read = <Value extends number[]>(name: string, absent: Value): Value =>
      batch.getAttribute(name)?.getElement(index, absent) ?? absent;
    const local = MathUtils.compose(
      read<vec3>("TRANSLATION", [0, 0, 0]),
      read<vec4>("ROTATION", [0, 0, 0, 1]),
      read<vec3>("SCALE", [1, 1, 1]),
      [...world],
    );
    return [local, world];
  });
}

function transform([x, y, z]: number[], matrix: mat4): number[] {
  return [0, 1, 2].map(
    (row) => matrix[row] * x + matrix[row + 4] * y + matrix[row + 8] * z + matrix[row + 12],
  );
}

function mirrors([a, b, c, , d, e, f, , g, h, i]: mat4): boolean {
  return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0;
}

function addTriangles(node: Node, triangles: number[]): void {
  for (const primitive of node.getMesh()?.listPrimitives() ?? []) {
    const positions = primitive.getAttribute("POSITION");
    if (positions === null) continue;
    const corners = cornersOf(primitive, positions.getCount());
    for (const matrices of placementsOf(node)) {
      const isMirrored = matrices.filter(mirrors).length % 2 === 1;
      for (const corner of isMirrored ? corners.toReversed() : corners) {
        triangles.push(...matrices.reduce(transform, positions.getElement<number[]>(corner, [])));
      }
    }
  }
}

/** The default scene of a `.glb` or `.gltf` file, as nine numbers for each triangle. */
export async function readGltf(path: string, files: Files): Promise<number[]> {
  await MeshoptDecoder.ready;
  const io = new SnapshotIO(files)
    .setLogger(new Logger(Logger.Verbosity.SILENT))
    .registerExtensions(ALL_EXTENSIONS.filter((extension) => extension !== KHRDracoMeshCompression))
    .registerDependencies({ "meshopt.decoder": MeshoptDecoder });
  const triangles: number[] = [];
  try {
    const root = (await io.read(path)).getRoot();
    (root.getDefaultScene() ?? root.listScenes().at(0))?.traverse((node) => addTriangles(node, triangles));
  } catch (error) {
    const { message } = error as Error;
    throw new InputError(
      message.includes(KHRDracoMeshCompression.EXTENSION_NAME)
        ? `${path} is compressed with Draco. In Blender's glTF export, untick Data > Compression.`
        : `${path} cannot be read as glTF: ${message}`,
    );
  }
  if (triangles.every(Number.isFinite)) return triangles;
  throw new InputError(`${path} cannot be read as glTF: a face has a vertex that is missing or not a number`);
}
