import { answerParent } from "../lib/child.js";
import { cpuSeconds } from "../lib/usage.js";
import { systemNamed } from "./systems/index.js";

const api = {
  listen: async (system: string, location: string) => (await systemNamed(system).server()).listen(location),
  cpuSeconds,
};

export type ServerApi = typeof api;

answerParent(api);
