import { readFileSync } from "node:fs";

let compiled: WebAssembly.Module | undefined;

/** The address of a file that the build writes. It is the same from `src/` and from `dist/`. */
export function builtFile(name: string): URL {
  return new URL(`../../dist/runtime/${name}`, import.meta.url);
}

/** Lua, compiled once for the process. */
export function luaModule(): WebAssembly.Module {
  return (compiled ??= new WebAssembly.Module(readFileSync(builtFile("lua.wasm"))));
}
