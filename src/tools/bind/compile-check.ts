/** Has clang compile what the wrappers will do, so that a member that cannot work is left out with clang's reason. */

import { BindError } from "./bind-error.js";
import { type CompileError, formatErrors, parse, type Source } from "./clang/parse.js";
import type { Config } from "./config.js";
import type { Plan } from "./plan/plan.js";
import { COMPILE_CHECK_PRELUDE, compileCheckLines } from "./write/compile-check.js";

const FLAGS = [
  "-ferror-limit=0",
  "-ftemplate-backtrace-limit=0",
  "-Wno-everything",
  "-Werror=undefined-inline",
];

/**
 * An error inside an implicit copy constructor has no note that points to our line. Clang instantiates
 * templates in the order of their first use, so a deliberate error at the end of each line shows which line
 * caused the errors before it.
 */
const MARKER = 'template <int N> void marker() { static_assert(N < 0, "tidewire_marker"); }\n';

function lineOf(error: CompileError, file: string, firstLine: number): number | undefined {
  const isOurs = (place: { file: string; line: number }): boolean =>
    place.file === file && place.line >= firstLine;
  // The last such note is the outermost: the line that made clang instantiate what failed.
  const cause = error.notes.findLast(
    (note) => isOurs(note) && /(requested|required|used) here/.test(note.text),
  );
  return (cause ?? [error, ...error.notes].find(isOurs))?.line;
}

/** Adds each overload that does not compile to `rejected`, and returns whether there was any. */
export function rejectFailures(
  config: Config,
  headers: Source,
  plan: Plan,
  rejected: Map<string, string>,
): boolean {
  const lines = compileCheckLines(plan);
  const head = `${headers.text}${COMPILE_CHECK_PRELUDE}${MARKER}namespace ${config.module}_lua {\n`;
  const firstLine = head.split("\n").length;

  function compile(hasMarkers: boolean): CompileError[] {
    const body = lines.map(({ code, isFunction }, index) =>
      isFunction
        ? `void compileCheck${index}() { ${code} ${hasMarkers ? `marker<${index}>();` : ""} }`
        : code,
    );
    const text = `${head}${body.join("\n")}\n}\n`;
    return parse({ ...headers, text, flags: [...headers.flags, ...FLAGS] }, (parsed) => parsed.errors);
  }

  function reject(errors: CompileError[]): boolean {
    const before = rejected.size;
    let nextMarked: number | undefined;
    for (const error of errors.toReversed()) {
      const line = lineOf(error, headers.path, firstLine);
      if (error.text.includes("tidewire_marker")) nextMarked = line;
      else if ((line ?? nextMarked) !== undefined) {
        const blamed = lines.at((line ?? nextMarked!) - firstLine);
        if (blamed) rejected.set(blamed.key, `it does not compile: ${error.text}`);
      }
    }
    return rejected.size > before;
  }

  const errors = compile(false);
  if (errors.length === 0) return false;
  if (reject(errors) || reject(compile(true))) return true;
  throw new BindError(
    `Using these classes does not compile. Add the one at fault to "exclude".\n${formatErrors(errors, headers, config.file)}`,
  );
}
