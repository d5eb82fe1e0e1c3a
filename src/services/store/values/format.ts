import { type MessageType, Protocol } from "../../../core/codec/protocol.js";
import type { FieldSchema } from "../../../core/codec/schema.js";
import type { Stored } from "../document.js";
import { readJson } from "./read-json.js";
import { mergeShapes, type Shape } from "./shape.js";
import { UNKNOWN_FIELDS } from "./unknown-fields.js";
import { jsonWriter, type JsonWriter } from "./write-json.js";

/** A document as it crosses a room's boundary. It is plain data, and decoding it needs no database. */
export interface Encoded {
  bytes: Uint8Array;
  migration: number;
  /** The collection's entry in the catalog, if the document has migrations to go through. */
  catalogEntry?: string;
}

/** A version of a document, as a process holds it. */
export interface Entry {
  readonly stored: Stored;
  /** This process has written it, and the database has yet to confirm that. */
  isPending: boolean;
  /** The same document as protobuf, once it has been read or written in that format. */
  format: Format | undefined;
  bytes: Uint8Array | undefined;
}

const UNKNOWN_FIELD: FieldSchema = { name: UNKNOWN_FIELDS, number: 1, label: "optional", type: "string" };

/** The bytes never leave the process, so the fields are numbered afresh, and each kind of field has one encoding. */
function link({ messages, enums }: Shape, isLenient: boolean): MessageType {
  const simplify = (field: FieldSchema, index: number): FieldSchema => ({
    ...field,
    number: index + 2,
    type: field.type === "group" ? "message" : field.type,
    packed: ["string", "bytes", "message", "group"].includes(field.type) ? undefined : true,
  });
  return new Protocol({
    messages: messages.map(({ name, fields }) => ({
      name,
      fields: [...(isLenient ? [UNKNOWN_FIELD] : []), ...fields.map(simplify)],
    })),
    enums: isLenient ? enums.map((type) => ({ ...type, closed: undefined })) : enums,
    ids: [],
    errors: [],
  }).messageType(0);
}

const formats = new WeakMap<MessageType, Format>();

/** Converts the documents of one shape between the JSON that is stored and the protobuf that the codec takes. */
export class Format {
  readonly strictType: MessageType;
  /** It also carries what another version of the game has stored: unknown fields, and any number in a closed enum. */
  readonly lenientType: MessageType;
  readonly toJson: JsonWriter;

  constructor(readonly shape: Shape) {
    this.strictType = link(shape, false);
    this.lenientType = link(shape, true);
    this.toJson = jsonWriter(this.lenientType);
  }

  static of({ schema }: Protocol, type: MessageType): Format {
    if (!formats.has(type)) {
      const root = schema.messages.findIndex(({ name }) => name === type.name);
      formats.set(type, new Format(mergeShapes(undefined, schema, root).shape));
    }
    return formats.get(type)!;
  }

  /** Throws an `InputError` if the JSON does not fit the shape. */
  fromJson(json: string): Uint8Array {
    return readJson(this.strictType, this.lenientType, json);
  }
}
