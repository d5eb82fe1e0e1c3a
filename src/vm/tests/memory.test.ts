import { describe, expect, it, vi } from "vitest";
import { luaModule } from "../node.js";
import { Vm } from "../vm.js";
import { ECHO, stageOf } from "../../../test/support/stage.js";
import { MIB, runBeside, withLimits } from "./rooms.js";

const SMALL = { memoryBytes: 16 * MIB, runSeconds: 30 };

describe("a memory bomb costs its own room, and the report says where", () => {
  it.each([
    "local list = {} while true do list[#list + 1] = {} end",
    "local text = 'x' while true do text = text .. text end",
    "local _ = ('x'):rep(1e9)",
    "pcall(string.rep, 'x', 1e9)",
    "local list = {} while true do pcall(function() list[#list + 1] = ('x'):rep(1e5) .. #list end) end",
    "local list = {} while true do list[#list + 1] = coroutine.create(print) end",
    "Kept = {} Timer.Every(0.01, function() Kept[#Kept + 1] = ('x'):rep(1e6) end)",
    "while true do Async(Wait, 100) end",
  ])("%s", async (code) => {
    const { reason, logs, answer } = await runBeside(code, SMALL);
    expect(reason).toBe("the room has stopped: its script has used too much memory");
    expect(logs).toEqual([
      expect.stringMatching(/^\[bad] The room has stopped: server\/main\.lua:2: .* memory: more than 16 MiB/),
    ]);
    expect(answer).toMatchObject({ n: 7 });
  });
});

it("lets a room make any amount of garbage", async () => {
  const { reason, logs } = await runBeside("for n = 1, 500 do local _ = ('x'):rep(5e5) .. n end", SMALL);
  expect([reason, logs]).toEqual([undefined, []]);
});

const PARTS = `syntax = "proto3";
  message Part { int32 a = 1; string b = 2; repeated int32 c = 3; repeated int32 d = 4; }
  message Note { repeated Part parts = 1; bytes blob = 2; }
  message Packet { oneof payload { Note ask = 1; Note answer = 2; } }`;

it("has space for the largest legal messages, one after another", async () => {
  const { stage, server } = stageOf({
    "proto/game.proto": PARTS,
    "server/main.lua":
      "DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, m) print(#m.parts) end)",
    ...withLimits({ upNested: 200_000, runSeconds: 30 }),
  });
  const client = stage.addClient();
  await stage.advance(1);
  const parts = Array.from({ length: 131_000 }, () => ({}));
  for (let count = 0; count < 8; count++) client.send("E_ASK", { parts });
  await stage.advance(1);
  expect([server.printed, server.logs]).toEqual([Array(8).fill("131000"), []]);
});

it.each([
  ["one string", { blob: new Uint8Array(10 * MIB) }],
  ["many tables", { parts: Array.from({ length: 131_000 }, () => ({})) }],
])("halts a room whose memory runs out as it decodes %s", async (_, message) => {
  const { stage, server } = stageOf({
    "proto/game.proto": PARTS,
    "server/main.lua": ECHO,
    ...withLimits({ ...SMALL, upBytes: 16 * MIB, upNested: 200_000 }),
  });
  const client = stage.addClient();
  await stage.advance(1);
  client.send("E_ASK", message);
  await stage.advance(0.2);
  expect(await client.closed).toBe("the room has stopped: its script has used too much memory");
  expect(server.logs[0]).toContain("more than 16 MiB");
});

it("halts a room whose memory runs out as the host pushes a call's arguments", async () => {
  const { stage, server } = stageOf({
    "server/main.lua": "function OnStop() print('ran') end",
    ...withLimits(SMALL),
  });
  let hasEnded = false;
  stage.rooms.close("x".repeat(20 * MIB), () => (hasEnded = true));
  await stage.advance(1);
  expect([hasEnded, server.printed]).toEqual([true, []]);
  expect(server.logs).toEqual([expect.stringContaining("has used too much memory")]);
});

describe("a bomb of the host's things", () => {
  it.each([
    "while true do Timer.After(100, print) end",
    "local function twice() Timer.After(0, twice) Timer.After(0, twice) end twice()",
    "while true do pcall(Timer.Every, 0, type, type) end",
  ])("%s", async (code) => {
    const { reason, logs } = await runBeside(code, { timers: 1000 });
    expect(reason).toBe("the room has stopped: its script has set too many timers");
    expect(logs.filter((log) => !log.includes("was refused"))).toEqual([
      expect.stringMatching(/server\/main\.lua:2: .* timers: more than 1000/),
      "[bad] The room has stopped, and saves what it has: its script has set too many timers",
    ]);
  });

  it("callbacks that multiply", async () => {
    const { stage, addBot } = stageOf({
      "server/main.lua": "",
      "client/main.lua": `local function twice()
          for _ = 1, 2 do Client.Network:SendMessage(MessageEnum.E_ASK, {}, twice) end
        end
        function OnStart() Client:Leave() twice() end`,
      ...withLimits(SMALL),
    });
    const bot = addBot();
    await stage.advance(1);
    expect(bot.logs).toEqual([expect.stringContaining("has used too much memory")]);
  });
});

describe("endless recursion is an error, and the room goes on", () => {
  it.each([
    "local function dive() return 1 + dive() end dive()",
    "local function dive() return Clock:Now() + dive() end dive()",
    "local function nest() assert(pcall(nest)) end nest()",
    "local function nest() coroutine.wrap(nest)() end nest()",
    "local function nest() string.gsub('a', '.', nest) end nest()",
    "local function nest() table.sort({ 1, 2 }, nest) end nest()",
    "local t = setmetatable({}, { __index = function(t, key) return t[key] + 1 end }) print(t.x)",
    "local t = setmetatable({}, { __tostring = function(t) return ('%s'):format(t) end }) print(t)",
    "local t = {} setmetatable(t, { __index = function() DS.Network:BroadcastMessage(MessageEnum.E_NEWS, t) end }) print(t.x)",
    "assert(load(('('):rep(1e5)))",
    "assert(load(('function f() '):rep(1e4)))",
    "local function nest() assert(load(nest)) end nest()",
    "string.find(('a'):rep(1e5), ('a?'):rep(1e5))",
    "local last = coroutine.create(print) for _ = 1, 1000 do local inner = last last = coroutine.create(function() local _ <close> = setmetatable({}, { __close = function() assert(coroutine.close(inner)) end }) coroutine.yield() end) coroutine.resume(last) end assert(coroutine.close(last))",
  ])("%s", async (code) => {
    const { reason, logs } = await runBeside(code, { runSeconds: 30 });
    expect(reason).toBeUndefined();
    expect(logs).toEqual([expect.stringMatching(/^(?=.*server\/main\.lua:2).*(overflow|too complex)/s)]);
    expect(logs[0]).not.toMatch(/^\[bad] tidewire:/);
  });
});

describe("endless recursion under low limits", () => {
  const DIVE = "local function dive() return 1 + dive() end print(pcall(dive)) dive()";

  /** The guard reads the clock after each tank of fuel, so this makes time depend on the work and not on the machine. */
  function runAtSpeed(msPerReading: number, limits: Record<string, number>, code = DIVE) {
    let ms = performance.now();
    const clock = vi.spyOn(performance, "now").mockImplementation(() => (ms += msPerReading));
    return runBeside(code, limits).finally(() => clock.mockRestore());
  }

  it.each([
    [{ runSeconds: 0.05 }, "stack overflow"],
    [{ memoryBytes: 16 * MIB }, "not enough memory"],
  ])("is an ordinary error under %o", async (limits, error) => {
    const { reason, printed, logs, codes } = await runAtSpeed(0.02, limits);
    expect([reason, (await codes)[1], printed]).toEqual([undefined, 0, [expect.stringContaining(error)]]);
    expect(logs).toEqual([expect.stringMatching(`${error}[^]*server/main.lua:2`)]);
  });

  it.each([0.1, 0.15, 0.25, 0.45])(
    "leaves its room running on a slow machine, at %d ms a reading",
    async (ms) => {
      const { reason, logs, codes } = await runAtSpeed(ms, { runSeconds: 0.05 });
      expect([reason, (await codes)[1]]).toEqual([undefined, 0]);
      expect(logs).toEqual([
        expect.stringMatching(/server\/main\.lua:2: (stack overflow|.* was interrupted)/),
      ]);
    },
  );

  it("leaves its room running on a slow machine if it fails just after a wait", async () => {
    const dive = `local function dive(n) if n % 2000 == 0 then Wait(0) end if n == 450000 then error("deep") end return 1 + dive(n + 1) end dive(1)`;
    const { reason, logs } = await runAtSpeed(0.25, {}, dive);
    expect([reason, logs]).toEqual([undefined, [expect.stringContaining("server/main.lua:2: deep")]]);
  });
});

describe("a stack that Lua does not watch", () => {
  function run(vm: Vm, hostFunction: () => number): void {
    vm.load(Buffer.from("local host = ...\npcall(host)"), "@deep.lua");
    vm.pushFunction(hostFunction);
    vm.call(1, 0);
  }

  it("halts with a place when JavaScript's is full", () => {
    const dive = (): number => dive() + 1;
    expect(() => run(new Vm(luaModule()), dive)).toThrow(/^deep\.lua:2: the Lua VM crashed: RangeError/);
  });

  it("halts with a place when C's is nearly full, even if a host function catches that", () => {
    const vm = new Vm(luaModule());
    function callLuaOnFullStack(): number {
      vm.api.stackRestore(vm.api.emscripten_stack_get_end() + 4096);
      expect(() => vm.call(0, 0)).toThrow("has recursed too deeply");
      return 0;
    }
    expect(() => run(vm, callLuaOnFullStack)).toThrow(/^deep\.lua:2: the script has recursed too deeply/);
  });
});
