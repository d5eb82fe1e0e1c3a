import type { Access } from "../model.js";
import { type Clang, type Cursor, CursorKind } from "./library.js";

const NOT_AVAILABLE = 2;

export function isDeleted(clang: Clang, cursor: Cursor): boolean {
  return clang.availability(cursor) === NOT_AVAILABLE;
}

export function isRecord({ kind }: Cursor): boolean {
  return kind === CursorKind.Struct || kind === CursorKind.Class || kind === CursorKind.Union;
}

export function accessOf(clang: Clang, cursor: Cursor): Access {
  return (["public", "public", "protected", "private"] as const)[clang.access(cursor)];
}

export function isHiddenNamespace(clang: Clang, cursor: Cursor): boolean {
  return cursor.kind !== CursorKind.Namespace || clang.isInlineNamespace(cursor) || clang.name(cursor) === "";
}

/** The text of a declaration's comment, without the comment marks. */
export function commentOf(clang: Clang, cursor: Cursor): string {
  return clang
    .comment(cursor)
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
