import type { Declaration } from "../../api/declare.js";

const TAGS = { named: "table<string, string|number|boolean>", check: "checkTags" } as const;

const TICKET = {
  record: "DS.Ticket",
  fields: [
    ["players", { list: "uid" }, "Players of this room, who are to be in one team."],
    ["rating", "number?", "The party's; usually the mean of its players'."],
    ["tags", { optional: TAGS }, "Only tickets with the same tags meet."],
  ],
} as const;

export const room = {
  calls: {
    add: {
      doc: "Queues a party for a match. The callback runs once: with the match's room, or with nil and the reason.",
      lua: "DS.Matchmaker:Add",
      effect: "acts",
      parameters: [
        ["matchKind", "string"],
        ["ticket", TICKET],
        [
          "callback",
          {
            callback: [
              ["room", "string?"],
              ["reason", { optional: { oneOf: ["cancelled", "left", "duplicate", "timeout"] } }],
            ],
          },
        ],
      ],
    },
    cancel: {
      doc: "Cancels the ticket that has this player. A match that is being made already still wins.",
      lua: "DS.Matchmaker:Cancel",
      effect: "acts",
      parameters: [["uid", "uid"]],
      results: [["hadTicket", "boolean"]],
    },
    teams: {
      doc: "In a room that the matchmaker has made: the UIDs of each team. Empty in any other.",
      lua: "DS.Matchmaker:GetTeams",
      effect: "reads",
      results: [["teams", { list: { list: "uid" } }]],
    },
    team: {
      doc: "The number of a player's team, or nil for a player who has none.",
      lua: "DS.Matchmaker:GetTeam",
      effect: "reads",
      parameters: [["uid", "uid"]],
      results: [["team", "integer?"]],
    },
    tags: {
      doc: "The tags of the tickets that this room was made for. Nil if the matchmaker has not made it.",
      lua: "DS.Matchmaker:GetTags",
      effect: "reads",
      results: [["tags", "table?"]],
    },
  },
} as const satisfies Declaration;
