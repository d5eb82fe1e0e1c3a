import { type Dictionary, dictionary } from "../collections.js";
import { INT32_MAX, INT32_MIN } from "../settings.js";
import type { EnumSchema, FieldSchema, MessageSchema, Schema, TypeName } from "./schema.js";

/** Which of the codec's routines handles a field. */
export const enum Kind {
  Varint32,
  Zigzag32,
  Fixed32,
  Varint64,
  Zigzag64,
  Fixed64,
  Float,
  Double,
  Bool,
  Enum,
  String,
  Bytes,
  Message,
  Group,
  List,
  PackedList,
  Map,
}

export const enum WireType {
  Varint = 0,
  Fixed64 = 1,
  Delimited = 2,
  StartGroup = 3,
  EndGroup = 4,
  Fixed32 = 5,
}

export interface EnumType {
  readonly name: string;
  readonly isClosed: boolean;
  readonly names: string[];
  readonly nameOf: Dictionary<number, string>;
  readonly numberOf: Dictionary<string, number>;
}

export interface Oneof {
  readonly name: string;
  readonly members: string[];
}

/** A field, or the items, keys or values of one. All have every property, so that they share a shape. */
export interface Field {
  name: string;
  index: number;
  /** The index of the next field that the decoder must fill in, or report as missing, when it is absent. */
  nextToFill: number;
  kind: Kind;
  typeName: TypeName;
  /** 0 for the items of a packed list. */
  tag: number;
  /** Whether a zero value is written. */
  explicit: boolean;
  required: boolean;
  unsigned: boolean;
  min: number;
  max: number;
  declaredDefault: FieldSchema["default"];
  oneof: Oneof | undefined;
  message: MessageType | undefined;
  enum: EnumType | undefined;
  /** Whether this is one value of a closed enum, as opposed to a list or a map of them. */
  isClosedEnum: boolean;
  /** A list's items, or a map's values. */
  item: Field | undefined;
  key: Field | undefined;
}

export interface MessageType {
  readonly name: string;
  readonly fields: Field[];
  readonly oneofs: Oneof[];
  readonly required: Field[];
  /** The fields that read as a declared default when they are absent. */
  readonly defaulted: Field[];
  /** What it costs a `DecodeBudget` to fill in an empty message. */
  fillWork: number;
  readonly byTag: Dictionary<number, Field>;
  /** The names of its fields and oneofs: every key that a message may have. */
  readonly keys: string[];
  readonly isKey: Dictionary<string, true>;
  /** Set only for a type that is mostly oneofs. Its messages have few of its fields, so the encoder goes by a message's keys. */
  byName: Dictionary<string, Field> | undefined;
}

/** A message id, and what it carries. */
export interface Route {
  readonly id: number;
  readonly constant: string;
  /** Undefined for a raw message. */
  readonly type: MessageType | undefined;
}

/** What the managers need of a protocol. A host that reloads passes an object that forwards to its newest protocol. */
export interface Routes {
  route(id: number): Route | undefined;
}

const TYPES: Record<TypeName, { kind: Kind; wire: WireType; unsigned?: true }> = {
  int32: { kind: Kind.Varint32, wire: WireType.Varint },
  uint32: { kind: Kind.Varint32, wire: WireType.Varint, unsigned: true },
  sint32: { kind: Kind.Zigzag32, wire: WireType.Varint },
  fixed32: { kind: Kind.Fixed32, wire: WireType.Fixed32, unsigned: true },
  sfixed32: { kind: Kind.Fixed32, wire: WireType.Fixed32 },
  int64: { kind: Kind.Varint64, wire: WireType.Varint },
  uint64: { kind: Kind.Varint64, wire: WireType.Varint, unsigned: true },
  sint64: { kind: Kind.Zigzag64, wire: WireType.Varint },
  fixed64: { kind: Kind.Fixed64, wire: WireType.Fixed64, unsigned: true },
  sfixed64: { kind: Kind.Fixed64, wire: WireType.Fixed64 },
  float: { kind: Kind.Float, wire: WireType.Fixed32 },
  double: { kind: Kind.Double, wire: WireType.Fixed64 },
  bool: { kind: Kind.Bool, wire: WireType.Varint },
  enum: { kind: Kind.Enum, wire: WireType.Varint },
  string: { kind: Kind.String, wire: WireType.Delimited },
  bytes: { kind: Kind.Bytes, wire: WireType.Delimited },
  message: { kind: Kind.Message, wire: WireType.Delimited },
  group: { kind: Kind.Group, wire: WireType.StartGroup },
};

/** A schema, linked for the codec. A type is linked on first use: most games use a small part of theirs. */
export class Protocol implements Routes {
  private readonly positions = dictionary<number, number>();
  private readonly routes = dictionary<number, Route>();
  private readonly messages = dictionary<number, MessageType>();
  private readonly indices = dictionary<string, number>();
  private readonly enums = dictionary<number, EnumType>();
  private readonly unlinked: { type: MessageType; schema: MessageSchema }[] = [];

  constructor(readonly schema: Schema) {
    for (let index = 0; index < schema.ids.length; index++) this.positions[schema.ids[index].id] = index;
  }

  route(id: number): Route | undefined {
    const known = this.routes[id];
    if (known !== undefined) return known;
    const position = this.positions[id];
    if (position === undefined) return undefined;
    const entry = this.schema.ids[position];
    const type = entry.message === undefined ? undefined : this.messageType(entry.message);
    const route = { id: entry.id, constant: entry.constant, type };
    this.routes[id] = route;
    return route;
  }

  /** By its full name. */
  messageNamed(name: string): MessageType | undefined {
    const index = this.indices[name] ?? this.schema.messages.findIndex((message) => message.name === name);
    if (index < 0) return undefined;
    this.indices[name] = index;
    return this.messageType(index);
  }

  messageType(index: number): MessageType {
    const type = this.declare(index);
    // This uses a work list and not recursion, since a chain of types can be longer than the stack is deep.
    for (let next = this.unlinked.pop(); next !== undefined; next = this.unlinked.pop()) {
      for (const field of next.schema.fields) this.addField(next.type, field);
      chainFieldsToFill(next.type);
      indexByName(next.type);
    }
    return type;
  }

  private declare(index: number): MessageType {
    const known = this.messages[index];
    if (known !== undefined) return known;
    const schema = this.schema.messages[index];
    const type: MessageType = {
      name: schema.name,
      fields: [],
      oneofs: [],
      required: [],
      defaulted: [],
      fillWork: 0,
      byTag: dictionary(),
      keys: [],
      isKey: dictionary(),
      byName: undefined,
    };
    this.messages[index] = type;
    this.unlinked.push({ type, schema });
    return type;
  }

  private addField(type: MessageType, schema: FieldSchema): void {
    const field = this.newField(schema, schema.type, schema.number);
    const delimitedTag = schema.number * 8 + WireType.Delimited;
    field.index = type.fields.length;
    field.explicit = schema.label !== "implicit";
    field.required = schema.label === "required";
    if (schema.label === "map") {
      field.kind = Kind.Map;
      field.tag = delimitedTag;
      field.key = this.newField(schema, schema.key!, 1);
      field.item = this.newField(schema, schema.type, 2);
    } else if (schema.label === "list") {
      // A list of numbers is read in both forms, whichever the schema declares.
      if (field.kind < Kind.String) type.byTag[delimitedTag] = field;
      type.byTag[field.tag] = field;
      field.item = this.newField(schema, schema.type, schema.number);
      field.kind = Kind.List;
      if (schema.packed === true) {
        field.kind = Kind.PackedList;
        field.tag = delimitedTag;
        field.item.tag = 0;
      }
    }
    if (schema.oneof !== undefined) field.oneof = joinOneof(type, schema.oneof, schema.name);
    if (field.item !== undefined) field.isClosedEnum = false;
    if (field.required) type.required.push(field);
    else if (schema.default !== undefined && schema.oneof === undefined) type.defaulted.push(field);
    type.byTag[field.tag] = field;
    type.fields.push(field);
    addKey(type, field.name);
  }

  private newField(schema: FieldSchema, typeName: TypeName, number: number): Field {
    const { kind, wire } = TYPES[typeName];
    const unsigned = TYPES[typeName].unsigned === true;
    return {
      name: schema.name,
      index: 0,
      nextToFill: 0,
      kind,
      typeName,
      tag: number * 8 + wire,
      explicit: true,
      required: false,
      unsigned,
      min: unsigned ? 0 : INT32_MIN,
      max: unsigned ? 4294967295 : INT32_MAX,
      declaredDefault: schema.default,
      oneof: undefined,
      message: kind === Kind.Message || kind === Kind.Group ? this.declare(schema.ref!) : undefined,
      enum: kind === Kind.Enum ? this.enumType(schema.ref!) : undefined,
      isClosedEnum: kind === Kind.Enum && this.enumType(schema.ref!).isClosed,
      item: undefined,
      key: undefined,
    };
  }

  private enumType(index: number): EnumType {
    const type = this.enums[index] ?? linkEnum(this.schema.enums[index]);
    this.enums[index] = type;
    return type;
  }
}

/** Making an empty list or map is as much work as storing this many numbers. */
const CONTAINER_WORK = 3;
/** Hosts are about half as fast at building a message with more fields than this. */
const MOST_NARROW_FIELDS = 16;

/** Sets `nextToFill` and `fillWork`. The decoder then spends no time on fields that stay unset when they are absent. */
function chainFieldsToFill(type: MessageType): void {
  const fields = type.fields;
  let nextToFill = fields.length;
  let scalars = 0;
  let containers = 0;
  for (let index = fields.length - 1; index >= 0; index--) {
    const field = fields[index];
    field.nextToFill = nextToFill;
    if (field.item === undefined && field.explicit && !field.required) continue;
    nextToFill = index;
    if (field.item === undefined) scalars++;
    else containers++;
  }
  type.fillWork =
    (scalars + containers * CONTAINER_WORK) * (scalars + containers > MOST_NARROW_FIELDS ? 2 : 1);
}

/** Reading a message's keys costs about as much as asking it for this many fields. */
const COST_OF_KEYS = 16;

/** Sets `byName`, with which the encoder spends no time on a oneof's absent members. */
function indexByName(type: MessageType): void {
  const fields = type.fields;
  const mostPresent = fields.filter((field) => field.oneof === undefined).length + type.oneofs.length;
  if (type.required.length > 0 || fields.length < 2 * mostPresent + COST_OF_KEYS) return;
  type.byName = dictionary();
  for (const field of fields) type.byName[field.name] = field;
}

function addKey(type: MessageType, key: string): void {
  type.keys.push(key);
  type.isKey[key] = true;
}

function joinOneof(type: MessageType, name: string, member: string): Oneof {
  let oneof = type.oneofs.find((candidate) => candidate.name === name);
  if (oneof === undefined) {
    oneof = { name, members: [] };
    type.oneofs.push(oneof);
    addKey(type, name);
  }
  oneof.members.push(member);
  return oneof;
}

function linkEnum(schema: EnumSchema): EnumType {
  const type: EnumType = {
    name: schema.name,
    isClosed: schema.closed === true,
    names: [],
    nameOf: dictionary(),
    numberOf: dictionary(),
  };
  for (const value of schema.values) {
    type.names.push(value.name);
    type.numberOf[value.name] = value.number;
    if (type.nameOf[value.number] === undefined) type.nameOf[value.number] = value.name;
  }
  return type;
}
