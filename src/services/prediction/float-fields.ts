// A room's state keeps the number that a script gives to a `float` field, but a client gets that number rounded. So
// a predicted entity's floats are rounded before each step, or the two ends would step from different numbers.

import { type Field, Kind, type MessageType } from "../../core/codec/protocol.js";

/** A field that is a `float`, or a message that leads to one. */
interface FloatField {
  readonly name: string;
  readonly isRepeated: boolean;
  /** The full name of a message's type. */
  readonly type: string | undefined;
}

/** Types are named, and not nested, because a type may hold itself and this must reach Lua as plain data. */
export interface FloatFields {
  readonly root: string;
  readonly byType: Record<string, FloatField[]>;
}

const itemOf = (field: Field): Field => field.item ?? field;

function typesWithin(root: MessageType): Set<MessageType> {
  const types = new Set([root]);
  for (const type of types)
    for (const { message } of type.fields.map(itemOf)) if (message !== undefined) types.add(message);
  return types;
}

function leadsToFloat(field: Field): boolean {
  const { kind, message } = itemOf(field);
  if (message === undefined) return kind === Kind.Float;
  return [...typesWithin(message)].some(({ fields }) =>
    fields.some((each) => itemOf(each).kind === Kind.Float),
  );
}

function fieldsOf(type: MessageType): FloatField[] {
  return type.fields.filter(leadsToFloat).map((field) => ({
    name: field.name,
    isRepeated: field.item !== undefined,
    type: itemOf(field).message?.name,
  }));
}

const known = new WeakMap<MessageType, FloatFields | undefined>();

/** Undefined if the type has no floats. */
export function floatFieldsOf(root: MessageType): FloatFields | undefined {
  if (!known.has(root)) {
    const byType = Object.fromEntries([...typesWithin(root)].map((type) => [type.name, fieldsOf(type)]));
    known.set(root, byType[root.name].length > 0 ? { root: root.name, byType } : undefined);
  }
  return known.get(root);
}

/** For a TypeScript room. lua/room.lua does the same. */
export function roundFloats(
  message: Record<string, unknown>,
  floats: FloatFields,
  messageType = floats.root,
): void {
  for (const { name, isRepeated, type } of floats.byType[messageType]) {
    const value = message[name];
    if (!isRepeated) round(value, floats, type, (rounded) => (message[name] = rounded));
    else if (value instanceof Map)
      for (const [key, item] of value) round(item, floats, type, (rounded) => value.set(key, rounded));
    else if (Array.isArray(value))
      value.forEach((item, index) => round(item, floats, type, (rounded) => (value[index] = rounded)));
  }
}

function round(
  value: unknown,
  floats: FloatFields,
  type: string | undefined,
  assign: (rounded: number) => void,
): void {
  if (typeof value === "number" && Math.fround(value) !== value) assign(Math.fround(value));
  else if (type !== undefined && value !== undefined)
    roundFloats(value as Record<string, unknown>, floats, type);
}
