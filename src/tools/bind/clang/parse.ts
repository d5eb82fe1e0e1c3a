import { BindError } from "../bind-error.js";
import { type Clang, type Cursor, type Diagnostic, libclang, type Location } from "./library.js";

export interface SourcePosition {
  file: string;
  line: number;
  column: number;
}

export interface Message extends SourcePosition {
  text: string;
}

export interface CompileError extends Message {
  notes: Message[];
}

export interface Source {
  path: string;
  text: string;
  flags: string[];
}

export interface Parsed {
  root: Cursor;
  errors: CompileError[];
}

const ERROR_SEVERITY = 3;
const WITH_MACROS = 0x01;

export function positionOf(clang: Clang, location: Location): SourcePosition {
  const [file, line, column] = [[null], [0], [0]];
  clang.expansion(location, file, line, column, null);
  return { file: clang.fileName(file[0]), line: line[0], column: column[0] };
}

function readEach<Item>(
  clang: Clang,
  set: ReturnType<Clang["notes"]>,
  read: (diagnostic: Diagnostic) => Item,
): Item[] {
  return Array.from({ length: clang.diagnosticCount(set) }, (_, index) => {
    const diagnostic = clang.diagnostic(set, index);
    const item = read(diagnostic);
    clang.disposeDiagnostic(diagnostic);
    return item;
  });
}

/** Cursors and types are valid only within `use`. */
export function parse<Result>({ path, text, flags }: Source, use: (parsed: Parsed) => Result): Result {
  const clang = libclang();
  const index = clang.createIndex(0, 0);
  const unsaved = { name: path, contents: text, length: Buffer.byteLength(text) };
  const unit = clang.parse(index, path, flags, flags.length, unsaved, 1, WITH_MACROS);
  try {
    if (!unit) throw new BindError(`clang cannot run with these flags: ${flags.join(" ")}`);
    const message = (diagnostic: Diagnostic): Message => ({
      ...positionOf(clang, clang.diagnosticLocation(diagnostic)),
      text: clang.diagnosticText(diagnostic),
    });
    const errors = readEach(clang, clang.diagnostics(unit), (each) =>
      clang.severity(each) < ERROR_SEVERITY
        ? []
        : [{ ...message(each), notes: readEach(clang, clang.notes(each), message) }],
    ).flat();
    return use({ root: clang.unitCursor(unit), errors });
  } finally {
    if (unit) clang.disposeUnit(unit);
    clang.disposeIndex(index);
  }
}

/** An error in the generated source is attributed to the config file. */
export function formatErrors(errors: CompileError[], source: Source, config: string): string {
  const format = ({ file, line, column, text }: Message, level: string): string =>
    `${file === source.path || file === "" ? config : `${file}:${line}:${column}`}: ${level}: ${text}`;
  return errors
    .slice(0, 10)
    .flatMap((error) => [
      format(error, "error"),
      ...error.notes
        .filter((note) => note.file !== source.path && !note.text.startsWith("in file included"))
        .map((note) => format(note, "note")),
    ])
    .join("\n");
}
