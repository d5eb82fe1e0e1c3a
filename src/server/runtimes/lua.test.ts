import { describe, expect, it } from "vitest";
import { toBytes } from "../../../test/support/games.js";
import { PROTO, recorder } from "../../../test/support/stage.js";
import { fn, list } from "../../api/host/index.js";
import { NetError } from "../../core/rpc/net-error.js";
import { createGame } from "../../game/game.js";
import { Stage } from "../../tools/testing/stage.js";

const LOOP = "while true do end";
const BRIEF = { runSeconds: 0.05, startSeconds: 0.1 };
const SAVES =
  'function OnPlayerLeave() Wait(1) print("left") end function OnStop() Wait(1) print("stopped") end';

function gameOf(main: string, limits: object = BRIEF, client = "") {
  const output = recorder();
  const files = {
    "proto/game.proto": PROTO,
    "server/main.lua": main,
    "client/main.lua": client,
    "tidewire.json": JSON.stringify({ limits }),
  };
  const guarded: string[] = [];
  const stage = new Stage(createGame(toBytes(files)), {
    output,
    serverHost: { expose: { Query: fn([], "integer", async () => 1) } },
    observe: () => ({ onGuard: (outcome) => guarded.push(outcome) }),
  });
  return { stage, guarded, ...output };
}

const onAsk = (body: string, options = "{}") =>
  `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, note, reply) ${body} end, ${options})\n`;

const codeOf = (request: Promise<unknown>) =>
  request.then(
    () => 0,
    (error: { code: number }) => error.code,
  );

describe("a callback that loops", () => {
  it.each([
    ["a timer", `Timer.After(0.5, function() ${LOOP} end)`],
    ["Update", `function Update() Update = nil ${LOOP} end`],
    ["a task after a promise", `function OnStart() Async(function() Query() ${LOOP} end) end`],
    ["a task in C", "Timer.After(0, function() Async(string.rep, '', math.maxinteger) end)"],
  ])("ends alone, and the room saves as usual: %s", async (_, code) => {
    const { stage, printed, logs, guarded } = gameOf(`${code} ${SAVES}`);
    stage.addClient();
    await stage.advance(1);
    await stage.close();
    expect([printed, guarded]).toEqual([["left", "stopped"], ["interrupted"]]);
    expect(logs).toEqual([expect.stringMatching(/main\.lua:1: the script has run for too long/)]);
  });

  it("closes its room in good order if it keeps looping", async () => {
    const { stage, printed, guarded } = gameOf(
      `function Update() if DS.Room == "a" then ${LOOP} end end ${SAVES}`,
    );
    const client = stage.addClient({ room: "a" });
    await stage.advance(3);
    expect(await client.closed).toBe("the room has stopped: its script has run for too long 5 times");
    expect([printed, guarded.length]).toEqual([["left", "stopped"], 5]);
  });

  it("does not close a room in which that is rare", async () => {
    const { stage, guarded } = gameOf(`Timer.Every(20, function() ${LOOP} end)`);
    await stage.advance(130);
    expect([guarded.length, stage.rooms.find("main")!.state]).toEqual([6, "open"]);
  });

  it("counts as a failed load, whatever pcall does", async () => {
    const { stage, printed } = gameOf(`function OnPlayerJoin() Query() pcall(function() ${LOOP} end) end
      function OnPlayerDropped() print("dropped") end
      function OnStart() Query() if DS.Room == "a" then return pcall(function() ${LOOP} end) end end ${SAVES}`);
    stage.addClient();
    stage.addClient({ room: "a" });
    await stage.advance(0.5);
    expect([printed, stage.rooms.find("a")]).toEqual([["dropped"], undefined]);
  });

  it("has its variables closed, and leaves the library's records whole", async () => {
    const { stage, printed, logs } = gameOf(
      `${onAsk(`local _ <close> = setmetatable({}, { __close = function() print("closed") end })
        while true do Timer.After(1, error):Cancel() DS.World:Spawn({ Kind = "a" }):Destroy() end`)}
      function OnStop()
        local count = #DS.World:GetEntities()
        for _, entity in ipairs(DS.World:GetEntities()) do entity:Destroy() end
        print(count <= 4, #DS.World:GetEntities())
      end`,
    );
    const client = stage.addClient();
    const codes = [1, 2, 3, 4].map(() => codeOf(client.request("E_ASK", {})));
    await stage.advance(0.5);
    const { runtime } = stage.rooms.find("main")!;
    expect(runtime.script!.timers.size).toBeLessThanOrEqual(4);
    await stage.close();
    expect(await Promise.all(codes)).toEqual(Array(4).fill(NetError.E_HANDLER_ERROR));
    expect([printed, logs.length]).toEqual([[...Array(4).fill("closed"), "true\t0"], 4]);
  });
});

describe("loading and saving", () => {
  const SLOW = "local stop = os.clock() + 0.15 while os.clock() < stop do end";

  it.each(["Query()", "Wait(0.1)"])("have startSeconds after %s too", async (wait) => {
    const names = ["OnStart", "OnPlayerJoin", "OnPlayerLeave", "OnStop"];
    const main = names.map((name) => `function ${name}() ${wait} ${SLOW} print("${name}") end`).join(" ");
    const { stage, printed, logs } = gameOf(main, { runSeconds: 0.05 });
    stage.addClient();
    await stage.advance(1);
    await stage.close();
    expect([printed, logs]).toEqual([names, []]);
  });

  it("have startSeconds to take in a large result from the host", async () => {
    const output = recorder();
    const rows = Array.from({ length: 300_000 }, (_, index) => [`row ${index}`]);
    const files = {
      "server/main.lua":
        "function OnStart() local n = 0 for _ in ipairs(Rows()) do n = n + 1 end print(n) end",
      "tidewire.json": '{ "limits": { "runSeconds": 0.05, "startSeconds": 60 } }',
    };
    const Rows = fn([], list(list("string")), async () => rows);
    const stage = new Stage(createGame(toBytes(files)), { output, serverHost: { expose: { Rows } } });
    await stage.advance(0.1);
    expect([output.printed, output.logs]).toEqual([["300000"], []]);
  });

  it("keep the others waiting that long only a few times a minute", async () => {
    const { stage, logs } = gameOf(`function OnPlayerLeave() ${LOOP} end`);
    for (const seconds of [1, 1, 1, 1, 60, 1]) {
      const client = stage.addClient({ room: "a" });
      await stage.advance(1);
      void client.close();
      await stage.advance(seconds);
    }
    const budgets = logs.map((log) => /more than (\S+) s/.exec(log)?.[1]);
    expect(budgets).toEqual(["0.1", "0.1", "0.1", "0.05", "0.05", "0.1"]);
  });
});

describe("the timers that clients cause", () => {
  it.each([
    ["Wait(5)", "{}"],
    ["Wait(5)", "{ Concurrent = true }"],
    ["Timer.After(5, type, type)", "{}"],
    ["Async(function() Query() Wait(0.1) Wait(5) end)", "{}"],
  ])("cost the room and its other players nothing: %s %s", async (body, options) => {
    const main = `${onAsk(`${body} reply(0)`, options)} Timer.Every(1, function() Timer.After(0, type, type) end)`;
    const { stage, guarded } = gameOf(main, { timers: 1000 });
    const honest = stage.addClient();
    for (let round = 0; round < 10; round++) {
      const rude = stage.addClient();
      for (let count = 0; count < 400; count++)
        void (options === "{}" ? rude.send("E_ASK", {}) : codeOf(rude.request("E_ASK", {})));
      await stage.advance(0.2);
      void rude.close();
    }
    const code = codeOf(honest.request("E_ASK", {}));
    await stage.advance(6);
    expect([await code, guarded]).toEqual([0, []]);
  });

  it("are refused past a player's share, until the earlier ones have ended", async () => {
    const { stage, logs } = gameOf(onAsk("Wait(5) reply(0)", "{ Concurrent = true, WarnAfter = 9 }"), {
      timers: 100,
    });
    const client = stage.addClient();
    for (let round = 0; round < 2; round++) {
      const codes = Array.from({ length: 51 }, () => codeOf(client.request("E_ASK", {})));
      await stage.advance(6);
      expect(await Promise.all(codes)).toEqual([...Array(50).fill(0), NetError.E_QUEUE_FULL]);
    }
    expect(logs).toEqual(Array(2).fill(expect.stringContaining("limits.timers")));
  });

  it.each(["OnPlayerJoin", "OnPlayerLeave"])(
    "keep new players out, and the others in, when %s has set too many",
    async (callback) => {
      const main = `${onAsk("Wait(1) reply(0)")} function ${callback}() for _ = 1, 30 do Timer.After(60, type, type) end end`;
      const { stage, guarded, logs } = gameOf(main, { timers: 100 });
      const honest = stage.addClient();
      const visit = async (): Promise<string> => {
        const client = stage.addClient();
        const outcome = await stage.settle(client.joined.then(() => "joined", String));
        await stage.settle(client.close());
        await stage.advance(0.5);
        return outcome;
      };
      for (let count = 0; count < 8; count++) await visit();
      expect(await visit()).toContain("the room is too busy");
      expect(logs.at(-1)).toContain("limits.timers");
      expect(await stage.settle(codeOf(honest.request("E_ASK", {})))).toBe(0);
      await stage.advance(60);
      expect([await visit(), guarded]).toEqual(["joined", []]);
    },
  );

  it("do not keep players out of an empty room, which starts afresh", async () => {
    const main = `function OnStop(reason) print(reason) end
      function OnPlayerJoin() print("joined") for _ = 1, 100 do Timer.Every(60, type, type) end end`;
    const { stage, printed } = gameOf(main, { timers: 100 });
    for (let count = 0; count < 2; count++) {
      const client = stage.addClient();
      await stage.advance(5);
      await stage.settle(client.close());
      await stage.advance(1);
    }
    expect(printed).toEqual(["joined", expect.stringContaining("limits.timers"), "joined"]);
  });

  it("cannot fill the room's memory with the messages that they keep", async () => {
    const { stage, guarded } = gameOf(onAsk("Wait(50)"), { memoryBytes: 2 ** 24 });
    const client = stage.addClient();
    for (let count = 0; count < 90; count++) client.send("E_ASK", { blob: new Uint8Array(200_000) });
    await stage.advance(1);
    expect([guarded, stage.rooms.find("main")!.state]).toEqual([[], "open"]);
  });
});

describe("a wait where a script cannot wait says why", () => {
  const OWN = "in a coroutine that the script has made";

  it.each([
    ["for _ in coroutine.wrap(function() Wait(1) coroutine.yield(1) end) do end", `Wait waits, .*${OWN}`],
    ["coroutine.resume(coroutine.create(function() Wait(1) end))", `Wait waits, .*${OWN}`],
    ["coroutine.wrap(function() Query() end)()", `Query waits, .*${OWN}`],
    ["coroutine.wrap(function() DS:ListRooms('main') end)()", `ListRooms waits, .*${OWN}`],
    ["table.sort({ 1, 2 }, function() Wait(1) end)", "Wait waits, .* that 'sort' calls"],
    ["string.gsub('a', '.', function() pcall(type, Query()) end)", "Query waits, .* that 'gsub' calls"],
    ["setmetatable({}, { __gc = function() Wait(1) end }) collectgarbage()", "Wait waits, .* in a finalizer"],
    [
      "local task Async(function() task = coroutine.running() Wait(1) end) assert(coroutine.resume(task))",
      "Wait was still waiting",
    ],
    [
      "local task Async(function() task = coroutine.running() DS:ListRooms('main') end) assert(coroutine.resume(task))",
      "a call was still waiting",
    ],
  ])("%s", async (code, text) => {
    const { stage, logs } = gameOf(`Timer.After(0, function() ${code} end)`);
    await stage.advance(2);
    expect(logs).toEqual([expect.stringMatching(`server/main.lua:1: .*${text}`)]);
  });

  it("on a client too, and before a request has been sent", async () => {
    const client =
      "function OnJoin() coroutine.wrap(function() Client.Network:Request(MessageEnum.E_ASK, {}) end)() end";
    const { stage, printed } = gameOf(onAsk("print('asked')"), BRIEF, client);
    const bot = recorder();
    stage.addBot(bot);
    await stage.advance(1);
    expect([bot.logs, printed]).toEqual([[expect.stringMatching(`Request waits, .*${OWN}`)], []]);
  });

  it("but not in a task that such a coroutine starts", async () => {
    const { stage, printed, logs } = gameOf(
      "coroutine.wrap(function() Async(function() Wait(1) print('done') end) end)()",
    );
    await stage.advance(2);
    expect([printed, logs]).toEqual([["done"], []]);
  });
});
