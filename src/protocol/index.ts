import type { Schema } from "../core/codec/schema.js";
import { errorCodes } from "./ids/errors.js";
import { idsFromPacket } from "./ids/packet.js";
import { readTables } from "./ids/read-tables.js";
import { idsFromTables } from "./ids/tables.js";
import { linkProtoFiles } from "./proto/link.js";

export { luaAnnotations } from "./editor/lua.js";
export { typescriptTypes } from "./editor/typescript.js";

export interface SchemaOptions {
  /** The package meant by a name that occurs in several. */
  package?: string;
}

/** Reads the protocol from a game's files, keyed by paths such as `proto/game.proto`. */
export function loadSchema(files: ReadonlyMap<string, Uint8Array>, options: SchemaOptions = {}): Schema {
  const { MessageEnum, MessageName, MessageError } = readTables(files);
  const types = linkProtoFiles(files, new Set(MessageName?.entries.map(({ value }) => value.text)));
  return {
    messages: types.messages.map((message) => message.schema),
    enums: types.enums,
    ids: MessageEnum
      ? idsFromTables(MessageEnum, MessageName, types.messages, options.package)
      : idsFromPacket(types, options.package),
    errors: errorCodes(MessageError),
  };
}
