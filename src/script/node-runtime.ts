import { readFileSync } from "node:fs";
import { builtFile, luaModule } from "../vm/node.js";
import type { Runtime } from "./library.js";

const runtimes: { room?: Runtime; client?: Runtime } = {};

/** The guard knows a module of the library by its lines, so each module's lines follow those of the one before. */
function roomModules(library: Uint8Array): Runtime["part"] {
  const sources = JSON.parse(readFileSync(builtFile("room/modules.json"), "utf8")) as Record<string, string>;
  const firstLines = new Map<string, number>();
  let lines = String(library).split("\n").length;
  for (const [name, source] of Object.entries(sources)) {
    firstLines.set(name, lines);
    lines += source.split("\n").length;
  }
  const chunks: Record<string, Uint8Array | undefined> = {};
  return (name) => (chunks[name] ??= Buffer.from("\n".repeat(firstLines.get(name)!) + sources[name]));
}

function clientParts(): Runtime["part"] {
  const [reload, tables] = ["client/reload.lua", "tables.lua"].map((name) => readFileSync(builtFile(name)));
  return (name) => (name === "reload" ? reload : tables);
}

function createRuntime(side: "room" | "client"): Runtime {
  const library = readFileSync(builtFile(`${side}/library.lua`));
  const part = side === "room" ? roomModules(library) : clientParts();
  return { module: luaModule(), library, part, isShared: true };
}

export function nodeRuntime(side: "room" | "client"): Runtime {
  return (runtimes[side] ??= createRuntime(side));
}
