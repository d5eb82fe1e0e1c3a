import { realpathSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { BuildFailure, BuildOptions, BuildResult, Message } from "esbuild";
import { InputError } from "../core/js/input-error.js";
import { didYouMean } from "../core/nearest.js";
import type { Host } from "../api/host/index.js";
import { DeclarationError, ResolvedHost } from "../api/host/resolved-host.js";
import { isHiddenFile, isServerFile } from "./folder.js";
import { spellingIn } from "./saved-files.js";

export const CLIENT_HOST = "client/host.ts";
export const SERVER_HOST = "server/host.ts";

const HOST_KEYS: string[] = ["expose", "authenticate", "onStart", "onStop"] satisfies (keyof Host)[];

/** The file that `tidewire/host` resolves to, so that a game need not install tidewire. */
export const HOST_LIBRARY = new URL("../../dist/api/host/index.js", import.meta.url);

/** esbuild's notes advise options of its own, which a game cannot set. */
const ADVICE: [RegExp, string][] = [
  [/as external/, "If this is a package, install it with npm in the game's folder."],
  [/bundle for node/, `A page has none of Node's modules. Use this one in ${SERVER_HOST}.`],
];

function withOwnAdvice(error: Message): Message {
  const notes = error.notes.map((note) => ({
    ...note,
    text: ADVICE.find(([theirs]) => theirs.test(note.text))?.[1] ?? note.text,
  }));
  return { ...error, notes };
}

/** Bundles a host and what it imports into one module. */
export async function buildHost(root: string, entry: string, options: BuildOptions): Promise<BuildResult> {
  const { build, formatMessages } = await import("esbuild");
  return build({
    absWorkingDir: root,
    entryPoints: [spellingIn(root, entry)],
    loader: { ".TS": "ts", ".Ts": "ts", ".tS": "ts" },
    bundle: true,
    format: "esm",
    target: "es2022",
    write: false,
    logLevel: "silent",
    ...options,
  }).catch(async (failure: BuildFailure) => {
    // esbuild's own program has failed, and not the game's code.
    if (!Array.isArray(failure.errors)) throw failure;
    throw new InputError(
      (await formatMessages(failure.errors.map(withOwnAdvice), { kind: "error" })).join("").trim(),
    );
  });
}

/** Returns a file's default export, if it is a host that can be exposed. */
export function checkHost(path: string, host: unknown): Host {
  if (typeof host !== "object" || host === null)
    throw new InputError(`${path} needs \`export default defineHost({ ... })\``);
  // A misspelled `authenticate` would let everyone in.
  const unknown = Object.keys(host).find((key) => !HOST_KEYS.includes(key));
  if (unknown !== undefined)
    throw new InputError(`${path}: a host has no "${unknown}"${didYouMean(unknown, HOST_KEYS)}`);
  if (path !== SERVER_HOST && ("onStart" in host || "onStop" in host))
    throw new InputError(`${path}: only ${SERVER_HOST} has onStart and onStop`);
  try {
    void new ResolvedHost(host);
  } catch (error) {
    throw error instanceof DeclarationError ? new InputError(`${path}: ${error.message}`) : error;
  }
  return host;
}

/** Bundles `client/host.ts` for the page. */
export async function bundleClientHost(folder: string): Promise<Uint8Array> {
  const root = realpathSync.native(folder);
  const { metafile, outputFiles } = await buildHost(root, CLIENT_HOST, {
    metafile: true,
    alias: { "tidewire/host": fileURLToPath(HOST_LIBRARY) },
  });
  for (const input of Object.keys(metafile!.inputs)) {
    // Package managers keep packages in dot folders.
    const isHidden = isHiddenFile(root, join(root, input)) && !input.includes("node_modules/");
    if (isHidden || isServerFile(root, join(root, input))) {
      throw new InputError(
        `${CLIENT_HOST} imports ${input}, but players must not get server/ or a dotfile. Move it to shared/.`,
      );
    }
  }
  return outputFiles![0].contents;
}
