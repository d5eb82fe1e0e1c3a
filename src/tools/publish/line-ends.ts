// Git converts the line ends of whatever looks like text, by default on Windows. That breaks signatures and hashes.

import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const ATTRIBUTES = ".gitattributes";

function readAttributes(folder: string): string {
  const file = join(folder, ATTRIBUTES);
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}

function missingLines(folder: string, patterns: string[]): string[] {
  const present = readAttributes(folder).split(/\r?\n/);
  return patterns.map((pattern) => `${pattern} -text`).filter((line) => !present.includes(line));
}

export function isProtectedFromGit(folder: string, patterns: string[]): boolean {
  return missingLines(folder, patterns).length === 0;
}

/** Tells git to leave the matching files' bytes alone. The user's own lines in `.gitattributes` are kept. */
export function protectFromGit(folder: string, patterns: string[]): void {
  const lines = missingLines(folder, patterns);
  if (lines.length === 0) return;
  const separator = /[^\n]$/.test(readAttributes(folder)) ? "\n" : "";
  mkdirSync(folder, { recursive: true });
  appendFileSync(join(folder, ATTRIBUTES), `${separator}${lines.join("\n")}\n`);
}

/** What these bytes may have been before git converted them: the same with LF, and with CRLF. */
export function beforeConversion(bytes: Buffer): Buffer[] {
  if (bytes.includes(0)) return [];
  const text = bytes.toString("latin1");
  return ["\n", "\r\n"].map((lineEnd) => Buffer.from(text.replace(/\r?\n/g, lineEnd), "latin1"));
}
