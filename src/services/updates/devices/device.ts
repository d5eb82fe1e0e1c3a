import type { RunStatus } from "../../../core/update/host.js";
import type { LocatedFile } from "../../../core/update/version.js";

/** Where a device keeps its releases. Each call may reject. */
export interface DeviceStore {
  read(name: string): Promise<Uint8Array | undefined>;
  /** Stores all of the bytes or none. */
  write(name: string, bytes: Uint8Array): Promise<void>;
  remove(name: string): Promise<void>;
  list(): Promise<string[]>;
  readState(): Promise<string>;
  /** Resolves with false if the state is no longer `expected`. */
  swapState(expected: string, next: string): Promise<boolean>;
}

/** An asset that can be read synchronously, and that takes no memory until then. */
export interface Asset {
  /** It may throw. */
  read(): Uint8Array | undefined;
  url(): string;
}

/** What differs between a browser and Node. */
export interface Device {
  readonly runId: string;
  readonly store: DeviceStore;
  statusOfRun(runId: string): Promise<RunStatus>;
  readPackage(path: string): Promise<Uint8Array | undefined>;
  findAsset(file: LocatedFile<Uint8Array>): Promise<Asset>;
  hash(bytes: Uint8Array): string;
  /** This and `gunzip` may throw. */
  verify(key: string, signature: string, bytes: Uint8Array): boolean;
  gunzip(bytes: Uint8Array, size: number): Uint8Array;
}
