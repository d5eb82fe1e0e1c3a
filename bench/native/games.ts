import { readFileSync } from "node:fs";
import { createGame } from "../../src/game/game.js";
import { luaLibrary } from "../../src/tools/publish/lua-library.js";
import { writeOutputFolder } from "../../src/tools/publish/output-folder.js";
import { benchPath } from "../lib/paths.js";

export const SMALL = readFileSync(benchPath("native/proto/bench.proto"), "utf8");

export const LARGE = `syntax = "proto3";
  message Item { int32 kind = 1; int64 serial = 2; string name = 3; float wear = 4; repeated int32 gems = 5; }
  message Inventory { repeated Item items = 1; }
  message Packet { oneof payload { Inventory inventory = 1; } }`;

/** Each message has an id and eight fields. One is a list of an earlier message, so that the types form a tree. */
export function protocolOf(count: number): string {
  const ids = Array.from({ length: count }, (_, index) => index + 1);
  const message = (id: number): string => `message Message${id} {
    int32 count${id} = 1; int64 owner = 2; string title${id} = 3; bool is_open = 4; float weight = 5; bytes blob = 6;
    map<int32, string> names = 7; repeated Message${Math.ceil(id / 2)} children = 8;
  }`;
  const entries = ids.map((id) => `Message${id} message${id} = ${id};`);
  return `syntax = "proto3"; ${ids.map(message).join("\n")} message Packet { oneof payload { ${entries.join("\n")} } }`;
}

/** Writes what `tidewire build --target lua` would, and returns those files. */
export function build(proto: string, out: string): Map<string, Uint8Array> {
  const files = luaLibrary(createGame(new Map([["proto/game.proto", Buffer.from(proto)]])), "client");
  writeOutputFolder(out, files);
  return files;
}
