import { serve } from "../../../src/server/index.js";
import { benchPath } from "../../lib/paths.js";
import { HOST } from "../../lib/ports.js";
import type { Listen } from "../system.js";

export const listen: Listen = async (store) => {
  const server = await serve({ game: benchPath("store/game"), host: HOST, port: 0, store });
  return server.port;
};
