// A release carries its protocol as data, which an older library misreads if the data has a part that is new to it.

import type {
  EnumSchema,
  FieldSchema,
  IdSchema,
  Label,
  MessageSchema,
  NamedNumber,
  Schema,
  TypeName,
} from "../../../core/codec/schema.js";

type Part =
  | keyof (Schema & IdSchema & MessageSchema & EnumSchema & FieldSchema & NamedNumber)
  | Label
  | TypeName;

type ReleasedPart =
  | ("messages" | "enums" | "ids" | "errors" | "id" | "constant" | "name" | "message" | "fields" | "values")
  | ("number" | "label" | "type" | "ref" | "key" | "packed" | "oneof" | "default")
  | ("implicit" | "optional" | "required" | "list" | "map")
  | `${"int" | "uint" | "sint" | "fixed" | "sfixed"}${32 | 64}`
  | ("float" | "double" | "bool" | "string" | "bytes" | "enum" | "group");

/**
 * The compiler asks for an entry here whenever `Schema` gains a key, a label or a type. A part is `needed` if a library
 * that does not know it would misread a message, and `optional` if such a library can ignore it.
 */
const NEW_PARTS: { [New in Exclude<Part, ReleasedPart>]: "needed" | "optional" } = { closed: "optional" };

export const PROTOCOL_FEATURES = Object.entries<string>(NEW_PARTS).flatMap(([part, need]) =>
  need === "needed" ? `protocol:${part}` : [],
);

/** Every key, label and type in a protocol, spelled as a feature. */
export function protocolParts(schema: Schema): Set<string> {
  const parts = new Set<string>();
  JSON.stringify(schema, (key, value: unknown) => {
    if (value !== undefined) parts.add(`protocol:${key}`);
    if (["label", "type", "key"].includes(key) && typeof value === "string") parts.add(`protocol:${value}`);
    return value;
  });
  return parts;
}
