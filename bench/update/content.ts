import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import { benchPath } from "../lib/paths.js";

const LUA_FOLDER = benchPath("../lua");
/** Real code, which was not written for this benchmark. */
const LUA_FILES = readdirSync(LUA_FOLDER, { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".lua"))
  .toSorted()
  .map((path) => readFileSync(join(LUA_FOLDER, path), "utf8"));

/** From 0 to 1, and the same for the same `seed`. */
function noise(seed: number): number {
  return Math.abs(Math.sin(seed * 12.9898) * 43_758.5453) % 1;
}

function landscape(x: number, y: number): number {
  return Math.sin(x / 31) * Math.cos(y / 23) + Math.sin((x + y) / 7) / 5 + noise(x * 1009 + y) / 20;
}

export function smallScript(index: number): string {
  return `-- Module ${index}\n${LUA_FILES[index % LUA_FILES.length]}`;
}

/** Of 100 KB, with one line in the middle that tells the revision. */
export function largeScript(revision: number): string {
  const parts: string[] = [];
  for (const code of LUA_FILES) {
    if (parts.join("").length < 100_000) parts.push(`Modules[${parts.length}] = function(...)\n${code}end\n`);
  }
  parts.splice(parts.length >> 1, 0, `Modules.damage = ${10 + revision * 7}\n`);
  return parts.join("");
}

export function itemTable(index: number): string {
  const items = Array.from({ length: 20 }, (_, row) => ({
    id: index * 20 + row,
    weight: noise(index + row / 20),
  }));
  return JSON.stringify(items, null, 2);
}

/** A terrain's positions, normals, texture coordinates and triangles, 5 MB as glTF stores them. The edit raises a hill of some 200 vertices. */
export function model(isEdited: boolean): Uint8Array {
  const side = 300;
  const height = (x: number, y: number): number =>
    landscape(x, y) + (isEdited ? Math.max(0, 8 - Math.hypot(x - 120, y - 170)) / 4 : 0);
  const [positions, normals, coordinates, triangles]: number[][] = [[], [], [], []];
  for (let at = 0; at < side * side; at++) {
    const [x, y] = [at % side, Math.floor(at / side)];
    const normal = [height(x - 1, y) - height(x + 1, y), 2, height(x, y - 1) - height(x, y + 1)];
    positions.push(x, height(x, y), y);
    normals.push(...normal.map((part) => part / Math.hypot(...normal)));
    coordinates.push(x / side, y / side);
    if (x > 0 && y > 0) triangles.push(at, at - side, at - 1, at - 1, at - side, at - side - 1);
  }
  const arrays = [Float32Array.from([positions, normals, coordinates].flat()), Uint32Array.from(triangles)];
  return Buffer.concat(arrays.map(({ buffer }) => new Uint8Array(buffer)));
}

function pngChunk(kind: string, data: Uint8Array): Buffer {
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(kind), data, Buffer.alloc(4)]);
  chunk.writeUInt32BE(data.length);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

/** The edit paints 16 by 16 pixels in the middle. */
export function png(side: number, seed: number, isEdited = false): Uint8Array {
  const rows: number[] = [];
  for (let y = 0; y < side; y++) {
    rows.push(0);
    for (let x = 0; x < side; x++) {
      const isPainted = isEdited && Math.max(Math.abs(x + 0.5 - side / 2), Math.abs(y + 0.5 - side / 2)) < 8;
      const shade = isPainted ? 255 : 128 + 90 * landscape(x + seed * side, y);
      rows.push(shade * 0.7, shade, shade * 0.4);
    }
  }
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0]);
  header.writeUInt32BE(side, 0);
  header.writeUInt32BE(side, 4);
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    pngChunk("IHDR", header),
    pngChunk("IDAT", deflateSync(Uint8Array.from(rows))),
    pngChunk("IEND", Buffer.alloc(0)),
  ]);
}
