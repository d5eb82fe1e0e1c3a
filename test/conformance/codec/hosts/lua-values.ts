import { type DescField, type DescMessage, ScalarType } from "@bufbuild/protobuf";
import type { Message } from "../oracle.js";
import { fromHex } from "../wire.js";
import { LuaCode } from "./host.js";

/** A Lua value as `harness.lua` prints it. Floats and strings are in hexadecimal. */
export type Dump = {
  integer?: string;
  float?: string;
  /** From a Lua whose numbers are all doubles. */
  number?: string;
  string?: string;
  boolean?: boolean;
  table?: [Dump, Dump][];
};

function luaString(bytes: Uint8Array): string {
  return `"${Array.from(bytes, (byte) => `\\${byte}`).join("")}"`;
}

/** A whole number becomes a Lua integer. `long` and `NAN` are in harness.lua. */
export function luaLiteral(value: unknown): string {
  if (value instanceof LuaCode) return `(function() ${value.body} end)()`;
  if (value === undefined) return "nil";
  if (typeof value === "boolean") return String(value);
  if (typeof value === "bigint") return `long("${value}")`;
  if (typeof value === "number") {
    if (Number.isSafeInteger(value) && !Object.is(value, -0)) return String(value);
    if (Number.isNaN(value)) return "NAN";
    if (value === 0) return "(-1 / math.huge)";
    return Number.isFinite(value) ? value.toExponential() : `(${Math.sign(value)} * math.huge)`;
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

/** Where numbers are doubles, exactly those integers that a double would round are strings. */
function readInteger(dump: Dump): bigint {
  if (dump.integer !== undefined) return BigInt(dump.integer);
  const integer = BigInt(dump.number ?? Buffer.from(take(dump, "string"), "hex").toString());
  if (Number.isSafeInteger(Number(integer)) !== (dump.number !== undefined))
    throw new Error(`${integer} has the wrong Lua type`);
  return integer;
}

function readScalar(type: ScalarType, dump: Dump): unknown {
  const name = ScalarType[type];
  if (name === "BOOL") return take(dump, "boolean");
  if (name === "BYTES") return fromHex(take(dump, "string"));
  if (name === "STRING") return Buffer.from(take(dump, "string"), "hex").toString();
  if (name === "FLOAT" || name === "DOUBLE") {
    if (dump.number !== undefined) return Number(dump.number.replace("inf", "Infinity"));
    return Buffer.from(take(dump, "float"), "hex").readDoubleLE();
  }
  const integer = readInteger(dump);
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
    list[Number(readInteger(index)) - 1] = readItem(field, item);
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
