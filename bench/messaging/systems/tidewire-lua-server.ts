import { serve } from "../../../src/server/index.js";
import { HOST, type Listen } from "../system.js";
import { GAME } from "./tidewire-game.js";

export const listen: Listen = async () => {
  const server = await serve({ game: GAME, host: HOST, port: 0 });
  return server.port;
};
