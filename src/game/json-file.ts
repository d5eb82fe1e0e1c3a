import { type JSONVisitor, parse, printParseErrorCode, visit } from "jsonc-parser";

const DIALECT = { allowTrailingComma: true, allowEmptyContent: true };

/**
 * Reads JSON that a person has written, with comments and trailing commas. An empty file is an empty object.
 * `refuse` is called for the first syntax error, or for a duplicate key, whose first value would silently be lost.
 */
export function parseJsonFile(text: string, refuse: (line: number, problem: string) => never): unknown {
  const seen = new Set<string>();
  const visitor: JSONVisitor = {
    onError(error, offset, length, line) {
      const found =
        length === 0 ? "the end" : JSON.stringify(text.slice(offset, offset + Math.min(length, 20)));
      refuse(line + 1, `this is not JSON in UTF-8 (${printParseErrorCode(error)} at ${found})`);
    },
    onObjectProperty(key, _offset, _length, line, _column, pathOf) {
      const path = [...pathOf(), key];
      const identity = JSON.stringify(path);
      if (seen.has(identity))
        refuse(line + 1, `${JSON.stringify(path.join("."))} is set twice. Merge the two.`);
      seen.add(identity);
    },
  };
  visit(text, visitor, DIALECT);
  return parse(text, [], DIALECT) ?? {};
}
