import { createRequire } from "node:module";
import type { DescEnum, DescField, DescFile, DescMessage } from "@bufbuild/protobuf";

type Library = typeof import("@bufbuild/protobuf/wkt");

// Loading the library takes tens of milliseconds, which a game without these imports should not pay.
function library(): Library {
  return createRequire(import.meta.url)("@bufbuild/protobuf/wkt") as Library;
}

/** The source of a file such as `google/protobuf/timestamp.proto`, printed from its descriptor. */
export function wellKnownSource(path: string): string | undefined {
  if (!path.startsWith("google/protobuf/")) return undefined;
  const file = Object.entries(library())
    .flatMap(([name, value]) => (name.startsWith("file_") ? [value as DescFile] : []))
    .find(({ proto }) => proto.name === path);
  return file && printFile(file);
}

function printFile(file: DescFile): string {
  return [
    'edition = "2023";',
    "option features.enum_type = CLOSED;",
    `package ${file.proto.package};`,
    ...file.dependencies.map(({ proto }) => `import "${proto.name}";`),
    ...file.enums.map(printEnum),
    ...file.messages.map(printMessage),
  ].join("\n");
}

function printEnum({ name, values, open }: DescEnum): string {
  const body = values.map((value) => `${value.name} = ${value.number};`).join(" ");
  return `enum ${name} { ${open ? "option features.enum_type = OPEN;" : ""} ${body} }`;
}

function printMessage(message: DescMessage): string {
  const members = message.members.map((member) =>
    member.kind === "oneof"
      ? `oneof ${member.name} { ${member.fields.map(printField).join(" ")} }`
      : printField(member),
  );
  const ranges = message.proto.extensionRange.map(({ start, end }) => `extensions ${start} to ${end - 1};`);
  const nested = [...message.nestedEnums.map(printEnum), ...message.nestedMessages.map(printMessage)];
  return `message ${message.name} { ${[...members, ...ranges, ...nested].join(" ")} }`;
}

function printField(field: DescField): string {
  const { FieldDescriptorProto_Type: Type, FeatureSet_FieldPresence: Presence } = library();
  const scalarName = (type: number) => Type[type].toLowerCase();
  const named = field.message ?? field.enum;
  const type = named ? `.${named.typeName}` : scalarName(field.scalar ?? 0);
  const declaration = `${field.name} = ${field.number}`;
  if (field.fieldKind === "map") return `map<${scalarName(field.mapKey)}, ${type}> ${declaration};`;
  if (field.fieldKind === "list") {
    const encoding = field.packed ? "PACKED" : "EXPANDED";
    return `repeated ${type} ${declaration} [features.repeated_field_encoding = ${encoding}];`;
  }
  if (field.oneof) return `${type} ${declaration};`;
  const options = [`features.field_presence = ${Presence[field.presence]}`];
  const { defaultValue } = field.proto;
  if (defaultValue) options.push(`default = ${type === "string" ? `"${defaultValue}"` : defaultValue}`);
  return `${type} ${declaration} [${options.join(", ")}];`;
}
