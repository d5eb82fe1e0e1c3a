import { importStore } from "../../src/services/store/backup.js";
import { locate } from "../../src/services/store/database/location.js";
import { Leaderboard } from "../../src/services/store/leaderboard.js";
import { TABLE_SETS } from "../../src/services/store/table-sets.js";
import { rankOf } from "./rules.js";

async function* exportOf(count: number): AsyncGenerator<string> {
  const board = Leaderboard.define("scores", {});
  const collection = board.periodAt(0).name;
  yield JSON.stringify({ format: "tidewire store", version: 1, sets: { store: 1 } });
  for (let key = 0; key < count; key++) {
    const score = count - rankOf(key, count);
    const sortKey = board.sortKeyOf(score, 0, `${key}`);
    const row = { collection, key: `${key}`, integer_key: 1, sort_key: sortKey, value: { score } };
    yield JSON.stringify({ table: "tidewire_documents", row });
  }
  yield JSON.stringify({ rows: count });
}

/** Fills an empty store's leaderboard, as `tidewire store import` does. */
export async function fillScores(location: string, count: number): Promise<void> {
  const database = await locate(".", location, () => undefined).open(60_000);
  await importStore(database, TABLE_SETS, "scores", exportOf(count)).finally(() => database.close());
}
