import type { Schema } from "../core/codec/schema.js";
import { InputError } from "../core/js/input-error.js";
import { breakingChanges } from "../protocol/compatibility.js";
import { stateTypesIn } from "../protocol/state-renamings.js";
import { luaModule } from "../vm/node.js";
import { luaSource } from "../vm/source.js";
import { LuaError, Vm } from "../vm/vm.js";
import { type Game, isScript } from "./game.js";
import { checkClientLua } from "./syntax/client-lua.js";

/** Throws for the first syntax error among these paths. This also covers scripts that no room has required. */
export function checkSyntax(game: Game, paths: string[]): void {
  for (const path of paths) {
    const code = game.files.get(path);
    if (code === undefined || !isScript(path) || path.startsWith("assets/")) continue;
    try {
      Vm.compile(luaModule(), luaSource(code), `@${path}`);
    } catch (error) {
      throw error instanceof LuaError ? new InputError(error.message) : error;
    }
  }
  checkClientLua(game, paths);
}

/** Throws if a client with any of the earlier protocols would be broken by this game's. */
export function checkCompatibility(game: Game, earlier: Iterable<Schema>): void {
  const stateTypes = [...game.files].flatMap(([path, bytes]) => stateTypesIn(path, bytes));
  const problems = new Set(
    [...earlier].flatMap((schema) => breakingChanges(schema, game.protocol.schema, stateTypes)),
  );
  if (problems.size === 0) return;
  const heading =
    "this protocol would break connected clients. Use new ids and field numbers, or restart the server.";
  throw new InputError([heading, ...problems].join("\n"));
}
