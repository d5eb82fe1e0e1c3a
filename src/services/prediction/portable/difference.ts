// Compares what a client has predicted with what the server has.

import type { ByteTools, Reader } from "../../../core/codec/adapter.js";
import { type Field, Kind, type MessageType } from "../../../core/codec/protocol.js";
import { type Dictionary, dictionary } from "../../../core/collections.js";
import { type Pose, TURN } from "../../../core/replica/format.js";
import { readValue } from "./protobuf.js";

/** All that a `Step` changes and that rolls back. */
export interface Frame<Bytes> extends Pose {
  /** How often the entity has teleported. */
  jumps: number;
  state: Bytes | undefined;
}

export interface Difference {
  /** As in `State.weapon.arrows` or `Position.X`. */
  readonly field: string;
  /** The client's and the server's, if the field is a number. */
  readonly values: [number, number] | undefined;
}

/** Hosts' libraries give sines that differ in the last digit. That is no reason to step inputs again. */
const TOLERANCE = 0.000001;

function differ(field: string, ours: number, theirs: number, tolerance: number): Difference | undefined {
  return ours === theirs || Math.abs(ours - theirs) <= tolerance
    ? undefined
    : { field, values: [ours, theirs] };
}

/** The shorter way round from one heading to another, in radians. */
export function angleBetween(from: number, to: number): number {
  return to - from - Math.floor((to - from) / TURN + 0.5) * TURN;
}

export class Comparer<Bytes> {
  private readonly reader: Reader<Bytes>;

  constructor(private readonly tools: ByteTools<Bytes>) {
    this.reader = tools.newReader();
  }

  /** The state comes first, since a position usually follows from it. Fields that `type` lacks do not count. */
  firstDifference(
    type: MessageType | undefined,
    ours: Frame<Bytes>,
    theirs: Frame<Bytes>,
  ): Difference | undefined {
    return (
      (type === undefined ? undefined : this.ofMessages("State", type.fields, ours.state, theirs.state)) ??
      differ("Position.X", ours.x, theirs.x, TOLERANCE) ??
      differ("Position.Y", ours.y, theirs.y, TOLERANCE) ??
      differ("Position.Z", ours.z, theirs.z, TOLERANCE) ??
      (Math.abs(angleBetween(ours.heading, theirs.heading)) > TOLERANCE
        ? differ("Heading", ours.heading, theirs.heading, 0)
        : undefined) ??
      differ("the number of teleports", ours.jumps, theirs.jumps, 0)
    );
  }

  private ofMessages(
    path: string,
    fields: Field[],
    ours: Bytes | undefined,
    theirs: Bytes | undefined,
  ): Difference | undefined {
    if (ours === undefined || theirs === undefined)
      return ours === theirs ? undefined : { field: path, values: undefined };
    if (this.tools.areEqual(ours, theirs)) return undefined;
    const ourValues = this.valuesByTag(ours);
    const theirValues = this.valuesByTag(theirs);
    for (const field of fields) {
      const difference = this.ofFields(
        `${path}.${field.name}`,
        field,
        ourValues[field.tag] ?? [],
        theirValues[field.tag] ?? [],
      );
      if (difference !== undefined) return difference;
    }
    return undefined;
  }

  private ofFields(path: string, field: Field, ours: Bytes[], theirs: Bytes[]): Difference | undefined {
    if (field.item === undefined) return this.ofValues(path, field, ours[0], theirs[0]);
    const whole = { field: path, values: undefined };
    if (ours.length !== theirs.length) return whole;
    if (field.key !== undefined) return this.hasSameEntries(field, ours, theirs) ? undefined : whole;
    for (let index = 0; index < ours.length; index++) {
      const item = field.kind === Kind.PackedList ? field : field.item;
      if (this.ofValues(path, item, ours[index], theirs[index]) !== undefined) return whole;
    }
    return undefined;
  }

  private ofValues(
    path: string,
    field: Field,
    ours: Bytes | undefined,
    theirs: Bytes | undefined,
  ): Difference | undefined {
    if (field.message !== undefined && field.item === undefined)
      return this.ofMessages(path, field.message.fields, ours, theirs);
    if (ours === theirs || (ours !== undefined && theirs !== undefined && this.tools.areEqual(ours, theirs)))
      return undefined;
    const ourNumber = this.numberOf(field, ours);
    const theirNumber = this.numberOf(field, theirs);
    if (ourNumber === undefined || theirNumber === undefined) return { field: path, values: undefined };
    const isInexact = field.kind === Kind.Float || field.kind === Kind.Double;
    return differ(path, ourNumber, theirNumber, isInexact ? TOLERANCE : 0);
  }

  /** Two hosts write a map's entries in different orders. */
  private hasSameEntries(map: Field, ours: Bytes[], theirs: Bytes[]): boolean {
    const fields = [map.key!, map.item!];
    const byKey = dictionary<string, Bytes[]>();
    for (const entry of theirs) {
      const key = this.keyOf(map, entry);
      byKey[key] ??= [];
      byKey[key].push(entry);
    }
    return ours.every((entry) =>
      (byKey[this.keyOf(map, entry)] ?? []).some(
        (other) => this.ofMessages("", fields, entry, other) === undefined,
      ),
    );
  }

  /** Keys that are not text may share a result. */
  private keyOf(map: Field, entry: Bytes): string {
    const key = this.valuesByTag(entry)[map.key!.tag];
    return key === undefined ? "" : this.tools.toText(key[0]);
  }

  private numberOf({ kind, explicit, unsigned }: Field, value: Bytes | undefined): number | undefined {
    const { reader } = this;
    if (value === undefined) return explicit || kind > Kind.Enum ? undefined : 0;
    reader.open(value);
    if (kind === Kind.Float) return reader.float();
    if (kind === Kind.Double) return reader.double();
    if (kind === Kind.Zigzag32) return reader.zigzag();
    return kind === Kind.Varint32 ? reader.varint(unsigned) : undefined;
  }

  private valuesByTag(message: Bytes): Dictionary<number, Bytes[]> {
    const { reader } = this;
    const values = dictionary<number, Bytes[]>();
    const end = reader.open(message);
    for (let tag = reader.tag(end); tag >= 0; tag = reader.tag(end)) {
      const list = values[tag] ?? [];
      list.push(readValue(reader, tag, end));
      values[tag] = list;
    }
    return values;
  }
}
