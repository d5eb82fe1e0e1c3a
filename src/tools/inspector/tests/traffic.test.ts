import fc from "fast-check";
import { expect, it } from "vitest";
import { History } from "../history.js";
import { writeFiles } from "../../../../test/support/games.js";
import { ECHO, PROTO } from "../../../../test/support/stage.js";
import { inspect, POLLING } from "./rig.js";

it("shows the round trip that each client has measured", async () => {
  const { join, poll } = await inspect({}, { network: { delay: 0.04 } });
  const client = await join("arena");
  await expect.poll(async () => (await poll()).players.rows[0].roundTrip, POLLING).toBeGreaterThanOrEqual(79);
  const { rooms, players } = await poll({ search: "AREN" });
  expect(players.rows).toMatchObject([{ uid: client.uid, room: "arena" }]);
  expect(rooms.rows).toEqual([
    { name: "arena", kind: "main", players: 1, worstRoundTrip: players.rows[0].roundTrip },
  ]);
  await client.close();
  await expect.poll(async () => (await poll()).totals, POLLING).toMatchObject({ rooms: 1, players: 0 });
});

it("pairs replies that come late and out of order, and times each handler", async () => {
  const { join, poll, rows, run } = await inspect({
    "server/main.lua": `Replies = {}
      DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, message, reply)
        local stop = os.clock() + 0.01
        while os.clock() < stop do end
        Replies[message.n] = reply
      end, { Concurrent = true })`,
  });
  const client = await join();
  const requests = [1, 2].map((n) => client.request("E_ASK", { n }).catch(() => undefined));
  await client.request("E_NEWS", {}).catch(() => undefined);
  const before = (await poll({ messages: { since: 0, words: "", only: "all" } })).messages!;
  expect(before.rows.map(({ reply }) => reply?.status)).toEqual([undefined, undefined, "E_NO_HANDLER"]);
  await run("Replies[2](0, MessageEnum.E_ANSWER, { n = 20 }) Replies[1](5)");
  await Promise.all(requests);
  expect(await rows({ since: before.revision })).toMatchObject([
    { text: expect.stringContaining('"n": 1,'), reply: { status: "Code 5" } },
    {
      text: expect.stringContaining('"n": 2,'),
      reply: { body: { text: expect.stringContaining('"n": 20') } },
    },
  ]);
  expect((await rows({ only: "failed", words: "-news" })).map(({ reply }) => reply?.code)).toEqual([5]);
  const filtered = await poll({ messages: { since: before.revision, words: "-e_success", only: "all" } });
  expect(filtered.messages!.gone).toEqual([before.rows[1].number]);
  const handler = (await poll({ room: "main" })).times.find(({ name }) => name === "E_ASK")!;
  expect(handler).toMatchObject({ calls: 2, place: expect.stringContaining("server/main.lua:") });
  expect(handler.total).toBeGreaterThan(15);
});

it("sends as a player, to a player and to all", async () => {
  const { join, call, rows } = await inspect();
  const [first, second] = [await join(), await join()];
  const request = { room: "main", name: "E_NEWS", direction: "push" } as const;
  await call("send", {
    ...request,
    name: "E_ASK",
    direction: "request",
    uids: [first.uid],
    text: '{"n": 1}',
  });
  await call("send", { ...request, uids: [second.uid], text: '{"n": 2}' });
  await call("send", { ...request, text: '{"n": 3}' });
  await expect
    .poll(() => [first.news, second.news], POLLING)
    .toMatchObject([[{ n: 3 }], [{ n: 2 }, { n: 3 }]]);
  expect(first.warnings).toEqual([]);
  expect(await rows()).toMatchObject([
    { isInjected: true, uid: first.uid, reply: { body: { name: "E_ANSWER" } } },
    { isInjected: true, uid: second.uid, players: 1 },
    { isInjected: true, players: 2 },
  ]);
  expect(await rows({ uid: first.uid, only: "out" })).toHaveLength(1);
  await expect(call("send", { ...request, uids: [-1], text: "{}" })).rejects.toThrow(
    "Player -1 is not in the room",
  );
});

it("decodes each message by the protocol of its time", async () => {
  const { join, call, rows, folder, server } = await inspect();
  const client = await join();
  await client.request("E_ASK", { n: 1 });
  writeFiles(folder, {
    "proto/game.proto": PROTO.replace("int32 n", "int32 count").replace("ask = 1", "ask = 9"),
  });
  await server.reload();
  await call("send", {
    room: "main",
    name: "E_ASK",
    direction: "request",
    uids: [client.uid],
    text: '{"count": 2}',
  });
  client.send("E_ASK", { n: 3 });
  await expect.poll(rows, POLLING).toMatchObject([
    { name: "E_ASK", text: expect.stringContaining('"n": 1') },
    { name: "E_ASK", reply: { body: { text: expect.stringContaining('"count": 2') } } },
    { name: "Unknown id 1", text: expect.stringContaining('"08 03"') },
  ]);
});

it("forgets a room that could not start, and keeps its error", async () => {
  const { join, poll } = await inspect({
    "server/main.lua": `${ECHO} assert(DS.Room == "main", "not here")`,
  });
  await expect(join("other")).rejects.toThrow("could not start");
  const { rooms, lines } = await poll();
  expect(rooms.rows).toMatchObject([{ name: "main" }]);
  expect(lines.log).toMatchObject([{ kind: "error", text: expect.stringContaining("not here") }]);
});

it("keeps a rare message through a flood, and shows a huge one in part", async () => {
  const { join, run, rows, call } = await inspect({
    "server/main.lua": `${ECHO}
      function Flood(count, message)
        for _ = 1, count do DS.Network:BroadcastMessage(MessageEnum.E_NEWS, message) end
      end`,
  });
  const client = await join();
  await client.request("E_ASK", { text: "needle" });
  await run('Flood(1, { blob = ("\\xAB"):rep(1000000) })');
  const huge = (await rows())[1];
  expect([huge.size, huge.text]).toEqual([1_000_004, undefined]);
  for (let round = 0; round < 4; round++) await run("Flood(5000, { n = 1 })");
  expect(await rows()).toHaveLength(500);
  expect(await rows({ words: "NEEDLE" })).toMatchObject([{ name: "E_ASK" }]);

  const { message } = await call("detail", { number: huge.number });
  expect([message.isWhole, message.text.length < 110_000]).toEqual([false, true]);
  expect(message.text).toContain('ab ab"… (1000000 bytes)');
  expect(Buffer.from(await call("bytes", { number: huge.number, part: "message" }), "base64")).toHaveLength(
    huge.size,
  );
});

it("keeps a history within its bounds, with the newest item", () => {
  const item = fc.record({ group: fc.constantFrom("a", "b", "c", "d", "e"), byteSize: fc.nat(100) });
  fc.assert(
    fc.property(fc.array(item, { size: "max", maxLength: 150 }), (items) => {
      const history = new History({ items: 10, bytes: 300 }, { items: 3, bytes: 100 });
      for (const added of items) {
        history.add(added);
        expect(history.items.at(-1)).toBe(added);
        expect(history.items.length).toBeLessThan(20);
        expect(history.items.reduce((sum, { byteSize }) => sum + byteSize, 0)).toBeLessThan(600);
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});
