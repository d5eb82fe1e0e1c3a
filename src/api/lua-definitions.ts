// Writes the declared calls and callbacks as definitions for lua-language-server. It runs in the build.

import type { Call, DeclaredService, Field } from "./declare.js";
import { LuaTypes } from "./lua-types.js";
import { luaFieldName, splitName, unwrap } from "./read-declaration.js";

/** lua-language-server does not look for unknown keys in a table literal, but it does check their values' type. */
export function noOther(what: "field" | "option"): string {
  return `---@field [string] "no such ${what}"`;
}

export interface GameCallback {
  name: string;
  side: "server" | "client" | "both";
  parameters: readonly Field[];
  doc: string;
}

/** The global functions that a game may define. One that both sides have is described by the room's declaration. */
export function gameCallbacks(services: DeclaredService[]): GameCallback[] {
  const byName = new Map<string, GameCallback>();
  for (const { side, declaration } of services) {
    for (const { lua, parameters = [], doc = "" } of Object.values(declaration.events ?? {})) {
      if (lua === undefined) continue;
      const other = byName.get(lua);
      const own = { name: lua, parameters, doc, side: side === "room" ? "server" : "client" } as const;
      const isBoth = side === "common" || other !== undefined;
      byName.set(lua, { ...(side === "room" ? own : (other ?? own)), side: isBoth ? "both" : own.side });
    }
  }
  return [...byName.values()];
}

export function writeLuaDefinitions(services: DeclaredService[]): string {
  const types = new LuaTypes();
  const owners = new Map<string, { head: string[]; functions: string[] }>();

  function ownerNamed(name: string, isClass = false): { head: string[]; functions: string[] } {
    if (!owners.has(name)) {
      const { owner, member } = splitName(name || "_G");
      if (owner !== "" && !isClass) ownerNamed(owner).head.push(`---@field ${member} ${name}`);
      owners.set(name, { head: [`---@class ${name}`], functions: [] });
    }
    return owners.get(name)!;
  }

  function add(call: Call): void {
    const { lua, doc, role, effect, raises, parameters = [], results = [], isTypedByProtocol } = call;
    const { owner, separator, member } = splitName(lua);
    const { head, functions } = ownerNamed(owner);
    if (role === "set") return;
    if (role !== undefined)
      return void head.push(`---@field ${types.named([member, results[0][1], doc], false)}`);
    const own = parameters.filter(([name]) => name !== "self");
    // lua-language-server fills in a class's type parameter only in the types of its fields.
    const generic = /^---@class (.*>)$/m.exec(head.join("\n"))?.[1];
    if (generic !== undefined) {
      const inputs = own.map(([name, type]) => `, ${types.named([name, type], true, ": ")}`).join("");
      const outputs = results
        .map(([name, type]) => (name === "..." ? name : types.describe(type, false)))
        .join(", ");
      return void head.push(`---${doc}`, `---@field ${member} fun(self: ${generic}${inputs}): ${outputs}`);
    }
    const lines = [
      `---${doc}`,
      ...own.map((parameter) => `---@param ${types.named(parameter, true)}`),
      ...results.map(([name, declared, about = ""]) => {
        const { type, isOptional } = unwrap(declared);
        return `---@return ${types.describe(type, false)}${isOptional ? "?" : ""} ${name} ${about}`.trimEnd();
      }),
      ...(effect === "waits" && results.length === 1 && !raises ? ["---@return string? problem"] : []),
      `function ${owner.replaceAll(".", "_")}${separator}${member}(${own.map(([name]) => name).join(", ")}) end`,
    ];
    // A room and a client may declare the same global.
    if (!isTypedByProtocol && !functions.includes(lines.join("\n"))) functions.push(lines.join("\n"));
  }

  for (const { declaration } of services) {
    for (const [name, { doc, isOpen, generic }] of Object.entries(declaration.classes ?? {})) {
      const { head } = ownerNamed(name, true);
      if (generic !== undefined) head[0] += `<${generic}>`;
      head.unshift(`---${doc}`);
      if (isOpen) head.push("---@field [string] any");
    }
  }
  for (const { declaration } of services) Object.values(declaration.calls ?? {}).forEach(add);

  const tables = [...owners].flatMap(([name, { head, functions }]) => {
    const variable = name.includes(".") ? `local ${name.replaceAll(".", "_")}` : name;
    return name === "" ? functions : [[...head, `${variable} = {}`].join("\n"), ...functions];
  });
  // These are declared as variables, since it is the game that defines them.
  const callbacks = gameCallbacks(services).map(
    ({ name, side, parameters, doc }) =>
      `---${side === "both" ? "" : `On the ${side}. `}${doc}\n---@type ${types.signatureOf(parameters)}\n${name} = nil`,
  );
  const records = ["---@class Removable\n---@field Remove fun(self)"];
  for (const [name, { fields, isInput }] of types.records) {
    const lines = fields.map(
      ([key, ...rest]) => `---@field ${types.named([luaFieldName(key), ...rest], isInput)}`,
    );
    const head = `---@class ${isInput ? "(exact) " : ""}${name}`;
    records.push([head, ...lines, ...(isInput ? [noOther("option")] : [])].join("\n"));
  }
  return [...tables, ...callbacks, ...records].join("\n\n");
}
