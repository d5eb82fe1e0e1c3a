import type { Writer } from "../../../core/codec/adapter.js";
import { WireType } from "../../../core/codec/protocol.js";
import { ByteReader } from "../../../core/js/byte-reader.js";

interface Field {
  /** The encoded field, with its tags. It is empty once the field is absent. */
  bytes: Uint8Array;
  version: number;
}

const ABSENT = new Uint8Array(0);
const reader = new ByteReader();

/** An encoded state, kept as its top-level fields, so that a client can be sent only the fields that have changed. */
export class StateFields {
  /** Grows with each change. */
  version = 0;
  /** The length of `bytes()`. */
  size = 0;
  private readonly fields = new Map<number, Field>();

  constructor(readonly typeName: string) {}

  /** `message` comes from our encoder, which writes each field in one run. */
  assign(message: Uint8Array): void {
    const fresh = split(message);
    for (const number of new Set([...this.fields.keys(), ...fresh.keys()]))
      this.assignField(number, fresh.get(number) ?? ABSENT);
  }

  /** `bytes` are one field with its tags, or are empty if the field is absent. */
  assignField(number: number, bytes: Uint8Array): void {
    const before = this.fields.get(number)?.bytes ?? ABSENT;
    if (Buffer.compare(bytes, before) === 0) return;
    this.size += bytes.length - before.length;
    this.fields.set(number, { bytes: new Uint8Array(bytes), version: ++this.version });
  }

  /** The whole message. */
  bytes(): Uint8Array {
    return Buffer.concat([...this.fields.values()].map(({ bytes }) => bytes));
  }

  writeSince(writer: Writer<Uint8Array>, seenVersion: number): void {
    for (const [number, { bytes, version }] of this.fields) {
      if (version <= seenVersion) continue;
      writer.varint(0, number);
      writer.varint(0, bytes.length);
      writer.raw(bytes);
    }
    writer.varint(0, 0);
  }
}

function split(message: Uint8Array): Map<number, Uint8Array> {
  const fields = new Map<number, Uint8Array>();
  const end = reader.open(message);
  while (reader.at < end) {
    const start = reader.at;
    const number = skipField(end) >>> 3;
    fields.set(number, message.subarray(start - (fields.get(number)?.length ?? 0), reader.at));
  }
  return fields;
}

/** Returns the skipped field's tag. */
function skipField(end: number): number {
  const tag = reader.tag(end);
  const type: WireType = tag % 8;
  if (type === WireType.Varint) reader.bool();
  else if (type === WireType.Fixed32) reader.at += 4;
  else if (type === WireType.Fixed64) reader.at += 8;
  else if (type === WireType.Delimited) reader.skipTo(reader.length());
  else if (type === WireType.StartGroup) {
    const endTag = tag - WireType.StartGroup + WireType.EndGroup;
    while (!reader.takeTag(endTag, end)) skipField(end);
  }
  return tag;
}
