import { existsSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { expectGameFolder } from "../../game/folder.js";
import { spellingIn } from "../../game/saved-files.js";
import { parseSettings, type Settings, SETTINGS_FILE } from "../../game/settings.js";
import { replaceFile } from "../../services/updates/devices/replace-file.js";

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

/** The text of `tidewire.json` while it is edited. Its comments and layout are kept. */
class SettingsText {
  private readonly file: string;
  private readonly byteOrderMark: string;
  private readonly lineEnd: string;
  private text: string;

  constructor(game: string) {
    this.file = join(game, spellingIn(game, SETTINGS_FILE));
    // Latin-1 keeps every byte of a comment, in whatever encoding it is.
    const original = existsSync(this.file) ? readFileSync(this.file, "latin1") : "";
    this.byteOrderMark = /^\xef\xbb\xbf/.exec(original)?.[0] ?? "";
    this.lineEnd = original.includes("\r\n") ? "\r\n" : "\n";
    this.text = original.slice(this.byteOrderMark.length);
    if (parseTree(this.text) === undefined)
      this.text += `${/[^\n]$/.test(this.text) ? this.lineEnd : ""}{}${this.lineEnd}`;
  }

  find(...path: string[]): Node | undefined {
    return findNodeAtLocation(parseTree(this.text)!, path);
  }

  prepend(path: string[], item: string): void {
    this.text = prepend(this.text, this.find(...path)!, item, this.lineEnd);
  }

  replace({ offset, length }: Node, value: string): void {
    this.text = this.text.slice(0, offset) + value + this.text.slice(offset + length);
  }

  save(): void {
    const { file } = this;
    const bytes = Buffer.from(this.byteOrderMark + this.text, "latin1");
    parseSettings(bytes);
    if (existsSync(file)) replaceFile(realpathSync(file), bytes, { mode: statSync(file).mode });
    else writeFileSync(file, bytes);
  }
}

/** Adds a trusted key, and the id unless there is one. */
export function addReleaseKey(game: string, key: string, gameId: string): void {
  const settings = new SettingsText(game);
  if (settings.find("releaseKeys") === undefined) settings.prepend([], '"releaseKeys": []');
  settings.prepend(["releaseKeys"], `"${key}"`);
  if (settings.find("gameId") === undefined) settings.prepend([], `"gameId": "${gameId}"`);
  settings.save();
}

export function setLeastRelease(game: string, order: number): void {
  const settings = new SettingsText(game);
  const present = settings.find("leastRelease");
  if (present === undefined) settings.prepend([], `"leastRelease": ${order}`);
  else settings.replace(present, String(order));
  settings.save();
}
