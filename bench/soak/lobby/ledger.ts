import pg from "pg";
import type { Verdict } from "../verdict.js";

export const CHECKS = {
  coins: "Each player's coins are those of its matches, letters, prizes and payments, each counted once",
  matches: "Each match that was played to its end has a result, and each win counts once",
  letters: "Each letter arrives once, however often it was sent",
  prizes: "Each week's prizes arrive once",
  webhook: "The webhook refuses each forged call, and accepts each true one in the end",
  tickets: "Each search ends, and the queue is empty afterwards",
  recovery: "Every player is back in a lobby after the last fault",
  errors: "Nothing fails or logs an error",
  coverage: "Every kind of trouble and of reward has happened",
};

export type LobbyVerdict = Verdict<keyof typeof CHECKS>;

export const WEEK_SECONDS = 30;

// As in the arena's shared/rules.lua and server/profiles.lua.
const COINS = { start: 50, kill: 5, round: 10, win: 30 };
const PRIZES = [300, 150, 75];
const PRIZE_SENDER = "Arena";
/** A result's time is in whole seconds and comes before its commit, so one this near a week's end may count for the next. */
const WEEK_MARGIN_MS = 5000;

export interface Letter {
  id: number;
  sender: string;
  text: string;
  coins: number;
  time: number | bigint;
}

/** What one player has seen and done, noted outside the servers. */
export class Ledger {
  uid = 0;
  /** The letters that the server has accepted. Each has a text of its own. */
  readonly sent: { to: number; text: string; coins: number }[] = [];
  /** By id. A player takes only letters that it has seen. */
  readonly seen = new Map<number, Letter>();
  /** The matches from which the server has sent the player back. */
  readonly finished: string[] = [];
  boughtCoins = 0;
}

// The store leaves out a field that has its default.
interface Documents {
  profiles: { coins?: number; kills?: number; wins?: number };
  mailboxes: { letters?: Letter[]; last_id?: number };
  results: { scores: number[]; team_by_uid: Record<string, number>; time: number };
}

type Saved = { [Name in keyof Documents]: Map<string, Documents[Name]> };

export async function readStore(url: string): Promise<Saved> {
  const client = await new pg.Client(url).connect();
  async function read<Name extends keyof Documents>(name: Name): Promise<Map<string, Documents[Name]>> {
    const sql = "SELECT key, value FROM tidewire_documents WHERE collection = $1";
    const { rows } = await client.query<{ key: string; value: Documents[Name] }>(sql, [name]);
    return new Map(rows.map(({ key, value }) => [key, value]));
  }
  try {
    return {
      profiles: await read("profiles"),
      mailboxes: await read("mailboxes"),
      results: await read("results"),
    };
  } finally {
    await client.end();
  }
}

const sumCoins = (items: { coins: number }[]): number => items.reduce((sum, { coins }) => sum + coins, 0);

/** Returns every letter that the player has got. */
function judgePlayer(ledger: Ledger, saved: Saved, verdict: LobbyVerdict): Letter[] {
  const { uid, sent, seen, finished, boughtCoins } = ledger;
  const { letters: waiting = [], last_id: lastId = 0 } = saved.mailboxes.get(`${uid}`) ?? {};
  const taken = [...seen.values()].filter(({ id }) => !waiting.some((letter) => letter.id === id));
  const letters = [...taken, ...waiting];
  verdict.expect(
    "letters",
    letters.length === lastId,
    `${uid} has seen ${letters.length} of ${lastId} letters`,
  );

  const played = [...saved.results.values()].filter((result) => uid in result.team_by_uid);
  const won = played.filter(
    ({ scores, team_by_uid: teams }) => scores[teams[uid] - 1] > scores[2 - teams[uid]],
  );
  for (const room of finished)
    verdict.expect(
      "matches",
      uid in (saved.results.get(room)?.team_by_uid ?? {}),
      `${room} has no result for ${uid}`,
    );
  const { coins = 0, kills = 0, wins = 0 } = saved.profiles.get(`${uid}`) ?? { coins: COINS.start };
  verdict.expect("matches", wins === won.length, `${uid} has ${wins} wins from ${won.length} won matches`);

  const earned = kills * COINS.kill + won.length * COINS.win + (played.length - won.length) * COINS.round;
  const expected = COINS.start + earned + boughtCoins + sumCoins(taken) - sumCoins(sent);
  verdict.expect("coins", coins === expected, `${uid} has ${coins} coins, and should have ${expected}`);
  return letters;
}

/** Returns how many weeks have been paid. */
function judgePrizes(prizes: Letter[], { results }: Saved, until: number, verdict: LobbyVerdict): number {
  const weekMs = WEEK_SECONDS * 1000;
  const playersByWeekEnd = new Map(prizes.map(({ time }) => [Number(time), new Set<string>()]));
  for (const { time, team_by_uid: teams } of results.values()) {
    const end = (Math.floor(time / weekMs) + 1) * weekMs;
    if (end - time < WEEK_MARGIN_MS || end > until - WEEK_MARGIN_MS) continue;
    playersByWeekEnd.set(end, new Set([...(playersByWeekEnd.get(end) ?? []), ...Object.keys(teams)]));
  }
  for (const [end, players] of playersByWeekEnd) {
    const paid = prizes.filter(({ time }) => Number(time) === end).map(({ coins }) => coins);
    const due = PRIZES.slice(0, Math.max(paid.length, players.size));
    const isRight = paid.toSorted((a, b) => b - a).join() === due.join();
    verdict.expect("prizes", isRight, `the week to ${new Date(end).toISOString()} paid [${paid.join()}]`);
  }
  return playersByWeekEnd.size;
}

/** Compares the store with what the players have noted. The servers ran until `until`, in Unix milliseconds. */
export function judgeRewards(
  ledgers: Ledger[],
  saved: Saved,
  until: number,
  verdict: LobbyVerdict,
): Record<string, number> {
  const sent = ledgers.flatMap((ledger) => ledger.sent);
  const prizes: Letter[] = [];
  const describe = (letters: { text: string; coins: number }[]): string =>
    letters
      .map(({ text, coins }) => `${text} with ${coins}`)
      .toSorted()
      .join();
  for (const ledger of ledgers) {
    const letters = judgePlayer(ledger, saved, verdict);
    prizes.push(...letters.filter(({ sender }) => sender === PRIZE_SENDER));
    const got = describe(letters.filter(({ sender }) => sender !== PRIZE_SENDER));
    const due = describe(sent.filter(({ to }) => to === ledger.uid));
    verdict.expect("letters", got === due, `${ledger.uid} has got [${got}] in place of [${due}]`);
  }
  return {
    matches: saved.results.size,
    letters: sent.length,
    weeks: judgePrizes(prizes, saved, until, verdict),
  };
}
