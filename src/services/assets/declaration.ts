import type { Declaration } from "../../api/declare.js";

export const common = {
  calls: {
    read: {
      doc: "Reads a file of the game's assets folder.",
      lua: "Assets.Read",
      effect: "reads",
      isLiveInDryRun: true,
      parameters: [["path", "string", "Within assets/, which it may name too."]],
      results: [
        ["bytes", "bytes?"],
        ["problem", "string?"],
      ],
    },
  },
} as const satisfies Declaration;
