import type { Declaration } from "../../api/declare.js";

const FIELD = { role: "field", effect: "reads" } as const;

const TERMS = {
  record: "DS.RoomTerms",
  fields: [
    ["seats", { optional: { list: "uid" } }, "The UIDs that seats are kept for."],
    ["public", "boolean?", "Lists the room, and offers its other seats to anyone."],
  ],
} as const;

const LISTED_ROOM = {
  record: "DS.ListedRoom",
  fields: [
    ["name", "string"],
    ["players", "integer"],
    ["capacity", "integer?", "Nil if the kind has no limit."],
    ["isOpen", "boolean", "Whether a stranger would get a seat."],
    ["isLocked", "boolean"],
    ["options", "data?"],
  ],
} as const;

const SEAT_OPTIONS = {
  record: "DS.SeatOptions",
  fields: [["spectators", "boolean?", "The seats do not count against the room's capacity."]],
} as const;

const JOIN_OPTIONS = {
  record: "Client.JoinOptions",
  fields: [
    ["room", "string?"],
    ["kind", "string?", "Without Room, any room of this kind that has a free seat."],
    ["token", "string?"],
  ],
} as const;

const JOIN_PARAMETERS = [
  ["options", { optional: JOIN_OPTIONS }],
  [
    "callback",
    {
      optional: {
        callback: [
          ["errorCode", "integer"],
          ["reason", "string?"],
        ],
      },
    },
  ],
] as const;

export const room = {
  calls: {
    name: { doc: "The room's name.", lua: "DS.Room", ...FIELD, isLocal: true, results: [["name", "string"]] },
    kind: { doc: "The room's kind.", lua: "DS.Kind", ...FIELD, isLocal: true, results: [["kind", "string"]] },
    epoch: {
      doc: "Rises with each new owner of this room's name, so that a database can refuse a former owner's save.",
      lua: "DS.Epoch",
      isLocal: true,
      ...FIELD,
      results: [["epoch", "integer"]],
    },
    close: {
      doc: "Ends every player's session, and then the room.",
      lua: "DS:CloseRoom",
      isLocal: true,
      effect: "acts",
      parameters: [["reason", "text?", "What the players and OnStop get."]],
    },
    lock: { doc: "Admits nobody new to this room.", lua: "DS:LockRoom", effect: "acts", isLocal: true },
    unlock: { doc: "Admits new players again.", lua: "DS:UnlockRoom", effect: "acts", isLocal: true },
    createRoom: {
      doc: "Creates a room, which is private unless the terms say otherwise, and gives its name.",
      lua: "DS:CreateRoom",
      effect: "waits",
      parameters: [
        ["kind", "string"],
        ["options", "data?", "What its OnStart gets."],
        ["terms", { optional: TERMS }],
      ],
      results: [["name", "string?"]],
    },
    listRooms: {
      doc: "The public rooms of a kind, those with a free seat first.",
      lua: "DS:ListRooms",
      effect: "waits",
      parameters: [
        ["kind", "string"],
        ["most", "number?", "By default 100."],
      ],
      results: [["rooms", { list: LISTED_ROOM }]],
    },
    addSeats: {
      doc: "Keeps seats for these players in a room of whichever process, even a locked one: all of them or none.",
      lua: "DS:AddSeats",
      effect: "waits",
      parameters: [
        ["room", "string"],
        ["uids", { list: "uid" }],
        ["options", { optional: SEAT_OPTIONS }],
      ],
      results: [["added", "boolean?"]],
    },
    isSpectator: {
      doc: "Whether a player's seat in this room is a spectator's.",
      lua: "DS:IsSpectator",
      isLocal: true,
      effect: "reads",
      parameters: [["uid", "uid"]],
      results: [["isSpectator", "boolean"]],
    },
    watchRoom: {
      doc: "Has OnRoomClosed called for a room that this one has not created.",
      lua: "DS:WatchRoom",
      effect: "acts",
      parameters: [["room", "string"]],
    },
  },
  internal: { markLoaded: { isLocal: true } },
  events: {
    onStart: {
      doc: "Once, after main.lua; never again on a reload. A room that has moved gets what its OnStop returned.",
      lua: "OnStart",
      isLua: true,
      isAwaited: true,
      parameters: [
        ["options", "table"],
        ["saved", "any"],
      ],
      sent: [
        ["options", "data?"],
        ["saved", "data?"],
      ],
    },
    update: {
      doc: "Each tick or frame, with the seconds since the last.",
      lua: "Update",
      parameters: [["dt", "number"]],
    },
    onStop: {
      doc: "At the end. In a room it follows the last OnPlayerLeave, and a room that is moving returns what it saves.",
      lua: "OnStop",
      isLua: true,
      isAwaited: true,
      parameters: [["reason", "string"]],
    },
    onRoomClosed: {
      doc: "Once for each room that this one has created or watches, when that room has closed in whichever process.",
      lua: "OnRoomClosed",
      parameters: [
        ["name", "string"],
        ["reason", "string"],
      ],
    },
    onReload: { doc: "After an edit has been taken.", lua: "OnReload", isFromLua: true },
  },
} as const satisfies Declaration;

export const client = {
  calls: {
    uid: { doc: "Nil outside a room.", lua: "Client.UID", ...FIELD, isLua: true, results: [["uid", "uid?"]] },
    room: {
      doc: "Nil outside a room.",
      lua: "Client.Room",
      ...FIELD,
      isLua: true,
      results: [["room", "string?"]],
    },
    isHeadless: {
      doc: "True in a bot.",
      lua: "Client.Headless",
      ...FIELD,
      results: [["isHeadless", "boolean"]],
    },
    bot: {
      doc: "The bot's number, under tidewire bot.",
      lua: "Client.Bot",
      ...FIELD,
      results: [["number", "integer?"]],
    },
    join: {
      doc: "Joins a room, leaving the present one.",
      lua: "Client:Join",
      effect: "acts",
      isLua: true,
      parameters: JOIN_PARAMETERS,
    },
    leave: { doc: "Leaves the room.", lua: "Client:Leave", effect: "acts", isLua: true },
  },
  internal: { beginJoin: { parameters: JOIN_PARAMETERS }, endSession: {} },
  events: {
    onStart: { lua: "OnStart", isAwaited: true, parameters: [["options", "table"]] },
    update: room.events.update,
    onStop: { lua: "OnStop", parameters: [["reason", "string"]] },
    onReload: room.events.onReload,
    onJoin: {
      doc: "When a join succeeds.",
      lua: "OnJoin",
      isLua: true,
      parameters: [["room", "string"]],
      sent: [
        ["room", "string"],
        ["uid", "uid"],
      ],
    },
    onAway: { doc: "When the client's link has gone down.", lua: "OnAway" },
    onBack: { doc: "When the client's link has come back.", lua: "OnBack" },
    clearRoom: { isLua: true },
    onDisconnect: {
      doc: "When a session ends, or a join without a callback fails.",
      lua: "OnDisconnect",
      parameters: [["reason", "string"]],
    },
  },
} as const satisfies Declaration;
