import { Protocol } from "../codec/protocol.js";
import type { Schema } from "../codec/schema.js";
import { type Module, Modules, type Side } from "./modules.js";

/** Where a game's files have the design tables that players get. */
export const CLIENT_TABLES = "tidewire/tables/";
/** The same for the other tables. No file on the disk has such a path, since a game has no dot folders. */
export const SERVER_TABLES = "server/.tables/";

export function tableNameOf(path: string): string | undefined {
  if (path.startsWith(CLIENT_TABLES)) return path.slice(CLIENT_TABLES.length);
  return path.startsWith(SERVER_TABLES) ? path.slice(SERVER_TABLES.length) : undefined;
}

/** A whole game; or, with `removed`, the files that have changed. */
export interface Edit<Bytes> {
  files: ReadonlyMap<string, Bytes>;
  removed?: string[];
  schema?: Schema;
}

/** One version of a game, as one side's scripts see it. A reload is a switch from one to another. */
export class Snapshot<Bytes> {
  readonly modules: Modules<Bytes>;
  readonly hasTables: boolean;

  constructor(
    readonly files: ReadonlyMap<string, Bytes>,
    readonly protocol: Protocol,
    private readonly side: Side,
    private readonly outsideScript?: Module<Bytes>,
  ) {
    this.modules = new Modules(files, side, outsideScript);
    this.hasTables = [...files.keys()].some((path) => tableNameOf(path) !== undefined);
  }

  updated({ files, removed, schema }: Edit<Bytes>): Snapshot<Bytes> {
    const protocol = schema === undefined ? this.protocol : new Protocol(schema);
    if (removed === undefined) return new Snapshot(files, protocol, this.side, this.outsideScript);
    const merged = new Map(this.files);
    for (const [path, bytes] of files) merged.set(path, bytes);
    for (const path of removed) merged.delete(path);
    return new Snapshot(merged, protocol, this.side, this.outsideScript);
  }
}
