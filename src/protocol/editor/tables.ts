import type { FieldSchema, Schema } from "../../core/codec/schema.js";

/** A design table, as editors are told of it. */
export interface TableType {
  name: string;
  /** An index into `Schema.messages`. */
  message: number;
  /** Without one, rows are found by their position. */
  key: FieldSchema | undefined;
}

export function tableType(schema: Schema, name: string, type: string, keyField: string): TableType {
  const message = schema.messages.findIndex((each) => each.name === type);
  return { name, message, key: schema.messages[message].fields.find((field) => field.name === keyField) };
}
