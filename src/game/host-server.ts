import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import type { Plugin } from "esbuild";
import { InputError } from "../core/js/input-error.js";
import type { Log } from "../core/log.js";
import type { Host } from "../api/host/index.js";
import { buildHost, checkHost, HOST_LIBRARY, SERVER_HOST } from "./host-bundle.js";

const TYPESCRIPT = /\.[cm]?tsx?$/;
const SCRATCH_PREFIX = "tidewire-host-";
const OWN_FILES = new URL("../../dist/", import.meta.url).href;
const BUNDLE = "host.mjs";
const loaded = new Map<string, Promise<Host>>();

/**
 * The bundle is written to a temporary folder, so it imports each package by its absolute URL and does not
 * include it.
 */
const packagesInPlace: Plugin = {
  name: "packages-in-place",
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (path === "tidewire/host") return { path: HOST_LIBRARY.href, external: true };
      if (kind === "entry-point" || pluginData === packagesInPlace) return undefined;
      const found = await build.resolve(path, { kind, resolveDir, pluginData: packagesInPlace });
      if (found.errors.length > 0 || found.external || TYPESCRIPT.test(found.path)) return undefined;
      return { path: kind === "require-call" ? found.path : pathToFileURL(found.path).href, external: true };
    });
  },
};

/** Makes `import.meta` describe each source file, and not the bundle. */
const ownImportMeta: Plugin = {
  name: "own-import-meta",
  setup(build) {
    build.onLoad({ filter: /\.m?[jtT][sS]$/ }, async ({ path }) => {
      const source = readFileSync(path, "utf8");
      if (!source.includes("import.meta")) return undefined;
      const meta = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path) };
      const { code } = await build.esbuild.transform(source, {
        loader: "ts",
        sourcefile: meta.url,
        sourcemap: "inline",
        define: { "import.meta": JSON.stringify(meta) },
      });
      return { contents: code };
    });
  },
};

/** Bundles a game's `server/host.ts`. Each call of the result runs it anew; its packages load only once. */
export async function compileServerHost(folder: string): Promise<() => Promise<Host>> {
  const root = realpathSync.native(folder);
  const { outputFiles } = await buildHost(root, SERVER_HOST, {
    platform: "node",
    // Packages must resolve as they do in Node. By default esbuild would prefer their `module` field.
    mainFields: ["main"],
    conditions: [],
    // The source map's paths are relative to this path, which has the same depth as the bundle's real one.
    outfile: join(realpathSync.native(tmpdir()), SCRATCH_PREFIX, BUNDLE),
    sourcemap: "inline",
    keepNames: true,
    plugins: [packagesInPlace, ownImportMeta],
    banner: {
      js: `const require = process.getBuiltinModule("node:module").createRequire(${JSON.stringify(join(root, SERVER_HOST))});`,
    },
  });
  return () => importBundle(outputFiles![0].contents);
}

async function importBundle(code: Uint8Array): Promise<Host> {
  const scratch = realpathSync.native(mkdtempSync(join(tmpdir(), SCRATCH_PREFIX)));
  try {
    writeFileSync(join(scratch, BUNDLE), code);
    process.setSourceMapsEnabled(true);
    const module = (await import(pathToFileURL(join(scratch, BUNDLE)).href).catch((error: unknown) => {
      throw new InputError(`${SERVER_HOST} did not load: ${inspect(error)}`);
    })) as { default?: unknown };
    return checkHost(SERVER_HOST, module.default);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** Whether tidewire's own code has thrown this, with no part of the game or its packages on the stack. */
export function isOwnFault(reason: unknown): boolean {
  // A `ScriptError` is the failure of a Lua callback, which the game's host should have awaited.
  if (!(reason instanceof Error) || reason.name === "ScriptError" || reason.name === "RequestError")
    return false;
  const frames =
    reason.stack?.split("\n").filter((line) => /^\s+at .*[/\\]/.test(line) && !line.includes("node:")) ?? [];
  return frames.length > 0 && frames.every((frame) => frame.includes(OWN_FILES));
}

/**
 * Runs a game's `server/host.ts`, once in a process. From then on a promise of the game's that nobody awaits is
 * only logged. One of tidewire's own ends the process, as it does without a host, since its state is then unknown.
 */
export function loadServerHost(folder: string, log: Log): Promise<Host> {
  const root = realpathSync.native(folder);
  if (loaded.size === 0) {
    process.on("unhandledRejection", (reason) => {
      if (isOwnFault(reason)) throw reason;
      log("error", `A promise was rejected, and nothing awaited it: ${inspect(reason)}`);
    });
  }
  if (!loaded.has(root))
    loaded.set(
      root,
      compileServerHost(root).then((run) => run()),
    );
  return loaded.get(root)!;
}
