import { realpathSync } from "node:fs";
import { InputError } from "../../core/js/input-error.js";
import * as library from "../../api/host/index.js";
import { buildHost, checkHost } from "../host-bundle.js";
import { LazyModule } from "./lazy-module.js";

/**
 * What a host declares, found without running it or loading its packages. Its bodies must never be called.
 * @param path `CLIENT_HOST` or `SERVER_HOST`.
 */
export async function readDeclarations(folder: string, path: string): Promise<library.Host> {
  const { outputFiles } = await buildHost(realpathSync.native(folder), path, {
    packages: "external",
    external: ["tidewire/host"],
    platform: "neutral",
  });
  const module = new LazyModule(outputFiles![0].text, { "tidewire/host": library });
  try {
    return checkHost(path, module.exported("default"));
  } catch (error) {
    if (!(error instanceof InputError) || module.failures.length === 0) throw error;
    throw new InputError(
      `${error.message}\nThese could not be worked out without running the file:\n  ${module.failures.join("\n  ")}`,
    );
  }
}
