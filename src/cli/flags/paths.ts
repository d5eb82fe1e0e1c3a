// Parsers for the arguments that name a file or a folder.

import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { InvalidArgumentError } from "commander";

/** cmd and PowerShell pass a leading `~` on as it is, and so does any shell after `--flag=`. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, homedir);
}

/** Whether there is a folder at this path; undefined if nothing is there yet. */
function isFolder(path: string): boolean | undefined {
  const full = resolve(path);
  if (existsSync(full)) return statSync(full).isDirectory();
  if (dirname(full) !== full && isFolder(dirname(full)) === false)
    throw new InvalidArgumentError(`${dirname(full)} is a file, so nothing can be inside it.`);
  return undefined;
}

export function filePath(text: string): string {
  const path = expandHome(text);
  if (isFolder(path) ?? /[/\\]$/.test(path)) throw new InvalidArgumentError("It is a folder. Name a file.");
  return path;
}

export function folderPath(text: string): string {
  const path = expandHome(text);
  if (isFolder(path) === false) throw new InvalidArgumentError("It is a file. Name a folder.");
  return path;
}
