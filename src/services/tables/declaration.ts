import type { Declaration } from "../../api/declare.js";

export const common = {
  internal: {
    /** Switches to the tables of the script's present snapshot, and lists them. */
    open: { isPure: true, results: [["tables", "table"]] },
    positionOf: {
      isPure: true,
      parameters: [
        ["name", "string"],
        ["key", "string"],
      ],
      results: [["position", "integer?"]],
    },
    row: {
      isPure: true,
      parameters: [
        ["name", "string"],
        ["position", "integer"],
      ],
      results: [["row", "message"]],
    },
  },
  events: {
    /** The library calls this itself, with the globals of the start or of a dry run. */
    openTables: { isLua: true },
  },
} as const satisfies Declaration;
