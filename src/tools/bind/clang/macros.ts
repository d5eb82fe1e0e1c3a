import type { Clang, Cursor } from "./library.js";

const CLOSERS = new Map(Object.entries({ "(": ")", "[": "]", "{": "}" }));

function closesWhatItOpens(tokens: string[]): boolean {
  const awaited: string[] = [];
  for (const token of tokens) {
    if (CLOSERS.has(token)) awaited.push(CLOSERS.get(token)!);
    else if (/^[)\]}]$/.test(token) && awaited.pop() !== token) return false;
  }
  return awaited.length === 0;
}

/** The last definition of each macro in one parse. */
export class Macros {
  private readonly definitions = new Map<string, Cursor>();
  private readonly balanced = new Map<string, boolean>();

  constructor(private readonly clang: Clang) {}

  define(name: string, cursor: Cursor): void {
    this.definitions.set(name, cursor);
  }

  /**
   * Whether the macro closes each bracket that it opens. A probe for a macro such as `namespace a {` would
   * break all later probes.
   */
  isBalanced(name: string): boolean {
    const definition = this.definitions.get(name);
    if (definition === undefined) return true;
    if (!this.balanced.has(name)) {
      // A macro does not expand within itself.
      this.balanced.set(name, true);
      const tokens = this.clang.tokens(definition);
      this.balanced.set(name, closesWhatItOpens(tokens) && tokens.every((token) => this.isBalanced(token)));
    }
    return this.balanced.get(name)!;
  }
}
