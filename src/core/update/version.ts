import type { Manifest, ManifestFile } from "./format.js";
import type { UpdateHost } from "./host.js";
import { waitFor, forEachConcurrently, type Job } from "./job.js";
import type { BlobStore } from "./blob-store.js";

const READS_AT_ONCE = 8;

export interface LocatedFile<Bytes> extends ManifestFile {
  /** The file's path in the package. If undefined, the store has the file under its hash. */
  packagePath: string | undefined;
  /** Undefined for an asset, which is read only when the game asks for it. */
  bytes: Bytes | undefined;
}

/** The package or a release, ready to run. A path that is not among `files` does not exist. */
export interface Version<Bytes> {
  order: number;
  isPackage: boolean;
  files: LocatedFile<Bytes>[];
}

function* locate<Bytes>(
  manifest: Manifest,
  packagePath: (this: void, file: ManifestFile) => string | undefined,
  read: (this: void, file: ManifestFile) => Job<Bytes | undefined>,
): Job<LocatedFile<Bytes>[] | undefined> {
  const files = manifest.files.map((file): LocatedFile<Bytes> => ({
    ...file,
    packagePath: packagePath(file),
    bytes: undefined,
  }));
  function* load(file: LocatedFile<Bytes>): Job<string | undefined> {
    file.bytes = yield* read(file);
    return file.bytes === undefined ? file.path : undefined;
  }
  const code = files.filter(({ path }) => !path.startsWith("assets/"));
  return (yield* forEachConcurrently(code, READS_AT_ONCE, load)) === undefined ? files : undefined;
}

export function* loadPackage<Bytes>(
  host: UpdateHost<Bytes>,
  order: number,
  manifest: Manifest,
): Job<Version<Bytes> | undefined> {
  const files = yield* locate(
    manifest,
    ({ path }) => path,
    ({ path }) => waitFor<Bytes | undefined>((done) => host.readPackage(path, done)),
  );
  return files === undefined ? undefined : { order, isPackage: true, files };
}

/** Returns nothing if a file of the release is missing or damaged. */
export function* loadRelease<Bytes>(
  blobStore: BlobStore<Bytes>,
  order: number,
  manifestHash: string,
): Job<Version<Bytes> | undefined> {
  const manifest = yield* blobStore.readManifest(manifestHash);
  if (manifest === undefined || !manifest.files.every(({ hash }) => blobStore.has(hash))) return undefined;
  const files = yield* locate(
    manifest,
    ({ hash }) => (blobStore.isStored(hash) ? undefined : blobStore.packagePath(hash)),
    ({ hash }) => blobStore.read(hash),
  );
  return files === undefined ? undefined : { order, isPackage: false, files };
}
