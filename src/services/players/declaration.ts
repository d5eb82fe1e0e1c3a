import type { Declaration } from "../../api/declare.js";

const UID = ["uid", "uid"] as const;

const PLAYER = {
  record: "DS.Player",
  fields: [
    ["UID", "uid"],
    ["account", "any", "What the sign-in gave; nil for a guest."],
    [
      "epoch",
      "integer",
      "Rises with each session of this UID, so that a database can refuse an earlier session's save.",
    ],
    ["isAway", "boolean", "Whether the player's link is down."],
    ["roundTrip", "number", "In seconds, as the player's Clock:RoundTrip() has it; 0 until that is known."],
  ],
} as const;

const CLIENT_ERROR = {
  record: "DS.ClientError",
  fields: [
    ["text", "string", "The error and its traceback, as the client has sent them."],
    ["place", "string", "The first file and line in the text."],
    ["release", "integer?", "Nil unless the game is installed."],
    ["isRollback", "boolean", "Whether the error kept that release from starting."],
  ],
} as const;

export const room = {
  isEager: true,
  calls: {
    players: {
      doc: "The UIDs of the room's players, in order of joining.",
      lua: "DS:GetPlayers",
      isLocal: true,
      effect: "reads",
      results: [["uids", { list: "uid" }]],
    },
    player: {
      doc: "A player, from just before OnPlayerJoin until OnPlayerLeave has ended.",
      lua: "DS:GetPlayer",
      effect: "reads",
      isLua: true,
      parameters: [UID],
      results: [["player", { optional: PLAYER }, "Nil for a UID that is not in the room."]],
    },
    kick: {
      doc: "Ends a player's session. Returns whether the player was in the room.",
      lua: "DS:Kick",
      isLocal: true,
      effect: "acts",
      parameters: [UID, ["reason", "text?", "What the player's OnDisconnect gets."]],
      results: [["wasInRoom", "boolean"]],
    },
  },
  internal: { roundTrip: { isLocal: true, parameters: [UID], results: [["seconds", "number"]] } },
  events: {
    onPlayerJoin: {
      doc: "When a player comes. The player's messages wait until this has ended, and the join fails if this does.",
      lua: "OnPlayerJoin",
      isLua: true,
      isAwaited: true,
      parameters: [UID],
      sent: [UID, ["account", "any"], ["epoch", "integer"]],
    },
    onPlayerAway: {
      doc: "When a player's link has gone down.",
      lua: "OnPlayerAway",
      isLua: true,
      parameters: [UID],
    },
    onPlayerBack: {
      doc: "When a player's link has come back.",
      lua: "OnPlayerBack",
      isLua: true,
      parameters: [UID],
    },
    onPlayerLeave: {
      doc: "After a player has gone. The player's next session waits until this has ended.",
      lua: "OnPlayerLeave",
      isLua: true,
      isAwaited: true,
      parameters: [UID, ["reason", "string"]],
    },
    onPlayerDropped: {
      doc: "In place of OnPlayerLeave, when a player's data must not be saved. The player's entities are gone.",
      lua: "OnPlayerDropped",
      parameters: [UID],
    },
    onClientError: {
      doc: "When a player's client reports an error of its script. The player can write anything in the report.",
      lua: "OnClientError",
      isLua: true,
      parameters: [UID, ["report", CLIENT_ERROR]],
    },
    onAnnouncement: {
      doc: "When an operator has written something for the players. The game decides how to show it.",
      lua: "OnAnnouncement",
      parameters: [["text", "string"]],
    },
    forgetPlayer: { isLua: true, parameters: [UID] },
  },
} as const satisfies Declaration;
