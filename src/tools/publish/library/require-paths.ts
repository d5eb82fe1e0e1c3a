// The first released `require` takes no `./a` and ignores `package.path`. No new name shows that a script needs more.

import { Modules } from "../../../core/client/modules.js";
import { tokenize } from "./mentions.js";

export const REQUIRE_PATHS = "require:paths";

/** Matches a name that only today's `require` can find, such as `./a`, `a//b` or `a\b`. */
const NEW_SPELLING = /^[./]|[./]{2}|\\/;

/** For `client/a/b.lua` these are `a/b.lua` and `b.lua`. */
function endingsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(index + 1));
}

/** The place of a `require` whose module the first released library would not find, if there is one. */
export function findRequireOfPath(scripts: ReadonlyMap<string, string>): string | undefined {
  const required: { name: string; place: string }[] = [];
  let setsPackagePath = false;
  for (const [path, code] of scripts) {
    if (!/require|package/.test(code)) continue;
    const { texts, lines } = tokenize(code);
    for (const [at, text] of texts.entries()) {
      if (text === "package") setsPackagePath ||= texts.slice(at, at + 4).join("") === "package.path=";
      if (text !== "require") continue;
      const argument = texts.at(texts[at + 1] === "(" ? at + 2 : at + 1) ?? "";
      if (/^["']/.test(argument))
        required.push({ name: argument.slice(1, -1), place: `${path}:${lines[at]}` });
    }
  }
  const modules = new Modules(scripts, "client");
  const endings = new Set(setsPackagePath ? [...scripts.keys()].flatMap(endingsOf) : []);
  // Libraries also ask for modules that are in no folder of the game, and do without them.
  function isInAnotherFolder(name: string): boolean {
    const stem = name.replaceAll(".", "/");
    return (
      (endings.has(`${stem}.lua`) || endings.has(`${stem}/init.lua`)) && modules.find(name) === undefined
    );
  }
  return required.find(({ name }) => NEW_SPELLING.test(name) || isInAnotherFolder(name))?.place;
}
