import { parentPort, workerData } from "node:worker_threads";
import { InputError } from "../../../core/js/input-error.js";
import { bake } from "./bake.js";
import type { BakeNews, BakeOrder } from "./messages.js";
import { readObj } from "./obj.js";
import { isObj } from "./sources.js";

const { sources, settings } = workerData as BakeOrder;
const path = settings.level;
const tell = (news: BakeNews): void => parentPort!.postMessage(news, []);

try {
  const triangles = isObj(path)
    ? readObj(path, sources.get(path)!)
    : await (await import("./gltf.js")).readGltf(path, sources);
  tell({
    kind: "baked",
    polygons: await bake(triangles, settings, (share) => tell({ kind: "progress", share })),
  });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  tell({ kind: "refused", problem: error.message });
}
