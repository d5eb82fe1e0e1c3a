import { readFileSync } from "node:fs";
import { builtFile, luaModule } from "../vm/node.js";
import type { Runtime } from "./script.js";

const runtimes: { room?: Runtime; client?: Runtime } = {};
const services: Record<string, Uint8Array | undefined> = {};

export function nodeRuntime(side: "room" | "client"): Runtime {
  const read = (chunk: string): Uint8Array => readFileSync(builtFile(`${side}/${chunk}.lua`));
  return (runtimes[side] ??= {
    module: luaModule(),
    library: read("library"),
    reload: read("reload"),
    service: (name) => (services[name] ??= read(name)),
  });
}
