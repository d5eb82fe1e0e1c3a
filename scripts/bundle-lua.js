import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compileToLua } from "./compile.js";
import { filesUnder, root } from "./tree.js";

/** @typedef {Map<string, string>} Modules Lua source by module name. */

/** @param {string} path */
function moduleName(path) {
  return `tidewire.${path.replace(/(\/init)?\.lua$/, "").replaceAll("/", ".")}`;
}

/** @returns {Modules} The modules under `lua/`, and the core compiled to Lua. */
export function luaModules() {
  /** @type {Modules} */
  const modules = new Map();
  for (const path of filesUnder("lua").filter((name) => name.endsWith(".lua"))) {
    modules.set(moduleName(path.slice("lua/".length)), readFileSync(join(root, path), "utf8"));
  }
  for (const [path, code] of compileToLua()) {
    modules.set(moduleName(path), code.replace(/\brequire\("/g, 'require("tidewire.'));
  }
  return modules;
}

/**
 * One chunk that holds the entries and all that they require, behind a `require` of its own.
 * @param {Modules} modules
 * @param {string[]} entries
 * @param {string} ending The chunk's last statement.
 */
export function bundle(modules, entries, ending) {
  const names = new Set(entries);
  const parts = [];
  for (const name of names) {
    const code = modules.get(name);
    if (code === undefined) throw new Error(`There is no Lua module ${name}`);
    for (const [, required] of code.matchAll(/\brequire\("(tidewire\.[^"]+)"\)/g)) names.add(required);
    parts.push(`modules["${name}"] = function()\n${code.trimEnd()}\nend\n`);
  }
  // typescript-to-lua's helpers look for a global `unpack` first, which a strict `_G` refuses.
  return `local unpack = table.unpack
local modules, loaded = {}, {}
local function require(name)
  if loaded[name] == nil then
    loaded[name] = modules[name]()
  end
  return loaded[name]
end

${parts.join("\n")}
${ending}
`;
}
