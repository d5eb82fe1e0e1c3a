/** Spaces count only between words, so `f(const T &)` and `f(const T&)` are one name. */
function normalizeSpaces(text: string): string {
  return text
    .trim()
    .replace(/^::/, "")
    .replace(/\s*([^\w\s])\s*/g, "$1");
}

/** `*` is any run of characters, except in `operator*` and within brackets, where it is itself. */
function compile(pattern: string): RegExp {
  const [, name, rest] = /^(.*?)((?:operator\W|[(<]).*)?$/.exec(normalizeSpaces(pattern))!;
  const literal = (text = ""): string => text.replace(/[^\w]/g, "\\$&");
  const tail = literal(rest)
    .replaceAll("\\<\\*\\>", "<.*>")
    .replace(/\\:\\:\\\*$/, "::.*");
  return new RegExp(`^${name.split("*").map(literal).join(".*")}${tail}$`);
}

/** A list from the config. It remembers what matched, so that a misspelt entry can be named. */
export class Patterns {
  private readonly entries: { text: string; expression: RegExp; isUsed: boolean }[];

  constructor(texts: string[]) {
    this.entries = texts.map((text) => ({ text, expression: compile(text), isUsed: false }));
  }

  /** Returns the first entry that matches any of the names. */
  find(names: string[], allows: (text: string) => boolean = () => true): string | undefined {
    if (this.entries.length === 0) return undefined;
    const normalized = names.map(normalizeSpaces);
    const matching = this.entries.filter(
      ({ text, expression }) => allows(text) && normalized.some((name) => expression.test(name)),
    );
    for (const entry of matching) entry.isUsed = true;
    return matching.at(0)?.text;
  }

  has(...names: string[]): boolean {
    return this.find(names) !== undefined;
  }

  /** As `find`, among the entries that name a parameter: `A::set*` must not be taken to mean `A::setX(this)`. */
  findParameter(names: string[]): string | undefined {
    return this.find(names, (text) => text.trimEnd().endsWith(")"));
  }

  unused(): string[] {
    return this.entries.filter((entry) => !entry.isUsed).map((entry) => entry.text);
  }
}
