import { luaKey } from "../../api/host/lua-names.js";

function quote(text: string): string {
  // Three digits always, so that a digit which follows is not taken for part of the escape.
  const escaped = text.replace(
    /[^ -~\u0080-\uffff]|["\\]/g,
    (character) => `\\${String(character.charCodeAt(0)).padStart(3, "0")}`,
  );
  return `"${escaped}"`;
}

/** JSON-like data as a Lua expression. The items of the outer `spread` levels get a line each. */
export function toLua(value: unknown, spread = 0): string {
  if (typeof value === "string") return quote(value);
  if (typeof value !== "object" || value === null) return String(value);
  const items = Array.isArray(value)
    ? value.map((item) => toLua(item, spread - 1))
    : Object.entries(value).flatMap(([name, item]) =>
        item === undefined ? [] : `${luaKey(name, quote)}=${toLua(item, spread - 1)}`,
      );
  return spread > 0 ? `{\n${items.join(",\n")}\n}` : `{${items.join(",")}}`;
}
