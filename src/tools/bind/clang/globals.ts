import type { Global, Variable } from "../model.js";
import {
  isDeleted,
  isHiddenNamespace,
  isRecord,
  isStringLiteral,
  isVariableTemplate,
  once,
} from "./cursors.js";
import { type Cursor, CursorKind } from "./library.js";
import { Macros } from "./macros.js";
import { publicNamesOf } from "./members.js";
import { positionOf } from "./parse.js";
import { PROBE_PREFIX } from "./probes.js";
import type { Reader } from "./reader.js";
import { readFunctionTemplate } from "./templates.js";

const CONTAINERS = new Set([CursorKind.Namespace, CursorKind.Linkage, CursorKind.Unexposed]);

const CLASS_TEMPLATES = new Set([CursorKind.ClassTemplate, CursorKind.PartialSpecialization]);

const isRecordScope = (cursor: Cursor): boolean => isRecord(cursor) || CLASS_TEMPLATES.has(cursor.kind);

export interface Unit {
  globals: Global[];
  /** Every header that was read. */
  files: string[];
}

/** Reads every declaration at namespace level, except those of the standard library. */
export function readUnit(reader: Reader, root: Cursor, mainFile: string, headerCount: number): Unit {
  const { clang } = reader;
  const globals: Global[] = [];
  const files = new Set<string>();
  const seen = new Set<string>();
  const macros = new Macros(clang);

  /** Most macros are not constants, and then their probe does not compile. */
  function readMacro(name: string): Variable | undefined {
    if (!macros.isBalanced(name)) return undefined;
    const { cursor: probe, error } = reader.probe((constant) => `constexpr auto ${constant} = (${name});`);
    if (!probe || error !== undefined) return undefined;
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
      const position = positionOf(clang, clang.location(cursor));
      if (position.file === mainFile && position.line <= headerCount) reader.namedHeaders.add(file);
      if (file !== "") files.add(file);
      return;
    }
    if (kind === CursorKind.Macro) macros.define(name, cursor);
    if (name.startsWith("__") || (name === "std" && scope.length === 0)) return;
    if (name.startsWith(PROBE_PREFIX)) return void reader.probeCursors.set(name, cursor);
    const isVariable = isVariableTemplate(clang, cursor);
    if (CONTAINERS.has(kind) && !isVariable) {
      const inner = isHiddenNamespace(clang, cursor) ? scope : [...scope, name];
      for (const child of clang.children(cursor)) add(child, inner);
      return;
    }
    // A member may be defined outside its class.
    const parent = clang.parent(cursor);
    if (isRecordScope(parent)) return;
    // A second declaration is skipped, since either one leads to the same definition.
    if (kind === CursorKind.FunctionTemplate) {
      // Overloads that differ only in a dependent type may share a USR, so clang is asked which came first.
      const first = clang.firstDeclaration(cursor);
      if (!clang.isSame(first, cursor) && !isRecordScope(clang.lexicalParent(first))) return;
    } else if (kind !== CursorKind.Macro && kind !== CursorKind.Function) {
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
    } else if (CLASS_TEMPLATES.has(kind)) {
      globals.push({ ...common, kind: "classTemplate", memberNames: () => publicNamesOf(clang, cursor) });
    } else if (isVariable) {
      globals.push({ ...common, kind: "variableTemplate" });
    } else if (kind === CursorKind.FunctionTemplate) {
      globals.push({
        ...common,
        kind: "functionTemplate",
        read: once(() => readFunctionTemplate(reader, cursor, scope)),
      });
    }
  }

  for (const child of clang.children(root)) add(child, []);
  return { globals, files: [...files] };
}
