import { Worker } from "node:worker_threads";
import { InputError } from "../../../core/js/input-error.js";
import type { Log } from "../../../core/log.js";
import { createLevel } from "../navigation/level.js";
import type { BakedPolygon } from "../navigation/mesh.js";
import type { Level } from "../navigation/types.js";
import { keyOf, readCache, writeCache } from "./cache.js";
import type { BakeNews, BakeOrder } from "./messages.js";

/** The same from `src/` and from `dist/`. */
const WORKER = new URL("../../../../dist/services/world/level/worker.js", import.meta.url);
const MS_BETWEEN_REPORTS = 1000;

/** On a thread of its own, so that rooms go on, and all that Recast allocates ends with it. */
function bakeInWorker(order: BakeOrder, log: Log): Promise<BakedPolygon[]> {
  const path = order.settings.level;
  let reportedAt = performance.now();
  return new Promise((resolve, reject) => {
    new Worker(WORKER, { workerData: order, execArgv: [] })
      .on("message", (news: BakeNews) => {
        if (news.kind === "baked") resolve(news.polygons);
        else if (news.kind === "refused") reject(new InputError(news.problem));
        else if (performance.now() - reportedAt >= MS_BETWEEN_REPORTS) {
          reportedAt = performance.now();
          log("info", `Baking ${path}: ${Math.floor(news.share * 100)}%`);
        }
      })
      .on("error", ({ message }) => {
        const advice = 'If memory ran out, raise "world.cellSize", or bake a part of it with "world.bounds".';
        reject(new InputError(`${path} could not be baked (${message}). ${advice}`));
      });
  });
}

/** Takes a level from the cache's folder, or bakes it. */
export async function loadLevel(order: BakeOrder, cache: string | undefined, log: Log): Promise<Level> {
  const key = keyOf(order);
  const path = order.settings.level;
  let polygons = cache === undefined ? undefined : await readCache(cache, key);
  if (polygons === undefined) {
    const startedAt = performance.now();
    log("info", `Baking ${path}`);
    polygons = await bakeInWorker(order, log);
    log(
      "info",
      `Baked ${path} into ${polygons.length} polygons in ${Math.round(performance.now() - startedAt)} ms`,
    );
    if (cache !== undefined) {
      await writeCache(cache, key, polygons).catch((error: Error) =>
        log("warn", `The navmesh is not cached, so the next start bakes it again: ${error.message}`),
      );
    }
  }
  return createLevel(polygons, order.settings);
}
