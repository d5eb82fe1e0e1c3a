// The catalog has a document for each collection and leaderboard, which says how its data was written. The first
// transaction that writes with a new declaration amends that document too, so the two can never disagree.

import type { Protocol } from "../../core/codec/protocol.js";
import { type CollectionEntry, latestMigration } from "./collection.js";
import { type Declared, SCORES } from "./document.js";
import { Format } from "./values/format.js";
import { mergeShapes } from "./values/shape.js";

/** What a process knows of the catalog. A script declares its collections without waiting, and is checked by this. */
export class Catalog {
  /** By name, as of the start or the last reload. */
  readonly entries = new Map<string, string>();
  /** The declarations that the stored catalog is known to cover, whose transactions therefore leave it alone. */
  private readonly registered = new WeakSet<Declared>();
  private readonly checked = new WeakMap<object, Set<Declared>>();

  /** Checks a declaration once for each version of the game, so that code which is running can always open rooms. */
  check(declared: Declared, gameVersion: object): void {
    const checked = this.checked.get(gameVersion) ?? new Set();
    if (checked.has(declared)) return;
    declared.amend(this.entries.get(declared.catalogAddress.key));
    this.checked.set(gameVersion, checked.add(declared));
  }

  isRegistered(declared: Declared): boolean {
    return this.registered.has(declared);
  }

  register(declared: Declared, catalogEntry: string): void {
    this.registered.add(declared);
    this.entries.set(declared.catalogAddress.key, catalogEntry);
  }

  /** Whether a protocol reads every collection as it was last written. If not, only the scripts can tell what holds. */
  fits(protocol: Protocol): boolean {
    return [...this.entries].every(([name, json]) => {
      if (name.startsWith(SCORES)) return true;
      const entry = JSON.parse(json) as CollectionEntry;
      const shape = entry.shapes[latestMigration(entry)]!;
      const type = protocol.messageNamed(shape.messages[0].name);
      return type !== undefined && mergeShapes(shape, Format.of(protocol, type).shape).problems.length === 0;
    });
  }
}
