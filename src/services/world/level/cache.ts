import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import { renameWithRetries } from "../../updates/devices/rename.js";
import type { BakedLevel, BakeRequest } from "./messages.js";

/** Raise this version when a bake of the same level would give other polygons. */
const BAKE_VERSION = 4;
/** A checksum, and then V8's own serialisation, since a large level's triangles would not fit into one JSON string. */
const FILE = "navmesh.v8";
const CHECKSUM_BYTES = 4;

export function keyOf({ sources, settings }: BakeRequest): string {
  const hash = createHash("sha256").update(JSON.stringify([BAKE_VERSION, settings]));
  for (const bytes of sources.values()) hash.update(`${bytes.length} `).update(bytes);
  return hash.digest("hex");
}

/** Returns undefined if the cache is missing, damaged or of another level. */
export async function readCache(folder: string, key: string): Promise<BakedLevel | undefined> {
  try {
    const file = await readFile(join(folder, FILE));
    const bytes = file.subarray(CHECKSUM_BYTES);
    if (file.readUInt32LE() !== crc32(bytes)) return undefined;
    const cached = deserialize(bytes) as { key: string; level: BakedLevel };
    return cached.key === key ? cached.level : undefined;
  } catch {
    return undefined;
  }
}

export async function writeCache(folder: string, key: string, level: BakedLevel): Promise<void> {
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, ".gitignore"), "*\n");
  // Several servers may start from one folder at once.
  const draft = join(folder, randomUUID());
  const bytes = serialize({ key, level });
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(bytes));
  await writeFile(draft, [checksum, bytes]);
  await renameWithRetries(draft, join(folder, FILE));
}
