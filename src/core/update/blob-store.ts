import { type Dictionary, dictionary } from "../collections.js";
import { type Manifest, MANIFEST_PATH, readManifest } from "./format.js";
import type { UpdateHost } from "./host.js";
import { waitFor, type Job } from "./job.js";

/** The content that a device has, by hash: in the store first, and in the package second. */
export class BlobStore<Bytes> {
  private stored = dictionary<string, boolean>();
  private readonly packaged = dictionary<string, string>();

  constructor(
    private readonly host: UpdateHost<Bytes>,
    packageManifestHash: string,
    packageManifest: Manifest,
  ) {
    this.packaged[packageManifestHash] = MANIFEST_PATH;
    for (const { hash, path } of packageManifest.files) this.packaged[hash] = path;
  }

  /** Lists the store again, since another process may have changed it, and returns its names. */
  *refresh(): Job<string[]> {
    const names = yield* waitFor<string[]>((done) => this.host.list(done));
    this.stored = dictionary();
    for (const name of names) this.stored[name] = true;
    return names;
  }

  isStored(name: string): boolean {
    return this.stored[name] === true;
  }

  packagePath(hash: string): string | undefined {
    return this.packaged[hash];
  }

  has(hash: string): boolean {
    return this.isStored(hash) || this.packaged[hash] !== undefined;
  }

  /** Returns the content with this hash. A damaged copy is forgotten, so that the next update fetches it again. */
  *read(hash: string): Job<Bytes | undefined> {
    const { host } = this;
    if (this.isStored(hash)) {
      const bytes = yield* waitFor<Bytes | undefined>((done) => host.read(hash, done));
      if (yield* this.matches(bytes, hash)) return bytes;
      if (bytes !== undefined) yield* this.remove(hash);
    }
    const path = this.packaged[hash];
    if (path === undefined) return undefined;
    const bytes = yield* waitFor<Bytes | undefined>((done) => host.readPackage(path, done));
    if (yield* this.matches(bytes, hash)) return bytes;
    this.packaged[hash] = undefined;
    return undefined;
  }

  *readManifest(hash: string): Job<Manifest | undefined> {
    const bytes = yield* this.read(hash);
    if (bytes === undefined) return undefined;
    const parsed = readManifest(this.host.toText(bytes));
    return parsed.ok ? parsed.value : undefined;
  }

  *matches(bytes: Bytes | undefined, hash: string): Job<boolean> {
    if (bytes === undefined) return false;
    return (yield* waitFor<string>((done) => this.host.hash(bytes, done))) === hash;
  }

  *write(name: string, bytes: Bytes): Job<string | undefined> {
    const problem = yield* waitFor<string | undefined>((done) => this.host.write(name, bytes, done));
    if (problem !== undefined) return `the update cannot be stored (${problem})`;
    this.stored[name] = true;
    return undefined;
  }

  *remove(name: string): Job<void> {
    this.stored[name] = undefined;
    yield* waitFor<void>((done) => this.host.remove(name, done));
  }

  /** Removes everything except these manifests, their files, and the pieces of their unfinished downloads. */
  *sweep(manifests: string[]): Job<void> {
    const names = yield* this.refresh();
    const needed: Dictionary<string, boolean> = dictionary();
    for (const hash of manifests) {
      needed[hash] = true;
      const manifest = yield* this.readManifest(hash);
      // A manifest that cannot be read at the moment may list any of the files, so none is removed.
      if (manifest === undefined && this.isStored(hash)) return;
      for (const file of manifest?.files ?? []) needed[file.hash] = true;
      for (const delta of manifest?.deltas ?? []) if (!this.has(delta.to)) needed[delta.hash] = true;
    }
    for (const name of names) {
      const hash = name.split(".")[0];
      const isFinishedPiece = name !== hash && this.has(hash);
      if (needed[hash] !== true || isFinishedPiece) yield* this.remove(name);
    }
  }
}
