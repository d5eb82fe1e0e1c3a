import { type DescField, type DescMessage, ScalarType } from "@bufbuild/protobuf";
import fc from "fast-check";
import type { Message } from "./oracle.js";
import { descriptor } from "./protos.js";

/** Any integer of the type, and often one beside a power of two, where encodings change. */
function integer(bits: number, signed: boolean): fc.Arbitrary<bigint> {
  const wrap = (whole: bigint) => (signed ? BigInt.asIntN(bits, whole) : BigInt.asUintN(bits, whole));
  const edge = fc
    .tuple(fc.nat(bits), fc.constantFrom(-1n, 0n, 1n), fc.constantFrom(1n, -1n))
    .map(([power, step, sign]) => sign * 2n ** BigInt(power) + step);
  return fc.oneof(edge, fc.bigInt(0n, 2n ** BigInt(bits) - 1n), fc.constant(0n)).map(wrap);
}

const ODD_FLOATS = fc.constantFrom(0, -0, NaN, Infinity, -Infinity, 3);
const CHARACTERS = fc.constantFrom(
  "a",
  "\0",
  "\x7f",
  "\x80",
  "é",
  "潮",
  "\ufeff",
  "\ufffd",
  "🌊",
  "\u{10ffff}",
);
const TEXT = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ unit: "binary-ascii", maxLength: 50, size: "max" }),
  fc.string({ unit: CHARACTERS, maxLength: 50, size: "max" }),
);

const [INT32, UINT32] = [integer(32, true).map(Number), integer(32, false).map(Number)];
const [INT64, UINT64] = [integer(64, true), integer(64, false)];

export const SCALARS: Record<ScalarType, fc.Arbitrary<unknown>> = {
  [ScalarType.INT32]: INT32,
  [ScalarType.SINT32]: INT32,
  [ScalarType.SFIXED32]: INT32,
  [ScalarType.UINT32]: UINT32,
  [ScalarType.FIXED32]: UINT32,
  [ScalarType.INT64]: INT64,
  [ScalarType.SINT64]: INT64,
  [ScalarType.SFIXED64]: INT64,
  [ScalarType.UINT64]: UINT64,
  [ScalarType.FIXED64]: UINT64,
  [ScalarType.FLOAT]: fc.oneof(fc.float({ noNaN: true }), ODD_FLOATS),
  [ScalarType.DOUBLE]: fc.oneof(fc.double({ noNaN: true }), ODD_FLOATS),
  [ScalarType.BOOL]: fc.boolean(),
  [ScalarType.STRING]: TEXT,
  [ScalarType.BYTES]: fc.uint8Array({ maxLength: 50, size: "max" }),
};

function item(field: DescField, depth: number, entries: number): fc.Arbitrary<unknown> {
  if (field.message) return message(field.message, depth - 1, entries);
  if (!field.enum) return SCALARS[field.scalar];
  const known = fc.constantFrom(...field.enum.values.flatMap(({ name, number }) => [name, number]));
  return field.enum.open ? fc.oneof(known, INT32) : known;
}

function value(field: DescField, depth: number, entries: number): fc.Arbitrary<unknown> {
  const one = item(field, depth, entries);
  if (field.fieldKind === "list") return fc.array(one, { maxLength: field.message ? 2 : 5 });
  if (field.fieldKind !== "map") return one;
  return fc
    .array(fc.tuple(SCALARS[field.mapKey], one), { maxLength: entries })
    .map((pairs) => new Map(pairs));
}

const made = new Map<string, fc.Arbitrary<Message>>();

function message(type: DescMessage, depth: number, entries: number): fc.Arbitrary<Message> {
  const key = `${type.typeName} ${depth} ${entries}`;
  if (made.has(key)) return made.get(key)!;
  const choices = type.fields
    .filter((field) => depth > 0 || !field.message)
    .map((field) => ({
      weight: field.message ? 2 : 1,
      arbitrary: fc.tuple(fc.constant(field), value(field, depth, entries)),
    }));
  const result =
    choices.length === 0
      ? fc.constant({})
      : fc
          .uniqueArray(fc.oneof(...choices), {
            selector: ([field]) => field.oneof ?? field,
            maxLength: 4 + 12 * depth * depth,
            size: "max",
          })
          .map((fields) => Object.fromEntries(fields.map(([field, content]) => [field.name, content])));
  made.set(key, result);
  return result;
}

/** Messages to send. The order of bytes is defined only while no map has more than one entry. */
export function messages(name: string, mostEntries = 3): fc.Arbitrary<Message> {
  return message(descriptor(name), 2, mostEntries);
}

/** The same bytes with a few of them changed, added or cut away. */
export function damaged(encodings: fc.Arbitrary<Uint8Array>): fc.Arbitrary<Uint8Array> {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 0x7f, 0x80, 0xff));
  const edit = fc.tuple(fc.nat(), fc.constantFrom(0, 1, 1, 1, Infinity), fc.array(byte, { maxLength: 2 }));
  return fc.tuple(encodings, fc.array(edit, { minLength: 1, maxLength: 2 })).map(([original, edits]) => {
    const bytes = [...original];
    for (const [at, removed, added] of edits) bytes.splice(at % (bytes.length + 1), removed, ...added);
    return Uint8Array.from(bytes);
  });
}
