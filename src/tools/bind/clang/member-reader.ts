import type { Alias, Callable, Declared, Enum, Parameter, RecordType, Type, Variable } from "../model.js";
import type { Clang, ClangType, Cursor } from "./library.js";

/** What reading members and templates needs of the `Reader`, which in turn calls them. */
export interface MemberReader {
  clang: Clang;
  probe(code: (name: string) => string): { cursor?: Cursor; error?: string };
  scopeOf(cursor: Cursor): string[];
  declared(cursor: Cursor, scope: string[], name?: string): Declared;
  type(type: ClangType): Type;
  record(type: ClangType): RecordType;
  enum(cursor: Cursor): Enum;
  alias(cursor: Cursor, scope: string[]): Alias;
  variable(cursor: Cursor, scope: string[]): Variable;
  parameter(cursor: Cursor): Parameter;
  callable(cursor: Cursor, scope: string[]): Callable;
}
