/** Longer text is no misspelling of anything, and comparing all of it would be slow. */
const LONGEST_COMPARED = 64;

export function editDistance(from: string, to: string): number {
  let above: number[] = [];
  for (let column = 0; column <= to.length; column++) above.push(column);
  for (let row = 0; row < from.length; row++) {
    const current = [row + 1];
    const letter = from.charCodeAt(row);
    for (let column = 0; column < to.length; column++) {
      const change = letter === to.charCodeAt(column) ? 0 : 1;
      current.push(Math.min(above[column] + change, above[column + 1] + 1, current[column] + 1));
    }
    above = current;
  }
  return above[to.length];
}

/** The end of a sentence that offers the name closest to a wrong one. */
export function didYouMean(wrong: string, names: readonly string[]): string {
  const folded = wrong.slice(0, LONGEST_COMPARED).toLowerCase();
  let nearest: string | undefined = undefined;
  let least = Infinity;
  for (const name of names) {
    if (Math.abs(name.length - folded.length) >= least) continue;
    const distance = editDistance(folded, name.toLowerCase());
    if (distance < least) {
      least = distance;
      nearest = name;
    }
  }
  return nearest === undefined ? "" : `; did you mean "${nearest}"?`;
}
