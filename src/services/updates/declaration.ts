import type { Declaration } from "../../api/declare.js";

export const client = {
  calls: {
    release: {
      doc: "The number of the release or package that runs. Nil unless the game is installed.",
      lua: "Client.Release",
      role: "field",
      effect: "reads",
      results: [["release", "integer?"]],
    },
    checkForUpdate: {
      doc: "Downloads a newer release, if there is one. The next start runs it.",
      lua: "Client:CheckForUpdate",
      effect: "acts",
      parameters: [
        [
          "callback",
          {
            optional: {
              callback: [
                ["release", "integer?"],
                ["problem", "string?"],
              ],
            },
          },
        ],
      ],
    },
    applyUpdate: {
      doc: "Takes the downloaded release now, as a reload.",
      lua: "Client:ApplyUpdate",
      effect: "acts",
      parameters: [
        [
          "callback",
          {
            optional: {
              callback: [
                ["wasTaken", "boolean"],
                ["problem", "string?"],
              ],
            },
          },
        ],
      ],
    },
  },
  events: {
    setRelease: { isLua: true, parameters: [["release", "integer"]] },
    onUpdateReady: {
      doc: "When a newer release has been downloaded.",
      lua: "OnUpdateReady",
      parameters: [["release", "integer"]],
    },
  },
} as const satisfies Declaration;
