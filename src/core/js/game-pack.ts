import type { Schema } from "../codec/schema.js";
import type { ClientSettings } from "../settings.js";

/** All that a page needs to start, so that it takes one request; or an edit to that. */
export interface GamePack {
  /** The version of the whole game, once this pack is applied. */
  version: string;
  settings: ClientSettings;
  hasHost: boolean;
  /** An edit has no schema unless the protocol has changed. */
  schema?: Schema;
  files: Map<string, Uint8Array>;
  /** Only an edit has this, and then `files` holds just those that have changed. */
  removed?: string[];
}

type Header = Omit<GamePack, "files"> & { sizes: [path: string, size: number][] };

const NEWLINE = 0x0a;

/** A line of JSON, then the files' bytes: Lua files need not be UTF-8, so they cannot be JSON strings. */
export function packGame({ files, ...rest }: GamePack): Uint8Array[] {
  const header: Header = { ...rest, sizes: [...files].map(([path, bytes]) => [path, bytes.length]) };
  return [new TextEncoder().encode(`${JSON.stringify(header)}\n`), ...files.values()];
}

export function unpackGame(bytes: Uint8Array): GamePack {
  let at = bytes.indexOf(NEWLINE) + 1;
  const { sizes, ...rest } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at))) as Header;
  return { ...rest, files: new Map(sizes.map(([path, size]) => [path, bytes.subarray(at, (at += size))])) };
}
