import { expect, it, onTestFinished, vi } from "vitest";
import { luaTestReports } from "../../../test/support/lua-tests.js";
import { blocks, namedScripts, SHOP } from "../../../test/support/manual.js";
import { stageOf } from "../../../test/support/stage.js";
import type { RequestError } from "../../core/js/typed.js";
import { NetError } from "../../core/rpc/net-error.js";
import { Inbox } from "../../server/room/inbox.js";
import type { GameRoom } from "../../server/runtimes/typescript.js";
import { recordedStage, replayOf } from "../../tools/replay/tests/rig.js";

const PAGE = "docs/across-rooms.md";

it("runs the guide's shop under a game's tests", async () => {
  const reports = await luaTestReports({
    ...namedScripts(blocks(PAGE, "lua")[0]),
    "tidewire.json": blocks(PAGE, "json")[0],
    "proto/game.proto": SHOP["proto/shop.proto"],
    "shared/MessageError.lua": SHOP["shared/MessageError.lua"],
    "client/main.lua": `Client.Network:RegisterMessage(MessageEnum.E_STOCK_NTF, {}, function(_, stock) Left = stock.left end)`,
    "test/shop_spec.lua": `
      local function buy(count)
        local code, bill = Client.Network:Request(MessageEnum.E_BUY_REQ, { count = count })
        return { code, bill and bill.price }
      end
      it("sells each ticket once", function()
        local ann, bob = Test.Play({ Room = "a" }), Test.Play({ Room = "b" })
        assert.same({ 0, 35 }, ann:Run(buy, 7))
        assert.same({ MessageError.E_SOLD_OUT }, bob:Run(buy, 7))
        assert.equal(3, bob:Run(function() return Left end))
      end)
      it("moves a client that runs Lua", function()
        local ann = Test.Join({ Room = "a" })
        assert.is_true(Test.Room("shop"):Run(function(uid) return (DS.Players:Move(uid, "b")) end, ann.UID))
        Wait(120)
        assert.equal("b", ann:Run(function() return Client.Room end))
      end)`,
  });
  expect(reports).toEqual(["passed", "passed"]);
});

it("does not start a server whose service is broken, or whose main is a service", () => {
  const files = { "tidewire.json": blocks(PAGE, "json")[0], "server/main.lua": "" };
  expect(() => stageOf({ ...files, "server/shop.lua": "error('no stock')" })).toThrow("shop.lua:1: no stock");
  expect(() =>
    stageOf({ ...files, "tidewire.json": '{ "rooms": { "main": { "service": true } } }' }),
  ).toThrow("it cannot be a service");
});

it("disconnects a client that does not follow a move", async () => {
  const { stage } = stageOf({
    "server/main.lua": 'function OnPlayerJoin(uid) DS.Players:Move(uid, "b") end',
  });
  const client = stage.addClient();
  client.join = () => Promise.resolve();
  expect(await stage.settle(client.closed)).toBe("the client has not followed its move to another room");
});

it("keeps what comes for a room until it has loaded, and starts no request after its timeout", async () => {
  const heard: unknown[] = [];
  let main!: GameRoom;
  let load!: () => void;
  const { stage, server } = stageOf(
    { "tidewire.json": '{ "rooms": { "slow": { "service": true } } }' },
    (room) => {
      if (room.kind === "main") return { onStart: () => void (main = room) };
      room.rooms.handle("E_ASK", ({ n }) => void heard.push(n));
      room.topics.subscribe("news", (value) => heard.push(value), { onMissed: () => heard.push("missed") });
      return { onStart: () => new Promise<void>((resolve) => (load = resolve)) };
    },
  );
  const ask = (n: number, timeout: number) =>
    main.rooms.request("slow", "E_ASK", { n }, { timeout }).catch(({ code }: RequestError) => code);
  const answers = [ask(-1, 1), ask(-2, 4)];
  await stage.advance(0.1);
  for (let n = 0; n < 10_005; n++) main.topics.publish("news", n);
  answers.push(ask(-3, 4));
  await stage.advance(2);
  expect(heard).toEqual([]);
  load();
  expect(await stage.settle(Promise.all(answers))).toEqual([
    NetError.E_TIMEOUT,
    undefined,
    NetError.E_QUEUE_FULL,
  ]);
  await stage.advance(0.1);
  expect([heard.slice(0, 2), heard.slice(-2), server.logs]).toEqual([[-2, 0], [9997, "missed"], []]);
});

it("tells a subscriber of a second gap while the notice of the first is still waiting", async () => {
  const heard: unknown[] = [];
  let main!: GameRoom;
  const { stage } = stageOf({}, (room) => {
    main = room;
    room.topics.subscribe("news", (value) => heard.push(value), { onMissed: () => heard.push("missed") });
  });
  const hasSpace = vi.spyOn(Inbox.prototype, "hasSpace");
  onTestFinished(() => hasSpace.mockRestore());
  hasSpace.mockReturnValueOnce(false).mockReturnValueOnce(true).mockReturnValue(false);
  for (const value of [1, 2, 3, 4]) main.topics.publish("news", value);
  await stage.advance(0.1);
  expect(heard).toEqual(["missed", 2, "missed"]);
});

it("replays rooms that have asked, answered, published and watched", async () => {
  const { stage, server, bytesOf } = recordedStage({
    "tidewire.json": '{ "rooms": { "shop": { "entry": "shop", "service": true } } }',
    "server/shop.lua": `DS.Rooms:RegisterMessage(MessageEnum.E_ASK, {}, function(_, from, ask, reply)
      Wait(0.1)
      DS.Topics:Publish("news", { from, DS.Players:FindAll({ ask.n })[ask.n] })
      DS.Players:SendMessage(ask.n, MessageEnum.E_NEWS, {})
      reply(0, MessageEnum.E_ANSWER, { text = "sold" })
    end)`,
    "server/main.lua": `DS.Topics:Subscribe("news", {}, function(_, news) print(news[1], news[2]) end)
      function OnRoomClosed(name) print(name) end
      function OnPlayerJoin(uid)
        DS:WatchRoom("none")
        print(select(2, DS.Rooms:Request("shop", MessageEnum.E_ASK, { n = uid })).text)
        print(DS:AddSeats("main", { uid }, { Spectators = true }), DS:IsSpectator(uid))
      end`,
  });
  stage.addClient();
  await stage.advance(6);
  await stage.close();
  const [main, shop] = [await replayOf(bytesOf("main")), await replayOf(bytesOf("shop"))];
  expect(server.printed.toSorted()).toEqual(["main\tmain", "none", "sold", "true\ttrue"]);
  expect(main.printed).toEqual(server.printed);
  for (const { ending } of [main, shop]) expect(ending).toMatch(/^The run equals the record/);
});
