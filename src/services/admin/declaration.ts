import type { Declaration } from "../../api/declare.js";

export const PARAMETER_TYPES = ["string", "integer", "number", "boolean", "uid"] as const;

const BAN = {
  record: "DS.BanOptions",
  fields: [
    ["seconds", "number?", "Without this the ban has no end."],
    ["reason", "string?", "What the player is told."],
  ],
} as const;

const PARAMETER = {
  record: "DS.CommandParameter",
  fields: [
    ["name", "string"],
    ["type", { oneOf: PARAMETER_TYPES }],
    ["isOptional", "boolean?"],
  ],
} as const;

const COMMAND = {
  record: "DS.CommandOptions",
  fields: [
    ["description", "string?", "What the admin console says of it."],
    ["parameters", { optional: { list: PARAMETER } }, "The fields of its form, in order."],
  ],
} as const;

const NAME = ["name", "string"] as const;
const RUN = ["run", "integer"] as const;

export const room = {
  calls: {
    banPlayer: {
      doc: "Keeps a player out of the whole game, and ends its session in whichever process. It replaces an earlier ban.",
      lua: "DS.Players:Ban",
      effect: "waits",
      raises: true,
      parameters: [
        ["uid", "uid"],
        ["options", { optional: BAN }],
      ],
    },
    unbanPlayer: {
      doc: "Ends a player's ban. Returns whether there was one.",
      lua: "DS.Players:Unban",
      effect: "waits",
      raises: true,
      parameters: [["uid", "uid"]],
      results: [["wasBanned", "boolean"]],
    },
    registerCommand: {
      doc: "Lets an operator call method(scope, arguments, operator) from the admin console. It returns a text for the operator, or nil and why it refuses.",
      lua: "DS.Admin:RegisterCommand",
      effect: "registers",
      isLua: true,
      parameters: [NAME, ["options", COMMAND], ["scope", "any"], ["method", "function"]],
    },
  },
  internal: {
    checkCommand: { parameters: [NAME, ["options", "table"]], results: [["json", "string"]], isPure: true },
    addCommand: { parameters: [["json", "string"]] },
    removeCommand: { parameters: [NAME] },
    /** The callback gets the next command that an operator runs in this room. */
    listen: {
      parameters: [["callback", { callback: [RUN, NAME, ["arguments", "any"], ["operator", "string"]] }]],
    },
    finish: { parameters: [RUN, ["text", "string?"], ["problem", "string?"]] },
  },
} as const satisfies Declaration;
