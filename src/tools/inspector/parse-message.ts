// The reverse of `format-message.ts`. A value of the wrong type is passed on unchanged, so that the codec reports
// the mistake.

import { type Node, type ParseError, getNodeValue, parseTree, printParseErrorCode } from "jsonc-parser";
import { type Field, Kind, type MessageType } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";

const INTEGER = /^-?\d+$/;

/** Turns the form's text into the value that the codec takes. */
export function parseMessage(type: MessageType | undefined, text: string): unknown {
  function refuse(offset: number, problem: string): never {
    const lines = text.slice(0, offset).split("\n");
    throw new InputError(`Line ${lines.length}, column ${lines.at(-1)!.length + 1}: ${problem}`);
  }

  function entries(node: Node): [string, Node][] {
    const seen = new Set<string>();
    return node.children!.map(({ children, offset }) => {
      const key = children![0].value as string;
      if (seen.size === seen.add(key).size) refuse(offset, `${JSON.stringify(key)} is given twice`);
      return [key, children![1]];
    });
  }

  function readBytes(node: Node): Uint8Array {
    const hex = node.type === "string" ? (node.value as string).replace(/\s/g, "") : undefined;
    if (hex === undefined || hex.length % 2 !== 0 || /[^\da-f]/i.test(hex))
      refuse(node.offset, 'bytes are pairs of hexadecimal digits in quotes, such as "00 ff"');
    return Buffer.from(hex, "hex");
  }

  function readFields({ fields }: MessageType, node: Node): unknown {
    if (node.type !== "object") return getNodeValue(node);
    return Object.fromEntries(
      entries(node).map(([key, child]) => {
        const field = fields.find(({ name }) => name === key);
        return [key, field === undefined ? getNodeValue(child) : readField(field, child)];
      }),
    );
  }

  function readField(field: Field, node: Node): unknown {
    const { item } = field;
    if (node.type === "null") return undefined;
    if (field.kind === Kind.Map && node.type === "object")
      return new Map(
        entries(node).map(([key, child]) => [readKey(field.key!, key), readField(item!, child)]),
      );
    if (item !== undefined)
      return node.type === "array"
        ? node.children!.map((child) => readField(item, child))
        : getNodeValue(node);
    if (field.message !== undefined) return readFields(field.message, node);
    if (field.kind === Kind.Bytes) return readBytes(node);
    // The parser's own number has lost all but 53 bits.
    const literal =
      node.type === "string" ? (node.value as string) : text.slice(node.offset, node.offset + node.length);
    if (isLong(field) && INTEGER.test(literal)) return BigInt(literal);
    const isFloating = field.kind === Kind.Float || field.kind === Kind.Double;
    return isFloating && /^(NaN|-?Infinity)$/.test(literal) ? Number(literal) : getNodeValue(node);
  }

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true })!;
  if (errors.length > 0) {
    const words = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    refuse(errors[0].offset, `this is not JSON: ${words.toLowerCase()}`);
  }
  return type === undefined ? readBytes(root) : readFields(type, root);
}

function isLong({ typeName }: Field): boolean {
  return typeName.endsWith("64");
}

function readKey(field: Field, key: string): unknown {
  if (field.kind === Kind.String) return key;
  if (INTEGER.test(key)) return isLong(field) ? BigInt(key) : Number(key);
  return key === "true" || key === "false" ? key === "true" : key;
}
