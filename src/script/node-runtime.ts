import { readFileSync } from "node:fs";
import { builtFile, luaModule } from "../vm/node.js";
import type { Runtime } from "./script.js";

let runtime: Runtime | undefined;

export function nodeRuntime(): Runtime {
  return (runtime ??= { module: luaModule(), library: readFileSync(builtFile("library.lua")) });
}
