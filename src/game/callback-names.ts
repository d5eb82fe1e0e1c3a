// A callback under a wrong name is an ordinary function, which is never called and causes no error.

import type { Log } from "../core/log.js";
import { editDistance } from "../core/nearest.js";
import { readFileSync } from "node:fs";
import type { GameCallback } from "../api/lua-definitions.js";
import { builtFile } from "../vm/node.js";

const SCRIPT = /^(shared|server|client)\/.*\.lua$/i;
const GLOBAL_FUNCTION = /^(?:function +(\w+) *\(|(\w+) *= *function\b)/gm;

const decoder = new TextDecoder();

/** `OnJoin`, `on_join`, `Join` and `OnJoined` have one stem. */
function stemOf(name: string): string {
  return name.toLowerCase().replace(/^on|ed$|_/g, "");
}

function sortedLetters(word: string): string {
  return word.split("").sort().join("");
}

/** Two letters that have changed places count as one typo. */
function typosBetween(name: string, callback: string): number {
  const [given, wanted] = [stemOf(name), stemOf(callback)];
  const most = Math.max(1, wanted.length / 3);
  if (Math.abs(given.length - wanted.length) > most) return Infinity;
  const distance = editDistance(given, wanted);
  const typos = distance === 2 && sortedLetters(given) === sortedLetters(wanted) ? 1 : distance;
  return typos <= most ? typos : Infinity;
}

let callbacks: GameCallback[] | undefined;

/** Undefined if the name is a callback of this folder, or resembles no callback. */
function adviceFor(name: string, folder: string): string | undefined {
  callbacks ??= JSON.parse(readFileSync(builtFile("callbacks.json"), "utf8")) as GameCallback[];
  const own = callbacks.filter(({ side }) => folder === "shared" || side === "both" || side === folder);
  if (own.some((callback) => callback.name === name)) return undefined;
  const foreign = callbacks.find((callback) => callback.name === name);
  if (foreign !== undefined) return `it is a callback of the ${foreign.side}`;
  const typos = own.map((callback) => typosBetween(name, callback.name));
  const least = Math.min(...typos);
  return least === Infinity ? undefined : `did you mean "${own[typos.indexOf(least)].name}"?`;
}

function isUsed(name: string, files: ReadonlyMap<string, Uint8Array>): boolean {
  const use = new RegExp(`\\b(?<!function +)${name}\\b(?! *= *function\\b)`);
  return [...files].some(([path, code]) => SCRIPT.test(path) && use.test(decoder.decode(code)));
}

/** Warns of each global function at these paths that no script uses and whose name is close to a callback's. */
export function warnOfMissedCallbacks(
  files: ReadonlyMap<string, Uint8Array>,
  paths: string[],
  log: Log,
): void {
  for (const path of paths.filter((other) => SCRIPT.test(other))) {
    const code = decoder.decode(files.get(path));
    for (const { 1: declared, 2: assigned, index } of code.matchAll(GLOBAL_FUNCTION)) {
      const name = declared ?? assigned;
      const advice = adviceFor(name, path.split("/")[0]);
      if (advice === undefined || isUsed(name, files)) continue;
      const line = code.slice(0, index).split(/\r\n?|\n/).length;
      log("warn", `${path}:${line}: nothing calls ${name}; ${advice}`);
    }
  }
}
