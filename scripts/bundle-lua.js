import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compileToLua, importSource } from "./compile.js";
import { filesUnder, root } from "./tree.js";

/** @typedef {Map<string, string>} Modules Lua source by module name. */

/** @param {string} path */
function moduleName(path) {
  return `tidewire.${path.replace(/(\/init)?\.lua$/, "").replaceAll("/", ".")}`;
}

/** @returns {Modules} The modules under `lua/`, the services' own, and the core compiled to Lua. */
export function luaModules() {
  /** @type {Modules} */
  const modules = new Map();
  for (const path of ["lua", "src/services"].flatMap(filesUnder).filter((name) => name.endsWith(".lua"))) {
    modules.set(moduleName(path.replace(/^(lua|src)\//, "")), readFileSync(join(root, path), "utf8"));
  }
  for (const [path, code] of compileToLua()) {
    modules.set(moduleName(path), code.replace(/\brequire\("/g, 'require("tidewire.'));
  }
  return modules;
}

/** A client has no use for a third of the library until its first reload, and most games have no design tables. */
const CLIENT_PARTS = { reload: "tidewire.reload", tables: "tidewire.api.common.tables" };

/** Modules that first run after the start must not get what the sandbox, or a game, has put under these names since. */
const ORIGINALS = "debug, next, rawget, rawset, type";

/**
 * The entry and all that it requires.
 * @param {Modules} modules
 * @param {string} entry
 * @param {string[]} leftOut Are not followed.
 */
function reachedFrom(modules, entry, leftOut = []) {
  const names = new Set([entry]);
  for (const name of names) {
    const code = modules.get(name);
    if (code === undefined) throw new Error(`There is no Lua module ${name}`);
    for (const [, required] of code.matchAll(/\brequire\("(tidewire\.[^"]+)"\)/g))
      if (!leftOut.includes(required)) names.add(required);
  }
  return [...names];
}

/**
 * @param {Modules} modules
 * @param {string[]} names
 */
function define(modules, names) {
  return names
    .map((name) => `modules["${name}"] = function()\n${modules.get(name)?.trimEnd()}\nend\n`)
    .join("\n");
}

// typescript-to-lua's helpers look for a global `unpack` first, which a strict `_G` refuses.
// A module's top level is let go once it has run.
const REQUIRE = `local unpack = table.unpack or unpack
local ${ORIGINALS} = ${ORIGINALS}
local modules, loaded = {}, {}
local function require(name)
  if loaded[name] == nil then
    loaded[name], modules[name] = modules[name](), nil
  end
  return loaded[name]
end
`;

const COMPAT = "tidewire.compat";
const COMPAT_NAMES = [
  "coroutine",
  "debug",
  "load",
  "math",
  "pairs",
  "rawlen",
  "table",
  "tostring",
  "utf8",
  "xpcall",
];

// The modules that follow get Lua 5.4's standard library under its usual names, on any Lua. `useGlobals` makes their
// `_G` and `package` another table's, which lets the native client be a guest in an engine's state.
const STANDARD_LIBRARY = `local compat = require("${COMPAT}")
local ${COMPAT_NAMES.join(", ")} = ${COMPAT_NAMES.map((name) => `compat.${name}`).join(", ")}
local _G, package = _G, package
function compat.useGlobals(globals)
  _G, package = globals, globals.package
end
`;

/**
 * One chunk that holds the entry and all that it requires, behind a `require` of its own.
 * @param {Modules} modules
 * @param {string} entry
 * @param {string} ending The chunk's last statement.
 * @param {string[]} lazyModules Each stays text, with all that only it requires, until it is first required.
 */
export function bundle(modules, entry, ending = `return require("${entry}")`, lazyModules = []) {
  const compat = reachedFrom(modules, COMPAT);
  const first = reachedFrom(modules, entry, lazyModules).filter((name) => !compat.includes(name));
  const locals = ["modules", "require", "unpack", ORIGINALS, ...COMPAT_NAMES, "_G", "package"].join(", ");
  const loaders = lazyModules.map((module) => {
    const own = reachedFrom(modules, module).filter(
      (name) => !compat.includes(name) && !first.includes(name),
    );
    return `modules["${module}"] = function()
  local text = [==[local ${locals} = ...\n${define(modules, own)}]==]
  assert(load(text, debug.getinfo(1, "S").source))(${locals})
  return modules["${module}"]()
end
`;
  });
  return [
    REQUIRE,
    define(modules, compat),
    STANDARD_LIBRARY,
    define(modules, first),
    ...loaders,
    ending,
    "",
  ].join("\n");
}

/**
 * Stops the build at a module that an entry needs and that one of the engines' Luas cannot parse.
 * @param {Modules} modules
 * @param {string[]} entries
 */
export async function checkPortable(modules, entries) {
  const { findSyntaxProblem } = /** @type {typeof import("../src/game/syntax/other-luas.js")} */ (
    await importSource('export * from "./src/game/syntax/other-luas.js";')
  );
  const names = new Set([COMPAT, ...entries].flatMap((entry) => reachedFrom(modules, entry)));
  const problems = [...names].flatMap((name) => {
    // LuaJIT and Lua 5.3 parse all that Lua 5.1 does.
    const problem = findSyntaxProblem(modules.get(name) ?? "", ["5.1", "5.5"]);
    return problem === undefined ? [] : `${name}:${problem}`;
  });
  if (problems.length === 0) return;
  console.error(
    `${problems.join("\n")}\nNative engines load this code. See "Writing Lua" in CONTRIBUTING.md.`,
  );
  process.exit(1);
}

/**
 * A client's library, with its parts apart. The library takes a function that compiles one of those by its name.
 * @param {Modules} sources
 * @param {string} entry
 * @param {(code: string) => string} rewrite Is applied to each module.
 */
export function bundleInParts(sources, entry, rewrite = (code) => code) {
  const modules = new Map(
    reachedFrom(sources, entry).map((name) => [name, rewrite(sources.get(name) ?? "")]),
  );
  const first = reachedFrom(modules, entry, Object.values(CLIENT_PARTS));
  const loaders = Object.entries(CLIENT_PARTS).map(
    ([part, module]) => `modules["${module}"] = function()
  compilePart("${part}")(modules, require, ${ORIGINALS})
  return modules["${module}"]()
end
`,
  );
  const library = `${REQUIRE}local compilePart = ...
${loaders.join("")}
${define(modules, first)}
return require("${entry}")
`;
  // The guard knows a module of the library by its lines, so each part's lines follow the library's.
  const padding = library.replace(/[^\n]/g, "");
  const chunkOf = (/** @type {string} */ module) => {
    const own = reachedFrom(modules, module).filter((name) => !first.includes(name));
    return `${padding}local modules, require, ${ORIGINALS} = ...\n\n${define(modules, own)}`;
  };
  return { library, reload: chunkOf(CLIENT_PARTS.reload), tables: chunkOf(CLIENT_PARTS.tables) };
}

/**
 * A room's library, with a chunk for each module, which is compiled only when it is first required.
 * @param {Modules} modules
 * @param {string} entry
 */
export function bundleByModule(modules, entry) {
  // Collecting after each module lets the next one use the memory, so the state that rooms copy is small.
  const library = `local compilePart = ...
local ${ORIGINALS} = ${ORIGINALS}
local loaded, globals, collect = {}, _G, collectgarbage
local function require(name)
  if loaded[name] == nil then
    loaded[name] = compilePart(name)(require, globals, ${ORIGINALS})
    if collect then collect() end
  end
  return loaded[name]
end
return function(host)
  local entries = require("${entry}")(host)
  for name in next, loaded do
    -- The generated stubs have done their work.
    if name:find("^tidewire%.api%.") then loaded[name] = nil end
  end
  collect()
  globals, collect = require("tidewire.runtime.late").globals, nil
  return entries
end
`;
  /** @type {Record<string, string>} */
  const parts = {};
  for (const name of reachedFrom(modules, entry))
    parts[name] =
      `local require, _ENV, ${ORIGINALS} = ...\nreturn (function()\n${modules.get(name)?.trimEnd()}\nend)()\n`;
  return { library, parts };
}
