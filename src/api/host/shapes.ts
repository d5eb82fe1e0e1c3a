import type { Body } from "./declarations.js";
import { luaKey } from "./lua-names.js";
import type { TypeName } from "./types.js";

/** A declared type with its classes looked up. All have the same two fields, which keeps reading them quick. */
export type Shape =
  | { kind: Exclude<TypeName, "function">; of: undefined }
  | { kind: "optional" | "list" | "dictionary"; of: Shape }
  | { kind: "record"; of: { name: string; shape: Shape }[] }
  | { kind: "oneOf"; of: readonly string[] }
  | { kind: "object"; of: ClassOutline }
  | { kind: "callback"; of: Signature };

export interface Signature {
  /** The same for callbacks that are declared alike. */
  id: number;
  /** Absent if it takes anything. */
  parameters: Shape[] | undefined;
  result: Shape | undefined;
  isAsync: boolean;
}

/** One way from Lua into the host's code. */
export interface Call {
  /** As a script writes it: `View.Draw`, `Mesh:New`, `Mesh.Visible`. */
  name: string;
  role: "function" | "constructor" | "method" | "getter" | "setter";
  /** In the last three roles the object comes first. */
  parameters: Shape[];
  result: Shape | undefined;
  body: Body;
  isPure: boolean;
  /** Whether the body is an `async` function. Any other may return a promise too. */
  isAsync: boolean;
}

export interface Field {
  get: Call;
  set: Call | undefined;
}

export interface ClassOutline {
  name: string;
  parent: ClassOutline | undefined;
  /** The class's prototype, or the one object that was exposed. */
  root: object;
  /** Without the inherited ones. */
  members: Map<string, Call | Field>;
}

export function isA(kind: ClassOutline | undefined, wanted: ClassOutline): boolean {
  while (kind !== undefined && kind !== wanted) kind = kind.parent;
  return kind !== undefined;
}

/** A type as lua-language-server writes it. */
export function describeShape(shape: Shape): string {
  switch (shape.kind) {
    case "bigint":
      return "integer";
    case "bytes":
      return "string";
    case "optional":
      return `${describeOperand(shape.of)}|nil`;
    case "list":
      return `${describeOperand(shape.of)}[]`;
    case "dictionary":
      return `table<string, ${describeOperand(shape.of)}>`;
    case "record": {
      const fields = shape.of.map(({ name, shape: field }) => describeNamed(luaKey(name), field));
      return `{ ${fields.join(", ")} }`;
    }
    case "oneOf":
      return shape.of.map((value) => JSON.stringify(value)).join("|");
    case "object":
      return shape.of.name;
    case "callback": {
      const { parameters, result } = shape.of;
      if (parameters === undefined) return "function";
      const named = parameters.map((parameter, index) => describeNamed(`arg${index + 1}`, parameter));
      return `fun(${named.join(", ")})${result === undefined ? "" : `: ${describeOperand(result)}`}`;
    }
    default:
      return shape.kind;
  }
}

function describeOperand(shape: Shape): string {
  const text = describeShape(shape);
  return ["optional", "oneOf", "callback"].includes(shape.kind) ? `(${text})` : text;
}

function describeNamed(name: string, shape: Shape): string {
  return shape.kind === "optional"
    ? `${name}?: ${describeOperand(shape.of)}`
    : `${name}: ${describeOperand(shape)}`;
}
