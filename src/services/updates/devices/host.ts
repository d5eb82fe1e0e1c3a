import { concatBytes } from "@noble/hashes/utils.js";
import { byteTools } from "../../../core/js/bytes.js";
import { INT32_MAX } from "../../../core/settings.js";
import type { Done, UpdateHost } from "../../../core/update/host.js";
import type { Device } from "./device.js";
import { describe, fetchFrom } from "./http.js";

/** A JavaScript call takes a limited number of arguments. */
const MOST_SPREAD = 10_000;

function join(parts: Uint8Array[]): Uint8Array {
  if (parts.length <= MOST_SPREAD) return concatBytes(...parts);
  return concatBytes(join(parts.slice(0, parts.length >> 1)), join(parts.slice(parts.length >> 1)));
}

function answer<Value>(
  work: () => Value | Promise<Value>,
  onFailure: (error: unknown) => Value,
  done: Done<Value>,
): void {
  void (async () => done(await Promise.resolve().then(work).catch(onFailure)))();
}

const nothing = (): undefined => undefined;

/** Carries out what the core asks for, on a device. `updatesUrl` ends in a slash. */
export function createUpdateHost(device: Device, updatesUrl: string): UpdateHost<Uint8Array> {
  const { store } = device;
  return {
    runId: device.runId,
    statusOfRun: (runId, done) =>
      answer(
        () => device.statusOfRun(runId),
        () => "running" as const,
        done,
      ),
    length: (bytes) => bytes.length,
    slice: (bytes, start, end) => bytes.subarray(start, end),
    join,
    toText: byteTools.toText,
    fromText: byteTools.fromText,
    now: () => Date.now(),
    random: () => Math.floor(Math.random() * INT32_MAX),
    after(seconds, task) {
      const timeout = setTimeout(task, seconds * 1000);
      return () => clearTimeout(timeout);
    },
    fetch: (request, listener) => fetchFrom(updatesUrl, request, listener),
    readPackage: (path, done) => answer(() => device.readPackage(path), nothing, done),
    read: (name, done) => answer(() => store.read(name), nothing, done),
    write: (name, bytes, done) =>
      answer<string | undefined>(() => store.write(name, bytes).then(nothing), describe, done),
    remove: (name, done) => answer(() => store.remove(name), nothing, done),
    list: (done) =>
      answer(
        () => store.list(),
        () => [],
        done,
      ),
    readState: (done) =>
      answer(
        () => store.readState(),
        () => "",
        done,
      ),
    swapState: (expected, next, done) =>
      answer(
        async () => ((await store.swapState(expected, next)) ? "swapped" : "stale"),
        () => "failed" as const,
        done,
      ),
    hash: (bytes, done) => done(device.hash(bytes)),
    verify: (key, signature, bytes, done) =>
      answer(
        () => device.verify(key, signature, bytes),
        () => false,
        done,
      ),
    gunzip: (bytes, size, done) =>
      answer<Uint8Array | undefined>(() => device.gunzip(bytes, size), nothing, done),
  };
}
