// Messages as the JavaScript adapter holds them, to and from @bufbuild/protobuf.

import { type DescField, type DescMessage, fromBinary, toBinary } from "@bufbuild/protobuf";
import { reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect";
import { FeatureSet_FieldPresence as Presence } from "@bufbuild/protobuf/wkt";
import { descriptor } from "./protos.js";

export type Message = Record<string, unknown>;

function toItem(field: DescField, value: unknown): unknown {
  if (field.message) return toOracle(field.message, value as Message);
  return field.enum?.values.find(({ name }) => name === value)?.number ?? value;
}

function toOracle(type: DescMessage, message: Message): ReflectMessage {
  const result = reflect(type);
  for (const field of type.fields.filter(({ name }) => Object.hasOwn(message, name))) {
    const value = message[field.name];
    if (field.fieldKind === "list") {
      for (const item of value as unknown[]) result.get(field).add(toItem(field, item));
    } else if (field.fieldKind === "map") {
      for (const [key, item] of value as Map<unknown, unknown>)
        result.get(field).set(key, toItem(field, item));
    } else result.set(field, toItem(field, value));
  }
  return result;
}

function fromItem(field: DescField, value: unknown): unknown {
  if (field.message) return fromOracle(value as ReflectMessage);
  if (value instanceof Uint8Array) return new Uint8Array(value);
  return field.enum?.values.find(({ number }) => number === value)?.name ?? value;
}

function fromOracle(message: ReflectMessage): Message {
  const result: Message = {};
  for (const field of message.fields) {
    if (field.fieldKind === "list") {
      result[field.name] = [...message.get(field)].map((item) => fromItem(field, item));
    } else if (field.fieldKind === "map") {
      result[field.name] = new Map(
        [...message.get(field)].map(([key, item]) => [key, fromItem(field, item)]),
      );
    } else if (message.isSet(field) || field.presence === Presence.IMPLICIT) {
      result[field.name] = fromItem(field, message.get(field));
      if (field.oneof) result[field.oneof.name] = field.name;
    }
  }
  return result;
}

export function oracleEncode(name: string, message: Message): Uint8Array {
  return toBinary(descriptor(name), toOracle(descriptor(name), message).message);
}

export function oracleDecode(name: string, bytes: Uint8Array): Message {
  return fromOracle(reflect(descriptor(name), fromBinary(descriptor(name), bytes)));
}
