/**
 * One item of a list: a piece of code, what it is for, and any items below it.
 * @param {string} code
 * @param {string} doc
 * @param {string[]} below
 */
export function item(code, doc = "", below = []) {
  // Outside code, Markdown would take `<name>` for a tag.
  const text = doc.replaceAll(/\s+/g, " ").replaceAll(/(`[^`]*`)|</g, (_, quoted = "\\<") => String(quoted));
  const lines = [
    `- \`${code}\`${text === "" ? "" : `<br>${text}`}`,
    ...below.flatMap((each) => each.split("\n")),
  ];
  return lines.join("\n  ");
}

/**
 * Imports a module that the build has written, since these scripts are not compiled.
 * @param {string} path Within `dist/`.
 * @returns {Promise<unknown>}
 */
export function importBuilt(path) {
  return import(new URL(`../../dist/${path}`, import.meta.url).href);
}
