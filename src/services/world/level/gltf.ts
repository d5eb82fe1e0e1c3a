import {
  type GLTF,
  type mat4,
  MathUtils,
  type Node,
  type Primitive,
  type Skin,
  type vec3,
  type vec4,
} from "@gltf-transform/core";
import type { InstancedMesh } from "@gltf-transform/extensions";
import { InputError } from "../../../core/js/input-error.js";
import { openGltf } from "./gltf-file.js";
import type { Files } from "./sources.js";

const [TRIANGLES, STRIP, FAN] = [4, 5, 6];
const IDENTITY: mat4 = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

/** A primitive's vertex in the level, and whether the way there has mirrored it. */
interface Vertex {
  readonly position: number[];
  readonly isMirrored: boolean;
}

function multiply(outer: mat4, inner: mat4): mat4 {
  const cell = (row: number, column: number): number =>
    [0, 1, 2, 3].reduce((sum, at) => sum + outer[at * 4 + row] * inner[column * 4 + at], 0);
  return IDENTITY.map((_, at) => cell(at % 4, at >> 2)) as mat4;
}

function mirrors([a, b, c, , d, e, f, , g, h, i]: mat4): boolean {
  return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0;
}

function place([x, y, z]: number[], matrix: mat4): Vertex {
  const position = [0, 1, 2].map(
    (row) => matrix[row] * x + matrix[row + 4] * y + matrix[row + 8] * z + matrix[row + 12],
  );
  return { position, isMirrored: mirrors(matrix) };
}

/** The nodes' transforms and visibility, from the JSON. The library decomposes a matrix, which loses one with a zero scale. */
class Hierarchy {
  private readonly definitions: Map<Node, GLTF.INode>;
  private readonly matrices = new Map<Node, mat4>();

  constructor(nodes: Node[], json: GLTF.IGLTF) {
    this.definitions = new Map(nodes.map((node, index) => [node, json.nodes![index]]));
  }

  worldMatrix(node: Node | null): mat4 {
    if (node === null) return IDENTITY;
    if (!this.matrices.has(node)) {
      const local = (this.definitions.get(node)!.matrix as mat4 | undefined) ?? node.getMatrix();
      this.matrices.set(node, multiply(this.worldMatrix(node.getParentNode()), local));
    }
    return this.matrices.get(node)!;
  }

  /** A hidden node hides its children too. */
  visibleNodes(roots: Node[]): Node[] {
    return roots.flatMap((node) => {
      const visibility = this.definitions.get(node)!.extensions?.KHR_node_visibility as
        | { visible?: boolean }
        | undefined;
      return visibility?.visible === false ? [] : [node, ...this.visibleNodes(node.listChildren())];
    });
  }
}

/** The vertices' indices, three for each triangle. */
function indicesOf(primitive: Primitive, vertexCount: number): number[] {
  const indices = primitive.getIndices();
  const count = indices?.getCount() ?? vertexCount;
  const mode = primitive.getMode();
  const order: number[] = [];
  for (let at = 0; at + 2 < count; at += mode === TRIANGLES ? 3 : 1) {
    if (mode === TRIANGLES) order.push(at, at + 1, at + 2);
    else if (mode === STRIP) order.push(at, at + 1 + (at % 2), at + 2 - (at % 2));
    else if (mode === FAN) order.push(0, at + 1, at + 2);
  }
  return indices === null ? order : order.map((at) => indices.getScalar(at));
}

/** A primitive's positions, with its morph targets applied at their default weights. */
function positionsOf(primitive: Primitive, weights: number[]): number[][] {
  const base = primitive.getAttribute("POSITION");
  const targets = primitive.listTargets().map((target) => target.getAttribute("POSITION"));
  return Array.from({ length: base?.getCount() ?? 0 }, (_, vertex) =>
    weights.reduce(
      (position, weight, index) => {
        const offset = targets.at(index)?.getElement<number[]>(vertex, []);
        return offset === undefined ? position : position.map((value, axis) => value + weight * offset[axis]);
      },
      base!.getElement<number[]>(vertex, []),
    ),
  );
}

/** For each copy of a node's mesh, the matrix that places it. */
function instanceMatrices(node: Node, world: mat4): mat4[] {
  const batch = node.getExtension<InstancedMesh>("EXT_mesh_gpu_instancing");
  if (batch === null) return [world];
  return Array.from({ length: batch.listAttributes()[0]?.getCount() ?? 0 }, (_, index) => {
    const read = <Value extends number[]>(name: string, absent: Value): Value =>
      batch.getAttribute(name)?.getElement(index, absent) ?? absent;
    const local = MathUtils.compose(
      read<vec3>("TRANSLATION", [0, 0, 0]),
      read<vec4>("ROTATION", [0, 0, 0, 1]),
      read<vec3>("SCALE", [1, 1, 1]),
      [...IDENTITY],
    );
    return multiply(world, local);
  });
}

/** Only its joints place a skinned mesh: glTF ignores the transform of the mesh's own node. */
function skinnedVertices(
  primitive: Primitive,
  positions: number[][],
  skin: Skin,
  hierarchy: Hierarchy,
): Vertex[] {
  const jointMatrices = skin.listJoints().map((joint, index) => {
    const inverseBind = skin.getInverseBindMatrices()?.getElement<mat4>(index, [...IDENTITY]) ?? IDENTITY;
    return multiply(hierarchy.worldMatrix(joint), inverseBind);
  });
  return positions.map((position, vertex) => {
    const blended = IDENTITY.map(() => 0) as mat4;
    for (let set = 0; primitive.getAttribute(`JOINTS_${set}`) !== null; set++) {
      const read = (name: string): number[] =>
        primitive.getAttribute(`${name}_${set}`)!.getElement<number[]>(vertex, []);
      const joints = read("JOINTS");
      for (const [slot, weight] of read("WEIGHTS").entries())
        if (weight > 0) jointMatrices[joints[slot]].forEach((value, at) => (blended[at] += weight * value));
    }
    return place(position, blended);
  });
}

function addTriangles(node: Node, hierarchy: Hierarchy, triangles: number[]): void {
  const [mesh, skin] = [node.getMesh(), node.getSkin()];
  if (mesh === null) return;
  for (const primitive of mesh.listPrimitives()) {
    const positions = positionsOf(
      primitive,
      node.getWeights().length > 0 ? node.getWeights() : mesh.getWeights(),
    );
    const indices = positions.length === 0 ? [] : indicesOf(primitive, positions.length);
    if (indices.some((index) => !(index in positions)))
      throw new Error("a face has a vertex that is missing");
    const add = (vertices: Vertex[]): void => {
      for (let at = 0; at < indices.length; at += 3) {
        const face = indices.slice(at, at + 3).map((index) => vertices[index]);
        for (const { position } of face[0].isMirrored ? face.reverse() : face) triangles.push(...position);
      }
    };
    if (skin !== null && primitive.getAttribute("JOINTS_0") !== null)
      add(skinnedVertices(primitive, positions, skin, hierarchy));
    else
      for (const matrix of instanceMatrices(node, hierarchy.worldMatrix(node)))
        add(positions.map((position) => place(position, matrix)));
  }
}

/** The default scene of a `.glb` or `.gltf` file, as nine numbers for each triangle. */
export async function readGltf(path: string, files: Files): Promise<number[]> {
  const triangles: number[] = [];
  try {
    const { document, json } = await openGltf(path, files);
    const root = document.getRoot();
    const hierarchy = new Hierarchy(root.listNodes(), json);
    const scene = root.getDefaultScene() ?? root.listScenes().at(0);
    for (const node of hierarchy.visibleNodes(scene?.listChildren() ?? []))
      addTriangles(node, hierarchy, triangles);
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${path} cannot be read as glTF: ${(error as Error).message}`);
  }
  if (triangles.every(Number.isFinite)) return triangles;
  throw new InputError(`${path} cannot be read as glTF: a face has a vertex that is not a number`);
}
