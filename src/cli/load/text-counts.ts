/** Past this many different texts, new ones are counted together. */
const MOST_TEXTS = 1000;
const OTHERS = "(others)";

/** Counts texts, in bounded memory. */
export class TextCounts {
  total = 0;
  private readonly counts = new Map<string, number>();

  /** Returns how often this text has been added. */
  add(text: string): number {
    const key = this.counts.has(text) || this.counts.size < MOST_TEXTS ? text : OTHERS;
    const count = (this.counts.get(key) ?? 0) + 1;
    this.counts.set(key, count);
    this.total++;
    return count;
  }

  mostCommon(most: number): [text: string, count: number][] {
    return [...this.counts].toSorted(([, first], [, second]) => second - first).slice(0, most);
  }
}
