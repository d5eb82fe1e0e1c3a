import { existsSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { expectGameFolder } from "../../game/folder.js";
import { spellingIn } from "../../game/saved-files.js";
import { parseSettings, type Settings, SETTINGS_FILE } from "../../game/settings.js";
import { replaceFile } from "./replace-file.js";

export function readSettings(game: string): Settings {
  expectGameFolder(game);
  const file = join(game, spellingIn(game, SETTINGS_FILE));
  return parseSettings(existsSync(file) ? readFileSync(file) : undefined);
}

/**
 * Puts an item first in an object or array, and changes nothing that is there. jsonc-parser's own `modify`
 * reformats the lines around an edit, and parts a comment from its setting.
 */
function prepend(text: string, parent: Node, item: string, lineEnd: string): string {
  const inside = parent.offset + 1;
  const first = parent.children!.at(0);
  const insert = (at: number, added: string): string => text.slice(0, at) + added + text.slice(at);
  if (first === undefined)
    return insert(inside, parent.type === "array" ? item : `${lineEnd}  ${item}${lineEnd}`);
  const indent = /\n([ \t]*)[^\n]*$/.exec(text.slice(inside, first.offset))?.[1];
  if (indent === undefined) return insert(first.offset, `${item}, `);
  const comment = /^[ \t]*\/\/.*/.exec(text.slice(inside))?.[0] ?? "";
  return insert(inside + comment.length, `${lineEnd}${indent}${item},`);
}

/** Adds a trusted key, and the id unless there is one. */
export function addReleaseKey(game: string, key: string, gameId: string): void {
  const file = join(game, spellingIn(game, SETTINGS_FILE));
  const exists = existsSync(file);
  // Latin-1 keeps every byte of a comment, in whatever encoding it is.
  const original = exists ? readFileSync(file, "latin1") : "";
  const mark = /^\xef\xbb\xbf/.exec(original)?.[0] ?? "";
  const lineEnd = original.includes("\r\n") ? "\r\n" : "\n";
  let text = original.slice(mark.length);
  if (parseTree(text) === undefined) text += `${/[^\n]$/.test(text) ? lineEnd : ""}{}${lineEnd}`;
  const find = (...path: string[]): Node | undefined => findNodeAtLocation(parseTree(text)!, path);

  if (find("releaseKeys") === undefined) text = prepend(text, find()!, '"releaseKeys": []', lineEnd);
  text = prepend(text, find("releaseKeys")!, `"${key}"`, lineEnd);
  if (find("gameId") === undefined) text = prepend(text, find()!, `"gameId": "${gameId}"`, lineEnd);

  const bytes = Buffer.from(mark + text, "latin1");
  parseSettings(bytes);
  if (exists) replaceFile(realpathSync(file), bytes, { mode: statSync(file).mode });
  else writeFileSync(file, bytes);
}
