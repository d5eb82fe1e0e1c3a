import { type AnyNode, parseExpressionAt } from "acorn";
import type { Host } from "../api/host/index.js";
import { isLuaName } from "../api/host/lua-names.js";
import { type Entry, ResolvedHost } from "../api/host/resolved-host.js";
import { type Call, type ResolvedClass, describeShape, type Shape } from "../api/host/shapes.js";

function nameOf(parameter: AnyNode | undefined): string | undefined {
  if (parameter?.type === "AssignmentPattern") return nameOf(parameter.left);
  return parameter?.type === "Identifier" && isLuaName(parameter.name) ? parameter.name : undefined;
}

/** Parses a body's source for its parameters. It finds none for a method, or for a function from a package. */
function parametersOf({ body }: Call): AnyNode[] {
  try {
    const node = parseExpressionAt(Function.prototype.toString.call(body), 0, { ecmaVersion: "latest" });
    return "params" in node ? node.params : [];
  } catch {
    return [];
  }
}

function parameterLine(name: string, shape: Shape): string {
  return shape.kind === "optional"
    ? `---@param ${name}? ${describeShape(shape.of)}`
    : `---@param ${name} ${describeShape(shape)}`;
}

function functionLines(call: Call, name = call.name): string[] {
  const own = call.role === "method" ? 1 : 0;
  const shapes = call.parameters.slice(own);
  const written = parametersOf(call).slice(own);
  const names = shapes.map((_shape, index) => nameOf(written[index]) ?? `arg${index + 1}`);
  return [
    ...shapes.map((shape, index) => parameterLine(names[index], shape)),
    ...(call.result === undefined ? [] : [`---@return ${describeShape(call.result)}`]),
    `function ${name}(${names.join(", ")}) end`,
    "",
  ];
}

function classLines({ name, parent, members }: ResolvedClass): string[] {
  const fields: string[] = [];
  const methods: string[] = [];
  for (const [key, member] of members) {
    if (!("get" in member)) methods.push(...functionLines(member, `object:${key}`));
    else
      fields.push(`---@field ${key} ${describeShape(member.get.result!)}${member.set ? "" : " Read-only."}`);
  }
  if (parent === undefined && !members.has("IsValid"))
    methods.push(
      "---False once the host has destroyed it.",
      "---@return boolean",
      "function object:IsValid() end",
    );
  const heading = `---@class (exact) ${name}${parent === undefined ? "" : `: ${parent.name}`}`;
  const body = [heading, ...fields, "local object = {}", "", ...methods].join("\n").trimEnd();
  return ["do", body.replace(/^(?=.)/gm, "  "), "end", ""];
}

function entryLines(path: string, entry: Entry): string[] {
  if (entry.kind === "function") return functionLines(entry.call);
  if (entry.kind === "object") return [`---@type ${entry.of.name}`, `${path} = nil`, ""];
  const inner = [...entry.entries].flatMap(([key, value]) => entryLines(`${path}.${key}`, value));
  return [`---@class host.${path}`, `${path} = {}`, "", ...inner];
}

/** What a host exposes, for lua-language-server. */
export function hostAnnotations(host: Host, path: string): string {
  const { classes, globals } = new ResolvedHost(host);
  return [
    "---@meta",
    `-- Written by \`tidewire gen\` from ${path}.`,
    "",
    ...[...classes.values()].flatMap(classLines),
    ...[...globals].flatMap(([name, entry]) => entryLines(name, entry)),
  ].join("\n");
}
