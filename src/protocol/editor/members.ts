import type { FieldSchema, MessageSchema } from "../../core/codec/schema.js";
import type { Side } from "./type-names.js";

/** One key of a message's object or table. */
export interface Member {
  name: string;
  optional: boolean;
  type: string;
}

/** A message's fields, then a key for each oneof that holds the chosen field's name. */
export function membersOf(
  message: MessageSchema,
  side: Side,
  typeOf: (field: FieldSchema) => string,
): Member[] {
  const oneofs = new Set(message.fields.flatMap((field) => field.oneof ?? []));
  return [
    ...message.fields.map((field) => ({
      name: field.name,
      optional: side === "read" ? mayBeAbsent(field) : field.label !== "required",
      type: typeOf(field),
    })),
    ...[...oneofs].map((name) => ({
      name,
      optional: true,
      type: unionOfNames(message.fields.filter((field) => field.oneof === name)),
    })),
  ];
}

export function unionOfNames(items: { name: string }[]): string {
  return items.map(({ name }) => `"${name}"`).join(" | ");
}

function mayBeAbsent(field: FieldSchema): boolean {
  return field.label === "optional" && (field.oneof !== undefined || field.default === undefined);
}
