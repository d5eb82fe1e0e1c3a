import { readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import ts from "typescript";
import tstl from "typescript-to-lua";

/** @typedef {Map<string, string>} Modules Lua source by module name. */

/** @param {string} path */
function moduleName(path) {
  return `tidewire.${path.replace(/(\/init)?\.lua$/, "").replaceAll("/", ".")}`;
}

/**
 * @param {string} root
 * @returns {Modules} The hand-written modules under `lua/`.
 */
export function libraryModules(root) {
  const folder = join(root, "lua");
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) =>
    path.replaceAll(sep, "/"),
  );
  const scripts = paths.filter((path) => path.endsWith(".lua")).sort();
  return new Map(scripts.map((path) => [moduleName(path), readFileSync(join(folder, path), "utf8")]));
}

/**
 * @param {string} root
 * @returns {Modules} The core, compiled to Lua.
 */
export function coreModules(root) {
  /** @type {Modules} */
  const modules = new Map();
  // The source imports `./a.js`, as Node wants it, where the compiler looks for `./a`.
  const plugin = {
    moduleResolution: (/** @type {string} */ path) => (path.endsWith(".js") ? path.slice(0, -3) : undefined),
  };
  const { diagnostics } = tstl.transpileProject(
    join(root, "tsconfig.lua.json"),
    { luaPlugins: [{ plugin }] },
    (path, code) => {
      const name = moduleName(relative(join(root, "dist/unused"), path).replaceAll(sep, "/"));
      modules.set(name, code.replace(/\brequire\("/g, 'require("tidewire.'));
    },
  );
  if (diagnostics.length > 0) {
    const host = { getCanonicalFileName: String, getCurrentDirectory: () => root, getNewLine: () => "\n" };
    throw new Error(ts.formatDiagnostics(diagnostics, host));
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
  return `local modules, loaded = {}, {}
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
