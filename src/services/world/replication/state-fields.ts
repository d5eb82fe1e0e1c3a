import type { Writer } from "../../../core/codec/adapter.js";
import { type MessageType, WireType } from "../../../core/codec/protocol.js";
import { ByteReader } from "../../../core/js/byte-reader.js";
import { ByteWriter } from "../../../core/js/byte-writer.js";
import type { HiddenFields } from "./hidden-fields.js";

interface Field {
  /** The encoded field, with its tags. It is empty once the field is absent. */
  bytes: Uint8Array;
  version: number;
  /** The version in which the field last changed for those who are not the owner. For them, a hidden field is absent. */
  publicVersion: number;
}

const ABSENT = new Uint8Array(0);
const reader = new ByteReader();
const sharedWriter = new ByteWriter();

/** An encoded state, kept as its top-level fields, so that a client can be sent only the fields that have changed. */
export class StateFields {
  /** Grows with each change. */
  version = 0;
  /** The version of the last change that those who are not the owner can see. */
  publicVersion = 0;
  /** The length of `bytes()`. */
  size = 0;
  private readonly fields = new Map<number, Field>();
  /** What `writePublicSince` wrote last, which the next view most likely needs too. */
  private shared: { since: number; until: number; bytes: Uint8Array } | undefined;

  constructor(
    readonly typeName: string,
    private readonly hidden?: HiddenFields,
  ) {}

  /** Call this before the state is read or assigned by a type that a reload may have changed. */
  followType(type: MessageType): void {
    for (const number of this.hidden?.follow(type) ?? []) {
      const field = this.fields.get(number);
      if (field !== undefined) field.publicVersion = this.publicVersion = ++this.version;
    }
  }

  /** `message` comes from our encoder, which writes each field in one run. */
  assign(message: Uint8Array): void {
    const fresh = split(message);
    for (const number of new Set([...this.fields.keys(), ...fresh.keys()]))
      this.assignField(number, fresh.get(number) ?? ABSENT);
  }

  /** `bytes` are one field with its tags, or are empty if the field is absent. */
  assignField(number: number, bytes: Uint8Array): void {
    const field = this.fields.get(number) ?? { bytes: ABSENT, version: 0, publicVersion: 0 };
    if (Buffer.compare(bytes, field.bytes) === 0) return;
    this.size += bytes.length - field.bytes.length;
    field.bytes = new Uint8Array(bytes);
    field.version = ++this.version;
    if (this.hidden?.has(number) !== true) field.publicVersion = this.publicVersion = this.version;
    this.fields.set(number, field);
  }

  /** The whole message. */
  bytes(): Uint8Array {
    return Buffer.concat([...this.fields.values()].map(({ bytes }) => bytes));
  }

  /** Writes the fields that have changed, hidden ones too, so this is only for the owner. */
  writeSince(writer: Writer<Uint8Array>, seenVersion: number): void {
    for (const [number, { bytes, version }] of this.fields)
      if (version > seenVersion) writeField(writer, number, bytes);
    writer.varint(0, 0);
  }

  /** The same for anyone else. */
  writePublicSince(writer: Writer<Uint8Array>, seenVersion: number): void {
    if (this.shared?.since !== seenVersion || this.shared.until !== this.publicVersion) {
      for (const [number, { bytes, publicVersion }] of this.fields) {
        if (publicVersion > seenVersion)
          writeField(sharedWriter, number, this.hidden?.has(number) === true ? ABSENT : bytes);
      }
      sharedWriter.varint(0, 0);
      // A copy, since a part of the writer's slab would keep all of the slab alive.
      this.shared = { since: seenVersion, until: this.publicVersion, bytes: sharedWriter.finish().slice() };
    }
    writer.raw(this.shared.bytes);
  }
}

function writeField(writer: Writer<Uint8Array>, number: number, bytes: Uint8Array): void {
  writer.varint(0, number);
  writer.varint(0, bytes.length);
  writer.raw(bytes);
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
