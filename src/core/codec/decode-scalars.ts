import type { ByteTools, ValueSink } from "./adapter.js";
import { type Field, Kind } from "./protocol.js";

/** Only a string can fail to be read, by not being UTF-8. */
export type Read<Value> = (this: void, field: Field) => Value | undefined;

function enumValue<Value, Bytes>(sink: ValueSink<Value, Bytes>, field: Field, number: number): Value {
  const name = field.enum!.nameOf[number];
  return name === undefined ? sink.fromInteger(number) : sink.fromName(name);
}

/** The routines for values that hold no others. */
export function scalarReaders<Value, Bytes>(sink: ValueSink<Value, Bytes>): Record<number, Read<Value>> {
  const { fromInteger, fromLong, fromFloat, fromBoolean, fromBytes } = sink;
  const { varint, zigzag, fixed32, varint64, zigzag64, fixed64, float, double, bool, slice, length } =
    sink.reader;
  return {
    [Kind.Varint32]: (field) => fromInteger(varint(field.unsigned)),
    [Kind.Zigzag32]: () => fromInteger(zigzag()),
    [Kind.Fixed32]: (field) => fromInteger(fixed32(field.unsigned)),
    [Kind.Varint64]: (field) => fromLong(varint64(field.unsigned)),
    [Kind.Zigzag64]: () => fromLong(zigzag64()),
    [Kind.Fixed64]: (field) => fromLong(fixed64(field.unsigned)),
    [Kind.Float]: () => fromFloat(float()),
    [Kind.Double]: () => fromFloat(double()),
    [Kind.Bool]: () => fromBoolean(bool()),
    [Kind.Enum]: (field) => enumValue(sink, field, varint(false)),
    [Kind.String]: sink.readText,
    [Kind.Bytes]: () => fromBytes(slice(length())),
  };
}

const FLOATS_BY_NAME: Record<string, number> = {
  inf: Infinity,
  "-inf": -Infinity,
  nan: NaN,
  // Lua would read a literal -0 as the integer 0.
  "-0": -1 / Infinity,
};

/** Returns the function that makes a scalar's declared default, or else its type's zero. */
export function scalarDefaults<Value, Bytes>(
  sink: ValueSink<Value, Bytes>,
  tools: ByteTools<Bytes>,
): (this: void, field: Field) => Value {
  const noBytes = tools.fromHex("");
  return (field) => {
    const { kind, declaredDefault: declared } = field;
    if (kind <= Kind.Fixed32) return sink.fromInteger((declared ?? 0) as number);
    if (kind <= Kind.Fixed64)
      return declared === undefined ? sink.fromLong(0) : sink.fromDecimal(declared as string);
    if (kind <= Kind.Double) {
      return sink.fromFloat(
        typeof declared === "string" ? FLOATS_BY_NAME[declared] : ((declared ?? 0) as number),
      );
    }
    if (kind === Kind.Bool) return sink.fromBoolean(declared === true);
    if (kind === Kind.String) return sink.fromName((declared ?? "") as string);
    if (kind === Kind.Bytes)
      return sink.fromBytes(declared === undefined ? noBytes : tools.fromHex(declared as string));
    if (declared === undefined) return sink.fromName(field.enum!.names[0]);
    return enumValue(sink, field, declared as number);
  };
}
