import { ed25519 } from "@noble/curves/ed25519.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes, randomBytes } from "@noble/hashes/utils.js";
import { gunzipSync } from "fflate";
import { lookup } from "mrmime";
import { BrowserStore } from "./browser-store.js";
import type { Device } from "./device.js";
import { registerTab, statusOfTab } from "./tabs.js";

export interface WebPackage {
  /** Distinguishes this package's store from those of other packages on the same origin. */
  name: string;
  urlOf: (path: string) => string;
  read: (path: string) => Promise<Uint8Array | undefined>;
  /** The files that came in `game.bin`. */
  packed: ReadonlyMap<string, Uint8Array>;
  /** A synchronous request, which blocks the page. It throws if the request fails. */
  fetchNow: (url: string) => Uint8Array | undefined;
}

/** The device uses nothing that needs a secure context, so that updates work over plain http. */
export function browserDevice({ name, urlOf, read, packed, fetchNow }: WebPackage): Device {
  const runId = bytesToHex(randomBytes(8));
  const store = new BrowserStore(
    `tidewire ${name}`,
    registerTab(runId).catch(() => undefined),
  );

  function readNow(blob: Blob): Uint8Array | undefined {
    // The leading space keeps a byte order mark from changing how the request decodes the bytes.
    const url = URL.createObjectURL(new Blob([" ", blob]));
    try {
      return fetchNow(url)?.subarray(1);
    } finally {
      URL.revokeObjectURL(url);
    }
  }

  return {
    runId,
    store,
    statusOfRun: statusOfTab,
    readPackage: read,
    async findAsset({ path, hash, packagePath }) {
      if (packagePath !== undefined) {
        // An earlier package may have left other bytes in the cache under this path.
        const url = (): string => `${urlOf(packagePath)}?${hash.slice(0, 16)}`;
        return { url, read: () => packed.get(packagePath) ?? fetchNow(url()) };
      }
      const blob = (await store.blob(hash).catch(() => undefined)) ?? new Blob();
      let address: string | undefined;
      const url = (): string => (address ??= URL.createObjectURL(blob.slice(0, blob.size, lookup(path))));
      return { url, read: () => readNow(blob) };
    },
    hash: (bytes) => bytesToHex(sha256(bytes)),
    verify: (key, signature, bytes) =>
      ed25519.verify(hexToBytes(signature), bytes, hexToBytes(key), { zip215: false }),
    gunzip: (bytes, size) => gunzipSync(bytes, { out: new Uint8Array(size) }),
  };
}
