import { describe, expect, it } from "vitest";
import { NetError } from "../../core/rpc/net-error.js";
import { createGame } from "../../game/game.js";
import { toBytes } from "../../../test/support/games.js";
import { ECHO, PROTO, stageOf } from "../../../test/support/stage.js";
import { handlerWith, runBeside, withLimits } from "./rooms.js";

const BRIEF = { runSeconds: 0.05 };
const TOO_LONG = "the room has stopped: its script has run for too long 5 times";
const busyFor = (seconds: number) => `local stop = os.clock() + ${seconds} while os.clock() < stop do end`;

describe("an endless loop costs its own callback, and the report says where", () => {
  // Lua's interpreter burns fuel only where it jumps, so each instruction that can jump back is here.
  const conditions = [
    ["no", "not x", "no or no", "x == y", "x ~= z", "x == 1.5", "x == 2", "x == 'a'", "y < x", "y <= x"],
    ["x < 0", "x <= 0", "x > 5", "x >= 5", "f < 0", "f >= 5", "x < f", "x <= f", "s < 'a'", "s <= 'a'"],
  ].flat();

  it.each([
    "while true do end",
    "::again:: goto again",
    "for _ = 1, math.maxinteger do end",
    "for _ = 1.0, math.huge do end",
    "for _ in math.abs, 1, 1 do end",
    "for _ in function() return 1 end do end",
    "local function again() return again() end again()",
    "local function wide(n) if n > 0 then wide(n - 1) wide(n - 1) end end wide(99)",
    ...conditions.map((test) => `local x, y, z, f, s, no = 1, 2, 1, 0.5, "b", false repeat until ${test}`),
    "while true do pcall(function() while true do end end) end",
    "while true do pcall(error) end",
    "local function f() if not pcall(f) then f() end end f()",
    "local function f() pcall(f) xpcall(f, type) pcall(pcall, f) end f()",
    "coroutine.wrap(function() while true do end end)()",
    "local step = coroutine.wrap(function() while true do coroutine.yield() end end) while true do step() end",
    "while true do Async(type, 1) end",
    "Wait(0.1) while true do end",
    '("a"):rep(1e6):find(".-.-.-b")',
    '("a"):rep(60):find(("a?"):rep(60) .. ("a"):rep(60) .. "b")',
    '("a"):rep(1e7):find(("a"):rep(1e6) .. "b", 1, true)',
    '(""):rep(math.maxinteger)',
    "table.move({}, 1, math.maxinteger - 1, 1)",
    "table.sort({ 1, 2, 3 }, function() while true do end end)",
    "table.sort(setmetatable({}, { __len = function() return 1 << 30 end, __index = rawlen, __newindex = rawequal }))",
    "load(function() return ' ' end)",
    "setmetatable({}, { __gc = function() while true do end end }) collectgarbage()",
    "local _ <close> = setmetatable({}, { __close = function() while true do end end })",
    "xpcall(error, function() while true do end end)",
    "error(setmetatable({}, { __tostring = function() while true do end end }))",
    "while true do io.write('') end",
    "while true do DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { n = 1 }) end",
    "while true do Timer.After(1, os.time):Cancel() end",
    "DS.Network:BroadcastMessage(MessageEnum.E_NEWS, setmetatable({}, { __index = function() while true do end end }))",
    "local big = ('x'):rep(1e7) while true do local _ = big .. 'y' end",
    "return pcall(function() while true do end end)",
    "return coroutine.resume(coroutine.create(function() while true do end end))",
    "xpcall(function() while true do end end, print)",
    "Async(function() while true do end end)",
    '("a"):rep(1e6):gsub("a*b", "")',
    'for _ in ("a"):rep(1e6):gmatch("a*b") do end',
    "table.insert(setmetatable({}, { __len = function() return 1 << 50 end }), 1, 1)",
    "table.remove(setmetatable({}, { __len = function() return 1 << 50 end }), 1)",
    "local t = {} for _ = 1, 40 do t = { t, t } end Json.Encode(t)",
  ])("%s", async (code) => {
    const { reason, codes, printed, logs, answer } = await runBeside(
      `do ${code} end print("went on")`,
      BRIEF,
    );
    expect([reason, await codes]).toEqual([undefined, [NetError.E_HANDLER_ERROR, 0]]);
    expect(printed.filter((line) => line !== "")).toEqual([]);
    expect(logs.filter((log) => !log.includes("cannot be shown"))).toEqual([
      expect.stringMatching(
        /^\[bad] server\/main\.lua:2: the script has run for too long.* interrupted\nstack/,
      ),
    ]);
    expect(answer).toMatchObject({ n: 7 });
  });

  it("lets `table.insert` and `table.remove` finish, so that no item is doubled", async () => {
    const { printed } = await runBeside(
      `local list = {}
      for n = 1, 50000 do list[n] = n end
      Timer.After(0, function()
        local sum = 0
        for _, n in ipairs(list) do sum = sum + n end
        print(sum)
      end)
      while true do table.insert(list, 1, 0) table.remove(list, 1) end`,
      BRIEF,
    );
    expect(printed).toEqual([String((50_000 * 50_001) / 2)]);
  });

  it("gives the line of the loop, its callers, and those of the coroutine that resumed it", () => {
    const files = {
      "server/main.lua": `local rules = require("rules")
        coroutine.wrap(function()
          rules.settle()
        end)()`,
      "shared/rules.lua": `return { settle = function()
        local secret = 1
        while secret do end
      end }`,
    };
    expect(() => stageOf({ ...files, ...withLimits({ ...BRIEF, startSeconds: 0.1 }) })).toThrow(
      [
        "shared/rules.lua:3: the script has run for too long: more than 0.1 s without waiting",
        "stack traceback:",
        "\tshared/rules.lua:3: in function 'settle'",
        "\tserver/main.lua:3: in function <server/main.lua:2>",
        "\tserver/main.lua:4: in main chunk",
      ].join("\n"),
    );
  });

  it("stops a finalizer that runs while the host pushes a call's arguments", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `function OnPlayerJoin()
        collectgarbage()
        setmetatable({}, { __gc = function()
          while true do end
        end })
      end`,
      ...withLimits(BRIEF),
    });
    stage.addClient();
    await stage.advance(1);
    stage.rooms.close("x".repeat(900_000), () => undefined);
    await stage.advance(1);
    expect(server.logs).toEqual([
      expect.stringContaining("server/main.lua:4: the script has run for too long"),
    ]);
  });

  it.each(["OnPlayerLeave", "OnStop"])("in %s, and the server still ends", async (name) => {
    const { stage, server } = stageOf({
      "server/main.lua": `function ${name}() while true do end end`,
      ...withLimits({ ...BRIEF, startSeconds: 0.1 }),
    });
    stage.addClient();
    await stage.advance(1);
    let hasEnded = false;
    stage.rooms.close("bye", () => (hasEnded = true));
    await stage.advance(1);
    expect(hasEnded).toBe(true);
    expect(server.logs).toEqual([expect.stringMatching(/main\.lua:1: .* more than 0\.1 s/)]);
  });
});

it("gives each call its own time", async () => {
  const { stage, server } = stageOf({ "server/main.lua": `function Update() ${busyFor(0.02)} end` });
  await stage.advance(1.5);
  expect(server.logs).toEqual([]);
});

it("starts main again with a growing wait, during which joins wait", async () => {
  const { stage, server } = stageOf({
    "server/main.lua": `print("started") ${handlerWith("while true do end")}`,
    ...withLimits(BRIEF),
  });
  let player = stage.addClient();
  await stage.advance(1);
  for (const seconds of [0.5, 1, 2]) {
    for (let count = 0; count < 5; count++) player.send("E_ASK", { n: 1 });
    await stage.advance(0.15);
    expect(await player.closed).toBe(TOO_LONG);
    expect(server.logs.at(-1)).toBe(`[main] The room starts again in ${seconds} s`);
    player = stage.addClient();
    await stage.advance(seconds - 0.2);
    expect(player.room).toBe("");
    await stage.advance(0.3);
    expect(player.room).toBe("main");
  }
  expect(server.printed).toHaveLength(4);
});

describe("a start", () => {
  it("may be slow, in main.lua and in OnStart, and in a room that is slower than main", async () => {
    const slow = `if DS.Room == "match" then ${busyFor(0.15)} end`;
    const { stage, server } = stageOf({
      "server/main.lua": `${slow} function OnStart() ${slow} end`,
      ...withLimits(BRIEF),
    });
    const client = stage.addClient({ room: "match" });
    await stage.advance(1);
    expect([client.room, server.logs]).toEqual(["match", []]);
  });

  it("that loops has the long wait only once, and honest ones go on", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `function OnStart() ${busyFor(0.07)} while DS.Room == "bad" do end end`,
      ...withLimits({ ...BRIEF, startSeconds: 0.77 }),
    });
    const clients = ["bad", "bad", "good"].map((room) => stage.addClient({ room }));
    await stage.advance(1);
    expect(await clients[0].closed).toBe("the room could not start");
    expect(clients[2].room).toBe("good");
    const reports = server.logs.filter((log) => log.includes("interrupted"));
    expect(reports.map((log) => /main\.lua:1: .* more than 0\.77 s/.test(log))).toEqual([true, false]);
  });

  it("of main that loops only the second time never has the long wait", async () => {
    const { stage, server } = stageOf({
      "server/main.lua": `function OnPlayerJoin() DS:CloseRoom() end
        function OnStart() local timer = Timer.After(0, 1, type) while timer.deadline > 0 do end end`,
      ...withLimits({ ...BRIEF, startSeconds: 20 }),
    });
    stage.addClient();
    await stage.advance(1);
    expect(server.logs).toEqual([
      "[main] The room starts again in 0.5 s",
      expect.stringMatching(/server\/main\.lua:2: .* more than 0\.\d+ s/),
      "[main] The room could not start: OnStart has failed",
      "[main] The room starts again in 1 s",
    ]);
  });
});

describe("a reload", () => {
  async function reloaded(main: string, limits: Record<string, number>) {
    const { stage, server } = stageOf({ "server/main.lua": ECHO, ...withLimits(limits) });
    stage.addClient({ room: "other" });
    await stage.advance(0.2);
    const results: (string | undefined)[] = [];
    const edited = createGame(toBytes({ "proto/game.proto": PROTO, "server/main.lua": main }));
    stage.rooms.reload(edited, (problem) => results.push(problem));
    return { results, logs: server.logs.filter((log) => /stopped|interrupted/.test(log)) };
  }

  it("may be slow", async () => {
    const slow = "for _ = 1, 3e7 do end";
    expect(await reloaded(`${slow} function OnReload() ${slow} end`, BRIEF)).toEqual({
      results: [undefined],
      logs: [],
    });
  });

  it("whose top level loops is refused, and costs no room", async () => {
    expect(await reloaded("while true do end", { ...BRIEF, startSeconds: 0.5 })).toEqual({
      results: [expect.stringContaining("the top level is still running")],
      logs: [],
    });
  });

  it("whose hook loops has the long wait in one room only", async () => {
    const { logs } = await reloaded("function OnReload() while true do end end", {
      ...BRIEF,
      startSeconds: 0.5,
    });
    expect(logs.map((log) => /more than (\S+) s/.exec(log)?.[1])).toEqual(["0.5", "0.05"]);
  });
});

it("stops a bot, which leaves its room", async () => {
  const { stage, server, addBot } = stageOf({
    "server/main.lua": "function OnPlayerLeave() print('left') end",
    "client/main.lua": "function OnJoin()\n while true do end end",
    ...withLimits(BRIEF),
  });
  const bot = addBot();
  await stage.advance(1);
  expect(bot.logs).toEqual([expect.stringMatching(/^client\/main\.lua:2: the script has run for too long/)]);
  expect(server.printed).toEqual(["left"]);
});

it.each([
  ["while true do end", "has run for too long"],
  ["local text = 'x' while true do text = text .. text end", "has used too much memory"],
])("refuses an id table with %s", (code, offence) => {
  const files = { "shared/MessageError.lua": `MessageError = { E_SUCCESS = 0 }\n${code}` };
  expect(() => stageOf(files)).toThrow(`shared/MessageError.lua:2: the script ${offence}`);
});
