// A room's state keeps the number that a script gives to a `float` field, but a client gets that number rounded. So
// a predicted entity's floats are rounded before each step, or the two ends would step from different numbers.

import { Kind, type MessageType } from "../../core/codec/protocol.js";

/** A field that is a `float`, or a message with such fields. */
export interface FloatField {
  readonly name: string;
  readonly isRepeated: boolean;
  readonly fields: FloatField[] | undefined;
}

const known = new WeakMap<MessageType, FloatField[] | undefined>();

/** Undefined if the type has no floats. A message inside one of its own type is not looked into. */
export function floatFieldsOf(type: MessageType): FloatField[] | undefined {
  if (known.has(type)) return known.get(type);
  known.set(type, undefined);
  const found = type.fields.flatMap((field) => {
    const { kind, message } = field.item ?? field;
    const fields = message && floatFieldsOf(message);
    return kind === Kind.Float || fields !== undefined
      ? { name: field.name, isRepeated: field.item !== undefined, fields }
      : [];
  });
  if (found.length > 0) known.set(type, found);
  return known.get(type);
}

/** For a TypeScript room. lua/room.lua does the same. */
export function roundFloats(message: Record<string, unknown>, floats: FloatField[]): void {
  for (const { name, isRepeated, fields } of floats) {
    const value = message[name];
    if (!isRepeated) round(value, fields, (rounded) => (message[name] = rounded));
    else if (value instanceof Map)
      for (const [key, item] of value) round(item, fields, (rounded) => value.set(key, rounded));
    else if (Array.isArray(value))
      value.forEach((item, index) => round(item, fields, (rounded) => (value[index] = rounded)));
  }
}

function round(value: unknown, fields: FloatField[] | undefined, assign: (rounded: number) => void): void {
  if (typeof value === "number" && Math.fround(value) !== value) assign(Math.fround(value));
  else if (fields !== undefined && value !== undefined) roundFloats(value as Record<string, unknown>, fields);
}
