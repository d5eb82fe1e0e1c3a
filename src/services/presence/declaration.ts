import type { Declaration } from "../../api/declare.js";
import { LUA_CODEC } from "../messaging/declaration.js";

const UID = ["uid", "uid"] as const;

export const room = {
  calls: {
    findPlayer: {
      doc: "The name of the room that a player is in, in whichever process.",
      lua: "DS.Players:Find",
      effect: "waits",
      parameters: [UID],
      results: [["room", "string?", "Nil for a player who is in no room."]],
    },
    findPlayers: {
      doc: "The rooms of up to 1,000 players, in one round trip.",
      lua: "DS.Players:FindAll",
      effect: "waits",
      isLua: true,
      parameters: [["uids", { list: "uid" }]],
      results: [["rooms", { named: "table<integer, string>" }, "By UID, for those who are in a room."]],
    },
    sendToPlayer: {
      doc: "Pushes a message to a player in whichever room. A player who is in no room gets nothing.",
      lua: "DS.Players:SendMessage",
      effect: "acts",
      isLua: true,
      parameters: [UID, ["id", { named: "integer", check: "checkId" }], ["message", "message?"]],
      results: [
        ["sent", "boolean"],
        ["errorCode", "integer?"],
      ],
    },
    movePlayer: {
      doc: "Keeps a seat in a room for a player in whichever room, and has the player's client join it.",
      lua: "DS.Players:Move",
      effect: "waits",
      parameters: [UID, ["room", "string"]],
      results: [["isOnItsWay", "boolean?"]],
    },
  },
  internal: {
    ...LUA_CODEC,
    /** Each item of the result has `uid` and `room`. */
    locate: { effect: "waits", parameters: [["uids", { list: "uid" }]], results: [["players", "table"]] },
    push: { parameters: [UID, ["id", "integer"], ["bytes", "bytes?"]], results: [["code", "integer"]] },
  },
} as const satisfies Declaration;
