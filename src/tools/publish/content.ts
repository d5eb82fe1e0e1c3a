import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Content, ManifestFile } from "../../core/update/format.js";

/** A smaller saving is not worth a device's time to inflate it. */
const LARGEST_PACKED_SHARE = 0.95;

export function sha256(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** One hash for a list of files, which ignores how they are packed. */
export function hashOfFiles(files: ManifestFile[]): string {
  return sha256(Buffer.from(files.map(({ hash, path }) => `${hash} ${path}\n`).join("")));
}

export interface Packed {
  content: Content;
  packed: Uint8Array;
}

export function pack(bytes: Uint8Array): Packed {
  const zipped = gzipSync(bytes);
  const packed = zipped.length < bytes.length * LARGEST_PACKED_SHARE ? zipped : bytes;
  return { content: { hash: sha256(bytes), size: bytes.length, packedSize: packed.length }, packed };
}

/** Returns nothing for an object that is damaged. */
export function unpack(
  packed: Uint8Array,
  { hash, size }: Pick<Content, "hash" | "size">,
): Uint8Array | undefined {
  try {
    const bytes = packed.length < size ? gunzipSync(packed, { maxOutputLength: size }) : packed;
    return sha256(bytes) === hash ? bytes : undefined;
  } catch {
    return undefined;
  }
}
