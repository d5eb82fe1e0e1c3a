import { type Node, parseTree } from "jsonc-parser";
import { parseJsonFile } from "../json-file.js";
import { Numeral, type Written } from "./written.js";

export interface JsonValue {
  value: Written;
  /** The line on which a list or an object in the text starts. */
  lineOf: (container: Written) => number;
}

/** Unlike `JSON.parse`, this keeps the order of keys that are numbers, and every digit of a 64-bit integer. */
export function parseJson(text: string, refuse: (line: number, problem: string) => never): JsonValue {
  parseJsonFile(text, refuse);
  const offsets = new Map<Written, number>();
  function read(node: Node): Written {
    const { type, children = [], offset, length } = node;
    if (type === "number") return new Numeral(text.slice(offset, offset + length));
    if (type !== "array" && type !== "object") return node.value as Written;
    const container =
      type === "array"
        ? children.map(read)
        : new Map(children.map(({ children: pair }) => [pair![0].value as string, read(pair![1])]));
    offsets.set(container, offset);
    return container;
  }
  const root = parseTree(text, [], { allowTrailingComma: true });
  return {
    value: root === undefined ? null : read(root),
    lineOf: (container) => text.slice(0, offsets.get(container) ?? 0).split(/\r\n?|\n/).length,
  };
}
