import type { Declaration } from "../../api/declare.js";

const COLLECTION = { named: "DS.Collection", check: "checkCollection" } as const;
const BOARD = { named: "DS.Leaderboard", check: "idOfBoard" } as const;
const OWN_TRANSACTION = ["self", { named: "DS.Transaction" }] as const;
const DOCUMENT = { named: "T" } as const;
const KEY = ["key", "key"] as const;
const ID = ["id", "integer"] as const;
const TRANSACTION = ["transaction", "integer"] as const;

const WAITS = { effect: "waits", raises: true } as const;
const IN_TRANSACTION = { ...WAITS, isLua: true, isPartOfTransaction: true } as const;
const DECLARES = { effect: "reads", isLiveInDryRun: true, isLua: true } as const;

const ONCE_OPTIONS = [
  "options",
  {
    optional: {
      record: "DS.TransactionOptions",
      fields: [["once", "key?", "A second call with this key runs nothing, and returns what the first did."]],
    },
  },
] as const;

const RESULTS = [
  ["code", "integer", "0 once the change is on disk, or else the function's own code."],
  ["...", "any", "The function's other results."],
] as const;

const PERIOD_OPTIONS = [
  "options",
  {
    optional: {
      record: "DS.PeriodOptions",
      fields: [
        [
          "time",
          "number?",
          "The period that has this moment, in Unix milliseconds. By default the present one.",
        ],
        ["previous", "boolean?", "The period before that."],
      ],
    },
  },
] as const;

const LIST_OPTIONS = {
  optional: {
    record: "DS.ListOptions",
    fields: [
      ["prefix", "key?"],
      ["after", "key?", "The last key of the page before."],
      ["most", "integer?", "By default 100."],
    ],
  },
} as const;

const BOARD_OPTIONS = {
  optional: {
    record: "DS.LeaderboardOptions",
    fields: [
      ["keep", { optional: { oneOf: ["Best", "Sum", "Last"] } }, "By default Best."],
      ["order", { optional: { oneOf: ["Highest", "Lowest"] } }, "Which score is first; by default Highest."],
      ["reset", "string?", "A cron expression in UTC, at each of whose times a new period starts."],
    ],
  },
} as const;

const STANDINGS = [
  "standings",
  {
    list: {
      record: "DS.Standing",
      fields: [
        ["rank", "integer"],
        ["key", "key"],
        ["score", "number"],
      ],
    },
  },
] as const;

const ENCODED = [
  ["bytes", "bytes"],
  ["migration", "integer"],
  ["catalogEntry", "string?"],
] as const;

/** The results of a call that may find its document missing from memory. Lua then waits for `load`, and calls again. */
const SLOT = ["slot", "integer?"] as const;
const STEP = [
  "step",
  "any",
  "True to run the function, false at the end, or the results of an earlier call.",
] as const;

export const room = {
  classes: {
    "DS.Collection": { doc: "Documents of one message's type, by key.", generic: "T" },
    "DS.Transaction": { doc: "Reads and writes that are committed together, or not at all." },
    "DS.Leaderboard": { doc: "Scores in order, by key." },
  },
  calls: {
    collection: {
      doc: "Declares a collection. Call it at a file's top level.",
      lua: "DS.Store:Collection",
      ...DECLARES,
      parameters: [
        ["name", "string"],
        [
          "options",
          {
            record: "DS.CollectionOptions",
            fields: [
              ["type", "string", "The name of its documents' message."],
              ["default", "table?", "What a missing document reads as."],
              [
                "migrations",
                "table?",
                "Numbered functions, which convert each older document as it is read.",
              ],
              [
                "isShared",
                "boolean?",
                "Its keys are not UIDs, so it takes no part in a player's export and erasure.",
              ],
            ],
          },
        ],
      ],
      results: [["collection", { named: "DS.Collection<any>" }]],
    },
    leaderboard: {
      doc: "Declares a leaderboard. Call it at a file's top level.",
      lua: "DS.Store:Leaderboard",
      ...DECLARES,
      parameters: [
        ["name", "string"],
        ["options", BOARD_OPTIONS],
      ],
      results: [["leaderboard", BOARD]],
    },
    transact: {
      doc: "Runs a function as one transaction, again after each conflict. If it returns a code other than 0, nothing is written.",
      lua: "DS.Store:Transact",
      ...WAITS,
      isLua: true,
      parameters: [
        ["body", { named: "fun(tx: DS.Transaction): integer?, ...", check: "checkFunction" }],
        ONCE_OPTIONS,
      ],
      results: RESULTS,
    },

    get: {
      doc: "A copy of the document, or the default if none is stored.",
      lua: "DS.Collection:Get",
      ...WAITS,
      isLua: true,
      parameters: [["self", COLLECTION], KEY],
      results: [["document", DOCUMENT]],
    },
    update: {
      doc: "A transaction whose function changes one document. If it returns a code other than 0, nothing is written.",
      lua: "DS.Collection:Update",
      ...WAITS,
      isLua: true,
      parameters: [
        ["self", COLLECTION],
        KEY,
        ["body", { named: "(fun(document: T): integer?, ...?)", check: "checkFunction" }],
        ONCE_OPTIONS,
      ],
      results: RESULTS,
    },
    deleteDocument: {
      doc: "Deletes a document.",
      lua: "DS.Collection:Delete",
      ...WAITS,
      isLua: true,
      parameters: [["self", COLLECTION], KEY],
      results: [["code", "integer", "Always 0."]],
    },
    list: {
      doc: "Documents in the order of their keys' text.",
      lua: "DS.Collection:List",
      ...WAITS,
      isLua: true,
      parameters: [
        ["self", COLLECTION],
        ["options", LIST_OPTIONS],
      ],
      results: [["items", { named: "{ Key: integer|string, Value: T }[]" }]],
    },

    getInTransaction: {
      doc: "The document, whose changes the transaction writes.",
      lua: "DS.Transaction:Get",
      ...IN_TRANSACTION,
      parameters: [OWN_TRANSACTION, ["collection", COLLECTION], KEY],
      results: [["document", "any"]],
    },
    deleteInTransaction: {
      doc: "Deletes a document, or a score of the present period.",
      lua: "DS.Transaction:Delete",
      ...IN_TRANSACTION,
      parameters: [
        OWN_TRANSACTION,
        ["owner", { named: "DS.Collection|DS.Leaderboard", check: "idOfEither" }],
        KEY,
      ],
    },
    submitInTransaction: {
      doc: "Gives a leaderboard a score, and returns the score that it keeps.",
      lua: "DS.Transaction:Submit",
      ...IN_TRANSACTION,
      parameters: [OWN_TRANSACTION, ["leaderboard", BOARD], KEY, ["score", "number"]],
      results: [["kept", "number"]],
    },

    submitScore: {
      doc: "Gives the leaderboard a score.",
      lua: "DS.Leaderboard:Submit",
      ...WAITS,
      isLua: true,
      parameters: [["self", BOARD], KEY, ["score", "number"], ONCE_OPTIONS],
      results: [
        ["code", "integer", "Always 0."],
        ["kept", "number", "The score that the key has now."],
      ],
    },
    deleteScore: {
      doc: "Deletes a score of the present period.",
      lua: "DS.Leaderboard:Delete",
      ...WAITS,
      isLua: true,
      parameters: [["self", BOARD], KEY],
      results: [["code", "integer", "Always 0."]],
    },
    top: {
      doc: "The first scores. Of equal ones, that which was reached first is ahead.",
      lua: "DS.Leaderboard:Top",
      ...WAITS,
      parameters: [["self", BOARD], ["count", "integer"], PERIOD_OPTIONS],
      results: [STANDINGS],
    },
    around: {
      doc: "A key's standing, with up to so many on each side. It is empty if the key has no score.",
      lua: "DS.Leaderboard:Around",
      ...WAITS,
      parameters: [["self", BOARD], KEY, ["count", "integer"], PERIOD_OPTIONS],
      results: [STANDINGS],
    },
    rank: {
      doc: "A key's rank from 1, and its score. Both are nil if it has none.",
      lua: "DS.Leaderboard:Rank",
      ...WAITS,
      isLua: true,
      parameters: [["self", BOARD], KEY, PERIOD_OPTIONS],
      results: [
        ["rank", "integer?"],
        ["score", "number?"],
      ],
    },
    period: {
      doc: "When the period starts and ends, as Clock:Now gives times. Both are nil without a Reset.",
      lua: "DS.Leaderboard:GetPeriod",
      effect: "reads",
      isLiveInDryRun: true,
      parameters: [["self", BOARD], PERIOD_OPTIONS],
      results: [
        ["startsAt", "integer?"],
        ["endsAt", "integer?"],
      ],
    },
  },

  // Documents cross the boundary as bytes. Turning those into tables is pure, so a replay needs no database.
  internal: {
    defineCollection: {
      isPure: true,
      parameters: [
        ["name", "string"],
        ["type", "string"],
        ["migration", "integer"],
        ["isShared", "boolean"],
        ["default", "message"],
      ],
      results: [ID],
    },
    defineBoard: {
      isPure: true,
      parameters: [
        ["name", "string"],
        ["options", BOARD_OPTIONS],
      ],
      results: [ID],
    },
    migrationOf: { isPure: true, parameters: [ID], results: [["migration", "integer"]] },
    decode: { isPure: true, parameters: [ID, ...ENCODED], results: [["document", "message"]] },
    encode: { isPure: true, parameters: [ID, ["document", "message"]], results: [["bytes", "bytes"]] },
    afterMigration: {
      isPure: true,
      parameters: [ID, ["migration", "integer"], ["catalogEntry", "string"], ["document", "message"]],
      results: [["document", "message"]],
    },

    check: { parameters: [ID] },
    fetch: { ...WAITS, parameters: [ID, KEY], results: [["document", "any"]] },
    page: { ...WAITS, parameters: [ID, ["options", LIST_OPTIONS]], results: [["documents", "any"]] },
    standing: { ...WAITS, parameters: [ID, KEY, PERIOD_OPTIONS], results: [["standing", "any"]] },

    begin: { parameters: [["once", "key?"]], results: [TRANSACTION] },
    start: { ...WAITS, parameters: [TRANSACTION], results: [STEP] },
    load: { ...WAITS, parameters: [TRANSACTION], results: [STEP] },
    read: { parameters: [TRANSACTION, ID, KEY, ["creates", "boolean"]], results: [SLOT, ...ENCODED] },
    write: { parameters: [TRANSACTION, ["slot", "integer"], ID, ["bytes", "bytes"]] },
    delete: { parameters: [TRANSACTION, ID, KEY], results: [SLOT] },
    submit: {
      parameters: [TRANSACTION, ID, KEY, ["score", "number"]],
      results: [["kept", "any", "A whole score crosses as an integer."]],
    },
    keepResults: { parameters: [TRANSACTION, ["results", "bytes"]] },
    finish: { ...WAITS, parameters: [TRANSACTION, ["commits", "boolean"]], results: [STEP] },
  },
} as const satisfies Declaration;
