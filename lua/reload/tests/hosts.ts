import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { createGame } from "../../../src/game/game.js";
import { toLua } from "../../../src/tools/publish/lua-data.js";
import { luaLibrary } from "../../../src/tools/publish/lua-library.js";
import { Stage } from "../../../src/tools/testing/stage.js";
import { tempFolder, toBytes } from "../../../test/support/games.js";
import type { Lua } from "../../../test/support/luas.js";
import { PROTO } from "../../../test/support/stage.js";

/** Modules by name. The game starts at `game`, and an edit to `false` deletes a module. */
export type Modules = Record<string, string | false>;

/** Lua to run in the game's globals, an edit, seconds to let pass, or a request whose code is printed. */
export type Step = string | Modules | number | ["ask"];

/** Returns all that was printed and logged, and `refused: ...` for each edit that was not taken. */
export type Host = (modules: Modules, steps: Step[]) => Promise<string[]>;

const MAIN = `DS.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, _, message) assert(load(message.text))() end)
  require("game")`;

function filesOf(modules: Modules): Record<string, string> {
  const present = Object.entries(modules).filter((entry): entry is [string, string] => entry[1] !== false);
  const files = Object.fromEntries(present.map(([name, code]) => [`server/${name}.lua`, code]));
  return { "proto/game.proto": PROTO, "server/main.lua": MAIN, ...files };
}

export const inWebAssembly: Host = async (initial, steps) => {
  const modules = { ...initial };
  const lines: string[] = [];
  const print = (bytes: Uint8Array) => void lines.push(Buffer.from(bytes).toString().trimEnd());
  const log = (_: string, text: string) => void lines.push(text.replace("[main] ", ""));
  const stage = new Stage(createGame(toBytes(filesOf(modules))), {
    output: { print, printError: print, log },
    delay: 0,
  });
  const client = stage.addClient();
  for (const step of steps) {
    if (typeof step === "string") client.send("E_NEWS", { text: step });
    else if (Array.isArray(step)) {
      void client.request("E_ASK", {}).then(
        () => lines.push("0"),
        (error) => lines.push(String(error.code)),
      );
    } else if (typeof step === "object") {
      const game = createGame(toBytes(filesOf(Object.assign(modules, step))), stage.rooms.game);
      stage.rooms.reload(
        game,
        (problem) => problem && lines.push(`refused: ${problem.replace("[main] ", "")}`),
      );
    }
    await stage.advance(typeof step === "number" ? step : 0);
  }
  return lines;
};

export const onStockLua =
  (lua: Lua): Host =>
  (modules, steps) => {
    const library = luaLibrary(createGame(toBytes({ "proto/game.proto": PROTO })), "server");
    const folder = tempFolder({
      ...Object.fromEntries(library),
      "plan.lua": `return ${toLua({ modules, steps })}`,
    });
    const output = execFileSync(
      lua.program,
      [...lua.flags, join(import.meta.dirname, "engine.lua"), folder],
      {
        encoding: "utf8",
      },
    );
    return Promise.resolve(output.split("\0").slice(0, -1));
  };
