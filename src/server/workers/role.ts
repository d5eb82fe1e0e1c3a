import { availableParallelism } from "node:os";
import { InputError } from "../../core/js/input-error.js";

/** The environment variable that tells a process that it is a worker. */
export const IS_WORKER = "TIDEWIRE_IS_WORKER";

export const MOST_WORKERS = 256;

export const isWorker = process.env[IS_WORKER] !== undefined;
// A program that a worker starts is no worker.
Reflect.deleteProperty(process.env, IS_WORKER);

export function countWorkers(workers: number | "auto" = 1): number {
  if (workers === "auto") return Math.min(availableParallelism(), MOST_WORKERS);
  if (Number.isInteger(workers) && workers >= 1 && workers <= MOST_WORKERS) return workers;
  throw new InputError(
    `\`workers\` must be "auto" or a whole number from 1 to ${MOST_WORKERS}, not ${workers}.`,
  );
}
