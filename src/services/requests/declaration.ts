import type { Declaration } from "../../api/declare.js";
import { LUA_CODEC } from "../messaging/declaration.js";

const ID = ["id", { named: "integer", check: "checkId" }] as const;

const REQUEST_OPTIONS = {
  record: "DS.RequestOptions",
  fields: [
    [
      "timeout",
      "number?",
      "Seconds until the request ends with NetError.E_TIMEOUT; by default requestTimeout.",
    ],
  ],
} as const;

export const room = {
  calls: {
    registerMessage: {
      doc: "Calls handler(scope, fromRoom, message, reply) for each request of a room with this id. No player can reach it. False if the id has a handler already.",
      lua: "DS.Rooms:RegisterMessage",
      effect: "registers",
      isLua: true,
      parameters: [ID, ["scope", "any"], ["handler", "function"]],
      results: [["registered", "boolean"]],
    },
    unRegisterMessage: {
      doc: "Removes the handler of rooms' requests with this id.",
      lua: "DS.Rooms:UnRegisterMessage",
      effect: "unregisters",
      isLua: true,
      parameters: [ID],
    },
    request: {
      doc: "Sends a request to a room or a service in whichever process, and waits for its end.",
      lua: "DS.Rooms:Request",
      effect: "waits",
      isLua: true,
      parameters: [
        ["room", "string"],
        ID,
        ["message", "message?"],
        ["options", { optional: REQUEST_OPTIONS }],
      ],
      results: [
        ["errorCode", "integer"],
        ["reply", "any"],
      ],
    },
  },
  internal: {
    ...LUA_CODEC,
    decode: {
      isPure: true,
      parameters: [
        ["id", "integer"],
        ["bytes", "bytes"],
      ],
      results: [["message", "message?"]],
    },
    /** Each request then comes as a result for the handle: its ticket, its sender, its id and its bytes. */
    listen: { parameters: [["handle", "integer"]] },
    /** The result has `code`, and with a body `id` and `bytes`. */
    send: {
      effect: "waits",
      parameters: [
        ["room", "string"],
        ["id", "integer"],
        ["bytes", "bytes"],
        ["seconds", "number?"],
      ],
      results: [["reply", "table"]],
    },
    reply: {
      parameters: [
        ["ticket", "integer"],
        ["code", "integer"],
        ["id", "integer?"],
        ["bytes", "bytes?"],
      ],
      results: [["wasInTime", "boolean"]],
    },
  },
} as const satisfies Declaration;
