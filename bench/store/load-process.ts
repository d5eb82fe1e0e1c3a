import { answerParent } from "../lib/child.js";
import { fail, inParallel } from "../lib/load.js";
import { quantiles } from "../lib/statistics.js";
import { FIRST_GOLD, ITEMS, PRICE, rankOf } from "./rules.js";
import type { Connection } from "./system.js";
import { systemNamed } from "./systems/index.js";

const PLAYERS_IN_A_ROOM = 5;

const players: Connection[] = [];
/** How many purchases have been acknowledged, by key. */
const bought = new Map<string, number>();

/** Each of the first `count` players keeps one request in flight. */
async function repeat(
  count: number,
  seconds: number,
  request: (player: number, turn: number) => Promise<void>,
) {
  const latencies: number[] = [];
  const startedAt = performance.now();
  await inParallel(count, async (player) => {
    for (let now = startedAt, turn = 0; now < startedAt + seconds * 1000; turn++) {
      await request(player, turn);
      const sentAt = now;
      latencies.push((now = performance.now()) - sentAt);
    }
  });
  const [p50, p99] = quantiles(latencies, [0.5, 0.99]);
  return { requests: latencies.length, seconds: (performance.now() - startedAt) / 1000, p50, p99 };
}

const api = {
  async join(system: string, port: number, count: number): Promise<void> {
    const { join } = await systemNamed(system).client();
    while (players.length < count)
      players.push(await join(port, `shop${Math.floor(players.length / PLAYERS_IN_A_ROOM)}`));
  },

  buy: (count: number, seconds: number, isOneKey: boolean) =>
    repeat(count, seconds, async (player, turn) => {
      const key = isOneKey ? "guild" : `player${player}`;
      const gold = await players[player].buy({ key, slot: turn % ITEMS });
      const purchases = (bought.get(key) ?? 0) + 1;
      bought.set(key, purchases);
      if (!isOneKey && gold !== FIRST_GOLD - purchases * PRICE) fail(`${key} was told of ${gold} gold`);
    }),

  /** Checks that the database has each acknowledged purchase, and no other. */
  async audit(): Promise<void> {
    for (const [key, purchases] of bought) {
      const { gold, items } = await players[0].audit(key);
      const gained = items.reduce((sum, { count }) => sum + count, -ITEMS);
      if (gold !== FIRST_GOLD - purchases * PRICE || gained !== purchases)
        fail(`${key} has ${gold} gold and ${gained} more items after ${purchases} purchases`);
    }
  },

  rank: (scores: number, seconds: number) =>
    repeat(1, seconds, async () => {
      const key = Math.floor(Math.random() * scores);
      const rank = await players[0].rank!(key);
      if (rank !== rankOf(key, scores)) fail(`${key} was told of rank ${rank}`);
    }),
};

export type LoadApi = typeof api;

answerParent(api);
