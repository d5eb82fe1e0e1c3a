// One kind's waiting tickets, and the search for matches among them. It has no clock and does no I/O.

import { RatingList } from "./rating-list.js";
import type { Rules } from "./settings.js";
import {
  type Candidate,
  countPlayers,
  evenRatings,
  evenSizes,
  fillPartly,
  fillWholly,
  type Party,
  spanOf,
} from "./teams.js";

export interface Waiting extends Party {
  /** The ticket's tags as one text. Only tickets with the same text meet. */
  readonly tags: string;
  /** When it began to wait, in milliseconds. */
  readonly since: number;
  /** Rises with each ticket that is added to the queue. */
  readonly order: number;
}

/** A running match's empty seats. */
export interface Vacancy {
  readonly tags: string;
  readonly rating: number;
  /** For each team. */
  readonly freeSeats: readonly number[];
  /** Those who are or were in the match, and are not sent there again. */
  readonly excluded: readonly number[];
}

/** The tickets with the same tags. Each size of party has its own list, so that many of one size cannot hide the others. */
interface Pool<Ticket extends Waiting> {
  players: number;
  readonly bySize: Map<number, RatingList<Ticket>>;
}

/** A search looks at this many more tickets of each size than it could seat, since some may not accept the others. */
const SPARE_CANDIDATES = 16;

export class MatchQueue<Ticket extends Waiting> {
  players = 0;
  /** In the order in which they were added. */
  readonly tickets = new Set<Ticket>();
  private readonly pools = new Map<string, Pool<Ticket>>();

  constructor(private readonly rules: Rules) {}

  add(ticket: Ticket): void {
    const size = ticket.players.length;
    const pool = this.pools.get(ticket.tags) ?? { players: 0, bySize: new Map<number, RatingList<Ticket>>() };
    if (pool.players === 0) this.pools.set(ticket.tags, pool);
    if (!pool.bySize.has(size)) pool.bySize.set(size, new RatingList());
    pool.bySize.get(size)!.add(ticket);
    pool.players += size;
    this.players += size;
    this.tickets.add(ticket);
  }

  remove(ticket: Ticket): void {
    if (!this.tickets.delete(ticket)) return;
    const size = ticket.players.length;
    const pool = this.pools.get(ticket.tags)!;
    pool.bySize.get(size)!.remove(ticket);
    this.players -= size;
    if ((pool.players -= size) === 0) this.pools.delete(ticket.tags);
  }

  /** Finds a match that has this ticket, and returns its tickets by team. They stay in the queue. */
  findMatch(ticket: Ticket, now: number): Ticket[][] | undefined {
    const {
      teams,
      teamSize,
      shortHandedAfter = Infinity,
      leastPlayers,
      leastTeams = Math.min(2, teams),
    } = this.rules;
    const pool = this.pools.get(ticket.tags)!;
    const mayBeShort = now - ticket.since >= shortHandedAfter * 1000;
    if (pool.players < (mayBeShort ? leastPlayers : teams * teamSize)) return undefined;

    const range = this.rangeOf(ticket, now);
    const seats = teams * teamSize - ticket.players.length;
    const { bySize, players } = this.gather(
      pool,
      ticket.rating,
      range,
      seats,
      now,
      (other) => other !== ticket,
    );
    if (players < seats && !mayBeShort) return undefined;
    const free = Array.from(
      { length: teams },
      (_, team) => teamSize - (team === 0 ? ticket.players.length : 0),
    );
    const span = spanOf(ticket.rating, range);
    const whole = players < seats ? undefined : fillWholly(free, bySize, span);
    const found = whole ?? (mayBeShort ? fillPartly(free, bySize, span) : undefined);
    if (found === undefined) return undefined;
    found[0].unshift(ticket);
    const match = whole ?? evenSizes(found, teamSize);
    const isEnough =
      countPlayers(match.flat()) >= leastPlayers &&
      match.filter((team) => team.length > 0).length >= leastTeams;
    return isEnough ? evenRatings(match) : undefined;
  }

  /** Finds tickets for some of a running match's empty seats, by team. They stay in the queue. */
  findRefill({ tags, rating, freeSeats, excluded }: Vacancy, now: number): Ticket[][] | undefined {
    const pool = this.pools.get(tags);
    if (pool === undefined) return undefined;
    const seats = freeSeats.reduce((sum, free) => sum + free);
    const isNew = ({ players }: Ticket): boolean => !players.some((uid) => excluded.includes(uid));
    const { bySize } = this.gather(pool, rating, Infinity, seats, now, isNew);
    const teams = fillPartly(freeSeats, bySize, spanOf(rating, Infinity));
    return teams.some((team) => team.length > 0) ? teams : undefined;
  }

  private rangeOf({ since }: Ticket, now: number): number {
    const { ratingRange = Infinity, rangePerSecond, mostRange = Infinity } = this.rules;
    return Math.min(ratingRange + (rangePerSecond * (now - since)) / 1000, mostRange);
  }

  /** The nearest tickets of each size that accept this rating, and how many players they have. */
  private gather(
    pool: Pool<Ticket>,
    rating: number,
    range: number,
    seats: number,
    now: number,
    isAllowed: (ticket: Ticket) => boolean,
  ): { bySize: Candidate<Ticket>[][]; players: number } {
    const bySize: Candidate<Ticket>[][] = [];
    let players = 0;
    for (const [size, list] of pool.bySize) {
      if (size > seats) continue;
      const candidates: Candidate<Ticket>[] = [];
      let left = Math.floor(seats / size) + SPARE_CANDIDATES;
      list.visitNearest(rating, range, (party) => {
        const distance = Math.abs(party.rating - rating);
        const own = this.rangeOf(party, now);
        if (distance <= own && isAllowed(party)) candidates.push({ party, range: own, distance });
        return --left > 0;
      });
      if (candidates.length > 0) bySize.push(candidates);
      players += candidates.length * size;
    }
    return { bySize, players };
  }
}
