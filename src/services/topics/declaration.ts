import type { Declaration } from "../../api/declare.js";

const TOPIC = ["topic", { named: "string", check: "checkTopic" }] as const;
const SCOPE = ["scope", "any"] as const;

const SUBSCRIBE_OPTIONS = {
  record: "DS.SubscribeOptions",
  fields: [["onMissed", "function?", "Is called as OnMissed(scope, topic) when values may have been lost."]],
} as const;

export const room = {
  calls: {
    subscribe: {
      doc: "Calls listener(scope, value, topic) for each value that any room publishes. False if the scope has subscribed to this topic already.",
      lua: "DS.Topics:Subscribe",
      effect: "registers",
      isLua: true,
      parameters: [TOPIC, SCOPE, ["listener", "function"], ["options", { optional: SUBSCRIBE_OPTIONS }]],
      results: [["subscribed", "boolean"]],
    },
    unsubscribe: {
      doc: "Ends this scope's subscription to the topic.",
      lua: "DS.Topics:Unsubscribe",
      effect: "unregisters",
      isLua: true,
      parameters: [TOPIC, SCOPE],
    },
    publish: {
      doc: "Gives a copy of plain data to the topic's subscribers in every room. False if it is known already that some will miss it.",
      lua: "DS.Topics:Publish",
      effect: "acts",
      isLua: true,
      parameters: [TOPIC, ["value", "any"]],
      results: [["sent", "boolean"]],
    },
  },
  internal: {
    /** Each value's bytes then come as a result for the handle. A result without bytes says that some were missed. */
    listen: {
      parameters: [
        ["topic", "string"],
        ["handle", "integer"],
      ],
    },
    ignore: { parameters: [["topic", "string"]] },
    send: {
      parameters: [
        ["topic", "string"],
        ["bytes", "bytes"],
      ],
      results: [["sent", "boolean"]],
    },
  },
} as const satisfies Declaration;
