import { expect, it } from "vitest";
import { writeFiles } from "../../../../test/support/games.js";
import { ECHO } from "../../../../test/support/stage.js";
import { inspect, POLLING } from "./rig.js";

const GAME = `${ECHO}
Score = 7
Log = "the game's own"
function Spin() while true do end end
function Fail() error("no good") end
Spinner = coroutine.create(Spin)`;

it("shows values, prints, waits, and changes the room", async () => {
  const { run, server, folder } = await inspect({ "server/main.lua": GAME });
  expect(await run('Score, { a = { 1 } }, nil, "\\xff", math.mininteger')).toBe(
    'result: 7\t{ a = { 1 } }\tnil\t"\\xFF"\t-9223372036854775808',
  );
  expect(await run("Score = 8 print('a', 1) Wait(0.01) return Score")).toBe("print: a\t1\nresult: 8");
  await run("function Twice() return 2 * Score end");
  writeFiles(folder, { "server/main.lua": `${GAME}\nExtra = 1` });
  expect(await server.reload()).toEqual({ status: "reloaded" });
  expect(await run("Twice() + Extra")).toBe("result: 17");
});

it("assigns a local only if one variable has its name, also after reloads", async () => {
  const main = `require("other")
    local count, ratio, Game = 0, 0 / 0, { joins = 0 }
    function Join() Game.joins = Game.joins + 1 end
    function Read() return count, ratio, Game.joins end`;
  const { run, server, folder } = await inspect({
    "server/main.lua": main,
    "server/other.lua": "local count = 0 function ReadOther() return count end",
  });
  expect(await run("count, ratio ~= ratio")).toBe("result: 0\ttrue");
  expect(await run("count = 5")).toMatch(/^error: console:1: the game has several locals named count/);
  expect(await run("Read() + ReadOther()")).toBe("result: 0");
  for (const text of [`${main} function Leave() Game = {} end`, "", main]) {
    await run("if Join then Join() end");
    writeFiles(folder, { "server/main.lua": text });
    expect(await server.reload()).toEqual({ status: "reloaded" });
  }
  expect(await run("Game = { joins = Game.joins + 10 } return select(3, Read())")).toBe("result: 12");
});

it("wakes an idle room, whose ticks are timed and whose prints are logged", async () => {
  const { run, poll } = await inspect();
  // After its first tick the room rests.
  await expect.poll(async () => (await poll()).ticks!.recent.length, POLLING).toBeGreaterThan(0);
  await run("function Update() Update = nil _G.print('ticked') end");
  await expect
    .poll(async () => (await poll()).lines.log, POLLING)
    .toMatchObject([{ kind: "print", text: "ticked" }]);
});

it("keeps the room and its player through mistakes and runaways", async () => {
  const settings = JSON.stringify({ limits: { memoryBytes: 32 * 2 ** 20, timers: 1000 } });
  const { run, join } = await inspect({ "server/main.lua": GAME, "tidewire.json": settings });
  const client = await join();
  await run("Score = 8");
  const mistakes: [string, RegExp][] = [
    ["1 +", /^error: console:1: unexpected symbol/],
    ["Nothing.x", /^error: console:1: attempt to index a nil value \(global 'Nothing'\)$/],
    ["Fail() return", /^error: server\/main.lua:7: no good\nstack traceback:\n.*Fail.*\n\tconsole:1/],
    ["error({ code = 1 })", /^error: { code = 1 }$/],
    [
      "while true do end",
      /^error: console:1: the script has run for too long: more than 1 s .* interrupted$/,
    ],
    ["while true do pcall(Spin) end", /interrupted/],
    ["coroutine.resume(Spinner)", /interrupted/],
    ["Wait(0) while true do end", /more than 0.3 s .* interrupted/],
    ['("a"):rep(1e4):find(".-.-.-.-b")', /interrupted/],
    ["local s = 'x' while true do s = s .. s end", /not enough memory|too much memory.* interrupted/],
    ["local t = {} while true do t[#t + 1] = {} end", /not enough memory|interrupted/],
    ["local function f() return 1 + f() end f()", /stack overflow|not enough memory/],
    ["while true do Timer.After(60, {}, print) end", /has set too many timers.* interrupted/],
  ];
  for (const [code, expected] of mistakes) {
    expect(await run(code), code).toMatch(expected);
    expect(await run('Score, collectgarbage("count") < 4096'), code).toBe("result: 8\ttrue");
  }
  expect(await client.request("E_ASK", { n: 1 }, { reply: "E_ANSWER" })).toMatchObject({ n: 1 });
});

it("interrupts a typed timer as it does the game's own", async () => {
  const { run, poll } = await inspect({ "server/main.lua": GAME });
  const log = async () => (await poll()).lines.log.map(({ text }) => text).join("\n");
  await run("Score = 8 Timer.After(0, {}, function() while true do end end)");
  await expect.poll(log, POLLING).toMatch(/console:1: .* interrupted/);
  expect(await run("Score")).toBe("result: 8");
  await run("Timer.After(0, {}, Spin)");
  await expect.poll(log, POLLING).toMatch(/server\/main.lua:6: .* interrupted/);
  expect(await run("Score")).toBe("result: 8");
});
