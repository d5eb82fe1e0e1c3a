import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type { BakedPolygon } from "../navigation/mesh.js";
import type { BakeRequest } from "./messages.js";

/** Raise this version when a bake of the same level would give other polygons. */
const BAKE_VERSION = 1;
const FILE = "navmesh.json.gz";

export function keyOf({ sources, settings }: BakeRequest): string {
  const hash = createHash("sha256").update(JSON.stringify([BAKE_VERSION, settings]));
  for (const bytes of sources.values()) hash.update(`${bytes.length} `).update(bytes);
  return hash.digest("hex");
}

/** Returns undefined if the cache is missing, damaged or of another level. */
export async function readCache(folder: string, key: string): Promise<BakedPolygon[] | undefined> {
  try {
    const text = await promisify(gunzip)(await readFile(join(folder, FILE)));
    const cached = JSON.parse(text.toString()) as { key: string; polygons: BakedPolygon[] };
    return cached.key === key ? cached.polygons : undefined;
  } catch {
    return undefined;
  }
}

export async function writeCache(folder: string, key: string, polygons: BakedPolygon[]): Promise<void> {
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, ".gitignore"), "*\n");
  // Several servers may start from one folder at once.
  const draft = join(folder, randomUUID());
  await writeFile(draft, await promisify(gzip)(JSON.stringify({ key, polygons })));
  await rename(draft, join(folder, FILE));
}
