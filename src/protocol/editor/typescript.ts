import type { FieldSchema, MessageSchema, Schema, TypeName } from "../../core/codec/schema.js";
import { membersOf, unionOfNames } from "./members.js";
import type { TableType } from "./tables.js";
import { type Side, type TypeNames, typeNames } from "./type-names.js";

const RESERVED = `
  Protocol Map Readonly ReadonlyMap Record Object Uint8Array globalThis
  any bigint boolean never number object string symbol undefined unknown
  abstract as asserts infer intrinsic keyof readonly unique
  await break case catch class const continue debugger default delete do else enum export extends false
  finally for function if implements import in instanceof interface let new null package private protected
  public return static super switch this throw true try typeof var void while with yield
`
  .trim()
  .split(/\s+/);

/** The text of `generated/protocol.d.ts`. */
export function typescriptTypes(schema: Schema, tables: TableType[] = []): string {
  const names = typeNames(schema, RESERVED);
  const entries = schema.ids.map(({ constant, message }) => {
    const type = (side: Side) => (message === undefined ? "Uint8Array" : names[side][message]);
    return `  ${JSON.stringify(constant)}: { read: ${type("read")}; write: ${type("write")} };\n`;
  });
  const rows = tables.map(({ name, message, key }) => {
    const keyType = key === undefined ? "number" : fieldType(key, "write", names);
    return `${name}: [${keyType}, Readonly<${names.read[message]}>]`;
  });
  // Under a symbol, the tables are not taken for a message.
  if (rows.length > 0) entries.push(`  [$tables]: { read: { ${rows.join("; ")} }; write: never };\n`);
  const declarations = [
    "// Written by `tidewire gen`. Change the .proto files, not this one.",
    ...(rows.length > 0 ? ["declare const $tables: unique symbol;"] : []),
    `export interface Protocol {\n${entries.join("")}}`,
    ...schema.enums.map(
      ({ values }, i) => `export type ${names.enums[i]} = ${unionOfNames(values)} | number;`,
    ),
    ...schema.messages.flatMap((message, index) => [
      declareMessage(names.read[index], message, "read", names),
      declareMessage(names.write[index], message, "write", names),
    ]),
  ];
  return `${declarations.join("\n\n")}\n`;
}

function declareMessage(name: string, message: MessageSchema, side: Side, names: TypeNames): string {
  // tsc lets any key into an empty interface.
  if (message.fields.length === 0) {
    return `export type ${name} = Record<${side === "read" ? "never" : "string"}, never>;`;
  }
  const lines = membersOf(message, side, (field) => fieldType(field, side, names)).map((member) => {
    // To tsc, an object that leaves out a field called `toString` still has the inherited one.
    const inherits = side === "write" && member.optional && isObjectMethod(member.name);
    const type = inherits ? `${member.type} | Object["${member.name}"]` : member.type;
    return `  ${member.name}${member.optional ? "?" : ""}: ${type};\n`;
  });
  return `export interface ${name} {\n${lines.join("")}}`;
}

function isObjectMethod(name: string): boolean {
  return name in Object.prototype && !name.startsWith("__");
}

function fieldType(field: FieldSchema, side: Side, names: TypeNames): string {
  const { type, ref, key, label } = field;
  const value = ref === undefined ? scalarType(type, side) : names[type === "enum" ? "enums" : side][ref];
  if (label === "list")
    return `${side === "read" ? "" : "readonly "}${value.includes("|") ? `(${value})` : value}[]`;
  if (!key) return value;
  if (side === "read") return `Map<${scalarType(key, side)}, ${value}>`;
  const map = `ReadonlyMap<${scalarType(key, side)}, ${value}>`;
  return key === "string" ? `${map} | Record<string, ${value}>` : map;
}

function scalarType(type: TypeName, side: Side): string {
  if (type === "string") return "string";
  if (type === "bytes") return "Uint8Array";
  if (type === "bool") return "boolean";
  if (type.endsWith("64")) return side === "read" ? "bigint" : "bigint | number";
  return "number";
}
