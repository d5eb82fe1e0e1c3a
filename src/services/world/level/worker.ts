import { parentPort, workerData } from "node:worker_threads";
import { InputError } from "../../../core/js/input-error.js";
import { buildTree } from "../trace/triangle-tree.js";
import { bake } from "./bake.js";
import type { BakeMessage, BakeRequest } from "./messages.js";
import { readObj } from "./obj.js";
import { doubtUpAxis } from "./shape.js";
import { isObj } from "./sources.js";

const { sources, settings } = workerData as BakeRequest;
const path = settings.level;
const post = (message: BakeMessage): void => parentPort!.postMessage(message, []);

try {
  const triangles = isObj(path)
    ? readObj(path, sources.get(path)!)
    : await (await import("./gltf.js")).readGltf(path, sources);
  const polygons = await bake(triangles, settings, (share) => post({ kind: "progress", share }));
  post({
    kind: "baked",
    level: { polygons, triangles: buildTree(triangles), warning: doubtUpAxis(triangles, settings) },
  });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  post({ kind: "refused", problem: error.message });
}
