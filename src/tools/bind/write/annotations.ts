/** The module as lua-language-server sees it. */

import { isLuaName, luaKey } from "../../../api/host/lua-names.js";
import type { Member, Overload, Plan, Scope, Mapping, Signature } from "../plan/plan.js";
import { GENERATED } from "./cxx.js";

const OPERATORS = /^__(add|sub|mul|div|mod|unm|bnot|band|bor|bxor|shl|shr|len)$/;

const index = (name: string): string => (isLuaName(name) ? `.${name}` : luaKey(name));

/** A line that starts with `@` or `|` would be read as an annotation. */
function commentLines(comment: string): string[] {
  return comment === ""
    ? []
    : comment
        .split("\n")
        .map((line) =>
          `--- ${line.replace(/^[\s-]*[@|]/, (start) => `${start.slice(0, -1)}\\${start.at(-1)}`)}`.trimEnd(),
        );
}

class Annotator {
  constructor(private readonly module: string) {}

  typeName(scope: Scope): string {
    return [this.module, ...(scope.path ?? [scope.identifier])].join(".");
  }

  table(path: string[]): string {
    return this.module + path.map(index).join("");
  }

  private callback({ parameters, result }: Signature): string {
    const list = parameters.map(
      ({ mapping }, position) => `argument${position + 1}: ${this.type(mapping, false)}`,
    );
    return `fun(${list.join(", ")})${result ? `: ${this.type(result, true)}` : ""}`;
  }

  /** A returned pointer is not marked as optional, or every chain of calls would draw a warning. */
  private type(mapping: Mapping, isInput: boolean): string {
    const [first, second] = "items" in mapping ? mapping.items.map((item) => this.type(item, isInput)) : [];
    switch (mapping.kind) {
      case "boolean":
      case "integer":
      case "number":
        return mapping.kind;
      case "enum":
        return `${this.typeName(mapping.scope)}${isInput ? "|integer" : ""}`;
      case "address":
        return isInput ? "any" : "lightuserdata";
      case "object":
        return (
          [
            this.typeName(mapping.class.scope),
            ...new Set(isInput ? mapping.sources?.map((each) => this.type(each, true)) : []),
          ].join("|") + (isInput && mapping.by !== "value" && mapping.by !== "reference" ? "|nil" : "")
        );
      case "nil":
        return "nil";
      case "callback":
        return `(${this.callback(mapping.signature)})|nil`;
      case "optional":
        return `${first}|nil`;
      case "map":
        return `table<${first}, ${second}>`;
      case "pair":
        return `[${first}, ${second}]`;
      case "sequence":
      case "array":
      case "buffer":
        return (
          (first.includes("|") ? `(${first})[]` : `${first}[]`) +
          (mapping.kind === "buffer" && mapping.isNullable ? "|nil" : "")
        );
      default:
        return mapping.kind === "cstring" && mapping.isNullable ? "string|nil" : "string";
    }
  }

  private parameters(overload: Overload): { name: string; type: string }[] {
    return overload.arguments
      .filter(({ isInput }) => isInput)
      .map(({ name, mapping }, position) => ({
        name: isLuaName(name) ? name : `${name || "argument"}${position + 1}`,
        type: this.type(mapping, true),
      }));
  }

  private results({ constructs, result, arguments: args }: Overload): string[] {
    const outputs = args.filter(({ isOutput }) => isOutput).map(({ mapping }) => mapping);
    return [
      ...(constructs ? [this.typeName(constructs.scope)] : []),
      ...[...(result ? [result] : []), ...outputs].map((mapping) => this.type(mapping, false)),
    ];
  }

  private functionType(overload: Overload): string {
    const results = this.results(overload);
    const parameters = this.parameters(overload).map(({ name, type }) => `${name}: ${type}`);
    return `fun(${parameters.join(", ")})${results.length > 0 ? `: ${results.join(", ")}` : ""}`;
  }

  /** The lines that follow `@class`. */
  classLines({ kind, name, comment, overloads }: Member): string[] {
    if (kind === "Enumerator") return [...commentLines(comment), `---@field ${luaKey(name)} integer`];
    if (kind === "Field" || kind === "Variable" || kind === "Constant") {
      return [...commentLines(comment), `---@field ${luaKey(name)} ${this.results(overloads[0])[0]}`];
    }
    const lines = overloads.flatMap((overload) => {
      const [result] = this.results(overload);
      const operand = this.parameters(overload).at(1)?.type;
      if (kind === "Constructor") return [`---@overload ${this.functionType(overload)}`];
      if (name === "[]") return [`---@field [${operand}] ${result ?? "nil"}`];
      if (name === "__call") return [`---@operator call: ${result ?? "nil"}`];
      return OPERATORS.test(name) && result
        ? [`---@operator ${name.slice(2)}${operand ? `(${operand})` : ""}: ${result}`]
        : [];
    });
    return [...new Set(lines)];
  }

  functionLines(table: string, { kind, name, overloads }: Member): string[] {
    if (kind !== "Method" && kind !== "Function") return [];
    const distinct = new Map(overloads.map((overload) => [this.functionType(overload), overload]));
    return [...distinct.values()].flatMap((overload) => {
      const isColon = overload.hasSelf && isLuaName(name);
      const parameters = this.parameters(overload).slice(Number(isColon));
      const list = parameters.map((parameter) => parameter.name).join(", ");
      return [
        ...commentLines(overload.comment),
        ...parameters.map((parameter) => `---@param ${parameter.name} ${parameter.type}`),
        ...this.results(overload).map((type) => `---@return ${type}`),
        isLuaName(name) && !table.includes("[")
          ? `function ${table}${isColon ? ":" : "."}${name}(${list}) end`
          : `${table}${index(name)} = function(${isColon ? `self${list && ", "}` : ""}${list}) end`,
        "",
      ];
    });
  }

  scopeLines(scope: Scope, isExtendable: boolean): string[] {
    const members = [...scope.members.values()];
    const name = this.typeName(scope);
    const table = scope.path && this.table(scope.path);
    if (scope.enum) {
      const rows = members.flatMap((member) => [
        ...commentLines(member.comment),
        `${luaKey(member.name)} = ${member.value},`,
      ]);
      return table
        ? [
            ...commentLines(scope.comment),
            `---@enum ${name}`,
            `${table} = {`,
            ...rows.map((row) => `  ${row}`),
            "}",
            "",
          ]
        : [];
    }
    const bases = scope.class?.ancestors.map((ancestor) => this.typeName(ancestor.class.scope)) ?? [];
    const extend = [
      "---@generic T",
      "---@param self T",
      "---@param methods table?",
      "---@return T",
      `${table}.Extend = function(self, methods) end`,
      "",
    ];
    return [
      ...commentLines(scope.comment),
      `---@class ${name}${bases.length > 0 ? `: ${bases.join(", ")}` : ""}`,
      ...members.flatMap((member) => this.classLines(member)),
      ...(table
        ? [`${table} = {}`, "", ...members.flatMap((member) => this.functionLines(table, member))]
        : [""]),
      ...(isExtendable ? extend : []),
    ];
  }
}

export function annotations({ module, scopes, aliases }: Plan): string {
  const annotator = new Annotator(module);
  const extendable = new Set(scopes.map((scope) => scope.class?.trampoline?.base.scope));
  const declared = new Set(scopes.map(({ path }) => path && annotator.table(path)));
  const parents = [...scopes, ...aliases].flatMap(({ path = [] }) =>
    path.map((_, length) => annotator.table(path.slice(0, length))),
  );
  const [root, ...rest] = scopes
    .filter((scope) => !scope.class?.trampoline)
    .sort((a, b) => (a.path?.length ?? 1) - (b.path?.length ?? 1));
  const lines = [
    `---@meta ${module}`,
    `-- ${GENERATED}`,
    "",
    ...annotator.scopeLines(root, false),
    ...[...new Set(parents)].filter((table) => !declared.has(table)).map((table) => `${table} = {}\n`),
    ...rest.flatMap((scope) => annotator.scopeLines(scope, extendable.has(scope))),
    ...aliases.map(({ path, scope }) => `${annotator.table(path)} = ${annotator.table(scope.path!)}`),
    `return ${module}`,
  ];
  return `${lines.join("\n")}\n`;
}
