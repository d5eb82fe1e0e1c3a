import { readFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import { nodeRuntime } from "../../script/node-runtime.js";

let known: string | undefined;

/** The package's version and a checksum of its Lua library, on whose every table the addresses in a room depend. */
export function ownVersion(): string {
  if (known !== undefined) return known;
  const manifest = readFileSync(new URL("../../../package.json", import.meta.url), "utf8");
  const { version } = JSON.parse(manifest) as { version: string };
  return (known = `${version}+${crc32(nodeRuntime("room").library).toString(16).padStart(8, "0")}`);
}
