// A design table as rooms and players get it. docs/release-format.md describes the bytes.

import type { ByteTools, Reader } from "../../../core/codec/adapter.js";
import { type Dictionary, dictionary } from "../../../core/collections.js";

export const TABLE_FORMAT = 1;

export { CLIENT_TABLES, SERVER_TABLES, tableNameOf } from "../../../core/client/snapshot.js";

export class CompiledTable<Bytes> {
  /** The full name of the rows' message. */
  readonly type: string;
  /** The field by which a row is found. It is empty if rows are found by their position. */
  readonly keyField: string;
  readonly count: number;
  private readonly reader: Reader<Bytes>;
  private readonly firstRow: number;
  private readonly offsets: number[] = [];
  private readonly positions: Dictionary<string, number> = dictionary();

  constructor(
    readonly bytes: Bytes,
    private readonly tools: ByteTools<Bytes>,
  ) {
    const reader = tools.newReader();
    this.reader = reader;
    reader.open(bytes);
    // The format's number. A release reaches only the packages that can read its tables.
    reader.varint(true);
    this.type = this.readText();
    this.keyField = this.readText();
    this.count = reader.varint(true);
    this.firstRow = reader.position();
  }

  /** Finds where each row is. The first read does this, unless it has been done. */
  index(): void {
    const { reader, offsets } = this;
    if (offsets.length > 0) return;
    reader.skipTo(this.firstRow);
    for (let position = 1; position <= this.count; position++) {
      if (this.keyField !== "") this.positions[this.readText()] = position;
      offsets.push(reader.position());
      reader.skipTo(reader.length());
    }
  }

  /** Positions count from 1. A key that is a number is given in decimal. */
  positionOf(key: string): number | undefined {
    this.index();
    return this.positions[key];
  }

  /** The row's message, encoded. */
  rowAt(position: number): Bytes {
    const { reader } = this;
    this.index();
    reader.skipTo(this.offsets[position - 1]);
    return reader.slice(reader.length());
  }

  private readText(): string {
    const { reader, tools } = this;
    return tools.toText(reader.slice(reader.length()));
  }
}

const opened = new WeakMap<object, unknown>();

/** All of a process's rooms or bots share one. A native client has one script, whose bytes are a string. */
export function openTable<Bytes>(bytes: Bytes, tools: ByteTools<Bytes>): CompiledTable<Bytes> {
  if (typeof bytes === "string") return new CompiledTable(bytes, tools);
  if (!opened.has(bytes as object)) opened.set(bytes as object, new CompiledTable(bytes, tools));
  return opened.get(bytes as object) as CompiledTable<Bytes>;
}
