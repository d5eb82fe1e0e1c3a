import type { FieldSchema, Label, ScalarName, TypeName } from "../../core/codec/schema.js";
import { refuse } from "../place.js";
import { defaultOf } from "./defaults.js";
import type { Names } from "./names.js";
import { feature, option } from "./options.js";
import { type Enum, type Field, isScalar, MAX_FIELD_NUMBER, type Message } from "./syntax.js";

type FieldType = ScalarName | Message | Enum;

export interface ResolvedField {
  source: Field;
  /** Complete but for `ref`, which is the index that `target` will get. */
  schema: FieldSchema;
  target?: Message | Enum;
}

const UNPACKABLE: TypeName[] = ["string", "bytes", "message", "group"];

export function resolveField(field: Field, names: Names, role: "member" | "extension"): ResolvedField {
  checkNumber(field);
  checkLabel(field, role);
  const type = isScalar(field.type) ? field.type : names.resolve(field.type, field);
  const schema: FieldSchema = {
    name: field.name,
    number: field.number,
    label: labelOf(field, type, role),
    type: typeNameOf(field, type),
  };
  if (field.key) schema.key = keyOf(field, field.key);
  if (isPacked(field, schema)) schema.packed = true;
  if (field.oneof) schema.oneof = field.oneof;
  const declared = declaredDefault(field, type, schema.label);
  if (declared !== undefined) schema.default = declared;
  if (typeof type === "string") return { source: field, schema };
  if (type.kind === "enum") checkZeroValue(field, type, schema.label);
  return { source: field, schema, target: type };
}

function isMessage(type: FieldType): type is Message {
  return typeof type !== "string" && type.kind === "message";
}

function checkNumber({ name, number, place }: Field): void {
  if (number < 1 || number > MAX_FIELD_NUMBER) {
    refuse(place, `${name} has the number ${number}; use one from 1 to ${MAX_FIELD_NUMBER}`);
  }
  if (number >= 19000 && number <= 19999) {
    refuse(
      place,
      `${name} has the number ${number}; protobuf keeps 19000 to 19999 for itself, so use another`,
    );
  }
}

function checkLabel(field: Field, role: "member" | "extension"): void {
  const { name, label, key, oneof, place } = field;
  const { syntax } = field.file;
  if (field.group && syntax !== "proto2") refuse(place, "only proto2 has groups; declare a message");
  if (oneof && (key || label === "repeated")) {
    refuse(place, `a oneof cannot hold a list or a map; wrap ${name} in a message`);
  }
  if (key && role === "extension") refuse(place, `an extension cannot be a map; wrap ${name} in a message`);
  if (label && (key || oneof)) {
    refuse(place, `${key ? "a map" : "a oneof's field"} takes no label; remove "${label}"`);
  }
  if (!label && !key && !oneof && syntax === "proto2") {
    refuse(
      place,
      `${name} needs optional, required or repeated, unless the file starts with syntax = "proto3";`,
    );
  }
  if (label === "required" && syntax === "proto3") refuse(place, 'proto3 has no "required"; remove it');
  if (label && label !== "repeated" && syntax === "editions") {
    refuse(place, `editions have no "${label}"; remove it and set features.field_presence`);
  }
}

function labelOf(field: Field, type: FieldType, role: "member" | "extension"): Label {
  const label = inferLabel(field, type, role);
  const stated = option(field.options, "features.field_presence");
  const wanted = stated === "IMPLICIT" ? "implicit" : stated === "EXPLICIT" ? "optional" : "required";
  if (stated && label !== wanted) {
    refuse(field.place, `the presence of ${field.name} cannot be ${stated}; remove features.field_presence`);
  }
  if (label === "required" && role === "extension") {
    refuse(field.place, `an extension cannot be required; make ${field.name} optional`);
  }
  return label;
}

function inferLabel(field: Field, type: FieldType, role: "member" | "extension"): Label {
  if (field.key) return "map";
  if (field.label) return field.label === "repeated" ? "list" : field.label;
  if (field.oneof || role === "extension") return "optional";
  const presence = feature(field, "field_presence");
  if (presence === "LEGACY_REQUIRED") return "required";
  return presence === "IMPLICIT" && !isMessage(type) ? "implicit" : "optional";
}

function typeNameOf(field: Field, type: FieldType): TypeName {
  if (typeof type === "string") return type;
  if (type.kind === "enum") return "enum";
  const delimited = field.group || (!field.key && feature(field, "message_encoding") === "DELIMITED");
  return delimited ? "group" : "message";
}

function keyOf(field: Field, key: string): ScalarName {
  if (isScalar(key) && key !== "float" && key !== "double" && key !== "bytes") return key;
  refuse(field.place, `a map's keys cannot be ${key}; use an integer type, bool or string`);
}

function isPacked(field: Field, { label, type }: FieldSchema): boolean {
  const packable = label === "list" && !UNPACKABLE.includes(type);
  const stated = option(field.options, "packed");
  if (stated === "true" && !packable) {
    refuse(field.place, "only a list of numbers, bools or enums can be packed; remove the option");
  }
  return packable && (stated ? stated === "true" : feature(field, "repeated_field_encoding") === "PACKED");
}

function declaredDefault(field: Field, type: FieldType, label: Label): FieldSchema["default"] {
  const value = field.options.own.get("default");
  if (!value) return undefined;
  if (field.file.syntax === "proto3") refuse(value.place, "proto3 has no declared defaults; remove it");
  if (label === "implicit")
    refuse(value.place, "with implicit presence the default is zero; remove this one");
  if (label === "list" || label === "map" || isMessage(type)) {
    refuse(value.place, "a list, a map or a message cannot have a default; remove it");
  }
  return defaultOf(value, type);
}

/** Implicit fields and map entries leave a zero off the wire, and readers fill in the first value. */
function checkZeroValue(field: Field, type: Enum, label: Label): void {
  if ((label === "implicit" || label === "map") && type.values[0].number !== 0) {
    refuse(field.place, `${field.name} needs an enum whose first value is 0; add one to ${type.name}`);
  }
}
