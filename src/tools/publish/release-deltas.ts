import {
  type Content,
  type Delta,
  type Manifest,
  type ManifestFile,
  writeManifest,
} from "../../core/update/format.js";
import { pack, sha256 } from "./content.js";
import { createDelta } from "./delta.js";
import type { Objects } from "./objects.js";

/** The size of a delta's line, which every device downloads, even a device that cannot use the delta. */
const LINE_BYTES = 200;
const LARGEST_DELTA_SHARE = 0.8;

function isWorthwhile(deltaBytes: number, target: Content): boolean {
  return deltaBytes + LINE_BYTES < target.packedSize * LARGEST_DELTA_SHARE;
}

function addDelta(objects: Objects, old: Uint8Array | undefined, target: Content): Delta[] {
  if (old === undefined) return [];
  const delta = pack(createDelta(old, objects.read(target)));
  if (!isWorthwhile(delta.content.packedSize, target)) return [];
  return [{ from: sha256(old), to: target.hash, ...objects.addPacked(delta) }];
}

/** Adds a delta to each file from each version that the earlier manifests have at the same path. */
export function addFileDeltas(objects: Objects, files: ManifestFile[], earlier: Manifest[]): Delta[] {
  const known = new Map(
    earlier.flatMap(({ deltas }) => deltas.map((delta) => [delta.from + delta.to, delta])),
  );
  const byPath = new Map(files.map((file) => [file.path, file]));
  const pairs = new Map<string, Delta[]>();
  for (const manifest of earlier) {
    for (const old of manifest.files) {
      const file = byPath.get(old.path);
      if (file === undefined || file.hash === old.hash || !isWorthwhile(0, file)) continue;
      const pair = old.hash + file.hash;
      if (pairs.has(pair)) continue;
      const made = known.get(pair);
      pairs.set(
        pair,
        made !== undefined && objects.has(made) ? [made] : addDelta(objects, objects.find(old), file),
      );
    }
  }
  // The deltas are sorted, so that the manifest's own delta is small.
  return [...pairs.keys()].toSorted().flatMap((pair) => pairs.get(pair)!);
}

/** Adds deltas from each earlier manifest, both as it was released and as a package of the same content has it. */
export function addManifestDeltas(objects: Objects, target: Content, earlier: Content[]): Delta[] {
  const seen = new Set([target.hash]);
  return earlier.flatMap((content) => {
    const packaged = Buffer.from(writeManifest({ files: objects.readManifest(content).files, deltas: [] }));
    return [objects.read(content), packaged].flatMap((old) => {
      const hash = sha256(old);
      if (seen.has(hash)) return [];
      seen.add(hash);
      return addDelta(objects, old, target);
    });
  });
}
