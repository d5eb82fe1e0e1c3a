import type { FieldSchema, MessageSchema, NamedNumber, Schema, TypeName } from "../../core/codec/schema.js";
import { NetError } from "../../core/rpc/net-error.js";
import { readFileSync } from "node:fs";
import { noOther } from "../../api/lua-definitions.js";
import { builtFile } from "../../vm/node.js";
import { declareManagers } from "./lua-managers.js";
import { membersOf, unionOfNames } from "./members.js";
import type { TableType } from "./tables.js";
import { type Side, type TypeNames, typeNames } from "./type-names.js";

const RESERVED = `
  Assets Class Client Clock DS Json Log MessageEnum MessageName MessageError NetError Removable Timer Vector _G
  LaunchOptions Prediction
  any async boolean false file fun function integer lightuserdata nil number self string table thread true
  unknown userdata
`
  .trim()
  .split(/\s+/);

const VISIBILITIES = ["public", "protected", "private", "package"];

/** The text of `generated/protocol.lua`, for lua-language-server. */
export function luaAnnotations(schema: Schema, tables: TableType[] = []): string {
  const names = typeNames(schema, RESERVED);
  const written = schema.messages.map((message, index) => writtenAs(message, index, names));
  const ids = schema.ids.map(({ constant, id }) => ({ name: constant, number: id }));
  const netErrors = Object.entries(NetError).map(([name, number]) => ({ name, number }));
  const carried = schema.ids.map(({ id, message }) =>
    message === undefined
      ? { id, read: "string", write: "string" }
      : { id, read: names.read[message], write: names.write[message] },
  );
  const declarations = [
    "---@meta\n-- Written by `tidewire gen`. Change the .proto files, not this one.",
    declareConstants("MessageEnum", [{ name: "E_NONE", number: 0 }, ...ids]),
    "---@type table<integer, string>\nMessageName = {}",
    declareConstants("MessageError", schema.errors),
    declareConstants("NetError", netErrors),
    ...schema.enums.map(
      ({ values }, i) => `---@alias ${names.enums[i]} ${fold(`integer | ${unionOfNames(values)}`)}`,
    ),
    ...schema.messages.flatMap((message, index) => [
      declareMessage(names.read[index], message, "read", (field) =>
        fieldType(field, names.enums, names.read),
      ),
      declareMessage(names.write[index], message, "write", (field) => fieldType(field, names.enums, written)),
    ]),
    readFileSync(builtFile("definitions/api.lua"), "utf8"),
    declareManagers(carried),
    ...(tables.length > 0 ? [declareTables(tables, names)] : []),
  ];
  return `${declarations.join("\n\n")}\n`;
}

function declareTables(tables: TableType[], names: TypeNames): string {
  const fields = tables.map(({ name, message, key }) => {
    const keyType = key === undefined ? "integer" : fieldType(key, names.enums, names.read);
    return `---@field ${fieldName(name)} table<${keyType}, ${names.read[message]}>`;
  });
  return ["---@class tidewire.Tables", ...fields, "Tables = {}"].join("\n");
}

function declareConstants(table: string, constants: NamedNumber[]): string {
  const fields = constants.map(({ name, number }) => `---@field ${fieldName(name)} ${number}`);
  return [`---@class ${table}`, ...fields, `${table} = {}`].join("\n");
}

/** The server misreads a line of 10,000 characters, so a long union takes a line for each name. */
function fold(union: string): string {
  return union.length > 200 ? union.replaceAll(' | "', '\n---| "') : union;
}

function fieldName(name: string): string {
  if (VISIBILITIES.includes(name)) return `public ${name}`;
  return /^[A-Za-z_]\w*$/.test(name) ? name : `[${JSON.stringify(name)}]`;
}

function declareMessage(
  name: string,
  message: MessageSchema,
  side: Side,
  typeOf: (field: FieldSchema) => string,
): string {
  const fields = membersOf(message, side, typeOf).map(
    (member) => `---@field ${fieldName(member.name)}${member.optional ? "?" : ""} ${fold(member.type)}`,
  );
  if (side === "write") fields.push(noOther("field"));
  return [`---@class (exact) ${name}`, ...fields].join("\n");
}

/** Classes match by name, so all that may be sent as a message has to be named, such as one that was read. */
function writtenAs({ fields }: MessageSchema, index: number, names: TypeNames): string {
  const isPoint = ["X", "Y", "Z"].every((axis) => fields.some(({ name }) => name === axis));
  return `${names.write[index]}|${names.read[index]}|Class.Object${isPoint ? "|Vector" : ""}`;
}

function fieldType({ type, ref, key, label }: FieldSchema, enums: string[], messages: string[]): string {
  const value = ref === undefined ? scalarType(type) : type === "enum" ? enums[ref] : messages[ref];
  if (label === "list") return value.includes("|") ? `(${value})[]` : `${value}[]`;
  return key ? `table<${scalarType(key)}, ${value}>` : value;
}

function scalarType(type: TypeName): string {
  if (type === "string" || type === "bytes") return "string";
  if (type === "float" || type === "double") return "number";
  return type === "bool" ? "boolean" : "integer";
}
