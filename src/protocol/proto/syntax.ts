import type { ScalarName } from "../../core/codec/schema.js";
import type { Place } from "../place.js";
import type { Token } from "./tokens.js";

/** A .proto file as written, with no name resolved. Nested declarations are listed flat. */
export interface ProtoFile {
  path: string;
  wellKnown: boolean;
  syntax: "proto2" | "proto3" | "editions";
  package: string;
  imports: Import[];
  messages: Message[];
  enums: Enum[];
  extensions: Extension[];
}

export interface Import {
  path: string;
  public: boolean;
  place: Place;
}

/** An option's value: a sign, then one token or several adjacent strings. */
export interface Constant {
  negative: boolean;
  tokens: [Token, ...Token[]];
  place: Place;
}

/** The options set on one declaration. Features that it leaves unset come from `outer`. */
export interface Options {
  own: Map<string, Constant>;
  outer?: Options;
}

/** Both ends are included. */
export interface Range {
  from: number;
  to: number;
}

export interface Reserved {
  numbers: Range[];
  names: Set<string>;
}

interface Declaration {
  /** With its enclosing messages, without the package. */
  name: string;
  file: ProtoFile;
  place: Place;
  options: Options;
  reserved: Reserved;
}

export interface Message extends Declaration {
  kind: "message";
  fields: Field[];
  oneofs: { name: string; place: Place }[];
  extensionRanges: Range[];
}

export interface Enum extends Declaration {
  kind: "enum";
  values: { name: string; number: number; place: Place }[];
}

export interface Field {
  name: string;
  number: number;
  label?: "optional" | "required" | "repeated";
  type: string;
  /** Set for a map, whose `type` is that of its values. */
  key?: string;
  group?: true;
  oneof?: string;
  options: Options;
  /** The message in which it is written, or "" at the top of a file. */
  scope: string;
  file: ProtoFile;
  place: Place;
}

export interface Extension {
  extendee: string;
  field: Field;
}

export const MAX_FIELD_NUMBER = 2 ** 29 - 1;
export const INT32: Range = { from: -(2 ** 31), to: 2 ** 31 - 1 };

const SCALARS: ReadonlySet<string> = new Set<ScalarName>([
  "int32",
  "uint32",
  "sint32",
  "fixed32",
  "sfixed32",
  "int64",
  "uint64",
  "sint64",
  "fixed64",
  "sfixed64",
  "float",
  "double",
  "bool",
  "string",
  "bytes",
]);

export function isScalar(type: string): type is ScalarName {
  return SCALARS.has(type);
}

export function within(range: Range, number: number): boolean {
  return number >= range.from && number <= range.to;
}

export function qualify(scope: string, name: string): string {
  return scope && name ? `${scope}.${name}` : scope || name;
}

export function fullName(type: Message | Enum): string {
  return qualify(type.file.package, type.name);
}
