import earcut from "earcut";
import { InputError } from "../../../core/js/input-error.js";
import { normalOf } from "./shape.js";
import { expectUtf8 } from "./sources.js";

/** A face may be concave, and its triangles must face the way that it does. */
function triangulate(face: number[][]): number[] {
  if (face.length === 3) return face.flat();
  const normal = normalOf(face);
  const sizes = normal.map(Math.abs);
  const axis = sizes.indexOf(Math.max(...sizes));
  const order = earcut(face.flatMap((corner) => [corner[(axis + 1) % 3], corner[(axis + 2) % 3]]));
  const numbers: number[] = [];
  for (let at = 0; at < order.length; at += 3) {
    const triangle = order.slice(at, at + 3).map((index) => face[index]);
    if (normalOf(triangle)[axis] * normal[axis] < 0) triangle.reverse();
    numbers.push(...triangle.flat());
  }
  return numbers;
}

/** The faces of a Wavefront OBJ file, as nine numbers for each triangle. */
export function readObj(path: string, bytes: Uint8Array): number[] {
  expectUtf8(path, bytes);
  const lines = new TextDecoder()
    .decode(bytes)
    .split(/\r\n?|\n/)
    .map((line) => line.replace(/#.*/, "").trim());
  const vertices: number[][] = [];
  const faces: { line: number; indices: number[] }[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = at + 1;
    let text = lines[at];
    while (text.endsWith("\\")) text = `${text.slice(0, -1)} ${lines[++at] ?? ""}`;
    const [keyword, ...values] = text.trim().split(/\s+/);
    if (keyword === "v") {
      const vertex = [0, 1, 2].map((axis) => Number(values[axis]));
      if (!vertex.every(Number.isFinite))
        throw new InputError(`${path}:${line}: a vertex needs three numbers, such as "v 1.5 0 -2"`);
      vertices.push(vertex);
    } else if (keyword === "f" || keyword === "fo") {
      if (values.length < 3) throw new InputError(`${path}:${line}: a face needs three vertices or more`);
      const indices = values.map((value) => Number(value.split("/")[0]));
      faces.push({
        line,
        indices: indices.map((index) => (index < 0 ? vertices.length + index : index - 1)),
      });
    } else if (keyword === "surf") {
      throw new InputError(`${path}:${line}: a curved surface cannot be read; export it as a mesh`);
    }
  }
  return faces.flatMap(({ line, indices }) => {
    if (indices.every((index) => index in vertices))
      return triangulate(indices.map((index) => vertices[index]));
    throw new InputError(
      `${path}:${line}: this face names a vertex that is not among the file's ${vertices.length}`,
    );
  });
}
