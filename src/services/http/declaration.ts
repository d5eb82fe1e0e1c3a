import type { Declaration } from "../../api/declare.js";

export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;

const ROUTE = [
  ["method", "string"],
  ["path", "string"],
] as const;

const ROUTE_REQUEST = {
  record: "DS.RouteRequest",
  fields: [
    ["method", "string"],
    ["path", "string"],
    ["query", { named: "table<string, string>" }],
    ["headers", { named: "table<string, string>" }],
    ["body", "string", "Exactly as it was sent."],
    ["address", "string", "The sender's IP address."],
  ],
} as const;

const HEADERS = { named: "table<string, string>", check: "checkHeaders" } as const;

const REQUEST_OPTIONS = {
  record: "DS.HttpOptions",
  fields: [
    ["method", "string?", "By default GET, or POST if there is a body."],
    ["headers", { optional: HEADERS }],
    ["body", { optional: { named: "string|table", check: "checkBody" } }, "A table is sent as JSON."],
  ],
} as const;

const RESPONSE = {
  record: "DS.HttpResponse",
  fields: [
    ["status", "integer"],
    ["headers", HEADERS],
    ["body", "string"],
  ],
} as const;

const HMAC_OPTIONS = {
  record: "DS.HmacOptions",
  fields: [
    [
      "scheme",
      { optional: { oneOf: ["Plain", "Stripe", "StandardWebhooks"] } },
      "How the sender writes its signature. Plain is hex or base64, perhaps after sha256=.",
    ],
    ["hash", { optional: { oneOf: ["sha256", "sha1", "sha512"] } }],
  ],
} as const;

export const room = {
  calls: {
    request: {
      doc: "Makes an HTTP request to a host that the settings list. Any status is an answer; without one it gives nil.",
      lua: "DS.Http:Request",
      effect: "waits",
      isLua: true,
      parameters: [
        ["url", "string"],
        ["options", { optional: REQUEST_OPTIONS }],
      ],
      results: [["response", { optional: RESPONSE }]],
    },
    registerRoute: {
      doc: "In a service: answers HTTP requests to the server's port. The method returns a status, a body and headers.",
      lua: "DS.Http:RegisterRoute",
      effect: "registers",
      isLua: true,
      parameters: [
        ["httpMethod", { oneOf: METHODS }],
        ["path", "string"],
        ["scope", "any"],
        [
          "method",
          {
            callback: [
              ["scope", "any"],
              ["request", ROUTE_REQUEST],
            ],
          },
        ],
      ],
    },
    verifyHmac: {
      doc: "Whether a text was signed with the secret in an environment variable that the settings list.",
      lua: "DS.Http:VerifyHmac",
      effect: "reads",
      parameters: [
        ["secretName", "string"],
        ["text", "bytes"],
        ["signature", "string?"],
        ["options", { optional: HMAC_OPTIONS }],
      ],
      results: [
        ["isValid", "boolean"],
        ["problem", "string?", "Why it is not valid."],
      ],
    },
  },
  internal: {
    checkRoute: { parameters: ROUTE },
    addRoute: { parameters: [...ROUTE, ["handle", "integer"]] },
    removeRoute: { parameters: ROUTE },
    answer: {
      parameters: [
        ["number", "integer"],
        ["status", "number?"],
        ["headers", "table"],
        ["body", "bytes?"],
      ],
    },
    fail: { parameters: [["number", "integer"]] },
    send: {
      effect: "waits",
      parameters: [
        ["url", "string"],
        ["method", "string?"],
        ["headers", "table"],
        ["body", "bytes?"],
      ],
      results: [["response", "table?"]],
    },
  },
} as const satisfies Declaration;
