// The JSON that is stored, to protobuf. A value that does not fit its field is left as it is, for the codec to report.

import { createCodec, NO_LIMITS } from "../../../core/codec/codec.js";
import { type Field, Kind, type MessageType } from "../../../core/codec/protocol.js";
import { InputError } from "../../../core/js/input-error.js";
import { objectAdapter } from "../../../core/js/object-adapter.js";
import { UNKNOWN_FIELDS } from "./unknown-fields.js";

type Members = Record<string, unknown>;

const INTEGER = /^-?\d+$/;
const SPECIAL_FLOAT = /^(NaN|-?Infinity|-0)$/;

const codec = createCodec(objectAdapter, "error", () => undefined);
const fieldsByName = new WeakMap<MessageType, Map<string, Field>>();

/** Whether the document has a number that its closed enum lacks. */
let needsLeniency = false;

function isObject(value: unknown): value is Members {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function convertKey({ kind }: Field, text: string): unknown {
  if (kind === Kind.Bool) return text === "true" || (text !== "false" && text);
  if (kind === Kind.String || !INTEGER.test(text)) return text;
  return kind <= Kind.Fixed32 ? Number(text) : BigInt(text);
}

function convert(field: Field, value: unknown): unknown {
  const { kind, item } = field;
  if (typeof value === "number") {
    needsLeniency ||= field.isClosedEnum && field.enum!.nameOf[value] === undefined;
    return value;
  }
  if (typeof value === "string") {
    if (kind === Kind.Bytes) return Buffer.from(value, "base64");
    if (kind === Kind.Float || kind === Kind.Double) return SPECIAL_FLOAT.test(value) ? Number(value) : value;
    return kind >= Kind.Varint64 && kind <= Kind.Fixed64 && INTEGER.test(value) ? BigInt(value) : value;
  }
  if (Array.isArray(value)) return item === undefined ? value : value.map((each) => convert(item, each));
  if (!isObject(value)) return value;
  if (kind !== Kind.Map) return kind === Kind.Message ? convertMessage(field.message!, value) : value;
  return new Map(Object.keys(value).map((key) => [convertKey(field.key!, key), convert(item!, value[key])]));
}

function convertMessage(type: MessageType, message: Members): Members {
  if (!fieldsByName.has(type))
    fieldsByName.set(type, new Map(type.fields.map((field) => [field.name, field])));
  const fields = fieldsByName.get(type)!;
  let unknown: [string, unknown][] | undefined;
  let chosen: Map<string, string> | undefined;
  for (const name of Object.keys(message)) {
    const field = fields.get(name);
    if (field === undefined) {
      (unknown ??= []).push([name, message[name]]);
      message[name] = undefined;
      continue;
    }
    message[name] = convert(field, message[name]);
    if (field.oneof === undefined) continue;
    // Of a oneof's members the last one counts, as in protobuf.
    const earlier = chosen?.get(field.oneof.name);
    if (earlier !== undefined) message[earlier] = undefined;
    (chosen ??= new Map()).set(field.oneof.name, name);
  }
  if (unknown !== undefined)
    message[UNKNOWN_FIELDS] = `${type.name} ${JSON.stringify(Object.fromEntries(unknown))}`;
  return message;
}

export function readJson(strictType: MessageType, lenientType: MessageType, json: string): Uint8Array {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    throw new InputError((error as Error).message);
  }
  needsLeniency = false;
  // An attachment, even an empty one, makes the room encode with the lenient types.
  if (isObject(value) && convertMessage(strictType, value) && needsLeniency)
    value[UNKNOWN_FIELDS] ??= `${strictType.name} {}`;
  const bytes = codec.encode(lenientType, value, NO_LIMITS);
  if (bytes === undefined) throw new InputError(codec.encodeFault().describe(strictType.name));
  // The encoder's result is a part of a larger buffer, which a cached document must not keep alive.
  return bytes.slice();
}
