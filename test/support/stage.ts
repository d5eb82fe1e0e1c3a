import { createGame } from "../../src/game/game.js";
import type { Output } from "../../src/script/script.js";
import { Stage, type StageOptions } from "../../src/tools/testing/stage.js";
import { type Files, toBytes } from "./games.js";

export const PROTO = `syntax = "proto3";
  message Note { int32 n = 1; string text = 2; bytes blob = 3; uint64 big = 4; }
  message Packet { oneof payload { Note ask = 1; Note answer = 2; Note news = 3; } }`;

/** A server's script that answers each request with its own message. */
export const ECHO = `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, message, reply)
  reply(0, MessageEnum.E_ANSWER, message)
end)`;

/** Collects printed lines and logs. */
export function recorder(): Output & { printed: string[]; logs: string[] } {
  const printed: string[] = [];
  const logs: string[] = [];
  const print = (bytes: Uint8Array) => void printed.push(Buffer.from(bytes).toString().replace(/\n$/, ""));
  return { printed, logs, print, printError: print, log: (_, text) => void logs.push(text) };
}

/** A game with `PROTO`, served in virtual time over a link of 0.05 s each way. */
export function stageOf(files: Files, room?: StageOptions["room"]) {
  const server = recorder();
  const stage = new Stage(createGame(toBytes({ "proto/game.proto": PROTO, ...files })), {
    output: server,
    delay: 0.05,
    room,
  });
  function addBot(roomName = "") {
    const output = recorder();
    return Object.assign(output, { bots: stage.addBot(output, undefined, roomName) });
  }
  return { stage, server, addBot };
}
