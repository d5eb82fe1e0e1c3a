import { InputError } from "../core/js/input-error.js";
import { loadGame } from "../game/game.js";
import { addressSettings } from "../game/settings-schema.js";
import { protectFromGit } from "../tools/publish/line-ends.js";
import { luaLibrary, type Sides } from "../tools/publish/lua-library.js";
import { writeOutputFolder } from "../tools/publish/output-folder.js";
import { type Addresses, HASHED_FILES, nativePackageFiles, packageFiles } from "../tools/publish/package.js";
import { checkOutFolder } from "../tools/publish/paths.js";
import { standardLog } from "../script/node-output.js";

interface Flags extends Addresses {
  target: "web" | "native" | "lua";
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
  for (const [name, flag] of ADDRESS_FLAGS) {
    if (flags.target === "lua" && flags[name] !== undefined)
      throw new InputError(`${flag} is for a package. Leave it out with --target lua.`);
    // The setting is a page's address, and a native package checks its own.
    if (flags.target === "native" && name === "serverUrl") continue;
    const { error } = addressSettings[name].safeParse(flags[name]);
    if (error !== undefined) throw new InputError(`${flag} ${flags[name]}: ${error.issues[0].message}`);
  }
}

export async function run(folder: string, flags: Flags): Promise<void> {
  const { target, side, out, ...addresses } = flags;
  checkFlags(flags);
  checkOutFolder(folder, out);
  const files =
    target === "lua"
      ? luaLibrary(loadGame(folder, standardLog), side)
      : await (target === "native" ? nativePackageFiles : packageFiles)(folder, addresses, standardLog);
  writeOutputFolder(out, files);
  if (target !== "lua") protectFromGit(out, HASHED_FILES);
  console.log(`Wrote ${files.size} files to ${out}`);
}
