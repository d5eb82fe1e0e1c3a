import type { Schema } from "../core/codec/schema.js";
import { SUCCESS } from "../core/rpc/net-error.js";
import { idsFromPacket } from "./ids/packet.js";
import { linkProtoFiles } from "./proto/link.js";

export interface SchemaOptions {
  /** The package meant by a name that occurs in several. */
  package?: string;
}

/** Reads the protocol from a game's files, keyed by paths such as `proto/game.proto`. */
export function loadSchema(files: ReadonlyMap<string, Uint8Array>, options: SchemaOptions = {}): Schema {
  const types = linkProtoFiles(files);
  return {
    messages: types.messages.map((message) => message.schema),
    enums: types.enums,
    ids: idsFromPacket(types, options.package),
    errors: [{ name: "E_SUCCESS", number: SUCCESS }],
  };
}
