// Writes docs/reference from the built source. With `--check` it only fails if a page there is out of date.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../tree.js";
import { commandsPage } from "./commands.js";
import { luaPage } from "./lua.js";
import { settingsPage } from "./settings.js";
import { typescriptPage } from "./typescript.js";

const PAGES = { lua: luaPage, typescript: typescriptPage, settings: settingsPage, commands: commandsPage };
const NOTICE = "<!-- `npm run format` writes this page from the source. Do not edit it. -->";

mkdirSync(join(root, "docs/reference"), { recursive: true });
for (const [name, write] of Object.entries(PAGES)) {
  const path = `docs/reference/${name}.md`;
  const file = join(root, path);
  const text = `${[NOTICE, ...(await write())].join("\n\n")}\n`;
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (!existsSync(file) || readFileSync(file, "utf8") !== text) {
    console.error(`${path} is out of date. Run \`npm run format\`.`);
    process.exitCode = 1;
  }
}
