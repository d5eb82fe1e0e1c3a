import type { Body } from "./declarations.js";
import { luaKey } from "./lua-names.js";
import type { TypeName } from "./types.js";

/**
 * A declared type whose classes have been resolved. Every variant has the same two fields, so that V8 reads them
 * quickly.
 */
export type Shape =
  | { kind: Exclude<TypeName, "function">; of: undefined }
  | { kind: "optional" | "list" | "dictionary"; of: Shape }
  | { kind: "record"; of: { name: string; shape: Shape }[] }
  | { kind: "oneOf"; of: readonly string[] }
  | { kind: "object"; of: ResolvedClass }
  | { kind: "callback"; of: Signature };

export interface Signature {
  /** Callbacks with the same parameters and result share an id. */
  id: number;
  /** Undefined if the callback takes any arguments. */
  parameters: Shape[] | undefined;
  result: Shape | undefined;
  isAsync: boolean;
}

/** One function, constructor, method or accessor of the host that Lua can call. */
export interface Call {
  /** As a script writes it: `View.Draw`, `Mesh:New`, `Mesh.Visible`. */
  name: string;
  role: "function" | "constructor" | "method" | "getter" | "setter";
  /** For a method, a getter or a setter, the first parameter is the object. */
  parameters: Shape[];
  result: Shape | undefined;
  body: Body;
  isPure: boolean;
  /** Whether the body is an `async` function. An ordinary function may return a promise too. */
  isAsync: boolean;
}

export interface Field {
  get: Call;
  set: Call | undefined;
}

export interface ResolvedClass {
  name: string;
  parent: ResolvedClass | undefined;
  /** The class's prototype, or the one object that was exposed. */
  root: object;
  /** The class's own members, without those that it inherits. */
  members: Map<string, Call | Field>;
}

export function isA(kind: ResolvedClass | undefined, wanted: ResolvedClass): boolean {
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
