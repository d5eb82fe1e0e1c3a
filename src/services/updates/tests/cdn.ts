import { generateKeyPairSync } from "node:crypto";
import {
  type Delta,
  MANIFEST_PATH,
  objectPath,
  type PackageInfo,
  type Pointer,
  POINTER_PATH,
  type Release,
  writeManifest,
  writePointer,
} from "../../../core/update/format.js";
import { pack, sha256 } from "../../../tools/publish/content.js";
import { createDelta } from "../../../tools/publish/delta.js";
import { publicKeyOf, signText } from "../../../tools/publish/keys.js";
import { type Files, toBytes } from "../../../../test/support/games.js";

export const newKey = () => generateKeyPairSync("ed25519").privateKey;

/** Bytes that do not compress. */
export function noise(size: number, seed: number): Buffer {
  let state = seed;
  return Buffer.from(
    Uint8Array.from({ length: size }, () => (state = (state * 48_271) % 2_147_483_647) >> 8),
  );
}

/** A release folder in memory, with deltas from the package or release before. */
export class Cdn {
  readonly key = newKey();
  readonly files = new Map<string, Uint8Array>();
  readonly pointer: Pointer = {
    game: "game",
    sequence: 0,
    expires: 0,
    required: 0,
    releases: [],
    deltas: [],
  };
  private previous = new Map<string, Uint8Array>();

  packageOf(order: number, contents: Files, extra: Partial<PackageInfo> = {}) {
    const files = toBytes(contents);
    const manifest = {
      files: [...files].map(([path, bytes]) => ({ path, ...pack(bytes).content })),
      deltas: [],
    };
    files.set(MANIFEST_PATH, Buffer.from(writeManifest(manifest)));
    this.previous = files;
    const keys = [publicKeyOf(this.key)];
    const info = {
      game: "game",
      order,
      hostVersion: 1,
      manifest: sha256(files.get(MANIFEST_PATH)!),
      keys,
      updatesUrl: "/",
    };
    return { files, manifest, info: { ...info, ...extra } };
  }

  release(order: number, contents: Files, audience: Partial<Release> = {}): void {
    const files = toBytes(contents);
    const listed = [...files].map(([path, bytes]) => ({ path, ...this.add(bytes) }));
    const deltas = [...files].flatMap(([path, bytes]) => this.deltas(path, bytes));
    const manifest = Buffer.from(writeManifest({ files: listed, deltas }));
    this.pointer.releases.unshift({
      order,
      leastHost: 1,
      rollout: 100,
      manifest: this.add(manifest),
      ...audience,
    });
    this.pointer.deltas = this.deltas(MANIFEST_PATH, manifest);
    this.previous = files.set(MANIFEST_PATH, manifest);
    this.sign();
  }

  sign(changes: Partial<Pointer> = {}, key = this.key): void {
    Object.assign(this.pointer, { sequence: this.pointer.sequence + 1 }, changes);
    this.files.set(POINTER_PATH, Buffer.from(signText(writePointer(this.pointer), [key])));
  }

  private add(bytes: Uint8Array) {
    const { content, packed } = pack(bytes);
    this.files.set(objectPath(content.hash), packed);
    return content;
  }

  private deltas(path: string, bytes: Uint8Array): Delta[] {
    const old = this.previous.get(path);
    if (old === undefined || Buffer.compare(old, bytes) === 0) return [];
    return [{ from: sha256(old), to: sha256(bytes), ...this.add(createDelta(old, bytes)) }];
  }
}

export type Package = ReturnType<Cdn["packageOf"]>;

export const pathOf = (content: string | Uint8Array) => objectPath(sha256(Buffer.from(content)));
