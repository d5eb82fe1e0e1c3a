import type { Cron } from "croner";
import { InputError } from "../../core/js/input-error.js";
import { parseCron } from "./cron.js";
import type { Sql } from "./database/database.js";
import { startOfRange } from "./database/ranges.js";
import { addressOf, CATALOG, checkName, type Declared, type Key, keyOfText, SCORES } from "./document.js";

export const KEEPS = ["Best", "Sum", "Last"] as const;
export const ORDERS = ["Highest", "Lowest"] as const;

export interface LeaderboardOptions {
  /** What a second score does to the first. By default the best stays. */
  keep?: (typeof KEEPS)[number];
  /** Which score is first. By default the highest. */
  order?: (typeof ORDERS)[number];
  /** A cron expression in UTC, at each of whose times a new period starts. */
  reset?: string;
}

export interface PeriodOptions {
  /** The period that has this moment, in Unix milliseconds. By default the present one. */
  time?: number;
  /** The period before that. */
  previous?: boolean;
}

export interface Standing {
  /** From 1. Of equal scores, the one that was reached first is ahead. */
  rank: number;
  key: Key;
  score: number;
}

/** Its times are in Unix milliseconds. A board without resets has one period, without any. */
export interface Period {
  /** The collection of its scores. */
  name: string;
  startsAt?: number;
  endsAt?: number;
  expiresAt?: number;
}

/** Scores outlast the following period by this much, so that a job that runs late can still pay their winners. */
const SPARE_MS = 30 * 86_400_000;

const TOP = `SELECT key, integer_key, value FROM tidewire_documents
  WHERE collection = $1 AND sort_key IS NOT NULL ORDER BY sort_key LIMIT $2`;

const OWN = "(SELECT sort_key FROM own)";
const OWN_START = "(SELECT start FROM own)";

/** One statement, so that the ranks and the scores are of one moment. */
const AROUND = `
  WITH own AS MATERIALIZED (
    SELECT sort_key, ${startOfRange("$1", "sort_key")} AS start FROM tidewire_documents WHERE collection = $1 AND key = $2
  )
  SELECT key, integer_key, value,
    (SELECT coalesce(sum(size), 0) FROM tidewire_ranges WHERE collection = $1 AND start < ${OWN_START}) +
    (SELECT count(*) FROM tidewire_documents WHERE collection = $1 AND sort_key >= ${OWN_START} AND sort_key < ${OWN}) AS ahead
  FROM (
    SELECT * FROM (SELECT * FROM tidewire_documents WHERE collection = $1 AND sort_key < ${OWN} ORDER BY sort_key DESC LIMIT $3) above
    UNION ALL
    SELECT * FROM (SELECT * FROM tidewire_documents WHERE collection = $1 AND sort_key >= ${OWN} ORDER BY sort_key LIMIT $3 + 1) below
  ) neighbours ORDER BY sort_key`;

interface ScoreRow {
  key: string;
  integer_key: number;
  value: string;
}

const bits = new DataView(new ArrayBuffer(8));
const boards = new Map<string, Leaderboard>();

/** A leaderboard as the game declares it. Each score is a document, whose sort key gives its place. */
export class Leaderboard implements Declared {
  readonly catalogAddress;
  private readonly cron: Cron | undefined;
  /** Finding a period is slow, and nearly every call asks for the present one or the one before. */
  private periods: Period[] = [];

  private constructor(
    readonly name: string,
    private readonly keep: (typeof KEEPS)[number],
    private readonly order: (typeof ORDERS)[number],
    reset: string | undefined,
  ) {
    this.catalogAddress = addressOf(CATALOG, SCORES + name);
    this.cron = reset === undefined ? undefined : parseCron(reset, "Reset");
  }

  static define(name: string, { keep = "Best", order = "Highest", reset }: LeaderboardOptions): Leaderboard {
    checkName(name, "leaderboard");
    if (!KEEPS.includes(keep)) throw new InputError(`keep must be one of ${KEEPS.join(", ")}, not ${keep}`);
    if (!ORDERS.includes(order))
      throw new InputError(`order must be one of ${ORDERS.join(", ")}, not ${order}`);
    const id = JSON.stringify([name, keep, order, reset]);
    if (!boards.has(id)) boards.set(id, new Leaderboard(name, keep, order, reset));
    return boards.get(id)!;
  }

  amend(catalogEntry: string | undefined): string {
    const { order = this.order } = JSON.parse(catalogEntry ?? "{}") as LeaderboardOptions;
    if (order === this.order) return JSON.stringify({ order });
    throw new InputError(
      `the scores of ${this.name} are stored with Order = "${order}". Undo the change, or give the board a new name`,
    );
  }

  choosePeriod(now: number, { time = now, previous = false }: PeriodOptions = {}): Period {
    if (typeof time !== "number" || Number.isNaN(new Date(time).getTime()))
      throw new InputError(`Time must be in Unix milliseconds, not ${time}`);
    const period = this.periodAt(time);
    if (!previous) return period;
    if (period.startsAt === undefined)
      throw new InputError(`${this.name} has no Reset, and so no previous period`);
    return this.periodAt(period.startsAt - 1);
  }

  periodAt(now: number): Period {
    const { cron } = this;
    if (cron === undefined) return { name: SCORES + this.name };
    const known = this.periods.find(({ startsAt, endsAt }) => startsAt! <= now && now < endsAt!);
    if (known !== undefined) return known;
    const end = cron.nextRun(new Date(now));
    const start = end === null ? undefined : cron.previousRuns(1, end).at(0);
    if (end === null || start === undefined)
      throw new InputError(`the Reset of ${this.name} has no period at that time`);
    const period = {
      name: `${SCORES}${this.name}/${start.toISOString().replace(".000", "")}`,
      startsAt: start.getTime(),
      endsAt: end.getTime(),
      expiresAt: (cron.nextRun(end) ?? end).getTime() + SPARE_MS,
    };
    this.periods = [period, ...this.periods.slice(0, 1)];
    return period;
  }

  scoreIn(json: string | undefined): number | undefined {
    return json === undefined ? undefined : (JSON.parse(json) as { score: number }).score;
  }

  combine(former: number | undefined, score: number): number {
    const best = this.order === "Highest" ? Math.max : Math.min;
    const kept =
      former === undefined || this.keep === "Last"
        ? score
        : this.keep === "Sum"
          ? former + score
          : best(former, score);
    // A larger integer would be rounded.
    const wrong = [score, kept].findIndex(
      (each) => !(typeof each === "number" && Math.abs(each) <= Number.MAX_SAFE_INTEGER),
    );
    if (wrong >= 0)
      throw new InputError(`a score must be a number between -2^53 and 2^53, not ${[score, kept][wrong]}`);
    return kept;
  }

  /** Sorts as text by the score, then by the moment at which it was reached, and then by the key. */
  sortKeyOf(score: number, moment: number, key: string): string {
    // Adding zero turns -0 into 0.
    bits.setFloat64(0, (this.order === "Highest" ? -score : score) + 0);
    const raw = bits.getBigUint64(0);
    const ordered = raw >> 63n === 1n ? BigInt.asUintN(64, ~raw) : raw | (1n << 63n);
    return ordered.toString(16).padStart(16, "0") + moment.toString(16).padStart(14, "0") + key;
  }

  async top(sql: Sql, period: Period, count: number): Promise<Standing[]> {
    return this.standings(await sql.query<ScoreRow>(TOP, [period.name, count]), 1);
  }

  /** The key's own standing, with up to `count` on each side. It is empty if the key has no score. */
  async around(sql: Sql, period: Period, key: string, count: number): Promise<Standing[]> {
    const rows = await sql.query<ScoreRow & { ahead: number }>(AROUND, [period.name, key, count]);
    const own = rows.findIndex((row) => row.key === key);
    return own < 0 ? [] : this.standings(rows, rows[own].ahead + 1 - own);
  }

  private standings(rows: ScoreRow[], firstRank: number): Standing[] {
    return rows.map(({ key, integer_key, value }, index) => ({
      rank: firstRank + index,
      key: keyOfText(key, integer_key === 1),
      score: this.scoreIn(value)!,
    }));
  }
}
