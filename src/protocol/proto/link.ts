import type { EnumSchema, MessageSchema } from "../../core/codec/schema.js";
import { refuse } from "../place.js";
import { checkEnum, checkExtension, checkMessage } from "./checks.js";
import { type ResolvedField, resolveField } from "./fields.js";
import { readProtoFiles } from "./files.js";
import { Names } from "./names.js";
import { type Enum, fullName, type Message, type ProtoFile } from "./syntax.js";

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
      .concat(extensions.get(source) ?? []);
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
  }));
  return { files, messages, enums };
}

function indexIn<T>(indexes: Map<T, number>, item: T): number {
  const index = indexes.get(item) ?? indexes.size;
  indexes.set(item, index);
  return index;
}

function resolveExtensions(files: ProtoFile[], names: Names): Map<Message, ResolvedField[]> {
  const extensions = new Map<Message, ResolvedField[]>();
  for (const { extendee, field } of files.flatMap((file) => file.extensions)) {
    const message = names.resolve(extendee, field);
    if (message.kind !== "message") refuse(field.place, `${extendee} is an enum; extend a message`);
    const fields = extensions.get(message) ?? [];
    fields.push(resolveField(field, names, "extension"));
    checkExtension(message, field);
    extensions.set(message, fields);
  }
  return extensions;
}
