import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { tempFolder, tidewire, whenListening, whenMatched } from "../../../../test/support/games.js";
import { PROTO } from "../../../../test/support/stage.js";
import { Debugger } from "../debugger.js";
import { attachEditor, POLLING } from "./editor.js";
import { debugGame, handling } from "./rig.js";

const ANSWER = "reply(0, MessageEnum.E_ANSWER, { n = n })";
const SHOP = handling(
  `local n = price(message.n) -- @call
  n = n + 1 -- @after
  ${ANSWER} -- @reply`,
  `local stock = { hats = 3, [7] = true }
local function price(count, ...)
  -- A comment. -- @comment
  local total = count * stock.hats -- @total
  return total -- @return
end`,
);

describe("a room under the debugger", () => {
  it("stops at a breakpoint, shows the game's frames and variables, and takes changes", async () => {
    const { breakAt, stopped, join, list, client, logs } = await debugGame(SHOP);
    expect(await breakAt(["comment", "return"])).toMatchObject([{ verified: true, line: 4 }, { line: 5 }]);
    const answer = (await join()).ask(2);
    let stop = await stopped();
    expect(stop.stack()).toEqual(["price total", "E_ASK call"]);
    expect(await stop.values("Locals")).toEqual({ count: "2" });
    stop = await stop.toNext();
    expect(await stop.values("Locals")).toEqual({ count: "2", total: "6" });
    expect(await stop.values("Upvalues")).toEqual({ stock: "{[7] = true, hats = 3}" });
    const [stock] = await list(await stop.scope("Upvalues"));
    expect(await list(stock.variablesReference)).toMatchObject([
      { name: "[7]" },
      { name: "hats", type: "integer" },
    ]);
    expect(await stop.evaluate("message.n + 1, DS.Room", 1)).toBe('3, "main"');
    await expect(stop.evaluate("nothing.x")).rejects.toThrow("attempt to index a nil value");
    await expect(stop.evaluate("while true do end")).rejects.toThrow("has run for too long");
    await stop.evaluate("total = total * 10");
    await client.setVariableRequest({
      variablesReference: await stop.scope("Locals"),
      name: "total",
      value: "total + count",
    });
    await stop.run();
    expect(await answer).toBe(63);
    expect(logs.filter((line) => /error|script/.test(line))).toEqual([]);
  });

  it("shows entities, vectors, bytes, varargs and long lists", async () => {
    const { breakAt, stopped, join, list } = await debugGame(
      handling(`local hero = DS.World:Spawn({ Kind = "hero", Position = Vector(1, 2, 3) })
        local bytes, long = "a\\255\\n", {}
        for i = 1, 250 do long[i] = i * 2 end
        long.name = "x";
        (function(...)
          reply(0, nil, hero, bytes, long) -- @here
        end)(1, nil)`),
    );
    await breakAt(["here"]);
    void (await join()).ask().catch(() => undefined);
    const stop = await stopped();
    expect(await stop.evaluate("select('#', ...)")).toBe("2");
    const [hero, bytes, long] = (await list(await stop.scope("Locals", 1))).slice(4);
    expect(bytes.value).toBe(String.raw`"a\255\n"`);
    expect((await list(hero.variablesReference)).find(({ name }) => name === "Position")!.value).toMatch(
      /1.*2.*3/,
    );
    expect(long.indexedVariables).toBe(250);
    expect(await list(long.variablesReference, { filter: "indexed", start: 200, count: 1 })).toMatchObject([
      { name: "[201]", value: "402" },
    ]);
    expect(await list(long.variablesReference, { filter: "named" })).toMatchObject([{ name: "name" }]);
  });

  it("steps in, over and out, and over a wait while others run", async () => {
    const { breakAt, stopped, join, stops } = await debugGame(
      handling(
        `local n = twice(message.n) -- @first
        n = twice(n) + Vector(0, 0, 0):Length() // 1 -- @second
        Wait(0.12) -- @wait
        ${ANSWER} -- @reply`,
        `function Update() Ticks = (Ticks or 0) + 1 end
local function double(n) return n * 2 end
local function twice(n)
  local same = n -- @same
  return double(same) -- @tail
end`,
      ),
    );
    await breakAt(["first"]);
    const answer = (await join()).ask(1);
    let stop = await stopped();
    const visited = [];
    for (const step of ["into", "over", "over", "into", "out", "over"] as const)
      visited.push((stop = await stop[step]()).at);
    expect(visited).toEqual(["same", "tail", "second", "same", "wait", "reply"]);
    await stop.run();
    expect([await answer, stops]).toEqual([4, []]);
  });

  it("keeps the order of nested tasks and of the game's own coroutines", async () => {
    const { breakAt, stopped, join, printed } = await debugGame(
      handling(
        `Async(function() -- @async
          for n in numbers() do print("got " .. n) end -- @loop
          print(select(2, resume(coroutine.create(function(a)
            return a + 1 -- @created
          end), 4)))
        end)
        print("after")
        reply(0, MessageEnum.E_ANSWER, { n = 1 })`,
        `local resume = coroutine.resume
local function numbers()
  return coroutine.wrap(function()
    for n = 1, 2 do
      coroutine.yield(n) -- @yield
    end
  end)
end`,
      ),
    );
    await breakAt(["yield", "created"]);
    const answer = (await join()).ask();
    let stop = await stopped();
    expect(stop.stack()).toEqual(["(anonymous) yield", "(anonymous) loop", "E_ASK async"]);
    expect(printed).toEqual([]);
    stop = await stop.toNext();
    expect([await stop.evaluate("n"), printed]).toEqual(["2", ["got 1"]]);
    stop = await stop.toNext();
    expect(stop.at).toBe("created");
    await stop.run();
    await answer;
    expect(printed).toEqual(["got 1", "got 2", "5", "after"]);
  });

  it("stops where a condition holds, logs without stopping, and shows a condition's error", async () => {
    const { breakAt, stopped, join, output } = await debugGame(SHOP);
    await breakAt([
      { mark: "after", condition: "n > 3" },
      { mark: "total", logMessage: "{count} of {stock}" },
    ]);
    const player = await join();
    expect(await player.ask(1)).toBe(4);
    const answer = player.ask(2);
    const stop = await stopped();
    expect(await stop.evaluate("n")).toBe("6");
    expect(output).toEqual([
      "[room main] 1 of {[7] = true, hats = 3}",
      "[room main] 2 of {[7] = true, hats = 3}",
    ]);
    await breakAt([{ mark: "reply", condition: "n >" }]);
    const next = await stop.toNext();
    expect(next.text).toMatch(/^The breakpoint at server\/main\.lua:\d+ has failed/);
    await next.run();
    await answer;
  });

  it("stops at an uncaught error with its locals, and then fails the request", async () => {
    const { stopped, join, client, printed } = await debugGame(
      handling(`pcall(error, "caught")
        local guard <close> = setmetatable({}, { __close = function() print("closed") end })
        local item = nil
        return item.price -- @fails`),
      { filters: ["uncaught"] },
    );
    const answer = (await join()).ask().catch((error) => error);
    const stop = await stopped();
    expect([stop.reason, stop.at, await stop.evaluate("item"), printed]).toEqual([
      "exception",
      "fails",
      "nil",
      [],
    ]);
    expect((await client.exceptionInfoRequest({ threadId: stop.threadId! })).body.description).toMatch(
      /local 'item'\)$/,
    );
    await stop.run();
    expect(String(await answer)).toContain("E_HANDLER_ERROR");
    expect(printed).toEqual(["closed"]);
  });

  it("lists the stacks of waiting coroutines", async () => {
    const { breakAt, stopped, join } = await debugGame(
      `${SHOP}
local function patrol(guard)
  Wait(1000) -- @waits
end
function OnStart() Async(patrol, "north") Async(patrol, "south") end`,
    );
    await breakAt(["call"]);
    void (await join()).ask().catch(() => undefined);
    const stop = await stopped();
    expect(stop.stack()).toEqual([
      "E_ASK call",
      "(waiting coroutine 1 of 2)",
      "patrol waits",
      "(waiting coroutine 2 of 2)",
      "patrol waits",
    ]);
    expect(await stop.evaluate("guard", 4)).toBe('"south"');
  });

  it("holds up no other room, and loses no player, request or timer however long it stands", async () => {
    const { breakAt, stopped, join, logs, printed } = await debugGame(
      handling(
        `local n = message.n -- @here
        print(DS.Room .. n)
        ${ANSWER}`,
        `function Update() Ticks = (Ticks or 0) + 1 end
        function OnPlayerJoin() Joins = (Joins or 0) + 1 end`,
      ),
      { settings: { requestTimeout: 0.2, requestWarnAfter: 0.2 } },
    );
    const [first, second, elsewhere] = [await join(), await join(), await join("other")];
    await breakAt([{ mark: "here", condition: "message.n == 1" }]);
    const answers = [first.ask(1), first.ask(2)];
    const stop = await stopped();
    const ticks = await stop.evaluate("Ticks");
    answers.push(second.ask(3));
    const late = await join();
    answers.push(late.ask(4));
    expect(await elsewhere.ask(9)).toBe(9);
    // A client gives up by itself 5 s after the server's timeout.
    await sleep(5600);
    expect([await stop.evaluate("Ticks, Joins"), printed]).toEqual([`${ticks}, 2`, ["other9"]]);
    await stop.run();
    expect(await Promise.all(answers)).toEqual([1, 2, 3, 4]);
    expect(logs.filter((line) => /timed out|unanswered/.test(line))).toEqual([]);
  });

  it("loses no request from another room, nor the player's request that waits for it", async () => {
    const { breakAt, stopped, join, logs } = await debugGame(
      handling(
        `local code, answer = DS.Rooms:Request("main", MessageEnum.E_ASK, message)
        reply(code, MessageEnum.E_ANSWER, answer)`,
        `DS.Rooms:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, message, reply)
          local n = message.n -- @here
          if n > 0 then ${ANSWER} end
        end)`,
      ),
      { settings: { requestTimeout: 0.5, requestWarnAfter: 0.3 } },
    );
    const [first, second] = [await join("other"), await join("other")];
    await breakAt([{ mark: "here", condition: "message.n == 1" }]);
    const answers = [first.ask(1), first.ask(2)];
    const stop = await stopped();
    answers.push(second.ask(3));
    // A client gives up by itself 5 s after the server's timeout.
    await sleep(6000);
    await stop.run();
    expect(await Promise.all(answers)).toEqual([1, 2, 3]);
    expect(logs.filter((line) => /timed out|unanswered/.test(line))).toEqual([]);
    await expect(first.ask(0)).rejects.toThrow("E_TIMEOUT");
  });

  it("stops at the next line that can, where Lua cannot yield", async () => {
    const { breakAt, stopped, join } = await debugGame(
      handling(`table.sort({ 2, 1 }, function(a, b)
          return a < b -- @compare
        end)
        reply(0) -- @next`),
    );
    await breakAt(["compare"]);
    const answer = (await join()).request("E_ASK", {});
    const stop = await stopped();
    expect([stop.at, stop.text]).toEqual([
      "next",
      expect.stringContaining("Lua cannot stand still at server/main.lua:4"),
    ]);
    await stop.run();
    await answer;
  });

  it("keeps breakpoints through a reload, and takes an edit that was saved during a stop afterwards", async () => {
    const { breakAt, stopped, join, save, client } = await debugGame(SHOP);
    await breakAt(["after", "total"]);
    await breakAt(["after"]);
    const player = await join();
    expect((await save(SHOP.replace("n + 1", "n + 10"))).status).toBe("reloaded");
    const answer = player.ask(1);
    let stop = await stopped();
    await save(SHOP.replace("n + 1", "n + 100"));
    await stop.run();
    expect(await answer).toBe(13);
    const next = player.ask(1);
    stop = await stopped();
    await save(SHOP);
    stop = await stop.over();
    const { sourceReference } = stop.frames[0].source!;
    expect((await client.sourceRequest({ sourceReference: sourceReference! })).body.content).toContain(
      "n + 100",
    );
    await stop.run();
    expect(await next).toBe(103);
  });

  it("pauses, and runs again when the editor goes away or the server stops", async () => {
    const { client, hangUp, stopped, join, debug, folder, server, printed } = await debugGame(
      `${SHOP}
function Update()
  Ticks = 1 -- @tick
end
function OnStop() print("saved") end`,
    );
    const player = await join();
    const [thread] = (await client.threadsRequest()).body.threads;
    expect(thread.name).toBe("room main");
    await client.pauseRequest({ threadId: thread.id });
    expect(await stopped()).toMatchObject({ reason: "pause", at: "tick" });
    const answer = player.ask(1);
    hangUp();
    expect(await answer).toBe(4);
    const again = await attachEditor(debug.port, folder);
    await again.breakAt(["tick"]);
    await again.begin();
    await again.stopped();
    await server.close();
    expect(printed).toEqual(["saved"]);
  });
});

describe("the debugger's port", () => {
  it("does not answer what a web page could send", async () => {
    const debug = await Debugger.listen(0, ".");
    const body = JSON.stringify({ seq: 1, type: "request", command: "initialize", arguments: {} });
    const socket = connectTcp(debug.port, "127.0.0.1");
    const received: unknown[] = [];
    socket.on("data", (bytes) => received.push(bytes)).on("error", () => undefined);
    socket.write(`POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
    await once(socket, "close");
    expect(received).toEqual([]);
    await expect(Debugger.listen(debug.port, ".")).rejects.toThrow("Choose another --debug-port");
    await debug.close();
  });

  it("is not an option of serve", async () => {
    await whenMatched(tidewire("serve", ".", "--debug-port", "0"), /unknown option '--debug-port'/);
  });

  it("debugs a room under dev, and a client's Lua in a bot", async () => {
    const folder = tempFolder({
      "proto/game.proto": PROTO,
      "server/main.lua": SHOP,
      "client/main.lua": `function Update() Frames = (Frames or 0) + 1 end
function OnJoin()
  Client.Network:SendMessage(MessageEnum.E_ASK, { n = 2 }, function(code, answer)
    os.exit(answer.n) -- @answered
  end)
end`,
    });
    const portOf = async (running) =>
      Number((await whenMatched(running, /debugger.* at 127\.0\.0\.1:(\d+)/))[1]);
    const dev = await whenListening(tidewire("dev", folder, "--port", "0", "--debug-port", "0"));
    const room = await attachEditor(await portOf(dev), folder);
    await room.breakAt(["reply"]);
    await room.begin();
    const running = tidewire("bot", folder, "--url", dev.url, "--debug-port", "0");
    const bot = await attachEditor(await portOf(running), folder);
    await bot.breakAt(["answered"], "client/main.lua");
    await bot.begin();
    await (await room.stopped()).run();
    const stop = await bot.stopped();
    const frames = await stop.evaluate("Frames");
    await sleep(200);
    expect(await stop.evaluate("answer.n, Frames")).toBe(`7, ${frames}`);
    await stop.evaluate("answer.n = 42");
    await stop.run();
    await expect.poll(() => running.child.exitCode, POLLING).toBe(42);
  });
});
