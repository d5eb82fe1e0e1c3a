import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { asyncCallback, callback, fn, hostObject, list, optional } from "../../../api/host/index.js";
import { collect, gc, roomOf, TRY } from "./room.js";

const LISTENER = callback([{ type: "string" }]);

it("gives the same function each time, so that a listener can be removed", async () => {
  const target = new EventTarget();
  const { printed, stage } = roomOf(
    {
      Events: hostObject(target)
        .method("On", [LISTENER], (self, listener) => self.addEventListener("ping", listener))
        .method("Off", [callback([{ type: "string" }])], (self, listener) =>
          self.removeEventListener("ping", listener),
        ),
    },
    `local function once(event)
      Events:Off(once)
      Wait(1)
      print(event.type, event.timeStamp)
    end
    Events:On(once)`,
  );
  for (let count = 0; count < 2; count++) target.dispatchEvent(new Event("ping"));
  expect(printed).toEqual([]);
  await stage.advance(2);
  expect(printed).toEqual(["ping\tnil"]);
});

it("returns a callback's result, and hands a callback back as the function it was", () => {
  const button: { onClick?: () => void } = {};
  const { printed } = roomOf(
    {
      Map: fn([list("integer"), callback(["integer"], "string")], list("string"), (items, to) =>
        items.map(to),
      ),
      Button: hostObject(button).field("OnClick", optional(callback([])), "onClick"),
    },
    `${TRY}
    print(table.concat(Map({ 1, 2 }, function(item, ...) return item .. "/" .. select("#", ...) end), " "))
    Button.OnClick = print
    print(Button.OnClick == print)
    try(function() Map({ 1 }, function() return 1 end) end)
    try(function() Map({ 1 }, function() Wait(1) end) end)`,
  );
  expect(printed).toEqual([
    "1/0 2/0",
    "true",
    "server/main.lua:5: Map: bad result of a callback: expected string, got number",
    expect.stringMatching(/^server\/main.lua:6: Map: the callback waits/),
  ]);
});

it("carries errors both ways, with both stacks", () => {
  function failInHost(): void {
    throw new RangeError("too far");
  }
  let caught = "";
  function runInHost(task: () => void): void {
    try {
      task();
    } catch (error) {
      caught = (error as Error).stack!;
      throw error;
    }
  }
  const { logs } = roomOf(
    { Fail: fn([], failInHost), Run: fn([callback([])], runInHost) },
    `local function inner() Fail() end
    local function outer() Run(function() inner() print() end) end
    function OnStart() outer() print() end`,
  );
  expect(caught).toMatch(/too far.*failInHost.*main.lua:1: in upvalue 'inner'.*runInHost/s);
  expect(logs).toEqual([
    expect.stringMatching(
      /server\/main.lua:2: Run: server\/main.lua:1: Fail: RangeError: too far\n.*failInHost .*callbacks.test.ts.*'inner'.*runInHost .*'outer'/s,
    ),
  ]);
  expect(logs[0]).not.toMatch(/wasm|src\/(vm|script)\/(?!host\/tests)/);
});

it("logs the error of a callback that no script is waiting for, and throws nothing", () => {
  let kept = (): boolean => true;
  const { logs } = roomOf(
    { Keep: fn([callback([], "boolean")], (given) => void (kept = given)) },
    'Keep(function() error("oops") end)',
  );
  expect(kept()).toBe(false);
  expect(logs).toEqual([expect.stringMatching(/server\/main.lua:1: oops.*callbacks.test.ts/s)]);
});

it("survives endless recursion through the host", () => {
  const { printed } = roomOf(
    { Run: fn([callback([])], (task) => task()) },
    `local function again() Run(again) end
    function OnStart() print(select(2, pcall(again)):match("stack overflow")) end`,
  );
  expect(printed).toEqual(["stack overflow"]);
});

it("ends a room whose callback runs away, and runs no more of the Lua under the host's call", async () => {
  function swallow(task: () => void): void {
    try {
      task();
    } catch {
      // As a host that guards itself against scripts might.
    }
  }
  const { printed, logs, stage } = roomOf(
    { Run: fn([callback([])], swallow) },
    'Timer.After(1, function() pcall(Run, function() while true do end end) print("went on") end)',
  );
  await stage.advance(1.1);
  expect([printed, logs[0]]).toEqual([[], expect.stringContaining("server/main.lua:1")]);
});

it("lets the host await a callback that waits", async () => {
  const ends: string[] = [];
  const room = roomOf(
    {
      Transact: fn([asyncCallback([], "integer")], async (work) => {
        ends.push(await work().then(String, (error: Error) => error.message.split("\n")[0]));
      }),
    },
    `function OnStart() Wait(0)
      Transact(function() Wait(1) return 7 end)
      Transact(function() Wait(1) error("roll back") end)
      Transact(function() Wait(100) end)
    end`,
  );
  await room.stage.advance(5);
  await room.close();
  expect(ends).toEqual(["7", "server/main.lua:3: roll back", "the callback's script has ended"]);
});

const COUNTING = `local given = setmetatable({}, { __mode = "k" })
  local function give(name)
    local listener = function() print(name) end
    given[listener] = name
    Keep(listener)
    return listener
  end
  function Update()
    collectgarbage()
    Report(given[next(given) or 0], next(given, (next(given))) ~= nil)
  end`;

it("releases a Lua function when the host drops it", async () => {
  const kept: (() => void)[] = [];
  let state: unknown;
  const { stage, printed } = roomOf(
    {
      Keep: fn([callback([])], (listener) => void kept.push(listener)),
      Report: fn(["string?", "boolean"], (first, hasMore) => void (state = hasMore ? "both" : first)),
    },
    `${COUNTING} function OnStart() give("kept") give("dropped") end`,
  );
  await stage.advance(0.1);
  expect(state).toBe("both");
  kept.pop();
  // The engine runs finalizers when it sees fit.
  await vi.waitFor(
    async () => {
      await collect();
      await stage.advance(0.1);
      expect(state).toBe("kept");
    },
    { timeout: 30_000 },
  );
  kept[0]();
  expect(printed).toEqual(["kept"]);
});

it("keeps a function that is passed again between its callback's collection and its release", async () => {
  const kept: (() => void)[] = [];
  const { printed } = roomOf(
    { Keep: fn([callback([])], (listener) => void kept.push(listener)) },
    `local function listener() print("heard") end
    function OnStart() Keep(function() Keep(listener) end) Keep(listener) end`,
  );
  kept.pop();
  await nextTurn();
  gc();
  kept[0]();
  for (let round = 0; round < 5; round++) await collect();
  kept[1]();
  expect(printed).toEqual(["heard"]);
});

it("lets a closed room be collected, though the host keeps its callback and its promise", async () => {
  const kept: (() => number)[] = [];
  const never = new Promise<void>(() => {});
  const room = roomOf(
    {
      Keep: fn([callback([], "integer")], (listener) => void kept.push(listener)),
      Hang: fn([], () => never),
    },
    `function OnStart() if DS.Room == "side" then Keep(function() return 7 end) Async(Hang) end end`,
  );
  const memories: WeakRef<object>[] = [];
  const { Instance } = WebAssembly;
  Object.assign(WebAssembly, {
    Instance: class extends Instance {
      constructor(...args: ConstructorParameters<typeof Instance>) {
        super(...args);
        if ("memory" in this.exports) memories.push(new WeakRef(this.exports.memory));
      }
    },
  });
  const client = room.stage.addClient({ room: "side" });
  await room.stage.advance(1).finally(() => Object.assign(WebAssembly, { Instance }));
  expect(kept[0]()).toBe(7);

  void client.close();
  await room.stage.advance(60);
  await collect();
  expect([kept[0](), memories.map((memory) => memory.deref()), room.logs]).toEqual([0, [undefined], []]);
});
