import { describe, expect, it } from "vitest";
import { luaTestReports } from "../../../../test/support/lua-tests.js";
import { toBytes } from "../../../../test/support/games.js";
import { blocks, namedScripts } from "../../../../test/support/manual.js";
import { PROTO, recorder } from "../../../../test/support/stage.js";
import { VirtualTime } from "../../../core/time/virtual-time.js";
import { createGame } from "../../../game/game.js";
import { Stage, type StageOptions } from "../../../tools/testing/stage.js";
import { Store } from "../../store/store.js";
import { describeDatabases, openStore, runSql } from "../../store/tests/rig.js";
import { loadProgress, saveProgress } from "../progress.js";

const START = Date.parse("2030-01-01T00:00:00Z");

function gameOf(code: string) {
  const settings = '{ "rooms": { "clerk": { "entry": "clerk", "service": true } } }';
  return createGame(
    toBytes({
      "proto/game.proto": PROTO,
      "tidewire.json": settings,
      "server/main.lua": "",
      "server/clerk.lua": code,
    }),
  );
}

/** A job that prints the second of its due time. */
const jobOf = (cron: string, body = "") =>
  `DS.Schedule:Every("job", "${cron}", {}, function(_, due) ${body} print((due - ${START}) // 1000) end)`;

/** Servers that run one after another on one store. */
function servers() {
  const [time, output] = [new VirtualTime(), recorder()];
  const store = Store.inMemory(time.scheduler, gameOf("").settings, output.log);
  const start = (code: string, room?: StageOptions["room"]) =>
    new Stage(gameOf(code), { time, store, output, room });
  return { start, output, printed: () => output.printed.splice(0).join(" ") };
}

it("runs a job for each due time in order, late after an outage, and again if it was cut off", async () => {
  const { start, printed, output } = servers();
  const code = jobOf("*/10 * * * * *", "Wait(2)");
  const first = start(code);
  await first.advance(31);
  await first.close();
  await first.advance(25);
  expect(printed()).toBe("10 20");
  await start(`${code} function OnStart() DS.Store:Leaderboard("a"):Top(1) print("loaded") end`).advance(10);
  expect([printed(), output.logs]).toEqual(["loaded 30 40 50 60", []]);
});

it("tries a failed run again, before any later time", async () => {
  const { start, printed, output } = servers();
  await start(jobOf("*/5 * * * * *", 'Tries = (Tries or 0) + 1 assert(Tries > 3, "not yet")')).advance(16);
  expect(printed()).toBe("5 10 15");
  expect(output.logs.filter((line) => line.includes("tries again"))).toEqual(
    [1, 2, 4].map(
      (seconds) =>
        `[clerk] The job "job" tries again in ${seconds} s: its run for 2030-01-01T00:00:05.000Z has failed`,
    ),
  );
});

it("follows a reload, and does not run a new expression for the past", async () => {
  const { start, printed } = servers();
  const stage = start(jobOf("*/10 * * * * *"));
  async function edit(code: string, seconds: number) {
    const problem = await stage.settle(new Promise((resolve) => stage.rooms.reload(gameOf(code), resolve)));
    await stage.advance(seconds);
    return problem ?? printed();
  }
  await stage.advance(5);
  expect(await edit(jobOf("*/10 * * * * *", 'print("new")'), 10.5)).toBe("new 10");
  expect(await edit(jobOf("*/2 * * * * *"), 3)).toBe("16 18");
  expect(await edit(jobOf("61 * * * *"), 0)).toMatch(/clerk.lua:1: a schedule takes a cron expression/);
  expect(await edit("", 10)).toBe("");
});

it("runs a TypeScript room's job until its promise is fulfilled", async () => {
  const runs: number[] = [];
  const stage = servers().start("", (room) => {
    if (room.name !== "clerk") return;
    room.schedule.every("job", "* * * * *", async (due) => {
      if (runs.push((due - START) / 1000) === 1) throw new Error("not yet");
    });
  });
  await stage.advance(125);
  expect(runs).toEqual([60, 60, 120]);
});

it("runs the manual's example, and refuses a job outside a service or a second one of a name", async () => {
  const reports = await luaTestReports({
    ...namedScripts(blocks("docs/schedules.md", "lua").join("").replace("print(", "type(")),
    "proto/profile.proto": 'syntax = "proto3"; message Profile { int64 gold = 1; }',
    "tidewire.json": blocks("docs/schedules.md", "json")[0],
    "test/a_spec.lua": `it("a", function()
      local function again() DS.Schedule:Every("payout", "* * * * *", {}, print) end
      assert.error_matches(again, "only a service can have a schedule")
      assert.error_matches(function() Test.Room("treasurer"):Run(again) end, 'a job named "payout" already')
    end)`,
  });
  expect(reports).toEqual(["passed", "passed"]);
});

describe("a job's progress", () => {
  describeDatabases((create) => {
    it("is read in its first format, and goes back only with a new expression", async () => {
      const location = await create();
      await runSql(
        location,
        `INSERT INTO tidewire_documents (collection, key, value) VALUES ('$schedules', 'clerk/job', '{"cron":"0 0 * * 1","doneUntil":1893974400000}')`,
      );
      const store = openStore(location);
      const after = async (cron: string, doneUntil: number) => {
        await saveProgress(store, "clerk/job", { cron, doneUntil });
        return (await loadProgress(store, "clerk/job"))!.doneUntil;
      };
      expect(await after("0 0 * * 1", 999)).toBe(1_893_974_400_000);
      expect(await after("0 0 * * 1", 1_893_974_400_001)).toBe(1_893_974_400_001);
      expect(await after("0 0 * * 2", 999)).toBe(999);
    });
  });
});
