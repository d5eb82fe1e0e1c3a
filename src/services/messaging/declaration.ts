import type { Declaration } from "../../api/declare.js";

// A send's arguments are `any` here, because the code that sends is written by hand for speed, and checks them itself.

const SENDS = {
  effect: "acts",
  isLua: true,
  isTypedByProtocol: true,
  results: [
    ["sent", "boolean"],
    ["errorCode", "integer?"],
  ],
} as const;

const REGISTERS = {
  effect: "registers",
  isLua: true,
  isTypedByProtocol: true,
  results: [["registered", "boolean"]],
} as const;

const UNREGISTERS = { effect: "unregisters", isLua: true } as const;

const ID = ["id", { named: "integer", check: "checkId" }] as const;
const SCOPE = ["scope", "any"] as const;
const MESSAGE = [
  ["id", "any"],
  ["message", "message?"],
] as const;
const UNRELIABLE = ["unreliable", "any"] as const;

const HANDLER_OPTIONS = {
  record: "DS.HandlerOptions",
  fields: [
    ["concurrent", "boolean?", "Its requests hold up no later ones."],
    ["warnAfter", "number?", "Seconds until an unanswered request is logged."],
    ["timeout", "number?", "Seconds until a request is answered with NetError.E_TIMEOUT."],
  ],
} as const;

const CHECK_ID = { parameters: [["id", "number?"]], results: [["problem", "string?"]] } as const;

/** The internal calls that `luaCodec` of encoded.ts implements, for other services. */
export const LUA_CODEC = {
  checkId: { isPure: true, parameters: [["id", "number?"]], results: [["problem", "string?"]] },
  encode: {
    isPure: true,
    parameters: [
      ["id", "integer"],
      ["message", "message?"],
    ],
    results: [["bytes", "bytes?"]],
  },
} as const;

export const room = {
  isLocal: true,
  isEager: true,
  calls: {
    registerMessage: {
      doc: "Calls handler(scope, uid, message, reply, replyId) for each message with this id. False if the id has a handler already.",
      lua: "DS.Network:RegisterMessage",
      ...REGISTERS,
      parameters: [ID, SCOPE, ["handler", "function"], ["options", { optional: HANDLER_OPTIONS }]],
    },
    unRegisterMessage: {
      doc: "Removes the handler of this id.",
      lua: "DS.Network:UnRegisterMessage",
      ...UNREGISTERS,
      parameters: [ID],
    },
    unRegisterWithScope: {
      doc: "Removes every handler that has this scope.",
      lua: "DS.Network:UnRegisterWithScope",
      ...UNREGISTERS,
      parameters: [SCOPE],
    },
    replyMessage: {
      doc: "Answers a request by its reply id.",
      lua: "DS.Network:ReplyMessage",
      ...SENDS,
      parameters: [["uid", "any"], ["replyId", "any"], ["errorCode", "any"], ...MESSAGE],
    },
    sendMessage: {
      doc: "Pushes a message to one player.",
      lua: "DS.Network:SendMessage",
      ...SENDS,
      parameters: [["uid", "any"], ...MESSAGE, UNRELIABLE],
    },
    broadcastMessage: {
      doc: "Pushes a message to every player.",
      lua: "DS.Network:BroadcastMessage",
      ...SENDS,
      parameters: [...MESSAGE, UNRELIABLE],
    },
    multicastMessage: {
      doc: "Pushes a message to the chosen players. Those who have left are passed over.",
      lua: "DS.Network:MulticastMessage",
      ...SENDS,
      parameters: [["uids", { list: "uid" }], ...MESSAGE, UNRELIABLE],
    },
  },
  internal: {
    checkId: CHECK_ID,
    register: {
      parameters: [
        ["id", "integer"],
        ["place", "string"],
        ["concurrent", "boolean"],
        ["warnAfter", "number?"],
        ["timeout", "number?"],
      ],
      results: [["isFirst", "boolean"]],
    },
    unregister: { parameters: [["id", "integer"]] },
    fail: {
      parameters: [
        ["uid", "uid"],
        ["replyId", "integer"],
        ["ticket", "integer"],
      ],
    },
    reportRunning: {
      parameters: [
        ["uid", "uid"],
        ["count", "integer"],
      ],
    },
  },
  handWritten: ["reply", "send", "broadcast", "multicast"],
  events: { handleRequest: { isLua: true }, adoptRequest: { isLua: true }, onRequest: { isLua: true } },
} as const satisfies Declaration;

export const client = {
  calls: {
    registerMessage: {
      doc: "Calls listener(scope, message) for each push with this id. False if the scope listens to this id already.",
      lua: "Client.Network:RegisterMessage",
      ...REGISTERS,
      parameters: [ID, SCOPE, ["listener", "function"]],
    },
    unRegisterMessage: {
      doc: "Removes this scope's listener for this id.",
      lua: "Client.Network:UnRegisterMessage",
      ...UNREGISTERS,
      parameters: [ID, SCOPE],
    },
    unRegisterWithScope: {
      doc: "Removes every listener that has this scope.",
      lua: "Client.Network:UnRegisterWithScope",
      ...UNREGISTERS,
      parameters: [SCOPE],
    },
    sendMessage: {
      doc: "Sends a message. With a callback it is a request, and the callback runs exactly once, and later.",
      lua: "Client.Network:SendMessage",
      ...SENDS,
      parameters: [...MESSAGE, ["callback", "function?"]],
    },
    sendUnreliable: {
      doc: "Sends a message that may be lost or late, and that nothing waits for.",
      lua: "Client.Network:SendUnreliable",
      ...SENDS,
      parameters: MESSAGE,
    },
    request: {
      doc: "Sends a request, and waits for its end.",
      lua: "Client.Network:Request",
      ...SENDS,
      effect: "waits",
      parameters: MESSAGE,
      results: [
        ["errorCode", "integer"],
        ["reply", "message?"],
      ],
    },
  },
  internal: { checkId: CHECK_ID, refuseSends: { parameters: [["isRefusing", "boolean"]] } },
  handWritten: ["send", "sendUnreliable"],
  events: { onPush: { isLua: true } },
} as const satisfies Declaration;
