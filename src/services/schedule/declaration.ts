import type { Declaration } from "../../api/declare.js";

const NAME = ["name", "string"] as const;

export const room = {
  calls: {
    every: {
      doc: "In a service: calls method(scope, dueTime) at least once for each time of a cron expression in UTC, late if it must.",
      lua: "DS.Schedule:Every",
      effect: "registers",
      isLua: true,
      parameters: [
        ["name", "string", "The store keeps the job's progress under this."],
        ["cron", "string"],
        ["scope", "any"],
        ["method", "function"],
      ],
    },
  },
  internal: {
    check: { parameters: [NAME, ["cron", "string"]] },
    start: { parameters: [NAME, ["cron", "string"], ["handle", "integer"]] },
    stop: { parameters: [NAME] },
    finish: { parameters: [NAME, ["hasSucceeded", "boolean"]] },
  },
} as const satisfies Declaration;
