import type { LocatedFile, Version } from "../../../core/update/version.js";
import { assetError } from "./asset-error.js";
import type { Asset, Device } from "./device.js";
import { describe } from "./http.js";

interface FoundAsset {
  file: LocatedFile<Uint8Array>;
  asset: Asset;
}

/** A version's files. It holds and lists the scripts; `get` also reads an asset, from wherever that is. */
export class ReleaseFiles extends Map<string, Uint8Array> {
  /** By their paths in composed Unicode, so that either form finds them. */
  private readonly assets = new Map<string, FoundAsset>();

  private constructor(
    private readonly device: Device,
    private readonly isPackage: boolean,
    private readonly onFailure: () => void,
  ) {
    super();
  }

  static async open(
    device: Device,
    { files, isPackage }: Version<Uint8Array>,
    onFailure: () => void = () => undefined,
  ): Promise<ReleaseFiles> {
    const opened = new ReleaseFiles(device, isPackage, onFailure);
    await Promise.all(
      files.map(async (file) => {
        if (file.bytes !== undefined) opened.set(file.path, file.bytes);
        else opened.assets.set(file.path.normalize(), { file, asset: await device.findAsset(file) });
      }),
    );
    return opened;
  }

  /** Throws for an asset that the version has and that cannot be read. */
  override get(path: string): Uint8Array | undefined {
    const found = this.find(path);
    if (found === undefined) return super.get(path);
    try {
      return this.read(found);
    } catch (error) {
      this.onFailure();
      throw assetError(path, describe(error));
    }
  }

  urlOf(path: string): string | undefined {
    return this.find(path)?.asset.url();
  }

  private read({ file, asset }: FoundAsset): Uint8Array {
    const bytes = asset.read();
    if (bytes === undefined) throw new Error("its file is missing");
    if (this.isPackage || this.device.hash(bytes) === file.hash) return bytes;
    // Removing the damaged file makes the next start fetch it again.
    this.device.store.remove(file.hash).catch(() => undefined);
    throw new Error("its file is damaged");
  }

  private find(path: string): FoundAsset | undefined {
    return this.assets.get(path.normalize());
  }
}
