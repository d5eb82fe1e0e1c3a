import type { Protocol } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { findStateType } from "../../core/replica/state-type.js";
import { addressOf, CATALOG, checkName, type Declared } from "./document.js";
import { type Encoded, type Entry, Format } from "./values/format.js";
import { mergeShapes, type Shape } from "./values/shape.js";

/** What the catalog holds for a collection. */
export interface CollectionEntry {
  /** Its keys are not players' UIDs. */
  isShared: boolean;
  /** By the number of migrations that its documents had been through, for each number that has been written. */
  shapes: Record<number, Shape | undefined>;
}

export interface CollectionOptions {
  name: string;
  type: string;
  /** How many migrations the game has declared. */
  migration: number;
  isShared: boolean;
}

/** All rooms that declare a collection alike share one object, and so its checks. */
const collections = new WeakMap<Format, Map<string, Collection>>();

/** A collection as one version of the game declares it. It knows nothing of any database. */
export class Collection implements Declared {
  readonly name: string;
  readonly migration: number;
  readonly catalogAddress;
  readonly defaultBytes: Uint8Array;
  /** What `catalogEntry` was last, and the formats of its shapes. */
  private former: { catalogEntry: string; formats: Map<number, Format> } | undefined;

  private constructor(
    readonly options: CollectionOptions,
    readonly format: Format,
    readonly defaultJson: string,
  ) {
    this.name = options.name;
    this.migration = options.migration;
    this.catalogAddress = addressOf(CATALOG, options.name);
    this.defaultBytes = format.fromJson(defaultJson);
  }

  static define(
    protocol: Protocol,
    options: CollectionOptions,
    encodeDefault: (format: Format) => Uint8Array,
  ): Collection {
    checkName(options.name, "collection");
    const type = findStateType(protocol, options.type, "the collection's type");
    if (typeof type === "string") throw new InputError(type);
    const format = Format.of(protocol, type);
    const { json } = format.toJson(encodeDefault(format));
    const known = collections.get(format) ?? new Map<string, Collection>();
    const id = `${options.name} ${options.migration} ${options.isShared} ${json}`;
    if (!known.has(id)) collections.set(format, known.set(id, new Collection(options, format, json)));
    return known.get(id)!;
  }

  amend(catalogEntry: string | undefined): string {
    const { name, migration } = this;
    const { shapes } = JSON.parse(catalogEntry ?? '{"shapes":{}}') as CollectionEntry;
    const latest = latestMigration({ shapes });
    if (latest > migration)
      throw new InputError(
        `documents of ${name} have been through migration ${latest}, and this code declares ${migration}. ` +
          "Run the code that has that migration",
      );
    const { shape, problems } = mergeShapes(shapes[migration], this.format.shape);
    if (problems.length > 0)
      throw new InputError(
        `the protocol would misread the stored documents of ${name}: ${problems.join("; ")}. ` +
          `Undo that, or add a function as Migrations[${migration + 1}] that converts a document`,
      );
    const entry: CollectionEntry = {
      isShared: this.options.isShared,
      shapes: { ...shapes, [migration]: shape },
    };
    return JSON.stringify(entry);
  }

  /** Undefined if no document was ever written after just so many migrations. */
  formatAt(migration: number, catalogEntry: string | undefined): Format | undefined {
    return migration === this.migration ? this.format : this.formatsIn(catalogEntry).get(migration);
  }

  /** The names of all the fields and oneofs that documents had before a migration. */
  namesBefore(migration: number, catalogEntry: string): Set<string> {
    const earlier = [...this.formatsIn(catalogEntry)].filter(([number]) => number < migration);
    const fields = earlier.flatMap(([, { shape }]) => shape.messages.flatMap((message) => message.fields));
    return new Set(fields.flatMap(({ name, oneof }) => [name, oneof ?? name]));
  }

  /** Whether reading this document takes the collection's entry in the catalog. */
  isOutdated({ stored }: Entry): boolean {
    return stored.json !== undefined && stored.migration < this.migration;
  }

  /** Throws an `InputError` if this code cannot read the document. */
  read(key: string, entry: Entry, catalogEntry: string | undefined): Encoded {
    const { json, migration } = entry.stored;
    if (json === undefined) return { bytes: this.defaultBytes, migration: this.migration };
    if (entry.format === this.format && migration === this.migration)
      return { bytes: entry.bytes!, migration };
    try {
      const format = migration > this.migration ? undefined : this.formatAt(migration, catalogEntry);
      if (format === undefined) throw new InputError(`this code does not know its migration ${migration}`);
      const bytes = format.fromJson(json);
      if (migration < this.migration) return { bytes, migration, catalogEntry };
      Object.assign(entry, { format, bytes });
      return { bytes, migration };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      throw new InputError(
        `the document ${JSON.stringify(key)} of ${this.name} cannot be read: ${error.message}`,
      );
    }
  }

  private formatsIn(catalogEntry = '{"shapes":{}}'): Map<number, Format> {
    if (this.former?.catalogEntry !== catalogEntry) {
      const shapes = Object.entries((JSON.parse(catalogEntry) as CollectionEntry).shapes);
      const formats = new Map(shapes.map(([number, shape]) => [Number(number), new Format(shape!)]));
      this.former = { catalogEntry, formats };
    }
    return this.former.formats;
  }
}

/** -1 if nothing has been written. */
export function latestMigration({ shapes }: Pick<CollectionEntry, "shapes">): number {
  return Math.max(-1, ...Object.keys(shapes).map(Number));
}
