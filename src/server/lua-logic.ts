import { InputError } from "../core/js/input-error.js";
import type { Game } from "../game/game.js";
import { Modules } from "../script/modules.js";
import { nodeRuntime } from "../script/node-runtime.js";
import { RoomScript } from "../script/room-script.js";
import type { Output } from "../script/script.js";
import type { CreateLogic } from "./room.js";

/** Rooms that each run the game's `server/main.lua` in a VM of their own. */
export function luaLogic(game: Game, output: Output, random: () => number): CreateLogic {
  const modules = new Modules(game.files, "server");
  if (modules.find("main") === undefined) {
    throw new InputError("There is no server/main.lua here. Name the game's folder, or create that file.");
  }
  return ({ crash, log, ...host }) =>
    new RoomScript({
      ...host,
      runtime: nodeRuntime(),
      modules,
      output: { ...output, log },
      random,
      onHalt: (halt) => crash(halt.message),
    });
}
