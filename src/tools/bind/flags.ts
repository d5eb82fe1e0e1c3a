/** The flags that clang parses the headers with: the config's own, and those from a `compile_commands.json`. */

import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve, win32 } from "node:path";
import { z } from "zod";
import { BindError } from "./bind-error.js";
import { type Config, readJson } from "./config.js";

const database = z.array(
  z.object({
    directory: z.string(),
    file: z.string(),
    command: z.string().default(""),
    arguments: z.array(z.string()).optional(),
  }),
);

type Entry = z.output<typeof database>[number];

const PATH_FLAG = /^(-isystem|-iquote|-idirafter|-isysroot|--sysroot=?|-include(?!-)|-imacros|-I|-F)(.*)$/;
const COMMENT_FLAGS = ["-fparse-all-comments", "-fretain-comments-from-system-headers"];
const MACRO_FLAG = /^-[DU]/;
const LANGUAGE_FLAG =
  /^(-std=|-stdlib=|--target=|-pthread$|-m(32|64|arch=|sse|avx)|-f(un)?signed-char$|-fms-)/;
const MSVC_DRIVER = /(^|[\\/])(clang-)?cl(\.exe)?$|^--driver-mode=cl$/i;
const WINDOWS_ROOT = /^([A-Za-z]:[\\/]|\\\\)/;

/** MSVC's flags, which start with `/` or `-`, and how clang spells each. */
const MSVC_FLAGS: [RegExp, string][] = [
  [/^[/-](?:external:I|imsvc)/, "-isystem"],
  [/^[/-]FI/, "-include"],
  [/^[/-]D(\w+)#/, "-D$1="],
  [/^[/-]([IDU])/, "-$1"],
  [/^[/-]std:c\+\+(latest|23preview)$/, "-std=c++2b"],
  [/^[/-]std:c\+\+/, "-std=c++"],
  [/^[/-]J$/, "-funsigned-char"],
  [/^[/-]M[DT]d$/, "-D_DEBUG"],
];

/** The format gives only `"` and `\` a meaning; Meson and Bear also write `'`. */
function splitPosix(command: string): string[] {
  const words = command.match(/(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'\\])+/gs) ?? [];
  return words.map((word) =>
    word.replace(
      /\\(.)|"((?:\\.|[^"\\])*)"|'([^']*)'/gs,
      (_, escaped?: string, double?: string, single?: string) =>
        escaped ?? single ?? double!.replace(/\\(["\\])/g, "$1"),
    ),
  );
}

/** On Windows, backslashes escape only before a `"`: each pair gives one, and an odd one makes the `"` literal. */
function splitWindows(command: string): string[] {
  const words = [""];
  let isQuoted = false;
  for (const [text, backslashes] of command.matchAll(/(\\*)"|\\+|\s|[^\\"\s]+/g)) {
    if (text.endsWith('"')) {
      const isLiteral = backslashes.length % 2 === 1;
      words[words.length - 1] += "\\".repeat(backslashes.length >> 1) + (isLiteral ? '"' : "");
      if (!isLiteral) isQuoted = !isQuoted;
    } else if (/\s/.test(text) && !isQuoted) {
      words.push("");
    } else {
      words[words.length - 1] += text;
    }
  }
  return words.filter((word) => word !== "");
}

/** Resolves a path from the database, which on Windows may have a drive and backslashes. */
function resolvePath(from: string, path: string): string {
  const isOnDrive = WINDOWS_ROOT.test(from) || WINDOWS_ROOT.test(path);
  return isOnDrive ? win32.resolve(from, path) : resolve(from, path.replaceAll("\\", "/"));
}

function fromMsvc(word: string): string {
  const known = MSVC_FLAGS.find(([pattern]) => pattern.test(word));
  // MSVC's `-Fo` and `-Fd` would be taken for clang's `-F`.
  return known ? word.replace(...known) : word.replace(/^-F/, "/F");
}

/** Replaces each `@file` with the file's words. Such a file may name others, as Unreal's do. */
function withResponseFiles(
  words: string[],
  directory: string,
  split: (text: string) => string[],
  outer: string[] = [],
): string[] {
  return words.flatMap((word) => {
    // CMake writes a module map only during the build, and it has no flag that matters to a header.
    if (!word.startsWith("@") || /^@(rpath|\w+_path)\b|\.modmap$/.test(word)) return word;
    const path = resolvePath(directory, word.slice(1));
    if (outer.includes(path)) throw new BindError(`The response file ${path} includes itself`);
    if (!existsSync(path))
      throw new BindError(
        `The compile command reads ${path}, which is missing. Configure the project again.`,
      );
    const bytes = readFileSync(path);
    // MSBuild writes these files in UTF-16.
    const text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
    return withResponseFiles(split(text), directory, split, [...outer, path]);
  });
}

/** An entry's command as clang's words, with its `@file` arguments read in. */
function commandWords(entry: Entry, directory: string): string[] {
  const given = entry.arguments ?? splitWindows(entry.command);
  // The compiler may come after a launcher such as sccache.
  const start = given.slice(0, 2);
  const isMsvc = start.some((word) => MSVC_DRIVER.test(word));
  const isWindows = isMsvc || WINDOWS_ROOT.test(directory) || start.some((word) => /\.exe$/i.test(word));
  const split = isWindows ? splitWindows : splitPosix;
  const words = withResponseFiles(entry.arguments ?? split(entry.command), directory, split)
    // CMake writes a precompiled header as `-Xclang -include -Xclang path`.
    .filter((word) => word !== "-Xclang" && word !== entry.file);
  return isMsvc ? words.map(fromMsvc) : words;
}

/** Keeps only the flags that change the meaning of a header, since the others may be for another compiler. */
function parsingFlags(words: string[], directory: string): string[] {
  const flags: string[] = [];
  for (let index = 1; index < words.length; index++) {
    const word = words[index];
    const path = PATH_FLAG.exec(word);
    if (path) {
      const value = path[2] || (words[++index] ?? "");
      // A forced include without a folder is looked up as `#include "..."` would be.
      const isLookedUp = path[1] === "-include" && !/[\\/]/.test(value);
      if (isLookedUp) flags.push("-iquote", directory);
      flags.push(path[1].replace("=", ""), isLookedUp ? value : resolvePath(directory, value));
    } else if (MACRO_FLAG.test(word)) flags.push(word.length > 2 ? word : word + words[++index]);
    else if (LANGUAGE_FLAG.test(word)) flags.push(word);
  }
  return flags;
}

export function compileCommandsPath({ compileCommands, folder }: Config): string | undefined {
  const path = typeof compileCommands === "object" ? compileCommands.path : compileCommands;
  return path === undefined ? undefined : resolve(folder, path);
}

function flagsFromDatabase(config: Config): string[] {
  const path = compileCommandsPath(config);
  if (path === undefined) return [];
  const wanted = typeof config.compileCommands === "object" ? config.compileCommands.file : undefined;
  const directoryOf = (entry: Entry): string => resolvePath(dirname(path), entry.directory);
  const isSameFile = (a: string, b: string): boolean =>
    WINDOWS_ROOT.test(a) ? a.toLowerCase() === b.toLowerCase() : a === b;
  const entry = readJson(path, database).find((each) =>
    wanted === undefined
      ? /\.(cc|cpp|cxx|c\+\+)$/i.test(each.file) || each.file.endsWith(".C")
      : isSameFile(resolvePath(directoryOf(each), each.file), resolvePath(config.folder, wanted)),
  );
  if (entry === undefined) throw new BindError(`${path} has no command for ${wanted ?? "a C++ file"}`);
  return parsingFlags(commandWords(entry, directoryOf(entry)), directoryOf(entry));
}

/** The generated code needs C++17, whatever the library itself is built as. */
export function clangFlags(config: Config): string[] {
  const given = [...flagsFromDatabase(config), ...config.flags];
  const current = given.filter((flag) => !/^-std=(c|gnu)\+\+(98|03|0x|11|1y|14)$/.test(flag));
  return ["-xc++", "-std=c++17", `-working-directory=${config.folder}`, ...current, ...COMMENT_FLAGS];
}
