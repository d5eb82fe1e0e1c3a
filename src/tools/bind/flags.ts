import { dirname, resolve } from "node:path";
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

const PATH_FLAG = /^(-isystem|-iquote|-idirafter|-isysroot|--sysroot=?|-include(?!-)|-imacros|-I|-F)(.*)$/;
const COMMENT_FLAGS = ["-fparse-all-comments", "-fretain-comments-from-system-headers"];
const MACRO_FLAG = /^-[DU]/;
const LANGUAGE_FLAG =
  /^(-std=|-stdlib=|--target=|-pthread$|-m(32|64|arch=|sse|avx)|-f(un)?signed-char$|-fms-)/;

/** The format gives only `"` and `\` a meaning; Meson and Bear also write `'`. */
function splitCommand(command: string): string[] {
  const words = command.match(/(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'\\])+/gs) ?? [];
  return words.map((word) =>
    word.replace(
      /\\(.)|"((?:\\.|[^"\\])*)"|'([^']*)'/gs,
      (_, escaped?: string, double?: string, single?: string) =>
        escaped ?? single ?? double!.replace(/\\(["\\])/g, "$1"),
    ),
  );
}

/** Keeps only the flags that change the meaning of a header, since the others may be for another compiler. */
function parsingFlags(words: string[], directory: string): string[] {
  const flags: string[] = [];
  for (let index = 1; index < words.length; index++) {
    const word = words[index];
    const path = PATH_FLAG.exec(word);
    if (path) flags.push(path[1].replace("=", ""), resolve(directory, path[2] || (words[++index] ?? "")));
    else if (MACRO_FLAG.test(word)) flags.push(word.length > 2 ? word : word + words[++index]);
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
  const entry = readJson(path, database).find(({ directory, file }) =>
    wanted === undefined
      ? /\.(cc|cpp|cxx|c\+\+)$/i.test(file) || file.endsWith(".C")
      : resolve(dirname(path), directory, file) === resolve(config.folder, wanted),
  );
  if (entry === undefined) throw new BindError(`${path} has no command for ${wanted ?? "a C++ file"}`);
  return parsingFlags(
    // CMake writes a precompiled header as `-Xclang -include -Xclang path`.
    (entry.arguments ?? splitCommand(entry.command)).filter((word) => word !== "-Xclang"),
    resolve(dirname(path), entry.directory),
  );
}

/** The generated code needs C++17, whatever the library itself is built as. */
export function clangFlags(config: Config): string[] {
  const given = [...flagsFromDatabase(config), ...config.flags];
  const current = given.filter((flag) => !/^-std=(c|gnu)\+\+(98|03|0x|11|1y|14)$/.test(flag));
  return ["-xc++", "-std=c++17", `-working-directory=${config.folder}`, ...current, ...COMMENT_FLAGS];
}
