import { InputError } from "../core/js/input-error.js";
import { loadGame } from "../game/game.js";
import { addressSettings } from "../game/settings-schema.js";
import { protectFromGit } from "../tools/publish/line-ends.js";
import { LOVE_PACKAGE_FOLDER, lovePackageFiles } from "../tools/publish/love-package.js";
import { luaLibrary, type Sides } from "../tools/publish/lua-library.js";
import { type OutputFile, writeOutputFolder } from "../tools/publish/output-folder.js";
import { type Addresses, HASHED_FILES, nativePackageFiles, packageFiles } from "../tools/publish/package.js";
import { checkOutFolder } from "../tools/publish/paths.js";
import { scanGame } from "../tools/publish/scan.js";
import { standardLog } from "../script/node-output.js";

interface Flags extends Addresses {
  target: "web" | "native" | "love" | "lua";
  side: Sides;
  out: string;
}

const ADDRESS_FLAGS = [
  ["serverUrl", "--server-url"],
  ["updatesUrl", "--updates-url"],
] as const;

function checkFlags(flags: Flags): void {
  if (flags.target !== "lua" && flags.side !== "client")
    throw new InputError(`--side ${flags.side} needs --target lua: a package holds the client only.`);
  if (flags.target !== "native" && flags.target !== "love" && flags.allowCleartext === true)
    throw new InputError("--allow-cleartext needs --target native or love.");
  for (const [name, flag] of ADDRESS_FLAGS) {
    if (flags.target === "lua" && flags[name] !== undefined)
      throw new InputError(`${flag} is for a package. Leave it out with --target lua.`);
    // The setting is a page's address, and a native package checks its own.
    if (flags.target !== "web" && name === "serverUrl") continue;
    const { error } = addressSettings[name].safeParse(flags[name]);
    if (error !== undefined) throw new InputError(`${flag} ${flags[name]}: ${error.issues[0].message}`);
  }
}

function filesFor(
  folder: string,
  { target, side, ...addresses }: Omit<Flags, "out">,
): Map<string, OutputFile> | Promise<Map<string, OutputFile>> {
  if (target === "lua") return luaLibrary(loadGame(folder, standardLog), side);
  if (target === "love") return lovePackageFiles(folder, addresses, standardLog);
  if (target === "native") return nativePackageFiles(scanGame(folder, standardLog), addresses, standardLog);
  return packageFiles(folder, addresses, standardLog);
}

export async function run(folder: string, flags: Flags): Promise<void> {
  const { out, ...chosen } = flags;
  checkFlags(flags);
  checkOutFolder(folder, out);
  const files = await filesFor(folder, chosen);
  writeOutputFolder(out, files);
  const root = flags.target === "love" ? `/${LOVE_PACKAGE_FOLDER}` : "";
  if (flags.target !== "lua")
    protectFromGit(
      out,
      HASHED_FILES.map((pattern) => root + pattern),
    );
  console.log(`Wrote ${files.size} files to ${out}`);
}
