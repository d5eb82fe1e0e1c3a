import { expect, it } from "vitest";
import { stageOf } from "../../../test/support/stage.js";

/** The log after 65 s of 20 ticks each. */
function logsOf(update: string): string[] {
  const { stage, server } = stageOf({
    "server/main.lua": `local tick = 0 function Update() tick = tick + 1\n${update} end`,
  });
  stage.time.advance(65);
  return server.logs;
}

it.each(['error("broken")', 'error("at tick " .. tick)', "error({})"])(
  "logs %s three times, and then every 10 s with a count",
  (update) => {
    const skipped = logsOf(update).map((log) => /and (\d+) more like it/.exec(log)?.[1]);
    expect(skipped).toEqual([undefined, undefined, undefined, ...Array<string>(6).fill("199")]);
  },
);

it("counts the errors that it does not log", () => {
  const { stage, server } = stageOf({
    "server/main.lua": "local tick = 0 function Update() tick = tick + 1 assert(tick > 100) end",
  });
  stage.time.advance(8);
  const { counters, roomErrors } = stage.rooms;
  expect([server.logs.length, counters.errors]).toEqual([3, 100]);
  expect(roomErrors.all()).toMatchObject([{ place: "server/main.lua:1", count: 100 }]);
});

it("is no flood when the text is new each time", () => {
  const word = '(tostring(tick):gsub("%d", function(digit) return string.char(97 + digit) end))';
  expect(logsOf(`error(${word})`)).toHaveLength(30 + 6);
});

it("still logs another error at once", () => {
  const logs = logsOf('if tick == 100 then error("rare") end\nerror("common")');
  expect(logs[3]).toContain("rare");
});

it("logs each of the errors that are far apart", () => {
  expect(logsOf('if tick % 250 == 0 then error("now and then") end')).toEqual(
    Array(5).fill(expect.not.stringContaining("more like it")),
  );
});

it("logs an error in a finalizer, once", () => {
  expect(logsOf('setmetatable({}, { __gc = function() error("broken") end }) collectgarbage()')).toEqual([
    "[main] error in __gc (server/main.lua:2: broken)",
  ]);
});

it("logs an error that closing a variable raises after another error", () => {
  const logs = logsOf(`if tick > 1 then return end
    local _ <close> = setmetatable({}, { __close = function() error("second") end })
    error("first")`);
  expect(logs).toEqual([
    expect.stringMatching(/^\[main] server\/main.lua:4: first\n/),
    "[main] error in __close: server/main.lua:3: second",
  ]);
});
