/**
 * A game's protocol as plain data. It travels to browsers as JSON and to native engines as a Lua
 * table, so it holds nothing but arrays, records, strings, finite numbers and booleans.
 */
export interface Schema {
  messages: MessageSchema[];
  enums: EnumSchema[];
  /** In ascending order of id. */
  ids: IdSchema[];
  /** The game's `MessageError`, with `E_SUCCESS`. */
  errors: NamedNumber[];
}

export interface IdSchema {
  /** From 1 to 2^31-1. */
  id: number;
  /** Its key in `MessageEnum`, such as `E_DEMO_REQ`. */
  constant: string;
  /** Its value in `MessageName`: the message's name without the package, or `bytes` for a raw one. */
  name: string;
  /** An index into `Schema.messages`. A raw message has none. */
  message?: number;
}

export interface MessageSchema {
  /** With its package and enclosing messages, and no leading dot. */
  name: string;
  /** In ascending order of number. */
  fields: FieldSchema[];
}

export interface EnumSchema {
  name: string;
  /** In order of declaration. Of several names for one number, the first is the one read. */
  values: NamedNumber[];
  /** A field of a closed enum holds none but the declared numbers. proto2's enums are closed. */
  closed?: true;
}

export interface NamedNumber {
  name: string;
  number: number;
}

export type ScalarName =
  | "int32"
  | "uint32"
  | "sint32"
  | "fixed32"
  | "sfixed32"
  | "int64"
  | "uint64"
  | "sint64"
  | "fixed64"
  | "sfixed64"
  | "float"
  | "double"
  | "bool"
  | "string"
  | "bytes";

/** `group` is a message between start and end tags: a proto2 group, or `DELIMITED` in editions. */
export type TypeName = ScalarName | "enum" | "message" | "group";

/**
 * `implicit` is a proto3 scalar, whose zero value is not sent. `optional` is every other single
 * field that may be absent: sub-messages and oneof members too.
 */
export type Label = "implicit" | "optional" | "required" | "list" | "map";

export interface FieldSchema {
  name: string;
  number: number;
  label: Label;
  /** For a map, the type of its values. */
  type: TypeName;
  /** An index into `Schema.enums` or `Schema.messages`, as `type` says. */
  ref?: number;
  /** The type of a map's keys. */
  key?: ScalarName;
  packed?: true;
  /** The name of its oneof. A proto3 `optional` field has none. */
  oneof?: string;
  /**
   * The declared default. A 64-bit integer is decimal text, bytes are hexadecimal text, an enum is
   * its number, a `float` is rounded to 32 bits, and the floats that JSON lacks are "inf", "-inf", "nan" and "-0".
   */
  default?: number | boolean | string;
}
