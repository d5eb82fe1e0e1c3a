import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

const folders = [join(import.meta.dirname, "../.tools/bin"), ...(process.env.PATH ?? "").split(delimiter)];

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function find(...names: string[]): string | undefined {
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

/** The system programs that some suites need: `describe.skipIf(!programs.protoc)(...)`. */
export const programs = {
  chromium: process.env.CHROMIUM ?? find("chromium", "chromium-browser", "google-chrome"),
  protoc: find("protoc"),
  lua: find("lua5.4", "lua54"),
  luaLanguageServer: find("lua-language-server"),
};
