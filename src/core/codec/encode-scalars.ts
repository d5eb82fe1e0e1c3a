import { didYouMean } from "../nearest.js";
import { NOT_TEXT, NOT_UTF8, type ValueSource } from "./adapter.js";
import { Fault, notInEnum, unexpected } from "./fault.js";
import { type Field, Kind } from "./protocol.js";

/** Checks and writes one value, `depth` levels below the root. */
export type Write<Value> = (this: void, field: Field, value: Value, depth: number) => Fault | undefined;

/** Halfway from the largest float to the next power of two: from here on a double rounds to infinity. */
const FLOAT_OVERFLOW = 3.4028235677973366e38;

/** The routines for values that hold no others. `checkSize` is told how long the output has grown. */
export function scalarWriters<Value, Bytes>(
  source: ValueSource<Value, Bytes>,
  sizeOf: (this: void, bytes: Bytes) => number,
  checkSize: (this: void, size: number) => Fault | undefined,
): Record<number, Write<Value>> {
  const { writer, describe, asNumber, asLong, asBoolean, asName, asBytes, writeText } = source;
  const { varint, begin, raw, end } = writer;

  function integer32(write: (this: void, tag: number, value: number) => void): Write<Value> {
    return (field, value) => {
      const number = asNumber(value);
      if (number === undefined || number % 1 !== 0 || number < field.min || number > field.max) {
        return unexpected(source, `an integer from ${field.min} to ${field.max} (${field.typeName})`, value);
      }
      if (number !== 0 || field.explicit) write(field.tag, number);
      return undefined;
    };
  }

  function integer64(write: typeof writer.varint64): Write<Value> {
    return (field, value) => {
      const long = asLong(value, field.unsigned);
      if (long === undefined)
        return unexpected(source, `an exact integer that fits 64 bits (${field.typeName})`, value);
      if (long !== 0 || field.explicit) write(field.tag, long);
      return undefined;
    };
  }

  function floating(write: typeof writer.double, overflow: number): Write<Value> {
    return (field, value) => {
      const number = asNumber(value);
      if (number === undefined) return unexpected(source, `a number (${field.typeName})`, value);
      if ((number >= overflow && number < Infinity) || (number <= -overflow && number > -Infinity)) {
        return unexpected(source, "a number that fits a float", value);
      }
      // Negative zero is not the default, so it is sent.
      if (number !== 0 || field.explicit || 1 / number < 0) write(field.tag, number);
      return undefined;
    };
  }

  const writeEnumNumber = integer32(varint);

  function writeEnum(field: Field, value: Value, depth: number): Fault | undefined {
    const type = field.enum!;
    const name = asName(value);
    if (name === undefined) {
      if (writeEnumNumber(field, value, depth) !== undefined)
        return unexpected(source, `a name or an int32 of the enum ${type.name}`, value);
      if (!type.isClosed || type.nameOf[asNumber(value)!] !== undefined) return undefined;
      return new Fault("invalid", notInEnum(describe(value), type));
    }
    const number = type.numberOf[name];
    if (number === undefined) {
      return new Fault(
        "invalid",
        `the string ${describe(value)} is not in the enum ${type.name}${didYouMean(name, type.names)}`,
      );
    }
    if (number !== 0 || field.explicit) varint(field.tag, number);
    return undefined;
  }

  function writeBool(field: Field, value: Value): Fault | undefined {
    const flag = asBoolean(value);
    if (flag === undefined) return unexpected(source, "true or false (bool)", value);
    if (flag || field.explicit) varint(field.tag, flag ? 1 : 0);
    return undefined;
  }

  function writeString(field: Field, value: Value): Fault | undefined {
    const size = writeText(field.tag, value, field.explicit);
    if (size === NOT_TEXT) return unexpected(source, "a string", value);
    if (size === NOT_UTF8) {
      return new Fault("invalid", "this string is not valid UTF-8; use a bytes field for binary data");
    }
    return checkSize(size);
  }

  function writeBytes(field: Field, value: Value): Fault | undefined {
    const bytes = asBytes(value);
    if (bytes === undefined) return unexpected(source, "bytes", value);
    if (sizeOf(bytes) === 0 && !field.explicit) return undefined;
    const mark = begin(field.tag);
    raw(bytes);
    return checkSize(end(mark));
  }

  return {
    [Kind.Varint32]: integer32(varint),
    [Kind.Zigzag32]: integer32(writer.zigzag),
    [Kind.Fixed32]: integer32(writer.fixed32),
    [Kind.Varint64]: integer64(writer.varint64),
    [Kind.Zigzag64]: integer64(writer.zigzag64),
    [Kind.Fixed64]: integer64(writer.fixed64),
    [Kind.Float]: floating(writer.float, FLOAT_OVERFLOW),
    [Kind.Double]: floating(writer.double, Infinity),
    [Kind.Bool]: writeBool,
    [Kind.Enum]: writeEnum,
    [Kind.String]: writeString,
    [Kind.Bytes]: writeBytes,
  };
}
