import fc from "fast-check";
import { expect, it } from "vitest";
import { toBytes } from "../../../../test/support/games.js";
import { recorder } from "../../../../test/support/stage.js";
import { createGame } from "../../../game/game.js";
import { Stage } from "../../../tools/testing/stage.js";
import { describeDatabases, luaProcess, PROFILES, PROTO, runSql, typescriptProcess } from "./rig.js";

const SHOW = `function Show(standings)
  local parts = {}
  for index, own in ipairs(standings) do parts[index] = ("%d:%q=%s"):format(own.Rank, own.Key, own.Score) end
  print(table.concat(parts, " "))
end`;

describeDatabases((create) => {
  it("keeps the best, the sum or the last, and the earlier of equal scores ahead", async () => {
    const location = await create();
    const { run } = await luaProcess(location, `${PROFILES} ${SHOW}`);
    const printed = await run(`
      for index, options in ipairs({ {}, { Order = "Lowest" }, { Keep = "Sum" }, { Keep = "Last" } }) do
        local board = DS.Store:Leaderboard("board" .. index, options)
        for _, pair in ipairs({ { 9, 5 }, { "ann", 5 }, { 2, -1.5 }, { 9, 3 }, { "ann", 3 }, { 2, 5 }, { 9, 3 } }) do
          board:Submit(pair[1], pair[2])
        end
        Show(board:Top(10))
      end
      local board = DS.Store:Leaderboard("board1")
      print(board:Submit(2, 1)) print(board:Rank("ann")) print(board:Rank(5))
      Show(board:Around(2, 1)) Show(board:Around(5, 1)) Show(board:Top(1))
      print(DS.Store:Transact(function(tx) tx:Get(Profiles, 1).gold = 1 return 7, tx:Submit(board, 1, 99) end))
      board:Delete(9) Show(board:Top(10))
      print(pcall(board.Submit, board, 1, 0 / 0)) print(pcall(board.Submit, board, 1, math.maxinteger))`);
    expect(printed).toEqual([
      '1:9=5 2:"ann"=5 3:2=5',
      '1:2=-1.5 2:9=3 3:"ann"=3',
      '1:9=11 2:"ann"=8 3:2=3.5',
      '1:2=5 2:9=3 3:"ann"=3',
      "0\t5",
      "2\t5",
      "nil\tnil",
      '2:"ann"=5 3:2=5',
      "",
      "1:9=5",
      "7\t99",
      '1:"ann"=5 2:2=5',
      expect.stringContaining("a score must be a number between -2^53 and 2^53"),
      expect.stringContaining("a score must be a number between -2^53 and 2^53"),
    ]);
    await expect(luaProcess(location, 'DS.Store:Leaderboard("board2")')).rejects.toThrow(
      'stored with Order = "Lowest"',
    );
  });

  it("ranks as a sorted list does, while two processes fill, move and empty its ranges", async () => {
    const location = await create();
    const boards = [await typescriptProcess(location), await typescriptProcess(location)].map(({ room }) =>
      room.store.leaderboard("model", { keep: "Last" }),
    );
    const scores = new Map<number, number>();
    const sizes = async () =>
      (await runSql(location, "SELECT size FROM tidewire_ranges")).map(({ size }) => size as number);

    async function expectRanks() {
      const sorted = [...scores].sort(([, first], [, second]) => second - first);
      const standings = sorted.map(([key, score], index) => ({ rank: index + 1, key, score }));
      for (let index = 0; index < sorted.length; index += 97)
        expect(await boards[0].around(sorted[index][0], 2)).toEqual(
          standings.slice(Math.max(index - 2, 0), index + 3),
        );
      expect((await sizes()).reduce((sum, size) => sum + size, 0)).toBe(scores.size);
    }

    for (const [seed, offset] of [
      [1, 0],
      [2, -1500],
      [3, 9000],
    ]) {
      const keys = fc.sample(fc.noBias(fc.nat(2999)), { seed, numRuns: 3000 });
      // A score's fraction is its key, so the model needs no ties.
      const fresh = new Map(keys.map((key, index) => [key, index + offset + key / 4096]));
      await Promise.all(
        [...fresh].map(([key, score]) => (scores.set(key, score), boards[key % 2].submit(key, score))),
      );
      await expectRanks();
    }
    expect((await sizes()).length).toBeGreaterThan(2);
    expect(Math.max(...(await sizes()))).toBeLessThanOrEqual(1024);

    await runSql(location, "DELETE FROM tidewire_documents WHERE key LIKE '1%'");
    for (const key of scores.keys()) if (`${key}`.startsWith("1")) scores.delete(key);
    await expectRanks();
    await Promise.all([...scores.keys()].map((key) => boards[key % 2].delete(key)));
    expect(await sizes()).toEqual([]);
  });
});

it("starts a period at each time of its cron expression, keeps the last ones, and deletes older ones", async () => {
  const output = recorder();
  const main = `${SHOW}
    local Weekly = DS.Store:Leaderboard("weekly", { Reset = "0 0 * * 1" })
    for _, reset in ipairs({ "weekly", "0 0 31 2 *" }) do print(pcall(DS.Store.Leaderboard, DS.Store, "a", { Reset = reset })) end
    Async(function()
      for week = 1, 3 do
        local startsAt, endsAt = Weekly:GetPeriod()
        Wait((endsAt - Clock:Now()) / 1000 - 1)
        Weekly:Submit(week, week)
        print(os.date("!%a %F %T", startsAt // 1000)) Show(Weekly:Top(5)) Show(Weekly:Top(5, { Previous = true }))
        Wait(1)
      end
      print(Weekly:Rank(3, { Previous = true }))
      local secondWeek = Clock:Now() - 8 * 86400e3
      Show(Weekly:Top(5, { Time = secondWeek })) Show(Weekly:Top(5, { Time = secondWeek, Previous = true }))
      print(pcall(Weekly.Top, Weekly, 5, { Time = 1e18 }))
      Wait(31 * 86400)
      Show(Weekly:Top(5, { Time = secondWeek }))
    end)`;
  const stage = new Stage(createGame(toBytes({ "proto/game.proto": PROTO, "server/main.lua": main })), {
    output,
  });
  await stage.advance(53 * 86_400);
  expect(output.printed).toEqual([
    expect.stringMatching(/main.lua:7: Reset takes a cron expression.*five/),
    expect.stringMatching(/it does not repeat/),
    "Mon 2029-12-31 00:00:00",
    "1:1=1",
    "",
    "Mon 2030-01-07 00:00:00",
    "1:2=2",
    "1:1=1",
    "Mon 2030-01-14 00:00:00",
    "1:3=3",
    "1:2=2",
    "1\t3",
    "1:2=2",
    "1:1=1",
    expect.stringContaining("Time must be in Unix milliseconds"),
    "",
  ]);
  const rows = stage.rooms.store.read((sql) =>
    sql.query("SELECT collection FROM tidewire_documents WHERE sort_key IS NOT NULL"),
  );
  expect(await stage.settle(rows)).toEqual([{ collection: "$scores/weekly/2030-01-14T00:00:00Z" }]);
});
