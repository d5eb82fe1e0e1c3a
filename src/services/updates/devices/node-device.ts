import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import type { Device } from "./device.js";
import { FolderStore } from "./folder-store.js";
import { verifySignature } from "./node-signature.js";

/** The random part is needed in a container, where each process may have the same id as the one before it. */
const THIS_PROCESS = `${process.pid}-${randomBytes(4).toString("hex")}`;
let runs = 0;

function isRunning(runId: string): boolean {
  const pid = parseInt(runId);
  if (pid === process.pid) return runId.startsWith(THIS_PROCESS);
  try {
    // Signal 0 only asks whether the process exists.
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

const hash = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");

export function nodeDevice(
  dataFolder: string,
  readPackage: (path: string) => Uint8Array | undefined,
): Device {
  const store = new FolderStore(dataFolder);
  return {
    runId: `${THIS_PROCESS}-${++runs}`,
    store,
    statusOfRun: async (runId) => (isRunning(runId) ? "running" : "crashed"),
    readPackage: async (path) => readPackage(path),
    findAsset: async ({ packagePath, hash: name }) => ({
      read: () => (packagePath === undefined ? readFileSync(store.pathOf(name)) : readPackage(packagePath)),
      url: () => packagePath ?? pathToFileURL(store.pathOf(name)).href,
    }),
    hash,
    verify: verifySignature,
    gunzip: (bytes, size) => gunzipSync(bytes, { maxOutputLength: size }),
  };
}
