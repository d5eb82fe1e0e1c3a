// An input as a list of numbers, so that only the numbers that change are sent. The server chooses the layout from
// its own protocol, so a client whose protocol is older or newer still steps the very input that the server steps.

import type { ByteTools, Reader, Writer } from "../../../core/codec/adapter.js";
import { type Dictionary, dictionary, zeros } from "../../../core/collections.js";
import { readValue } from "./protobuf.js";

export const enum SlotType {
  Int32 = 0,
  Uint32 = 1,
  Sint32 = 2,
  Fixed32 = 3,
  /** It takes two slots, the low half first. */
  Fixed64 = 4,
  Bool = 5,
  /** It takes no slot, and its fields follow. */
  Message = 6,
}

/** A field of the input that has a place in the layout. */
export interface LayoutField {
  readonly tag: number;
  readonly type: SlotType;
  /** Whether a zero is not the same as an absent field. A message always is. */
  readonly hasPresence: boolean;
  readonly fields: LayoutField[];
}

/** One input. Neither part changes once it is made. */
export interface InputValues<Bytes> {
  /** An int32 for each slot. */
  readonly slots: number[];
  /** The fields that have no place in the layout, as protobuf has them. */
  readonly rest: Bytes;
}

interface PlacedField extends LayoutField {
  readonly slot: number;
  /** Its bit in the presence slot, or 0. */
  readonly bit: number;
  readonly placed: Level;
}

interface Level {
  readonly fields: PlacedField[];
  readonly byTag: Dictionary<number, PlacedField>;
}

const TWO_TO_31 = 2147483648;
const TWO_TO_32 = 4294967296;

function toInt32(value: number): number {
  return value - Math.floor((value + TWO_TO_31) / TWO_TO_32) * TWO_TO_32;
}

export function writeLayout<Bytes>(writer: Writer<Bytes>, fields: LayoutField[]): void {
  writer.varint(0, fields.length);
  for (const field of fields) {
    writer.varint(0, field.tag);
    writer.varint(0, field.type * 2 + (field.hasPresence ? 1 : 0));
    if (field.type === SlotType.Message) writeLayout(writer, field.fields);
  }
}

export function readLayout<Bytes>(reader: Reader<Bytes>): LayoutField[] {
  const fields: LayoutField[] = [];
  for (let count = reader.varint(true); count > 0; count--) {
    const tag = reader.varint(true);
    const code = reader.varint(true);
    const type: SlotType = Math.floor(code / 2);
    fields.push({
      tag,
      type,
      hasPresence: code % 2 === 1,
      fields: type === SlotType.Message ? readLayout(reader) : [],
    });
  }
  return fields;
}

export class InputLayout<Bytes> {
  /** The slots of the fields come first. This one holds the input's view time, and the next the fields' presence. */
  readonly timeSlot: number;
  readonly empty: InputValues<Bytes>;
  private readonly top: Level;
  private readonly isBool: boolean[] = [];
  private nextBit = 1;
  private readonly reader: Reader<Bytes>;
  private readonly writer: Writer<Bytes>;

  constructor(
    readonly fields: LayoutField[],
    private readonly tools: ByteTools<Bytes>,
  ) {
    this.reader = tools.newReader();
    this.writer = tools.newWriter();
    this.top = this.place(fields);
    this.timeSlot = this.isBool.length;
    this.isBool.push(false, false);
    this.empty = { slots: zeros(this.timeSlot + 2), rest: this.writer.finish() };
  }

  /** `message` comes from our own encoder. */
  split(message: Bytes, viewTime: number): InputValues<Bytes> {
    const slots = zeros(this.timeSlot + 2);
    slots[this.timeSlot] = viewTime;
    this.readFields(this.top, this.reader.open(message), slots);
    return { slots, rest: this.writer.size() === 0 ? this.empty.rest : this.writer.finish() };
  }

  /** The input as protobuf. */
  join({ slots, rest }: InputValues<Bytes>): Bytes {
    this.writeFields(this.top, slots);
    this.writer.raw(rest);
    return this.writer.finish();
  }

  /** Writes what differs between two inputs, and returns the mask that says what that is. */
  writeChange(writer: Writer<Bytes>, before: InputValues<Bytes>, after: InputValues<Bytes>): number {
    let mask = 0;
    let bit = 1;
    for (let slot = 0; slot < after.slots.length; slot++) {
      const difference = after.slots[slot] - before.slots[slot];
      if (difference !== 0) mask += bit;
      if (difference !== 0 && !this.isBool[slot]) writer.zigzag(0, toInt32(difference));
      bit *= 2;
    }
    if (this.tools.areEqual(before.rest, after.rest)) return mask;
    writer.varint(0, this.tools.size(after.rest));
    writer.raw(after.rest);
    return mask + bit;
  }

  readChange(reader: Reader<Bytes>, mask: number, before: InputValues<Bytes>): InputValues<Bytes> {
    const slots = before.slots.slice();
    let bits = mask;
    for (let slot = 0; slot < slots.length; slot++) {
      if (bits % 2 === 1)
        slots[slot] = this.isBool[slot] ? 1 - slots[slot] : toInt32(slots[slot] + reader.zigzag());
      bits = Math.floor(bits / 2);
    }
    return { slots, rest: bits === 0 ? before.rest : this.tools.keep(reader.slice(reader.length())) };
  }

  private place(fields: LayoutField[]): Level {
    const level: Level = { fields: [], byTag: dictionary() };
    for (const field of fields) {
      const slot = this.isBool.length;
      const bit = field.hasPresence ? this.nextBit : 0;
      this.nextBit += bit;
      if (field.type !== SlotType.Message) this.isBool.push(field.type === SlotType.Bool);
      if (field.type === SlotType.Fixed64) this.isBool.push(false);
      const placed = { ...field, slot, bit, placed: this.place(field.fields) };
      level.fields.push(placed);
      level.byTag[field.tag] = placed;
    }
    return level;
  }

  /** What has no place at the top level goes to the writer. Inside a message it is unknown to the server, and is dropped. */
  private readFields(level: Level, end: number, slots: number[]): void {
    const { reader } = this;
    while (reader.position() < end) {
      const start = reader.position();
      const tag = reader.tag(end);
      const field = level.byTag[tag];
      if (field !== undefined) this.readField(field, slots);
      else {
        readValue(reader, tag, end);
        const after = reader.position();
        reader.skipTo(start);
        const whole = reader.slice(after);
        if (level === this.top) this.writer.raw(whole);
      }
    }
  }

  private readField({ type, slot, bit, placed }: PlacedField, slots: number[]): void {
    const { reader } = this;
    slots[this.timeSlot + 1] += bit;
    if (type === SlotType.Message) this.readFields(placed, reader.length(), slots);
    else if (type === SlotType.Bool) slots[slot] = reader.bool() ? 1 : 0;
    else if (type === SlotType.Sint32) slots[slot] = reader.zigzag();
    else if (type === SlotType.Int32 || type === SlotType.Uint32) slots[slot] = reader.varint(false);
    else slots[slot] = reader.fixed32(false);
    if (type === SlotType.Fixed64) slots[slot + 1] = reader.fixed32(false);
  }

  private writeFields(level: Level, slots: number[]): void {
    const { writer } = this;
    const presence = slots[this.timeSlot + 1];
    for (const { tag, type, slot, bit, placed } of level.fields) {
      const value = slots[slot];
      const isZero = value === 0 && (type !== SlotType.Fixed64 || slots[slot + 1] === 0);
      if (bit === 0 ? isZero : Math.floor(presence / bit) % 2 === 0) continue;
      if (type === SlotType.Message) {
        const mark = writer.begin(tag);
        this.writeFields(placed, slots);
        writer.end(mark);
      } else if (type === SlotType.Sint32) writer.zigzag(tag, value);
      else if (type === SlotType.Fixed32 || type === SlotType.Fixed64) writer.fixed32(tag, value);
      else writer.varint(tag, type === SlotType.Uint32 && value < 0 ? value + TWO_TO_32 : value);
      if (type === SlotType.Fixed64) writer.fixed32(0, slots[slot + 1]);
    }
  }
}
