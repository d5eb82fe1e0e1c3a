// The files in version-1/ hold one small store, as the first version of the tables wrote it. Never write them anew:
// every later version has to open them.

import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { expect, it } from "vitest";
import { printedBy, tidewire } from "../../../../test/support/games.js";
import { describeDatabases, luaProcess, PROFILES, PROTO } from "./rig.js";

const fixture = (name: string) => join(import.meta.dirname, "version-1", name);

const DECLARATIONS = `${PROFILES} Laps = DS.Store:Leaderboard("laps", { Order = "Lowest" })`;

async function expectWhole(location: string): Promise<void> {
  const { run } = await luaProcess(location, DECLARATIONS);
  const code = `
    for _, item in ipairs(Profiles:List()) do
      local own = item.Value
      print(math.type(item.Key), item.Key, own.gold, own.name, #own.items, own.blob:byte(1, -1))
    end
    print(Profiles:Update(7, error, { Once = "gift" }))
    print(Profiles:Update(7, function(own) own.items[2].count = own.items[2].count + 1 return 0, own.items[2].count end))
    Laps:Submit(9, 61.5)
    for _, standing in ipairs(Laps:Around(9, 5)) do print(standing.Rank, standing.Key, standing.Score) end`;
  expect(await run(code)).toEqual([
    "integer\t7\t9223372036854775807\t小明\t2\t0\t255",
    "nil\tguild/a\t100\t\t0",
    "0\tsword\t3",
    "0\t5",
    "1\t8\t59",
    "2\t7\t61.5",
    "3\t9\t61.5",
  ]);
  // The catalog is whole too, so it still refuses a protocol that would misread the documents.
  const proto = PROTO.replace("string name", "bytes name");
  await expect(luaProcess(location, DECLARATIONS, { proto })).rejects.toThrow("Profile.name has changed");
}

describeDatabases((create, dialect) => {
  it("opens the tables of version 1", async () => {
    const location = await create();
    if (dialect === "sqlite") copyFileSync(fixture("sqlite.db"), location);
    else {
      const client = await new pg.Client(location).connect();
      await client.query(readFileSync(fixture("postgres.sql"), "utf8")).finally(() => client.end());
    }
    await expectWhole(location);
  });

  it("imports an export of version 1", async () => {
    const location = await create();
    await printedBy(tidewire("store", "import", fixture("export.jsonl"), "--store", location));
    await expectWhole(location);
  });
});
