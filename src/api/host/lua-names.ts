const KEYWORDS = new Set(
  "and break do else elseif end false for function goto if in local nil not or repeat return then true until while".split(
    " ",
  ),
);

export function isLuaName(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name) && !KEYWORDS.has(name);
}

/** A key as it is written in a table constructor or an annotation: `name`, or `["end"]`. */
export function luaKey(name: string, quote: (text: string) => string = JSON.stringify): string {
  return isLuaName(name) ? name : `[${quote(name)}]`;
}
