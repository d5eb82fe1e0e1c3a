import { type JSONVisitor, parse, printParseErrorCode, visit } from "jsonc-parser";

const DIALECT = { allowTrailingComma: true, allowEmptyContent: true };

/** By the parser's name for a mistake, the words that come before the text at which it was found. */
const MISTAKES: Record<string, string | undefined> = {
  CommaExpected: "a comma is missing before",
  ColonExpected: "a colon is missing before",
  ValueExpected: "a value is missing before",
  PropertyNameExpected: "a name in double quotes is missing before",
  CloseBraceExpected: "a } is missing before",
  CloseBracketExpected: "a ] is missing before",
  UnexpectedEndOfString: "the closing quote is missing after",
  UnexpectedEndOfComment: "the closing */ is missing after",
  InvalidEscapeCharacter: "a backslash must be doubled in",
};

/**
 * Reads JSON that a person has written, with comments and trailing commas. An empty file is an empty object.
 * `refuse` is called for the first syntax error, or for a duplicate key, whose first value would silently be lost.
 */
export function parseJsonFile(text: string, refuse: (line: number, problem: string) => never): unknown {
  const seen = new Set<string>();
  const visitor: JSONVisitor = {
    onError(error, offset, length, line) {
      // UTF-16 has a zero byte in each ASCII character.
      if (text.includes("\0")) refuse(line + 1, "this is not JSON in UTF-8. Save it in that encoding.");
      const token = text.slice(offset, offset + Math.min(length, 20));
      const found = length === 0 ? "the end" : JSON.stringify(token.replace(/^"(.*)"$/, "$1"));
      refuse(
        line + 1,
        `this is not JSON: ${MISTAKES[printParseErrorCode(error)] ?? "there is a mistake at"} ${found}`,
      );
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

/** A schema's complaint, after the place in the JSON to which it applies. */
export function describeAtPath({ path, message }: { path: PropertyKey[]; message: string }): string {
  return path.length === 0 ? message : `"${path.join(".")}": ${message}`;
}
