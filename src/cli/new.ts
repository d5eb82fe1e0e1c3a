import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError } from "../core/js/input-error.js";
import { asLogText } from "../script/node-output.js";
import { LOVE_DEV_PORT } from "../tools/publish/love-package.js";
import { GENERATED, writeTypes } from "./gen.js";

const TEMPLATE = fileURLToPath(new URL("../../template", import.meta.url));

/** What `--engine love` replaces in the template's files. */
const LOVE_EDITS = [
  ["client/main.lua", "comes from host.ts.", "comes from host.ts in a page, and from love_view.lua in LÖVE."],
  ["client/main.lua", 'require("rules")', '$&\nlocal View = love and require("love_view") or View'],
  ["tidewire.json", '"accounts": true,', '$&\n  "clientLua": "LuaJIT",'],
  [".luarc.json", '"runtime.path"', '"diagnostics.globals": ["love"],\n  $&'],
];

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

/** The template's files, by their paths in a game. */
function readTemplate(template: string): Map<string, string> {
  const paths = readdirSync(template, { recursive: true, encoding: "utf8" });
  return new Map(
    paths
      .filter((path) => statSync(join(template, path)).isFile())
      .map((path) => [realName(path).replaceAll(sep, "/"), readFileSync(join(template, path), "utf8")]),
  );
}

/** A file that both templates have gets the text of both. */
function addLove(files: Map<string, string>): void {
  for (const [path, text] of readTemplate(`${TEMPLATE}-love`))
    files.set(path, (files.get(path) ?? "") + text);
  for (const [path, before, after] of LOVE_EDITS) files.set(path, files.get(path)!.replace(before, after));
}

export async function run(folder: string, { engine }: { engine?: "love" } = {}): Promise<void> {
  expectSpace(folder);
  const title = asHtml(basename(resolve(folder)));
  const files = readTemplate(TEMPLATE);
  if (engine === "love") addLove(files);
  for (const [path, text] of files) {
    const target = join(folder, path);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, path.endsWith(".html") ? text.replaceAll("{{name}}", () => title) : text, {
      flag: "wx",
    });
  }
  await writeTypes(folder, join(folder, GENERATED));
  const command = commandName();
  const [game, built] = [folder, join(folder, "dist")].map((path) => asLogText(asArgument(path)));
  const playing =
    engine === "love"
      ? `Build it for LÖVE:     ${command} build ${game} --target love --out ${built}
Serve it:              ${command} dev ${game} --tcp-port ${LOVE_DEV_PORT}
Play it beside a tab:  love ${built} --dev ${game}`
      : `Play it, in two tabs:  ${command} dev ${game}`;
  console.log(`Wrote a game to ${asLogText(folder)}

${playing}
Run its tests:         ${command} test ${game}`);
}
