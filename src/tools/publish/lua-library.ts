import { readFileSync } from "node:fs";
import { InputError } from "../../core/js/input-error.js";
import type { MessagingSettings } from "../../core/settings.js";
import { type Game, isScript } from "../../game/game.js";
import { clientSettings } from "../../game/settings.js";
import { checkClientLua } from "../../game/syntax/client-lua.js";
import { builtFile } from "../../vm/node.js";
import { luaSource } from "../../vm/source.js";
import { toLua } from "./lua-data.js";

export type Sides = "client" | "server" | "both";

/** An engine's buffer for reliable RPCs is small, and overflowing it drops the connection. */
const ENGINE_MAX_IN_FLIGHT = 1;

function engineSettings(game: Game): MessagingSettings {
  const { requestWarnAfter, requestTimeout, maxInFlight, unknownKeys, limits } = clientSettings(
    game.settings,
    ENGINE_MAX_IN_FLIGHT,
  );
  const { rpcBytes } = game.settings.limits;
  const upBytes = Math.min(limits.upBytes, rpcBytes);
  const downBytes = Math.min(limits.downBytes, rpcBytes);
  return {
    requestWarnAfter,
    requestTimeout,
    maxInFlight,
    unknownKeys,
    limits: { ...limits, upBytes, downBytes },
  };
}

/**
 * The files of `tidewire build --target lua`, by path. One side's scripts go on top of the shared
 * ones, so that the engine's `require` finds what ours would; two sides each keep their folder.
 */
export function luaLibrary(game: Game, sides: Sides): Map<string, Uint8Array> {
  if (Object.values(game.settings.tables).some(({ clients }) => clients || sides !== "client"))
    throw new InputError("The library for an engine's own RPCs has no design tables. Use --target native.");
  if (sides !== "server") checkClientLua(game);
  const data = toLua({ settings: engineSettings(game), schema: game.protocol.schema }, 3);
  const library = new Map<string, Uint8Array>([
    ["Tidewire.lua", readFileSync(builtFile("Tidewire.lua"))],
    ["RPCComponent.lua", readFileSync(builtFile("RPCComponent.lua"))],
    [
      "TidewireProtocol.lua",
      Buffer.from(`-- Written by \`tidewire build\` from proto/ and tidewire.json.\nreturn ${data}\n`),
    ],
  ]);
  const taken = new Set([...library.keys()].map((name) => name.toLowerCase()));
  for (const folder of sides === "both" ? ["shared", "client", "server"] : ["shared", sides]) {
    for (const [path, code] of game.files) {
      if (!path.startsWith(`${folder}/`) || !isScript(path)) continue;
      const placed = sides === "both" && folder !== "shared" ? path : path.slice(folder.length + 1);
      if (taken.has(placed.toLowerCase()))
        throw new InputError(`${path}: the library has a file of this name; rename yours.`);
      if (sides === "both" && library.has(placed))
        throw new InputError(`${path}: shared/${path} would be written to the same place; rename one.`);
      // An engine that loads from a buffer, as most do, would stumble over a byte-order mark.
      library.set(placed.replace(/\.lua$/i, ".lua"), luaSource(code));
    }
  }
  return library;
}
