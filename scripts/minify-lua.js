// Makes the library's Lua smaller, for the page that every player downloads.

import luaparse from "luaparse";

const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** A string, which must stay as it is; or a comment, a space beside an operator, or an empty line. */
const FILLER =
  /("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\[(=*)\[[^]*?\]\2\])|--\[\[[^]*?\]\]|--.*|(?<=[,={(+*/%]) +| +(?=[=}+*/%~])|(?<=[^\n]\n)\n+/g;

/**
 * The empty lines at the start of a chunk stay, so the lines of a part of the library still follow the library's.
 * @param {string} code
 */
export function withoutFiller(code) {
  return code.replace(/^[ ]*(--(?!\[\[).*)?/gm, "").replace(FILLER, "$1");
}

/**
 * Gives a module's locals short names. All locals of one name get the same new one, so what shadows what cannot change.
 * @param {string} code
 */
export function withShortNames(code) {
  /** @type {{ name: string, isLocal?: boolean, range: [number, number] }[]} */
  const identifiers = [];
  luaparse.parse(code, {
    luaVersion: "5.3",
    scope: true,
    ranges: true,
    onCreateNode: (node) => node.type === "Identifier" && identifiers.push(/** @type {never} */ (node)),
  });
  const kept = new Set([
    "self",
    "_ENV",
    ...identifiers.flatMap(({ name, isLocal }) => (isLocal === false ? name : [])),
  ]);
  /** @type {Map<string, string>} */
  const names = new Map();
  let count = 0;
  let result = "";
  let end = 0;
  for (const { name, isLocal, range } of identifiers.toSorted((a, b) => a.range[0] - b.range[0])) {
    if (isLocal !== true || kept.has(name)) continue;
    while (!names.has(name)) {
      const short = `${LETTERS[count % LETTERS.length]}${Math.floor(count++ / LETTERS.length) || ""}`;
      if (!kept.has(short)) names.set(name, short);
    }
    result += `${code.slice(end, range[0])}${names.get(name)}`;
    end = range[1];
  }
  return result + code.slice(end);
}
