import { type Field, Kind, type MessageType } from "../../core/codec/protocol.js";

/** The largest finite float. */
const FLOAT_MAX = 3.4028234663852886e38;

const singleFieldTypes = new WeakMap<Field | MessageType, MessageType>();

/**
 * A message type with only one of its fields, so that the codec checks or encodes that field alone.
 * Without a field, every key is an unknown one.
 */
export function withOnlyField(type: MessageType, field: Field | undefined): MessageType {
  let single = singleFieldTypes.get(field ?? type);
  if (single === undefined) {
    const fields = field === undefined ? [] : [{ ...field, index: 0, nextToFill: 1, oneof: undefined }];
    single = {
      ...type,
      fields,
      oneofs: [],
      required: fields.filter(({ required }) => required),
      defaulted: type.defaulted.includes(field!) ? fields : [],
      byTag: Object.fromEntries(fields.map((only) => [only.tag, only])),
      byName: undefined,
    };
    singleFieldTypes.set(field ?? type, single);
  }
  return single;
}

/** A value that selects a oneof's member. */
export function zeroOf(field: Field): unknown {
  if (field.message !== undefined) return {};
  if (field.enum !== undefined) return field.enum.names[0];
  if (field.kind === Kind.Bytes) return new Uint8Array();
  return field.kind === Kind.String ? "" : field.kind === Kind.Bool ? false : 0;
}

function containerKind(key: Field | undefined): string {
  if (key === undefined) return "list";
  return key.kind === Kind.String || key.kind === Kind.Bool ? "map" : "integerMap";
}

/** Numbers the message types that a room's Lua uses. A type keeps its number, and its meaning, through a reload. */
export class StateTypes {
  private readonly types: MessageType[] = [];
  private readonly ids = new Map<MessageType, number>();

  idOf(type: MessageType): number {
    if (!this.ids.has(type)) this.ids.set(type, this.types.push(type) - 1);
    return this.ids.get(type)!;
  }

  withId(id: number): MessageType {
    return this.types[id];
  }

  /** Returns a `tidewire.StateType` of lua/state_types.lua. */
  describe(id: number): object {
    const { name, fields, oneofs } = this.types[id];
    const described = fields.map((field) => {
      const { item, key, index, oneof } = field;
      const contents =
        item === undefined
          ? this.describeValues(field)
          : {
              kind: containerKind(key),
              item: this.describeValues(item),
              key: key && this.describeValues(key),
            };
      return [field.name, { ...contents, id, index, name: field.name, oneof: oneof?.name }] as const;
    });
    const zeros = oneofs.map((oneof) => {
      const members = fields.filter((field) => field.oneof === oneof);
      return [oneof.name, new Map(members.map((member) => [member.name, zeroOf(member)]))] as const;
    });
    return { kind: "message", id, name, fields: new Map(described), oneofs: new Map(zeros) };
  }

  /** The values that the codec is sure to accept, and to decode as they are. */
  private describeValues({ kind, message, enum: enumType, min, max }: Field): object {
    const choices = (values: unknown[]): object => ({
      choices: new Map(values.map((value) => [value, true])),
    });
    if (message !== undefined) return { message: this.idOf(message) };
    if (enumType !== undefined) return choices(Object.values(enumType.nameOf));
    if (kind === Kind.Bool) return choices([true, false]);
    if (kind === Kind.String || kind === Kind.Bytes)
      return { string: kind === Kind.String ? "text" : "bytes" };
    if (kind === Kind.Float || kind === Kind.Double)
      return { integer: true, float: true, min: -FLOAT_MAX, max: FLOAT_MAX };
    return kind <= Kind.Fixed32
      ? { integer: true, min, max }
      : { integer: true, min: -Infinity, max: Infinity };
  }
}
