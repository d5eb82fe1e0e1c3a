import type { ByteTools, Reader, Writer } from "../codec/adapter.js";

/** One top-level field of a state, with its tags. */
export interface StateField<Bytes> {
  readonly number: number;
  readonly bytes: Bytes;
}

/** Reads the fields that have changed, and returns all fields in order of number. `known` stays as it is. */
export function readFields<Bytes>(
  reader: Reader<Bytes>,
  tools: ByteTools<Bytes>,
  known: StateField<Bytes>[],
): StateField<Bytes>[] {
  const fields = known.slice();
  for (let number = reader.varint(true); number !== 0; number = reader.varint(true)) {
    const field = { number, bytes: tools.keep(reader.slice(reader.length())) };
    let index = fields.length;
    while (index > 0 && fields[index - 1].number >= number) index--;
    if (fields[index]?.number === number) fields[index] = field;
    else fields.splice(index, 0, field);
  }
  return fields;
}

export function joinFields<Bytes>(writer: Writer<Bytes>, fields: StateField<Bytes>[]): Bytes {
  for (const field of fields) writer.raw(field.bytes);
  return writer.finish();
}
