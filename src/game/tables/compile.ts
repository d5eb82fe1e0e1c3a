// Checks a table's file against its message, and writes the bytes that `CompiledTable` reads.

import { createCodec, NO_LIMITS } from "../../core/codec/codec.js";
import { type Field, Kind, type MessageType, type Protocol } from "../../core/codec/protocol.js";
import { ByteWriter } from "../../core/js/byte-writer.js";
import { byteTools, decodeUtf8 } from "../../core/js/bytes.js";
import { InputError } from "../../core/js/input-error.js";
import { objectAdapter } from "../../core/js/object-adapter.js";
import { findStateType } from "../../core/replica/state-type.js";
import { TABLE_FORMAT } from "../../services/tables/portable/compiled-table.js";
import { readJson, readLua } from "./data-files.js";
import { findField, noSuchField, ValueReader } from "./values.js";
import { Mistake, type WrittenRow, type WrittenTable } from "./written.js";

export interface TableSource {
  name: string;
  file: string;
  type: string;
  key?: string | undefined;
  sheet?: string | undefined;
  bytes: Uint8Array;
}

const MOST_PROBLEMS = 20;

function textOf({ file, bytes }: TableSource): string {
  const text = decodeUtf8(bytes, 0, bytes.length);
  if (text !== undefined && !text.includes("\0")) return text.replace(/^\uFEFF/, "");
  throw new InputError(`${file} is not text in UTF-8. Save it in that encoding; Excel calls it "CSV UTF-8".`);
}

async function read(source: TableSource, type: MessageType): Promise<WrittenTable> {
  const { file, bytes, sheet } = source;
  if (/\.lua$/i.test(file)) return readLua(bytes, { file, sheet, type });
  if (/\.json$/i.test(file)) return readJson(textOf(source), { file, sheet, type });
  if (/\.xls[xm]$/i.test(file)) return (await import("./workbook.js")).readXlsx(bytes, source, type);
  return (await import("./csv.js")).readCsv(textOf(source), file, type);
}

function keyFieldOf({ name, key }: TableSource, type: MessageType): Field | undefined {
  if (key === undefined) return undefined;
  const field = findField(type, key);
  const place = `tidewire.json: "tables.${name}.key"`;
  if (field === undefined) throw new InputError(`${place}: ${noSuchField(type, key)}`);
  if (field.kind <= Kind.Fixed64 || field.kind === Kind.String || field.kind === Kind.Enum) return field;
  throw new InputError(`${place}: a key must be an integer, a string or an enum, and ${key} is none of them`);
}

/** Fills in the key of a row that its file has under that key. Returns the key as text. */
function settleKey(
  row: WrittenRow,
  message: Record<string, unknown>,
  field: Field,
  values: ValueReader,
): string {
  const own = Object.hasOwn(message, field.name) ? message[field.name] : undefined;
  const outer = row.key ?? (own === undefined ? row.defaultKey : undefined);
  const key = (outer === undefined ? own : values.field(field, outer)) as
    | string
    | number
    | bigint
    | undefined;
  const refuse = (text: string): Mistake => new Mistake(text, `.${field.name}`);
  if (key === undefined || key === "") throw refuse("the key is missing");
  if (own !== undefined && own !== key) throw refuse(`this differs from the row's key, ${key}`);
  // Lua's integers are signed.
  if (typeof key === "bigint" && key >= 2n ** 63n) throw refuse("a key must be less than 2^63");
  message[field.name] = key;
  return String(key);
}

/** Throws an `InputError` that lists the table's mistakes. */
export async function compileTable(source: TableSource, protocol: Protocol): Promise<Uint8Array> {
  const type = findStateType(protocol, source.type, "a row's type");
  if (typeof type === "string") throw new InputError(`tidewire.json: "tables.${source.name}.type": ${type}`);
  const keyField = keyFieldOf(source, type);
  const { where = source.file, rows, mark, isMarkAssumed, placeOf } = await read(source, type);
  const values = new ValueReader(mark, isMarkAssumed);
  const codec = createCodec(objectAdapter, "error", () => undefined);
  const writer = new ByteWriter();
  const byKey = new Map<string, WrittenRow>();
  const problems: string[] = [];

  function writePart(part: string | Uint8Array): void {
    const bytes = typeof part === "string" ? byteTools.fromText(part) : part;
    writer.varint(0, bytes.length);
    writer.raw(bytes);
  }

  function writeRow(row: WrittenRow, rowType: MessageType): void {
    const message = values.message(rowType, row.read());
    if (keyField !== undefined) {
      const key = settleKey(row, message, keyField, values);
      if (byKey.has(key)) {
        const text = `${byKey.get(key)!.place()} has the key ${key} already`;
        throw new Mistake(text, `.${keyField.name}`);
      }
      byKey.set(key, row);
      writePart(key);
    } else if (row.key !== undefined)
      throw new Mistake(`this row has a key, so set "tables.${source.name}.key"`);
    const bytes = codec.encode(rowType, message, NO_LIMITS);
    if (bytes !== undefined) return writePart(bytes);
    const { reason, steps } = codec.encodeFault();
    throw new Mistake(reason, steps.toReversed().join(""));
  }

  writer.varint(0, TABLE_FORMAT);
  writePart(type.name);
  writePart(keyField?.name ?? "");
  writer.varint(0, rows.length);
  for (const row of rows) {
    try {
      writeRow(row, type);
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      if (problems.length === MOST_PROBLEMS) {
        problems.push(`${where} has more mistakes than these.`);
        break;
      }
      const column = error.path === "" ? [] : [placeOf?.(error.path) ?? `field ${error.path.slice(1)}`];
      problems.push(`${[where, row.place(), ...column].join(", ")}: ${error.message}`);
    }
  }
  if (problems.length > 0) throw new InputError(problems.join("\n"));
  return writer.finish();
}
