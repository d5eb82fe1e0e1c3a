import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../core/js/input-error.js";
import { type Content, type Manifest, objectPath, readManifest } from "../../core/update/format.js";
import { pack, type Packed, unpack } from "./content.js";
import { replaceFile } from "./replace-file.js";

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
    const root = join(this.folder, "objects");
    let freed = 0;
    for (const group of readdirSync(root).filter((name) => /^[0-9a-f]{2}$/.test(name))) {
      for (const name of readdirSync(join(root, group))) {
        if (hashes.has(name) || !OBJECT_NAME.test(name)) continue;
        freed += statSync(join(root, group, name)).size;
        rmSync(join(root, group, name));
      }
    }
    return freed;
  }

  private pathOf(hash: string): string {
    return join(this.folder, objectPath(hash));
  }
}
