import type { Snapshot } from "./snapshot.js";

const decoder = new TextDecoder();
const linesByFile = new WeakMap<Uint8Array, string[]>();

/** The line ends that Lua counts. */
const LINE_END = /\r\n|\n\r|\r|\n/;
/** `function name(`, or `name = function(`. */
const DEFINITION = /\bfunction\s+([\w.:]+)\s*\(|\b([\w.]+)\s*=\s*function\b/;
/** A handler has no name, but the line that registers it names its message. */
const MESSAGE = /\bMessageEnum\.(\w+)/;
const LONGEST_LINE = 300;

/**
 * The name of the function that is defined at a line. Lua knows only what a caller has called a function, which for
 * the game's callbacks is a variable of the library.
 */
export function nameOfFunction({ files }: Snapshot, path: string, line: number): string {
  if (line === 0) return "(top level)";
  const file = files.get(path);
  if (file !== undefined && !linesByFile.has(file))
    linesByFile.set(file, decoder.decode(file).split(LINE_END));
  const text =
    (file &&
      linesByFile
        .get(file)!
        .at(line - 1)
        ?.slice(0, LONGEST_LINE)) ??
    "";
  return (DEFINITION.exec(text) ?? MESSAGE.exec(text))?.slice(1).join("") ?? "(anonymous)";
}
