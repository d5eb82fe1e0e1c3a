import type { DeltaTools } from "./format-delta.js";

export type Done<Value> = (this: void, value: Value) => void;
export type Cancel = (this: void) => void;

export interface FetchRequest {
  /** Within the static folder, perhaps with a query. */
  path: string;
  /** If it is not 0, the request has the header `Range: bytes=<from>-`. */
  from: number;
}

/**
 * None is called from inside `fetch`, or after the fetch has been cancelled.
 * @noSelf
 */
export interface FetchListener<Bytes> {
  onStatus: (status: number) => void;
  onBytes: (bytes: Bytes) => void;
  onEnd: (problem: string | undefined) => void;
}

/** What has become of a process or a tab. `closed` means that the player ended it. */
export type Fate = "running" | "closed" | "died";

export type Swap = "swapped" | "stale" | "failed";

/**
 * All that the updater asks of a host. `done` may be called at once or later, and nothing throws.
 * @noSelf
 */
export interface UpdateHost<Bytes> extends DeltaTools<Bytes> {
  /** Names this process or tab among those that share the store. It has no spaces. */
  readonly runId: string;
  fateOf: (runId: string, done: Done<Fate>) => void;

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
  /** In one step, and only if the state is still `expected`. */
  swapState: (expected: string, next: string, done: Done<Swap>) => void;

  /** SHA-256, in lower-case hex. */
  hash: (bytes: Bytes, done: Done<string>) => void;
  /** Ed25519. The key and the signature are hex, unless the pointer is damaged. */
  verify: (key: string, signature: string, bytes: Bytes, done: Done<boolean>) => void;
  /** Never makes more than `size` bytes. */
  gunzip: (bytes: Bytes, size: number, done: Done<Bytes | undefined>) => void;
}
