import type { Schema } from "../codec/schema.js";
import type { ClientSettings } from "../settings.js";

/** All that a page needs to start, so that it takes one request. */
export interface GamePack {
  schema: Schema;
  settings: ClientSettings;
  hasHost: boolean;
  scripts: Map<string, Uint8Array>;
}

type Header = Omit<GamePack, "scripts"> & { sizes: [path: string, size: number][] };

const NEWLINE = 0x0a;

/** A line of JSON, then the scripts' bytes: Lua files need not be UTF-8, so they cannot be JSON strings. */
export function packGame({ scripts, ...rest }: GamePack): Uint8Array[] {
  const header: Header = { ...rest, sizes: [...scripts].map(([path, code]) => [path, code.length]) };
  return [new TextEncoder().encode(`${JSON.stringify(header)}\n`), ...scripts.values()];
}

export function unpackGame(bytes: Uint8Array): GamePack {
  let at = bytes.indexOf(NEWLINE) + 1;
  const { sizes, ...rest } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at))) as Header;
  return { ...rest, scripts: new Map(sizes.map(([path, size]) => [path, bytes.subarray(at, (at += size))])) };
}
