import type { Declaration } from "../../api/declare.js";

const CALLBACK = [
  "callback",
  {
    optional: {
      callback: [
        ["errorCode", "integer"],
        ["reason", "string?"],
      ],
    },
  },
] as const;

const SIGN_IN = {
  record: "Client.SignInOptions",
  fields: [
    ["device", "boolean?", "The account of this device, in place of a name and a password."],
    ["name", "string?"],
    ["password", "string?"],
    ["create", "boolean?", "With false, a name that has no account is refused. By default it gets one."],
  ],
} as const;

const LINK = {
  record: "Client.LinkOptions",
  fields: [
    ["name", "string"],
    ["password", "string"],
    ["oldPassword", "string?", "Needed if the account has a name already."],
  ],
} as const;

const SIGN_OUT = {
  record: "Client.SignOutOptions",
  fields: [["everywhere", "boolean?", "Signs the account's other devices out too."]],
} as const;

const ACCOUNT = {
  record: "Client.Account",
  fields: [
    ["UID", "uid"],
    ["name", "string?", "Nil until the account has one."],
  ],
} as const;

export const room = {
  calls: {
    getName: {
      doc: "The name of an account, whether or not its player is online.",
      lua: "DS.Accounts:GetName",
      effect: "waits",
      raises: true,
      parameters: [["uid", "uid"]],
      results: [["name", "string?", "Nil for a guest, and for an account without a name."]],
    },
  },
} as const satisfies Declaration;

export const client = {
  calls: {
    signIn: {
      doc: "Signs in to an account, and keeps its credential on the device. The client then joins as that account.",
      lua: "Client:SignIn",
      effect: "acts",
      parameters: [["options", SIGN_IN], CALLBACK],
    },
    linkAccount: {
      doc: "Gives the present account a name and a password, or changes them. Its UID stays.",
      lua: "Client:LinkAccount",
      effect: "acts",
      parameters: [["options", LINK], CALLBACK],
    },
    signOut: {
      doc: "Leaves the room, forgets the account, and revokes this device's token for it.",
      lua: "Client:SignOut",
      effect: "acts",
      parameters: [["options", { optional: SIGN_OUT }], CALLBACK],
    },
    account: {
      doc: "The account that this device is signed in to, also outside a room.",
      lua: "Client:GetAccount",
      effect: "reads",
      results: [["account", { optional: ACCOUNT }]],
    },
  },
} as const satisfies Declaration;
