import { createCodec, NO_LIMITS } from "../../core/codec/codec.js";
import type { MessageType, Protocol } from "../../core/codec/protocol.js";
import { byteTools } from "../../core/js/bytes.js";
import { objectAdapter } from "../../core/js/object-adapter.js";
import type { AnyState } from "../../core/js/typed.js";
import { type CompiledTable, openTable, tableNameOf } from "./portable/compiled-table.js";

/** A design table. Its rows are frozen, and come in the file's order. */
export interface Table<Key = number | bigint | string, Row = AnyState> extends Iterable<[Key, Row]> {
  readonly size: number;
  get(key: Key): Row | undefined;
  has(key: Key): boolean;
  keys(): IterableIterator<Key>;
  values(): IterableIterator<Row>;
}

/** The tables of a generated `Protocol`, which has their types under a symbol. */
export type TablesOf<P> = [keyof P & symbol] extends [never]
  ? Readonly<Record<string, Table>>
  : P[keyof P & symbol] extends { read: infer All }
    ? { readonly [Name in keyof All]: All[Name] extends [infer Key, infer Row] ? Table<Key, Row> : never }
    : never;

type Fields = Record<string, unknown>;

function isNumeric(key: unknown): boolean {
  return typeof key === "number" || typeof key === "bigint";
}

function refuse(): never {
  throw new TypeError("A design table is read-only; copy the values that must change");
}

/** Every room of the process gets the same row, so none may change it. */
function freeze(value: unknown): void {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return;
  if (value instanceof Map)
    for (const method of ["set", "delete", "clear"]) Object.defineProperty(value, method, { value: refuse });
  for (const item of value instanceof Map ? value.values() : Object.values(value)) freeze(item);
  Object.freeze(value);
}

class DecodedTable implements Table<unknown, Fields> {
  readonly size: number;
  private readonly rows = new Map<unknown, Fields>();
  private readonly byPosition = new Map<number, Fields>();
  private readonly codec = createCodec(objectAdapter, "error", () => undefined);

  constructor(
    private readonly table: CompiledTable<Uint8Array>,
    readonly type: MessageType,
  ) {
    this.size = table.count;
  }

  get(key: unknown): Fields | undefined {
    const known = this.rows.get(key);
    if (known !== undefined) return known;
    if (this.table.keyField === "") {
      const isPosition = Number.isInteger(key) && (key as number) >= 1 && (key as number) <= this.size;
      return isPosition ? this.entryAt(key as number)[1] : undefined;
    }
    const position = this.table.positionOf(String(key));
    if (position === undefined) return undefined;
    const [own, row] = this.entryAt(position);
    // A 64-bit key is found by a number too, but no number is found by its text.
    if (typeof key !== typeof own && !(isNumeric(key) && isNumeric(own))) return undefined;
    this.rows.set(key, row);
    return row;
  }

  has(key: unknown): boolean {
    return this.get(key) !== undefined;
  }

  *keys(): IterableIterator<unknown> {
    for (const [key] of this) yield key;
  }

  *values(): IterableIterator<Fields> {
    for (const [, row] of this) yield row;
  }

  *[Symbol.iterator](): IterableIterator<[unknown, Fields]> {
    for (let position = 1; position <= this.size; position++) yield this.entryAt(position);
  }

  private entryAt(position: number): [unknown, Fields] {
    const { table } = this;
    let row = this.byPosition.get(position);
    if (row === undefined) {
      row = this.codec.decode(this.type, table.rowAt(position), NO_LIMITS, true) as Fields;
      freeze(row);
      this.byPosition.set(position, row);
    }
    const key = table.keyField === "" ? position : row[table.keyField];
    this.rows.set(key, row);
    return [key, row];
  }
}

const decoded = new WeakMap<Uint8Array, DecodedTable>();

/** The compiled tables among these files, by name. */
export function decodeTables(
  files: Iterable<[string, Uint8Array]>,
  protocol: Protocol,
): Record<string, Table> {
  const tables: [string, Table][] = [];
  for (const [path, bytes] of files) {
    const table = openTable(bytes, byteTools);
    const type = protocol.messageNamed(table.type);
    if (type === undefined)
      throw new Error(`The protocol has no message ${table.type} for the rows of ${path}`);
    if (decoded.get(bytes)?.type !== type) decoded.set(bytes, new DecodedTable(table, type));
    tables.push([tableNameOf(path)!, decoded.get(bytes) as Table]);
  }
  return Object.fromEntries(tables);
}
