import { type DescField, type DescMessage, ScalarType } from "@bufbuild/protobuf";
import type { Message } from "../oracle.js";
import { fromHex, hex } from "../wire.js";
import { LuaCode } from "./host.js";

/** A Lua value as `harness.lua` prints it. Floats and strings are in hexadecimal. */
export type Dump = {
  integer?: string;
  float?: string;
  string?: string;
  boolean?: boolean;
  table?: [Dump, Dump][];
};

function luaString(bytes: Uint8Array): string {
  return `"${hex(bytes).replace(/../g, "\\x$&")}"`;
}

/** A whole number becomes a Lua integer, and a uint64 past 2^63 the negative one with the same bits. */
export function luaLiteral(value: unknown): string {
  if (value instanceof LuaCode) return `(function() ${value.body} end)()`;
  if (value === undefined) return "nil";
  if (typeof value === "boolean") return String(value);
  if (typeof value === "bigint") return `0x${BigInt.asUintN(64, value).toString(16)}`;
  if (typeof value === "number") {
    if (Number.isSafeInteger(value) && !Object.is(value, -0)) return String(value);
    const bits = Number.isNaN(value)
      ? fromHex("000000000000f87f")
      : new Uint8Array(Float64Array.of(value).buffer);
    return `(string.unpack("<d", ${luaString(bits)}))`;
  }
  if (typeof value === "string") return luaString(Buffer.from(value));
  if (value instanceof Uint8Array) return luaString(value);
  if (Array.isArray(value)) return `{${value.map(luaLiteral).join(",")}}`;
  const entries = value instanceof Map ? [...value] : Object.entries(value as object);
  return `{${entries.map(([key, item]) => `[${luaLiteral(key)}]=${luaLiteral(item)}`).join(",")}}`;
}

function take<Type extends keyof Dump>(dump: Dump, type: Type): NonNullable<Dump[Type]> {
  const content = dump[type];
  if (content === undefined) throw new Error(`expected a Lua ${type}, got ${JSON.stringify(dump)}`);
  return content;
}

function readScalar(type: ScalarType, dump: Dump): unknown {
  const name = ScalarType[type];
  if (name === "BOOL") return take(dump, "boolean");
  if (name === "BYTES") return fromHex(take(dump, "string"));
  if (name === "STRING") return Buffer.from(take(dump, "string"), "hex").toString();
  if (name === "FLOAT" || name === "DOUBLE") return Buffer.from(take(dump, "float"), "hex").readDoubleLE();
  const integer = BigInt(take(dump, "integer"));
  if (name.endsWith("32")) return Number(integer);
  return name === "UINT64" || name === "FIXED64" ? BigInt.asUintN(64, integer) : integer;
}

function readItem(field: DescField, dump: Dump): unknown {
  if (field.message) return readMessage(field.message, dump);
  return readScalar(field.scalar ?? (dump.string === undefined ? ScalarType.INT32 : ScalarType.STRING), dump);
}

function readField(field: DescField, dump: Dump): unknown {
  if (field.fieldKind === "map") {
    return new Map(
      take(dump, "table").map(([key, item]) => [readScalar(field.mapKey, key), readItem(field, item)]),
    );
  }
  if (field.fieldKind !== "list") return readItem(field, dump);
  const list: unknown[] = [];
  for (const [index, item] of take(dump, "table"))
    list[Number(take(index, "integer")) - 1] = readItem(field, item);
  return list;
}

/** Throws for a value of the wrong Lua type, such as an integer in a float's field. */
export function readMessage(type: DescMessage, dump: Dump): Message {
  return Object.fromEntries(
    take(dump, "table").map(([key, value]) => {
      const name = readScalar(ScalarType.STRING, key) as string;
      const field = type.fields.find((candidate) => candidate.name === name);
      return [name, field ? readField(field, value) : readScalar(ScalarType.STRING, value)];
    }),
  );
}
