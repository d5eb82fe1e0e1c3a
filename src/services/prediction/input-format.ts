import { NO_LIMITS } from "../../core/codec/codec.js";
import { type Field, Kind, type MessageType } from "../../core/codec/protocol.js";
import { byteTools } from "../../core/js/bytes.js";
import { objectCodec } from "../../core/js/typed.js";
import { DEFAULT_SETTINGS } from "../../core/settings.js";
import { InputLayout, type InputValues, type LayoutField, SlotType } from "./portable/input-layout.js";

/** With the view time, the presence and the rest, a mask then has 29 bits, and the head of a change fits a uint32. */
const MOST_FIELDS = 26;
/** The exponent's bits in the word that holds them. If all are set, the number is infinite or NaN. */
const FLOAT_EXPONENT = 0x7f80_0000;
const DOUBLE_EXPONENT = 0x7ff0_0000;

const codec = objectCodec(DEFAULT_SETTINGS, () => undefined);

function slotTypeOf({ kind, unsigned, oneof }: Field): SlotType | undefined {
  if (oneof !== undefined) return undefined;
  if (kind === Kind.Varint32 || kind === Kind.Enum) return unsigned ? SlotType.Uint32 : SlotType.Int32;
  if (kind === Kind.Zigzag32) return SlotType.Sint32;
  if (kind === Kind.Float || kind === Kind.Fixed32) return SlotType.Fixed32;
  if (kind === Kind.Double || kind === Kind.Fixed64) return SlotType.Fixed64;
  return kind === Kind.Bool ? SlotType.Bool : undefined;
}

/** The numbers that a field consists of. Undefined if it holds anything else. */
function numbersOf(field: Field): Field[] | undefined {
  const fields = field.kind === Kind.Message && field.oneof === undefined ? field.message!.fields : [field];
  return fields.every((each) => slotTypeOf(each) !== undefined) ? fields : undefined;
}

function layoutFieldOf(field: Field): LayoutField {
  const type = slotTypeOf(field) ?? SlotType.Message;
  const isMessage = type === SlotType.Message;
  return {
    tag: field.tag,
    type,
    hasPresence: isMessage || field.explicit,
    fields: isMessage ? field.message!.fields.map(layoutFieldOf) : [],
  };
}

function isFiniteThroughout(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return true;
  return (value instanceof Map ? [...value.values()] : Object.values(value)).every(isFiniteThroughout);
}

/** How the inputs of one message type travel. All rooms share it. */
export class InputFormat {
  private static readonly byType = new WeakMap<MessageType, InputFormat>();
  readonly layout: InputLayout<Uint8Array>;
  /** For each slot, the bits of a float's exponent, or 0. */
  private readonly exponents: number[] = [];
  /** A packet of a few bytes can repeat one `rest` in hundreds of inputs, so each is decoded only once. */
  private readonly isRestFinite = new WeakMap<Uint8Array, boolean>();

  static of(type: MessageType): InputFormat {
    const format = this.byType.get(type) ?? new InputFormat(type);
    this.byType.set(type, format);
    return format;
  }

  private constructor(readonly type: MessageType) {
    const fields: LayoutField[] = [];
    let used = 0;
    for (const field of type.fields) {
      const numbers = numbersOf(field);
      const exponents = (numbers ?? []).flatMap(({ kind }) =>
        kind === Kind.Double
          ? [0, DOUBLE_EXPONENT]
          : kind === Kind.Fixed64
            ? [0, 0]
            : kind === Kind.Float
              ? FLOAT_EXPONENT
              : 0,
      );
      // A message takes no slot, but it takes a bit of presence.
      const cost = exponents.length + (field.kind === Kind.Message ? 1 : 0);
      if (numbers === undefined || used + cost > MOST_FIELDS) continue;
      used += cost;
      fields.push(layoutFieldOf(field));
      this.exponents.push(...exponents);
    }
    this.layout = new InputLayout(fields, byteTools);
  }

  /** The input as protobuf. Undefined if it has a number that is not finite, which would spread to all that it touches. */
  encode(values: InputValues<Uint8Array>): Uint8Array | undefined {
    const { exponents } = this;
    for (let slot = 0; slot < exponents.length; slot++)
      if (exponents[slot] !== 0 && (values.slots[slot] & exponents[slot]) === exponents[slot])
        return undefined;
    return this.checkRest(values.rest) ? this.layout.join(values) : undefined;
  }

  private checkRest(rest: Uint8Array): boolean {
    if (rest.length === 0) return true;
    if (!this.isRestFinite.has(rest))
      this.isRestFinite.set(rest, isFiniteThroughout(codec.decode(this.type, rest, NO_LIMITS)));
    return this.isRestFinite.get(rest)!;
  }
}
