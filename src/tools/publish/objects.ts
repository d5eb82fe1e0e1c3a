import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../core/js/input-error.js";
import { type Content, type Manifest, objectPath, readManifest } from "../../core/update/format.js";
import { pack, type Packed, sha256, unpack } from "./content.js";
import { beforeConversion } from "./line-ends.js";
import { replaceFile } from "../../services/updates/devices/replace-file.js";

/** Matches an object, and the temporary file of an interrupted write. */
const OBJECT_NAME = /^[0-9a-f]{64}(\.\d+\.partial)?$/;

/** The `objects/` of a release folder. */
export class Objects {
  constructor(private readonly folder: string) {}

  has({ hash, packedSize }: Content): boolean {
    return statSync(this.pathOf(hash), { throwIfNoEntry: false })?.size === packedSize;
  }

  /** Returns nothing for an object that is missing or damaged. */
  find(content: Content): Uint8Array | undefined {
    const path = this.pathOf(content.hash);
    return existsSync(path) ? unpack(readFileSync(path), content) : undefined;
  }

  read(content: Content): Uint8Array {
    const bytes = this.find(content);
    if (bytes !== undefined) return bytes;
    throw new InputError(
      `${this.pathOf(content.hash)} is missing or damaged. Restore it from the folder that you uploaded.`,
    );
  }

  readManifest(content: Content): Manifest {
    const manifest = readManifest(new TextDecoder().decode(this.read(content)));
    if (manifest.ok) return manifest.value;
    throw new InputError(`The manifest ${this.pathOf(content.hash)} ${manifest.problem}.`);
  }

  add(bytes: Uint8Array): Content {
    return this.addPacked(pack(bytes));
  }

  addPacked({ content, packed }: Packed): Content {
    const path = this.pathOf(content.hash);
    // Another zlib may pack the same bytes otherwise, and caches keep the object that they saw first.
    if (this.find(content) !== undefined) return { ...content, packedSize: statSync(path).size };
    replaceFile(path, packed);
    return content;
  }

  /** Returns the bytes that this frees. */
  keepOnly(hashes: ReadonlySet<string>): number {
    let freed = 0;
    for (const name of this.names().filter((each) => !hashes.has(each))) {
      freed += statSync(this.pathOf(name)).size;
      rmSync(this.pathOf(name));
    }
    return freed;
  }

  /** Restores the objects whose line ends git has converted. Only an object that is not gzip can look like text. */
  restoreLineEnds(): void {
    for (const name of this.names()) {
      const bytes = readFileSync(this.pathOf(name));
      const original = beforeConversion(bytes).find((candidate) => sha256(candidate) === name);
      if (original?.equals(bytes) === false) replaceFile(this.pathOf(name), original);
    }
  }

  private names(): string[] {
    const root = join(this.folder, "objects");
    const groups = existsSync(root) ? readdirSync(root).filter((name) => /^[0-9a-f]{2}$/.test(name)) : [];
    return groups.flatMap((group) =>
      readdirSync(join(root, group)).filter((name) => name.startsWith(group) && OBJECT_NAME.test(name)),
    );
  }

  private pathOf(hash: string): string {
    return join(this.folder, objectPath(hash));
  }
}
