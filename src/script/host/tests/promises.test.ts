import { expect, it } from "vitest";
import { fn } from "../../../api/host/index.js";
import { recorder } from "../../../../test/support/stage.js";
import { roomOf, TRY } from "./room.js";

/** A function whose promises the test settles. */
function query() {
  const open: { resolve: (value: number) => void; reject: (error: unknown) => void }[] = [];
  const Query = fn(
    [],
    "integer",
    () => new Promise<number>((resolve, reject) => open.push({ resolve, reject })),
  );
  return { open, Query };
}

it("suspends a handler, which then replies, and the held requests follow", async () => {
  const { open, Query } = query();
  const { stage, logs } = roomOf(
    { Query },
    `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, ask, reply)
      reply(0, MessageEnum.E_ANSWER, { n = ask.n == 1 and Query() or ask.n })
    end)`,
    {
      "client/main.lua": `function OnJoin()
        for n = 1, 3 do
          Client.Network:SendMessage(MessageEnum.E_ASK, { n = n }, function(_, answer) print(answer.n) end)
        end
      end`,
    },
  );
  const bot = recorder();
  stage.addBot(bot);
  await stage.advance(1);
  expect(bot.printed).toEqual([]);
  open[0].resolve(42);
  await stage.advance(0.06);
  expect([bot.printed, logs]).toEqual([["42", "2", "3"], []]);
});

it("raises a rejection or a wrong result at the calling line", async () => {
  const { open, Query } = query();
  const { stage, printed, logs } = roomOf(
    { Query },
    `${TRY} function OnStart()
      try(function() Query() end)
      try(function() Query() end)
      Query()
    end`,
  );
  open[0].reject("plain text");
  await stage.advance(0);
  open[1].resolve(0.5);
  await stage.advance(0);
  open[2].reject(new Error("the database is down"));
  await stage.advance(0);
  expect(printed).toEqual([
    "server/main.lua:2: Query: plain text",
    "server/main.lua:3: bad result of Query: expected integer, got 0.5",
  ]);
  expect(logs).toEqual([
    expect.stringMatching(/server\/main.lua:4: Query: the database is down\n.*promises.test.ts.*traceback/s),
    "[main] The room could not start: OnStart has failed",
    "[main] The room starts again in 0.5 s",
  ]);
});

it("says so where nothing can wait, before an async function starts", async () => {
  const { open, Query } = query();
  let saves = 0;
  const { stage, printed, logs } = roomOf(
    { Query, Save: fn([], async () => void saves++) },
    `${TRY} try(function() Save() end)
    function OnStart() try(function() table.sort({ 1, 2 }, function() Query() end) end) end`,
  );
  open[0].reject(new Error("too late"));
  await stage.advance(0);
  expect([saves, ...printed, ...logs]).toEqual([
    0,
    expect.stringMatching(/^server\/main.lua:1: Save waits, so call it in a handler/),
    expect.stringMatching(
      /^server\/main.lua:2: Query waits, and cannot do so in a function that 'sort' calls/,
    ),
    expect.stringMatching(/Query: too late/),
  ]);
});

it("does not wake a coroutine that the script has resumed or closed itself", async () => {
  const { open, Query } = query();
  const { stage, printed, logs } = roomOf(
    { Query },
    `function OnStart()
      local resumed, closed
      Async(function() resumed = coroutine.running() print(pcall(Query)) coroutine.yield() print("woken") end)
      Async(function() closed = coroutine.running() Query() end)
      coroutine.resume(resumed)
      coroutine.close(closed)
    end`,
  );
  for (const { resolve } of open) resolve(1);
  await stage.advance(0);
  expect([printed, logs]).toEqual([[expect.stringMatching(/^false.*Query was still waiting/)], []]);
});

it("only logs a promise that fails after its room has closed", async () => {
  const { open, Query } = query();
  const room = roomOf(
    { Query },
    "function OnStart() for _ = 1, 2 do Async(function() print(Query()) end) end end",
  );
  await room.close();
  open[0].resolve(1);
  open[1].reject(new Error("lost"));
  await room.stage.advance(0);
  expect([room.printed, room.logs]).toEqual([[], [expect.stringMatching(/had ended, Query: lost/)]]);
});
