import { InputError } from "../../core/js/input-error.js";
import { type Game, isPlayerFile, isScript } from "../game.js";
import type { Settings } from "../settings.js";
import { findSyntaxProblem } from "./other-luas.js";

/** Why the Lua of the game's clients cannot parse a script, with its path and line. The result is empty if it can. */
export function clientLuaProblems({ clientLua }: Settings, path: string, text: string): string[] {
  if (clientLua === "5.4" || !/^(client|shared)\//.test(path)) return [];
  const problem = findSyntaxProblem(text.replace(/^#.*/, ""), [clientLua]);
  return problem === undefined ? [] : [`${path}:${problem} (the setting clientLua)`];
}

/** Throws for the scripts among these paths that players get, and that their Lua cannot parse. */
export function checkClientLua({ settings, files }: Game, paths: Iterable<string> = files.keys()): void {
  if (settings.clientLua === "5.4") return;
  const problems = [...paths]
    .filter((path) => files.has(path) && isPlayerFile(path) && isScript(path))
    .flatMap((path) => clientLuaProblems(settings, path, new TextDecoder().decode(files.get(path))));
  if (problems.length > 0) throw new InputError(problems.join("\n"));
}
