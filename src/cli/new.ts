import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError } from "../core/js/input-error.js";
import { asLogText } from "../script/node-output.js";
import { GENERATED, writeTypes } from "./gen.js";

const TEMPLATE = fileURLToPath(new URL("../../template", import.meta.url));

/** The template spells a leading dot as `_`, since npm leaves a `.gitignore` out of a package. */
function realName(path: string): string {
  return path.replace(/^_/, ".");
}

function asHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A folder as one word of a command that the user may paste. */
function asArgument(folder: string): string {
  const path = folder.startsWith("-") ? `./${folder}` : folder;
  if (/^[\p{L}\p{N}_./:-]+$/u.test(path)) return path;
  return process.platform === "win32" ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`;
}

function expectSpace(folder: string): void {
  if (folder === "") throw new InputError("Name the new game's folder.");
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new InputError(`${folder} is a file. Choose another name.`);
  const taken = [...readdirSync(TEMPLATE).map(realName), GENERATED].filter(
    (name) => lstatSync(join(folder, name), { throwIfNoEntry: false }) !== undefined,
  );
  if (taken.length > 0)
    throw new InputError(
      `${folder} already has ${taken.join(", ")}, so nothing was written. Choose another folder.`,
    );
}

/** How the user can run this program again. */
function commandName(): string {
  // npm sets this for `npx`, whose user has no `tidewire` on the path.
  if (process.env.npm_command !== "exec") return "tidewire";
  // Where the project does not have this package, `npx tidewire` would fetch somebody else's from the registry.
  const isInstalled = existsSync(join(process.env.npm_config_local_prefix ?? ".", "node_modules/tidewire"));
  return isInstalled ? "npx tidewire" : `node ${asArgument(process.argv[1])}`;
}

export async function run(folder: string): Promise<void> {
  expectSpace(folder);
  const title = asHtml(basename(resolve(folder)));
  for (const path of readdirSync(TEMPLATE, { recursive: true, encoding: "utf8" })) {
    if (statSync(join(TEMPLATE, path)).isDirectory()) continue;
    const text = readFileSync(join(TEMPLATE, path), "utf8");
    const target = join(folder, realName(path));
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, path.endsWith(".html") ? text.replaceAll("{{name}}", () => title) : text, {
      flag: "wx",
    });
  }
  await writeTypes(folder, join(folder, GENERATED));
  const command = commandName();
  const game = asLogText(asArgument(folder));
  console.log(`Wrote a game to ${asLogText(folder)}

Play it, in two tabs:  ${command} dev ${game}
Run its tests:         ${command} test ${game}`);
}
