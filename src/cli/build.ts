import { relative, sep } from "node:path";
import { InputError } from "../core/js/input-error.js";
import { GAME_FOLDERS } from "../game/folder.js";
import { loadGame } from "../game/game.js";
import { luaLibrary, type Sides } from "../publish/lua-library.js";
import { writeOutputFolder } from "../publish/output-folder.js";
import { standardLog } from "../script/node-output.js";

export function run(folder: string, { side, out }: { side: Sides; out: string }): void {
  if (["", ...GAME_FOLDERS].includes(relative(folder, out).split(sep)[0])) {
    throw new InputError(`--out ${out} is part of the game itself. Choose a folder of its own.`);
  }
  const files = luaLibrary(loadGame(folder, standardLog), side);
  writeOutputFolder(out, files);
  console.log(`Wrote ${files.size} files to ${out}`);
}
