import { join, relative, sep } from "node:path";
import { build } from "esbuild";
import ts from "typescript";
import tstl from "typescript-to-lua";
import { root } from "./tree.js";

/** @param {readonly ts.Diagnostic[]} diagnostics */
function stopOn(diagnostics) {
  if (diagnostics.length === 0) return;
  const host = { getCanonicalFileName: String, getCurrentDirectory: () => root, getNewLine: () => "\n" };
  console.error(ts.formatDiagnostics(diagnostics, host));
  process.exit(1);
}

/** @param {string} outDir */
function collector(outDir) {
  /** @type {Map<string, string>} */
  const files = new Map();
  /** @type {ts.WriteFileCallback} */
  const write = (path, code) => void files.set(relative(join(root, outDir), path).replaceAll(sep, "/"), code);
  return { files, write };
}

/** The JavaScript and declarations of `src/`, by path. Types are left to `npm run check`. */
export function compileToJavaScript() {
  const { files, write } = collector("dist");
  const config = tstl.parseConfigFileWithSystem(join(root, "tsconfig.json"), { noCheck: true });
  const program = ts.createProgram(config.fileNames, config.options);
  stopOn([...config.errors, ...program.getSyntacticDiagnostics()]);
  stopOn(program.emit(undefined, write).diagnostics);
  return files;
}

/**
 * Imports TypeScript that the build has yet to compile, by bundling it in memory.
 * @param {string} contents A module that imports it.
 * @returns {Promise<unknown>}
 */
export async function importSource(contents) {
  const stdin = { contents, resolveDir: root };
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

/** The core as Lua, by path. */
export function compileToLua() {
  const { files, write } = collector("dist/unused");
  // The source imports `./a.js`, as Node wants it, where the compiler looks for `./a`.
  /** @type {tstl.Plugin} */
  const plugin = { moduleResolution: (path) => (path.endsWith(".js") ? path.slice(0, -3) : undefined) };
  const options = { luaPlugins: [{ plugin }] };
  stopOn(tstl.transpileProject(join(root, "tsconfig.lua.json"), options, write).diagnostics);
  return files;
}
