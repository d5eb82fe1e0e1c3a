import type { Access } from "../model.js";
import { type Clang, type Cursor, CursorKind } from "./library.js";

const NOT_AVAILABLE = 2;

export function isDeleted(clang: Clang, cursor: Cursor): boolean {
  return clang.availability(cursor) === NOT_AVAILABLE;
}

export function isRecord({ kind }: Cursor): boolean {
  return kind === CursorKind.Struct || kind === CursorKind.Class || kind === CursorKind.Union;
}

/** libclang has no cursor kind for a variable template. */
export function isVariableTemplate(clang: Clang, cursor: Cursor): boolean {
  return (
    cursor.kind === CursorKind.Unexposed &&
    clang.name(cursor) !== "" &&
    clang.printed(cursor, null).startsWith("template")
  );
}

/** A template's definition. For a member of an instance, that is in the class template. */
export function definitionOf(clang: Clang, template: Cursor): Cursor | undefined {
  if (clang.isNull(template)) return undefined;
  const definition = clang.definition(template);
  if (!clang.isNull(definition)) return definition;
  // A partial specialization that is only declared does not take the primary template's definition.
  return template.kind === CursorKind.PartialSpecialization
    ? undefined
    : definitionOf(clang, clang.template(template));
}

export function accessOf(clang: Clang, cursor: Cursor): Access {
  return (["public", "public", "protected", "private"] as const)[clang.access(cursor)];
}

export function isHiddenNamespace(clang: Clang, cursor: Cursor): boolean {
  return cursor.kind !== CursorKind.Namespace || clang.isInlineNamespace(cursor) || clang.name(cursor) === "";
}

/** Whether a constant's value is a string literal, as `"a" "b"` is. */
export function isStringLiteral(clang: Clang, constant: Cursor): boolean {
  const value = clang.children(constant).at(-1);
  if (value?.kind === CursorKind.Parentheses || value?.kind === CursorKind.UnexposedExpression)
    return isStringLiteral(clang, value);
  return value?.kind === CursorKind.StringLiteral;
}

/**
 * The text of a declaration's comment, without the comment marks. A comment that is not UTF-8 is dropped, as
 * it would be garbled.
 */
export function commentOf(clang: Clang, cursor: Cursor): string {
  const comment = clang.comment(cursor);
  if (comment.includes("\uFFFD")) return "";
  return comment
    .split(/\r\n|[\r\n]/)
    .map((line) =>
      line.replace(/\s*\*+\/\s*$/, "").replace(/^\s*(\/\/[/!]*<?|\/\*[*!]*<?|\*+(?=\s|$)) ?/, ""),
    )
    .map((line) => line.trim())
    .join("\n")
    .trim();
}

export function once<Value>(compute: () => Value): () => Value {
  let result: { value: Value } | undefined;
  return () => (result ??= { value: compute() }).value;
}
