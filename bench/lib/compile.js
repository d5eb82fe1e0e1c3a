import { readdirSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

export function sourceFolders(/** @type {string} */ bench) {
  return readdirSync(bench, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && entry.name !== "node_modules" && entry.name !== "dist")
    .map((entry) => entry.name);
}

/**
 * Suites import tidewire from `src/`, for its types, but must measure the build that users run.
 * @returns {import("esbuild").Plugin}
 */
function importBuiltTidewire(/** @type {string} */ root) {
  const source = join(root, "src") + sep;
  return {
    name: "import-built-tidewire",
    setup(compiler) {
      compiler.onResolve({ filter: /./ }, ({ kind, path, resolveDir }) => {
        if (kind === "entry-point") return undefined;
        const file = resolve(resolveDir, path);
        if (!file.startsWith(source)) return { path, external: true };
        return { path: pathToFileURL(join(root, "dist", file.slice(source.length))).href, external: true };
      });
    },
  };
}

/** Compiles each TypeScript file by itself, and returns the address of the folder that mirrors `bench`. */
export async function compile(/** @type {string} */ bench) {
  const outdir = join(bench, "dist");
  await build({
    absWorkingDir: bench,
    entryPoints: sourceFolders(bench).map((folder) => `./${folder}/**/*.ts`),
    outbase: bench,
    outdir,
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    logLevel: "error",
    plugins: [importBuiltTidewire(join(bench, ".."))],
  });
  return pathToFileURL(outdir + sep);
}
