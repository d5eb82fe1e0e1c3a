import type { Global, Variable } from "../model.js";
import { isDeleted, isHiddenNamespace, isRecord, isStringLiteral, once } from "./cursors.js";
import { type Cursor, CursorKind } from "./library.js";
import { Macros } from "./macros.js";
import { type Parsed, positionOf } from "./parse.js";
import type { Reader } from "./reader.js";

const CONTAINERS = new Set([CursorKind.Namespace, CursorKind.Linkage, CursorKind.Unexposed]);

export interface Unit {
  globals: Global[];
  /** Every header that was read. */
  files: string[];
}

/** Reads every declaration at namespace level, except those of the standard library. */
export function readUnit(reader: Reader, { root, errors }: Parsed, mainFile: string): Unit {
  const { clang } = reader;
  const globals: Global[] = [];
  const files = new Set<string>();
  const seen = new Set<string>();
  const macros = new Macros(clang);
  const failedLines = new Set(errors.filter(({ file }) => file === mainFile).map(({ line }) => line));

  /** Most macros are not constants, and then their probe does not compile. */
  function readMacro(name: string): Variable | undefined {
    if (!macros.isBalanced(name)) return undefined;
    const probe = reader.probeCursors.get(reader.probes.macro(name));
    if (!probe || failedLines.has(positionOf(clang, clang.location(probe)).line)) return undefined;
    const variable = reader.variable(probe, []);
    const { cpp } = variable.type;
    const isLiteral = cpp === "const char *" && isStringLiteral(clang, probe);
    return { ...variable, name, qualified: name, form: "macro", written: cpp, isLiteral };
  }

  function add(cursor: Cursor, scope: string[]): void {
    const { kind } = cursor;
    if (kind === CursorKind.MacroUse) return;
    const name = clang.name(cursor);
    if (kind === CursorKind.Inclusion) {
      const file = clang.fileName(clang.includedFile(cursor));
      if (positionOf(clang, clang.location(cursor)).file === mainFile) reader.namedHeaders.add(file);
      if (file !== "") files.add(file);
      return;
    }
    if (kind === CursorKind.Macro) macros.define(name, cursor);
    if (name.startsWith("__") || (name === "std" && scope.length === 0)) return;
    if (name.startsWith("tidewire_probe_")) return void reader.probeCursors.set(name, cursor);
    if (CONTAINERS.has(kind)) {
      const inner = isHiddenNamespace(clang, cursor) ? scope : [...scope, name];
      for (const child of clang.children(cursor)) add(child, inner);
      return;
    }
    // A member may be defined outside its class.
    const parent = clang.parent(cursor);
    if (isRecord(parent) || parent.kind === CursorKind.ClassTemplate) return;
    // A second declaration is skipped, since either one leads to the same definition.
    if (kind !== CursorKind.Macro && kind !== CursorKind.Function) {
      const identity = `${kind} ${clang.usr(cursor)}`;
      if (seen.has(identity)) return;
      seen.add(identity);
    }
    const path = [...scope, name];
    const common = { path, qualified: path.join("::"), isLocal: reader.isLocal(cursor) };
    if (isRecord(cursor)) {
      if (!clang.isAnonymous(cursor))
        globals.push({ ...common, kind: "record", read: () => reader.record(clang.type(cursor)) });
    } else if (kind === CursorKind.Enum) {
      globals.push({ ...common, kind: "enum", read: () => reader.enum(cursor) });
    } else if (kind === CursorKind.Typedef || kind === CursorKind.TypeAlias) {
      globals.push({ ...common, kind: "alias", read: () => reader.alias(cursor, scope) });
    } else if (kind === CursorKind.Function) {
      if (!isDeleted(clang, cursor))
        globals.push({ ...common, kind: "function", read: () => reader.callable(cursor, scope) });
    } else if (kind === CursorKind.Variable) {
      globals.push({ ...common, kind: "variable", read: () => reader.variable(cursor, scope) });
    } else if (kind === CursorKind.Macro) {
      const isFromHeader = positionOf(clang, clang.location(cursor)).file !== "";
      if (isFromHeader && !clang.isFunctionMacro(cursor))
        globals.push({ ...common, kind: "variable", read: () => readMacro(name) });
    } else if (kind === CursorKind.ClassTemplate) {
      globals.push({ ...common, kind: "classTemplate" });
    } else if (kind === CursorKind.FunctionTemplate) {
      globals.push({
        ...common,
        kind: "functionTemplate",
        read: once(() => reader.functionTemplate(cursor, scope)),
      });
    }
  }

  for (const child of clang.children(root)) add(child, []);
  return { globals, files: [...files] };
}
