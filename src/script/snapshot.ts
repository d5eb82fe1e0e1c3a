import { Protocol } from "../core/codec/protocol.js";
import type { GamePack } from "../core/js/game-pack.js";
import { type Module, Modules, type Side } from "./modules.js";

/** One version of a game, as one side's scripts see it. A reload is a switch from one to another. */
export class Snapshot {
  readonly modules: Modules;

  constructor(
    readonly files: ReadonlyMap<string, Uint8Array>,
    readonly protocol: Protocol,
    private readonly side: Side,
    private readonly outsideScript?: Module,
  ) {
    this.modules = new Modules(files, side, outsideScript);
  }

  updated({ files, removed, schema }: GamePack): Snapshot {
    const updated = removed === undefined ? files : new Map([...this.files, ...files]);
    for (const path of removed ?? []) updated.delete(path);
    return new Snapshot(
      updated,
      schema === undefined ? this.protocol : new Protocol(schema),
      this.side,
      this.outsideScript,
    );
  }
}
