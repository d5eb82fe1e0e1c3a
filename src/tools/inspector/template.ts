import { type Field, Kind, type MessageType } from "../../core/codec/protocol.js";

/** Deeper sub-messages are left out, since types may contain themselves. */
const DEEPEST = 2;
const MOST_CHOICES = 8;

/** A message to fill in, in the form's notation, with each field's type as a comment. It can be sent as it is. */
export function templateOf(type: MessageType | undefined, depth = 0): string {
  if (type === undefined) return '"" // bytes, such as "00 ff"';
  const lines = type.fields.map((field) => {
    const isLeftOut =
      (field.oneof !== undefined && field.oneof.members[0] !== field.name) ||
      (field.message !== undefined && field.item === undefined && !field.required && depth >= DEEPEST);
    const value = isLeftOut && field.message !== undefined ? "{}" : blank(field, depth);
    return `${isLeftOut ? "// " : ""}"${field.name}": ${value}, // ${typeOf(field)}`;
  });
  return lines.length === 0 ? "{}" : `{\n  ${lines.join("\n").replaceAll("\n", "\n  ")}\n}`;
}

function blank(field: Field, depth: number): string {
  if (field.kind === Kind.Map) return "{}";
  if (field.item !== undefined) return "[]";
  if (field.message !== undefined) return depth > DEEPEST ? "{}" : templateOf(field.message, depth + 1);
  if (field.enum !== undefined) return `"${field.enum.names[0]}"`;
  if (field.kind === Kind.String || field.kind === Kind.Bytes) return '""';
  return field.kind === Kind.Bool ? "false" : "0";
}

function typeOf(field: Field): string {
  if (field.kind === Kind.Map) return `map of ${typeOf(field.key!)} to ${typeOf(field.item!)}`;
  if (field.item !== undefined) return `list of ${typeOf(field.item)}`;
  const names = field.enum?.names;
  const choices =
    names && names.slice(0, MOST_CHOICES).join(" | ") + (names.length > MOST_CHOICES ? " | …" : "");
  const name =
    choices ?? field.message?.name ?? (field.kind === Kind.Bytes ? "bytes in hex" : field.typeName);
  return field.oneof === undefined ? name : `${name}, oneof ${field.oneof.name}`;
}
