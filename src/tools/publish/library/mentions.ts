// Finds the names that a Lua script mentions, and in which role. It reads tokens only, and follows no scopes.

export interface Mention {
  name: string;
  /** `key` is in a table's constructor, and `local` declares a local or a parameter. */
  role: "read" | "write" | "key" | "local";
  /** For a member: the name before its dot or colon, or "" after any other expression. */
  receiver: string | undefined;
  /** The function in whose parentheses or table argument it stands. */
  call: string | undefined;
  /** For a key of the table in `a = { ... }`: `a`. */
  tableOf: string | undefined;
  /** For `a = b.c`, in the mention of `a`: `c`. */
  aliasOf: string | undefined;
  /** Whether a local of this name was declared earlier in the file, other than by the statement that it stands in. */
  isShadowed: boolean;
  line: number;
}

const TOKEN =
  /--\[(=*)\[[^]*?\]\1\]|--.*|\[(=*)\[[^]*?\]\2\]|\[\s*(["'])(\w+)\3\s*\]|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'|\d[\w.]*|\w+|[=~<>]=|\.\.\.?|::|\S/g;
const OPENERS = ["(", "{", "[", "function", "if", "do", "repeat"];
const CLOSERS = [")", "}", "]", "end", "until"];
const KEYWORDS = new Set(
  "and break do else elseif end false for function goto if in local nil not or repeat return then true until while".split(
    " ",
  ),
);

const isName = (text = ""): boolean => /^[A-Za-z_]/.test(text) && !KEYWORDS.has(text);
const isDot = (text = ""): boolean => text === "." || text === ":";

/** Drops comments, and spells `["name"]` as `.name`. */
export function tokenize(code: string): { texts: string[]; lines: number[] } {
  const texts: string[] = [];
  const lines: number[] = [];
  let line = 1;
  let lineEnd = code.indexOf("\n");
  for (const { 0: text, 4: quotedName, index } of code.matchAll(TOKEN)) {
    for (; lineEnd >= 0 && lineEnd < index; lineEnd = code.indexOf("\n", lineEnd + 1)) line++;
    if (text.startsWith("--")) continue;
    for (const part of quotedName === undefined ? [text] : [".", quotedName]) {
      texts.push(part);
      lines.push(line);
    }
  }
  return { texts, lines };
}

/** The last name of the path that starts here, if the expression is nothing but that path. */
function pathEnd(texts: string[], start: number): string | undefined {
  let at = start;
  while (texts[at + 1] === ".") at += 2;
  return isName(texts[at]) && !/^[:({["']/.test(texts[at + 1] ?? "") ? texts[at] : undefined;
}

export function findMentions(code: string): Mention[] {
  const { texts, lines } = tokenize(code);
  const mentions: Mention[] = [];
  const open: { text: string; call: string | undefined; variable: string | undefined }[] = [];
  /** For each local's name, the first line on which it shadows a global. */
  const locals = new Map<string, number>();
  let isLocalStatement = false;
  let place: "code" | "locals" | "function name" = "code";
  for (const [at, text] of texts.entries()) {
    const [before, after] = [texts[at - 1], texts[at + 1]];
    if (isName(text)) {
      const isDeclared = place === "locals" || (before === "function" && texts[at - 2] === "local");
      const isWritten = after === "=" || (place === "function name" && after === "(");
      const isKey = after === "=" && open.at(-1)?.text === "{";
      // In `local Predict = Predict`, the rest of the line still sees the global.
      if (isDeclared && !locals.has(text)) locals.set(text, lines[at] + (isLocalStatement ? 1 : 0));
      // Portable Lua asks for a name that may be missing, as in `table.unpack or unpack`.
      const isOptional = after === "or" || (before === "or" && !/^[.:({["']/.test(after ?? ""));
      if (!isOptional)
        mentions.push({
          name: text,
          role: isDeclared ? "local" : isKey ? "key" : isWritten ? "write" : "read",
          receiver: isDot(before) && !isKey ? (isName(texts[at - 2]) ? texts[at - 2] : "") : undefined,
          call: open.at(-1)?.call,
          tableOf: open.at(-1)?.variable,
          aliasOf: after === "=" ? pathEnd(texts, at + 2) : undefined,
          isShadowed: lines[at] >= (locals.get(text) ?? Infinity),
          line: lines[at],
        });
      if (place === "locals" && after !== ",") place = "code";
    } else if (text === "function") place = "function name";
    else if (text === "local" || text === "for" || (place === "function name" && text === "("))
      place = "locals";
    else if (place === "locals" && text !== ",") place = "code";
    if (KEYWORDS.has(text)) isLocalStatement = text === "local";

    if (CLOSERS.includes(text)) open.pop();
    else if (OPENERS.includes(text)) {
      const isArguments = (text === "(" || text === "{") && isName(before);
      const call = isArguments ? before : text === "{" ? open.at(-1)?.call : undefined;
      open.push({ text, call, variable: text === "{" && before === "=" ? texts[at - 2] : undefined });
    }
  }
  return mentions;
}
