import { Worker } from "node:worker_threads";
import { InputError } from "../../../core/js/input-error.js";
import type { Log } from "../../../core/log.js";
import { createLevel } from "../navigation/level.js";
import type { Level } from "../navigation/types.js";
import { keyOf, readCache, writeCache } from "./cache.js";
import type { BakedLevel, BakeMessage, BakeRequest } from "./messages.js";

/** A worker cannot run TypeScript, so this path leads to the built file from both `src/` and `dist/`. */
const WORKER = new URL("../../../../dist/services/world/level/worker.js", import.meta.url);
const MS_BETWEEN_REPORTS = 1000;

/** The bake has its own thread, so that rooms keep running and Recast's memory is freed when the thread ends. */
function bakeInWorker(request: BakeRequest, log: Log): Promise<BakedLevel> {
  const path = request.settings.level;
  let reportedAt = performance.now();
  return new Promise((resolve, reject) => {
    new Worker(WORKER, { workerData: request, execArgv: [] })
      .on("message", (message: BakeMessage) => {
        if (message.kind === "baked") resolve(message.level);
        else if (message.kind === "refused") reject(new InputError(message.problem));
        else if (performance.now() - reportedAt >= MS_BETWEEN_REPORTS) {
          reportedAt = performance.now();
          log("info", `Baking ${path}: ${Math.floor(message.share * 100)}%`);
        }
      })
      .on("error", ({ message }) => {
        const advice = 'If memory ran out, raise "world.cellSize", or bake a part of it with "world.bounds".';
        reject(new InputError(`${path} could not be baked (${message}). ${advice}`));
      });
  });
}

/** Takes a level from the cache's folder, or bakes it. */
export async function loadLevel(request: BakeRequest, cache: string | undefined, log: Log): Promise<Level> {
  const key = keyOf(request);
  const path = request.settings.level;
  let baked = cache === undefined ? undefined : await readCache(cache, key);
  if (baked === undefined) {
    const startedAt = performance.now();
    log("info", `Baking ${path}`);
    baked = await bakeInWorker(request, log);
    log(
      "info",
      `Baked ${path} into ${baked.polygons.length} polygons in ${Math.round(performance.now() - startedAt)} ms`,
    );
    if (cache !== undefined) {
      await writeCache(cache, key, baked).catch((error: Error) =>
        log("warn", `The navmesh is not cached, so the next start bakes it again: ${error.message}`),
      );
    }
  }
  if (baked.warning !== undefined) log("warn", baked.warning);
  return createLevel(baked.polygons, request.settings, baked.triangles);
}
