import type { FieldSchema, ScalarName } from "../../core/codec/schema.js";
import { refuse } from "../place.js";
import { bytesOf, floatOf, integerOf, spelling, textOf } from "./literals.js";
import type { Constant, Enum } from "./syntax.js";

type Default = NonNullable<FieldSchema["default"]>;

/** A declared default, in the form that `FieldSchema.default` describes. */
export function defaultOf(value: Constant, type: ScalarName | Enum): Default {
  const written = spelling(value);
  const wrong = (wanted: string) => refuse(value.place, `the default ${written} does not fit; use ${wanted}`);
  if (typeof type !== "string") {
    return type.values.find(({ name }) => name === written)?.number ?? wrong(`a value of ${type.name}`);
  }
  switch (type) {
    case "string":
      return textOf(value);
    case "bytes":
      return bytesOf(value).toString("hex");
    case "bool":
      return written === "true" || (written === "false" ? false : wrong("true or false"));
    case "float":
    case "double":
      return portableFloat(floatOf(value) ?? wrong("a number, inf or nan"), type);
    default: {
      const bits = type.endsWith("64") ? 64n : 32n;
      const lowest = type.startsWith("uint") || type.startsWith("fixed") ? 0n : -(2n ** (bits - 1n));
      const highest = lowest + 2n ** bits - 1n;
      const integer = integerOf(value);
      if (integer === undefined || integer < lowest || integer > highest) {
        return wrong(`an integer from ${lowest} to ${highest}`);
      }
      return bits === 64n ? String(integer) : Number(integer);
    }
  }
}

function portableFloat(written: number, type: "float" | "double"): Default {
  // An absent float must read as the same number as one that was sent with that value.
  const value = type === "float" ? Math.fround(written) : written;
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  return Object.is(value, -0) ? "-0" : value;
}
