import type { EnumSchema, MessageSchema } from "../../core/codec/schema.js";
import { refuse, where } from "../place.js";
import { checkEnum, checkExtension, checkMessage } from "./checks.js";
import { type ResolvedField, resolveField } from "./fields.js";
import { readProtoFiles } from "./files.js";
import { Names } from "./names.js";
import { feature } from "./options.js";
import { type Enum, type Field, fullName, type Message, type ProtoFile, qualify } from "./syntax.js";

export interface LinkedMessage {
  source: Message;
  schema: MessageSchema;
}

export interface LinkedTypes {
  /** The game's own files. */
  files: ProtoFile[];
  /** The game's messages in order of file and declaration, then the well-known ones that they reach. */
  messages: LinkedMessage[];
  enums: EnumSchema[];
}

/** A well-known message that no field reaches is left out, unless `wanted` has its name. */
export function linkProtoFiles(
  game: ReadonlyMap<string, Uint8Array>,
  wanted: ReadonlySet<string>,
): LinkedTypes {
  const visibility = readProtoFiles(game);
  const names = new Names(visibility);
  const files = [...visibility.keys()].filter((file) => !file.wellKnown);
  const messageIndex = new Map(files.flatMap((file) => file.messages).map((type, index) => [type, index]));
  const enumIndex = new Map(files.flatMap((file) => file.enums).map((type, index) => [type, index]));
  for (const type of enumIndex.keys()) checkEnum(type);
  for (const type of [...visibility.keys()].flatMap((file) => (file.wellKnown ? file.messages : []))) {
    if (wanted.has(fullName(type)) || wanted.has(type.name)) indexIn(messageIndex, type);
  }
  const extensions = resolveExtensions(files, names);

  function linkMessage(source: Message): LinkedMessage {
    const resolved = source.fields
      .map((field) => resolveField(field, names, "member"))
      .concat(withDistinctNames(source, extensions.get(source) ?? []));
    const declared = resolved.map((field) => field.source);
    checkMessage(source, declared);
    const fields = resolved.map(({ schema, target }) => {
      if (!target) return schema;
      return {
        ...schema,
        ref: indexIn<Message | Enum>(target.kind === "enum" ? enumIndex : messageIndex, target),
      };
    });
    return { source, schema: { name: fullName(source), fields: fields.sort((a, b) => a.number - b.number) } };
  }

  // The iteration also meets the well-known messages that linking appends.
  const messages = Array.from(messageIndex.keys(), linkMessage);
  const enums = Array.from(enumIndex.keys(), (type) => ({
    name: fullName(type),
    values: type.values.map(({ name, number }) => ({ name, number })),
    ...(feature(type, "enum_type") === "CLOSED" && { closed: true as const }),
  }));
  return { files, messages, enums };
}

function indexIn<T>(indexes: Map<T, number>, item: T): number {
  const index = indexes.get(item) ?? indexes.size;
  indexes.set(item, index);
  return index;
}

function fullNameOfExtension({ file, scope, name }: Field): string {
  return qualify(qualify(file.package, scope), name);
}

/** An extension is named in the scope where it is written, so its short name may occur twice in the extended message. */
function withDistinctNames(message: Message, extensions: ResolvedField[]): ResolvedField[] {
  const uses = new Map<string, number>();
  for (const { name } of [...message.oneofs, ...message.fields, ...extensions.map(({ source }) => source)])
    uses.set(name, (uses.get(name) ?? 0) + 1);
  return extensions.map((extension) => {
    if (uses.get(extension.source.name) === 1) return extension;
    let name = fullNameOfExtension(extension.source).replaceAll(".", "_");
    while (uses.has(name)) name += "_";
    uses.set(name, 1);
    return { ...extension, source: { ...extension.source, name }, schema: { ...extension.schema, name } };
  });
}

function resolveExtensions(files: ProtoFile[], names: Names): Map<Message, ResolvedField[]> {
  const extensions = new Map<Message, ResolvedField[]>();
  const declared = new Map<string, Field>();
  for (const { extendee, field } of files.flatMap((file) => file.extensions)) {
    const name = fullNameOfExtension(field);
    const first = declared.get(name);
    if (first) refuse(field.place, `${name} is already defined at ${where(first.place)}; rename one of them`);
    declared.set(name, field);
    const message = names.resolve(extendee, field);
    if (message.kind !== "message") refuse(field.place, `${extendee} is an enum; extend a message`);
    const fields = extensions.get(message) ?? [];
    fields.push(resolveField(field, names, "extension"));
    checkExtension(message, field);
    extensions.set(message, fields);
  }
  return extensions;
}
