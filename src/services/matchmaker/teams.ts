// Chooses a match's tickets among a few candidates, and puts them into teams.

export interface Party {
  readonly players: readonly number[];
  readonly rating: number;
}

/** A party, with how far from its rating it accepts others now. */
export interface Candidate<Item extends Party> {
  readonly party: Item;
  readonly range: number;
  /** From the rating that the search is for. */
  readonly distance: number;
}

/** The ratings of the parties that have been chosen, and the ratings that all of them accept. */
export interface Span {
  readonly lowest: number;
  readonly highest: number;
  readonly acceptsFrom: number;
  readonly acceptsTo: number;
}

/** A search gives up after this many dead ends. Another ticket's search may still find the match. */
const MOST_DEAD_ENDS = 200;
const MOST_SWAPS = 32;

export function spanOf(rating: number, range: number): Span {
  return { lowest: rating, highest: rating, acceptsFrom: rating - range, acceptsTo: rating + range };
}

/** The span with one more party, or undefined unless that party and all the others accept one another. */
function extend(span: Span, { party: { rating }, range }: Candidate<Party>): Span | undefined {
  const isAccepted = span.acceptsFrom <= rating && rating <= span.acceptsTo;
  if (!isAccepted || rating - range > span.lowest || rating + range < span.highest) return undefined;
  return {
    lowest: Math.min(span.lowest, rating),
    highest: Math.max(span.highest, rating),
    acceptsFrom: Math.max(span.acceptsFrom, rating - range),
    acceptsTo: Math.min(span.acceptsTo, rating + range),
  };
}

export function countPlayers(parties: readonly Party[]): number {
  return parties.reduce((sum, { players }) => sum + players.length, 0);
}

export function sumRatings(parties: readonly Party[]): number {
  return parties.reduce((sum, { players, rating }) => sum + players.length * rating, 0);
}

/**
 * Fills every free seat, and returns the parties for each team. `bySize` has a list for each size of party, with the
 * nearest first. The search takes the nearest party that fits, and tries another size if seats would be left over.
 */
export function fillWholly<Item extends Party>(
  freeSeats: readonly number[],
  bySize: readonly Candidate<Item>[][],
  start: Span,
): Item[][] | undefined {
  const free = [...freeSeats];
  const teams = free.map((): Item[] => []);
  /** For each size, how many of its candidates have been taken or passed over. */
  const used = bySize.map(() => 0);
  const deadEnds = new Set<string>();

  function nextOfEachSize(seats: number, span: Span) {
    const options = [];
    for (const [list, candidates] of bySize.entries()) {
      if (candidates[0].party.players.length > seats) continue;
      for (let index = used[list]; index < candidates.length; index++) {
        const extended = extend(span, candidates[index]);
        if (extended === undefined) continue;
        options.push({ list, index, extended, candidate: candidates[index] });
        break;
      }
    }
    return options.sort((first, second) => first.candidate.distance - second.candidate.distance);
  }

  function fill(span: Span): boolean {
    const team = free.findIndex((seats) => seats > 0);
    if (team < 0) return true;
    if (deadEnds.size > 0 && (deadEnds.size >= MOST_DEAD_ENDS || deadEnds.has(used.join()))) return false;
    for (const { list, index, extended, candidate } of nextOfEachSize(free[team], span)) {
      const [usedBefore, size] = [used[list], candidate.party.players.length];
      used[list] = index + 1;
      free[team] -= size;
      teams[team].push(candidate.party);
      if (fill(extended)) return true;
      teams[team].pop();
      free[team] += size;
      used[list] = usedBefore;
    }
    deadEnds.add(used.join());
    return false;
  }

  return fill(start) ? teams : undefined;
}

/** Takes a party's seats in the team that has most of them free, and returns that team, or -1 if it has too few. */
function takeSeats(free: number[], { players }: Party): number {
  const team = free.indexOf(Math.max(...free));
  if (free[team] < players.length) return -1;
  free[team] -= players.length;
  return team;
}

/** As `fillWholly`, but it takes each party that fits, and leaves the other seats empty. */
export function fillPartly<Item extends Party>(
  freeSeats: readonly number[],
  bySize: readonly Candidate<Item>[][],
  start: Span,
): Item[][] {
  const free = [...freeSeats];
  const teams = free.map((): Item[] => []);
  let span = start;
  for (const candidate of bySize.flat().sort((first, second) => first.distance - second.distance)) {
    const extended = extend(span, candidate);
    const team = extended === undefined ? -1 : takeSeats(free, candidate.party);
    if (team < 0) continue;
    teams[team].push(candidate.party);
    span = extended!;
  }
  return teams;
}

/** Deals a short-handed match's parties out again, the largest first, which makes the teams' sizes more even. */
export function evenSizes<Item extends Party>(teams: Item[][], teamSize: number): Item[][] {
  const free = teams.map(() => teamSize);
  const dealt = teams.map((): Item[] => []);
  for (const party of teams.flat().sort((first, second) => second.players.length - first.players.length)) {
    const team = takeSeats(free, party);
    if (team < 0) return teams;
    dealt[team].push(party);
  }
  return dealt;
}

/** Swaps parties of one size between the strongest team and the weakest, for as long as that brings them closer. */
export function evenRatings<Item extends Party>(teams: Item[][]): Item[][] {
  const playing = teams.filter((team) => team.length > 0);
  for (let swaps = 0; swaps < MOST_SWAPS; swaps++) {
    const sums = playing.map(sumRatings);
    const [most, least] = [Math.max(...sums), Math.min(...sums)];
    const [strong, weak] = [playing[sums.indexOf(most)], playing[sums.indexOf(least)]];
    let best = { gap: most - least, from: -1, to: -1 };
    for (const [from, { players, rating }] of strong.entries()) {
      for (const [to, other] of weak.entries()) {
        const gap = Math.abs(most - least - 2 * players.length * (rating - other.rating));
        if (other.players.length === players.length && gap < best.gap) best = { gap, from, to };
      }
    }
    if (best.from < 0) break;
    [strong[best.from], weak[best.to]] = [weak[best.to], strong[best.from]];
  }
  return teams;
}
