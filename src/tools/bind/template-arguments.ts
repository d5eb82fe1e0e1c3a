/** Splits `a::f<int, B<c, d>>` into `a::f` and its arguments. Returns undefined if the name ends in no arguments. */
export function splitTemplateArguments(text: string): { name: string; arguments: string[] } | undefined {
  if (!text.endsWith(">")) return undefined;
  const found: string[] = [];
  let end = text.length - 1;
  let depth = 0;
  for (let index = end; index > 0; index--) {
    const character = text[index];
    if (">)]".includes(character)) depth++;
    else if ("<([".includes(character)) depth--;
    if (depth > 1 || (depth === 1 && character !== ",")) continue;
    found.unshift(text.slice(index + 1, end).trim());
    end = index;
    if (depth === 0)
      return { name: text.slice(0, index).trim(), arguments: found.filter((each) => each !== "") };
  }
  return undefined;
}
