import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import { clientLuaProblems } from "../../game/syntax/client-lua.js";
import { builtFile } from "../../vm/node.js";
import { toLua } from "./lua-data.js";
import type { OutputFile } from "./output-folder.js";
import { type Addresses, nativePackageFiles } from "./package.js";
import { scanGame, type ScannedGame } from "./scan.js";

/** The native package has a folder of its own, so that LÖVE cannot load a packaged asset in place of a released one. */
export const LOVE_PACKAGE_FOLDER = "package";
export const LOVE_DEV_PORT = 7778;

const HEADING = "-- Written by `tidewire build`. The game's own scripts start at package/client/main.lua.";

function checkScripts({ settings, scripts }: ScannedGame): void {
  const problems = [...scripts].flatMap(([path, text]) =>
    clientLuaProblems({ ...settings, clientLua: "LuaJIT" }, path, text),
  );
  if (
    (settings.releaseKeys ?? []).length > 0 &&
    settings.clientLua !== "LuaJIT" &&
    settings.clientLua !== "5.1"
  )
    problems.push(
      'Set "clientLua": "LuaJIT" in tidewire.json, or a release could have scripts that LÖVE cannot parse.',
    );
  if (problems.length > 0) throw new InputError(`Nothing was written.\n${problems.join("\n")}`);
}

function conf(title: string, gameId: string): string {
  return `${HEADING}
function love.conf(t)
  t.identity = ${toLua(gameId.replace(/[^\w-]/g, "_"), 0)}
  t.window.title = ${toLua(title, 0)}
  t.window.width, t.window.height = 1120, 700
  t.window.resizable, t.window.highdpi, t.window.msaa = true, true, 4
end
`;
}

const MAIN = `${HEADING}
function love.run()
  return require("tidewire")()
end
`;

/** The files of `tidewire build --target love`, by path. */
export function lovePackageFiles(folder: string, addresses: Addresses, log: Log): Map<string, OutputFile> {
  const game = scanGame(folder, log);
  checkScripts(game);
  // The setting serverUrl is a page's address. A game that has one is deployed, and must name its server here too.
  const serverUrl = addresses.serverUrl ?? game.settings.serverUrl ?? `tcp://127.0.0.1:${LOVE_DEV_PORT}`;
  if (!/^(tcp|tls):/.test(serverUrl))
    throw new InputError(
      "LÖVE needs --server-url tcp://host:port or tls://host:port, with the server's --tcp-port.",
    );
  const files = [...nativePackageFiles(game, { ...addresses, serverUrl }, log)];
  return new Map<string, OutputFile>(files.map(([path, file]) => [`${LOVE_PACKAGE_FOLDER}/${path}`, file]))
    .set("conf.lua", Buffer.from(conf(basename(resolve(folder)), game.settings.gameId ?? "tidewire")))
    .set("main.lua", Buffer.from(MAIN))
    .set("tidewire.lua", readFileSync(builtFile("love.lua")));
}
