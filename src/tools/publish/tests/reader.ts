import { createHash, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { applyDelta, type DeltaTools } from "../../../core/update/format-delta.js";
import {
  type Content,
  objectPath,
  type Parsed,
  readManifest,
  readPointer,
  readSigned,
} from "../../../core/update/format.js";

export const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

const tools: DeltaTools<Buffer> = {
  length: (bytes) => bytes.length,
  slice: (bytes, start, end) => bytes.subarray(start, end),
  join: (parts) => Buffer.concat(parts),
  toText: (bytes) => bytes.toString(),
};

export const patch = (old: Uint8Array, delta: Uint8Array, size: number) =>
  applyDelta(tools, Buffer.from(old), Buffer.from(delta), size);

export function valueOf<Value>(parsed: Parsed<Value>): Value {
  if (!parsed.ok) throw new Error(parsed.problem);
  return parsed.value;
}

/** Reads a release folder by the rules of docs/release-format.md, without the publisher's code. */
export function openFolder(folder: string, key: string) {
  const { body, signatures } = readSigned(readFileSync(join(folder, "pointer.txt"), "utf8"));
  const { signature } = signatures.find((entry) => entry.key === key)!;
  const spki = Buffer.from(`302a300506032b6570032100${key}`, "hex");
  expect(
    verify(
      null,
      Buffer.from(body),
      { key: spki, format: "der", type: "spki" },
      Buffer.from(signature, "hex"),
    ),
  ).toBe(true);
  const pointer = valueOf(readPointer(body));

  function read({ hash, size, packedSize }: Content): Buffer {
    const packed = readFileSync(join(folder, objectPath(hash)));
    const bytes = packedSize < size ? gunzipSync(packed) : packed;
    expect([sha256(bytes), bytes.length, packed.length]).toEqual([hash, size, packedSize]);
    return bytes;
  }

  const releases = pointer.releases.map((release) => {
    const { files, deltas } = valueOf(readManifest(read(release.manifest).toString()));
    for (const delta of [...deltas, ...pointer.deltas]) read(delta);
    return {
      ...release,
      deltas,
      files: Object.fromEntries(files.map((file) => [file.path, read(file).toString()])),
    };
  });
  return { pointer, releases, newest: releases[0], read };
}
