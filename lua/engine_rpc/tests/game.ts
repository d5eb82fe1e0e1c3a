import type { Files } from "../../../test/support/games.js";

/** The game that the library's tests build. */
export const GAME: Files = {
  "proto/game.proto": `syntax = "proto3";
    package demo;
    message Note { int32 n = 1; bytes data = 2; }
    message Packet { oneof payload { Note ask = 1; Note answer = 2; Note news = 3; bytes raw = 4; } }`,
  "shared/MessageError.lua": "MessageError = { E_SUCCESS = 0, E_NO_GOLD = 5 }",
  "client/main.lua": 'error("the library ran client/main.lua")',
  "server/main.lua": 'error("the library ran server/main.lua")',
};
