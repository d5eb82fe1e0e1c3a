import type { DeltaTools } from "./format-delta.js";

export type Done<Value> = (this: void, value: Value) => void;
export type Cancel = (this: void) => void;

export interface FetchRequest {
  /** Relative to the release folder. It may have a query. */
  path: string;
  /** If it is not 0, the request has the header `Range: bytes=<from>-`. */
  from: number;
}

/**
 * The host calls none of these from inside `fetch`, or after the fetch has been cancelled.
 * @noSelf
 */
export interface FetchListener<Bytes> {
  onStatus: (status: number) => void;
  onBytes: (bytes: Bytes) => void;
  onEnd: (problem: string | undefined) => void;
}

/** A run is one process or tab. It is `closed` if the player ended it, and `crashed` if it ended in any other way. */
export type RunStatus = "running" | "closed" | "crashed";

export type SwapResult = "swapped" | "stale" | "failed";

/**
 * All that the updater asks of a host. `done` may be called at once or later, and nothing throws.
 * @noSelf
 */
export interface UpdateHost<Bytes> extends DeltaTools<Bytes> {
  /** Names this process or tab among those that share the store. It has no spaces. */
  readonly runId: string;
  statusOfRun: (runId: string, done: Done<RunStatus>) => void;

  fromText: (text: string) => Bytes;
  /** In Unix milliseconds. */
  now: () => number;
  /** An integer from 0 to 2^31-1. */
  random: () => number;
  after: (seconds: number, task: (this: void) => void) => Cancel;

  fetch: (request: FetchRequest, listener: FetchListener<Bytes>) => Cancel;
  readPackage: (path: string, done: Done<Bytes | undefined>) => void;

  read: (name: string, done: Done<Bytes | undefined>) => void;
  /** Stores all of the bytes or none, and answers with the problem if none. */
  write: (name: string, bytes: Bytes, done: Done<string | undefined>) => void;
  remove: (name: string, done: Done<void>) => void;
  list: (done: Done<string[]>) => void;
  /** Answers with an empty text if there is no state. */
  readState: (done: Done<string>) => void;
  /** Replaces the state atomically, and only if it is still `expected`. */
  swapState: (expected: string, next: string, done: Done<SwapResult>) => void;

  /** SHA-256, in lower-case hex. */
  hash: (bytes: Bytes, done: Done<string>) => void;
  /** Ed25519. The key and the signature are hex, unless the pointer is damaged. */
  verify: (key: string, signature: string, bytes: Bytes, done: Done<boolean>) => void;
  /** Never makes more than `size` bytes. */
  gunzip: (bytes: Bytes, size: number, done: Done<Bytes | undefined>) => void;
}
