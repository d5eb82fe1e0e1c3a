import { realpathSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError } from "../core/js/input-error.js";
import { isServerFile } from "./folder.js";

export const CLIENT_HOST = "client/host.ts";

/** Bundles `client/host.ts` and what it imports into one module for the page. */
export async function bundleClientHost(folder: string): Promise<Uint8Array> {
  const { build, formatMessages } = await import("esbuild");
  const root = realpathSync.native(folder);
  const result = await build({
    absWorkingDir: root,
    entryPoints: [CLIENT_HOST],
    bundle: true,
    format: "esm",
    target: "es2022",
    write: false,
    metafile: true,
    logLevel: "silent",
    // So that a game needs no install of its own.
    alias: { "tidewire/host": fileURLToPath(new URL("../../dist/host/index.js", import.meta.url)) },
  }).catch(async (failure: import("esbuild").BuildFailure) => {
    throw new InputError((await formatMessages(failure.errors, { kind: "error" })).join("").trim());
  });
  for (const input of Object.keys(result.metafile.inputs)) {
    if (isServerFile(root, join(root, input))) {
      throw new InputError(
        `${CLIENT_HOST} imports ${input}, but players must not get server/. Move it to shared/.`,
      );
    }
  }
  return result.outputFiles[0].contents;
}
