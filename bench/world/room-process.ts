import { serve } from "../../src/server/index.js";
import { answerParent } from "../lib/child.js";
import { cpuSeconds } from "../lib/usage.js";

const api = {
  start: async (game: string) => (await serve({ game, port: 0 })).url,
  cpuSeconds,
};

export type RoomApi = typeof api;

answerParent(api);
