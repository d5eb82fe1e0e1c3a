import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { NetError } from "../../rpc/net-error.js";
import type { Files } from "../../../../test/support/games.js";
import { stageOf } from "../../../../test/support/stage.js";
import { SOUND, useWires } from "../../../../test/support/wires.js";

const SERVER = `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, message, reply)
    print("ask " .. message.n)
    if message.text == "kick" then Wait(1) return DS:Kick(uid, "banned") end
    if message.text == "flood" then Wait(1) for _ = 1, 9 do DS.Network:SendMessage(uid, MessageEnum.E_NEWS, { blob = ("x"):rep(300) }) end end
    reply(0)
  end)
  function OnPlayerJoin() print("join") end
  function OnPlayerAway(uid) print("away " .. tostring(DS:GetPlayer(uid).Away)) end
  function OnPlayerBack(uid) print("back " .. tostring(DS:GetPlayer(uid).Away)) end
  function OnPlayerLeave(_, reason) print("leave: " .. reason) end`;

const CLIENT = `function Ask(n, text) Client.Network:SendMessage(MessageEnum.E_ASK, { n = n, text = text }, function(code) print(n .. ":" .. code) end) end
  function OnJoin() print("join") end function OnAway() print("away") end function OnBack() print("back") end
  function OnDisconnect(reason) print("gone: " .. reason) end`;

async function play(client: string, files: Files = {}) {
  const { stage, server, addBot } = stageOf({
    "server/main.lua": SERVER,
    "client/main.lua": `${CLIENT} ${client}`,
    ...files,
  });
  const wires = useWires(stage);
  const bot = addBot();
  await stage.advance(0.5);
  return { stage, wires, server: server.printed, client: bot.printed, logs: server.logs };
}

it("delivers every reliable message once and in order, both ways, wherever the link is cut", () => {
  const fate = fc.record({
    up: fc.oneof(fc.integer({ min: 1, max: 60 }), fc.integer({ min: 1, max: 3000 })),
    down: fc.oneof(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 6000 })),
    tells: fc.constantFrom("both", "client", "server", "nobody"),
    piece: fc.constantFrom(1, 7, 500, Infinity),
  });
  const size = fc.oneof({ weight: 30, arbitrary: fc.nat(200) }, fc.constant(40_000));
  const sends = fc.array(fc.record({ wait: fc.nat(400), size, kind: fc.constantFrom("request", "note") }), {
    minLength: 20,
    maxLength: 40,
  });
  let cuts = 0;
  return fc
    .assert(
      fc.asyncProperty(fc.array(fate, { minLength: 1, maxLength: 6 }), sends, async (fates, plan) => {
        const handled: number[] = [];
        const events: string[] = [];
        const { stage } = stageOf(
          { "tidewire.json": '{ "limits": { "bytesPerSecond": 1000000000 } }' },
          (room) => {
            room.handle(
              "E_ASK",
              (note, { uid }) => {
                handled.push(note.n);
                room.send(uid, "E_NEWS", note);
                room.send(uid, "E_ANSWER", { n: note.n }, { unreliable: true });
                return { n: note.n };
              },
              { reply: "E_ANSWER" },
            );
            return { onPlayerLeave: (_, reason) => events.push(reason) };
          },
        );
        // The first connection gets through its handshake; the later ones may be cut inside theirs.
        const wires = useWires(stage, [
          { ...fates[0], up: fates[0].up + 20, down: fates[0].down + 130 },
          ...fates.slice(1),
        ]);
        const client = stage.addClient({
          onLost: (reason) => events.push(reason),
          log: (_, text) => events.push(text),
        });
        const [pushed, unreliable]: number[][] = [[], []];
        client.on("E_NEWS", ({ n, blob }) => pushed.push(blob.length === plan[n].size ? n : -1));
        client.on("E_ANSWER", ({ n }) => unreliable.push(n));
        const replies: Promise<{ n: number }>[] = [];
        for (const [n, { wait, size: bytes, kind }] of plan.entries()) {
          const note = { n, blob: new Uint8Array(bytes) };
          if (kind === "request") replies.push(client.request("E_ASK", note, { reply: "E_ANSWER" }));
          else client.send("E_ASK", note);
          stage.time.advance(wait / 1000);
        }
        stage.time.advance(60);
        expect([events, handled, pushed]).toEqual([[], [...plan.keys()], [...plan.keys()]]);
        expect((await Promise.all(replies)).map(({ n }) => n)).toEqual(
          [...plan.keys()].filter((n) => plan[n].kind === "request"),
        );
        expect(new Set(unreliable).size).toBe(unreliable.length);
        cuts += wires.dialled - 1;
      }),
      { seed: 5, numRuns: 200 },
    )
    .then(() => expect(cuts).toBeGreaterThan(300));
});

describe("a session", () => {
  it("is told on both ends that its link is away and back, and its timer stops meanwhile", async () => {
    const { stage, wires, server, client } = await play("Timer.After(1, function() Ask(1) end)");
    wires.isDown = true;
    wires.cut("both");
    await stage.advance(24);
    wires.isDown = false;
    await stage.advance(6);
    expect([server, client]).toEqual([
      ["join", "away true", "back false", "ask 1"],
      ["join", "away", "back", "1:0"],
    ]);
  });

  it("finds a dead link by its silence, but keeps an idle one", async () => {
    const { stage, wires, server, client } = await play("");
    await stage.advance(120);
    expect([server, client, wires.dialled]).toEqual([["join"], ["join"], 1]);
    wires.isDown = true;
    wires.cut("nobody");
    await stage.advance(7);
    expect([server, client]).toEqual([
      ["join", "away true"],
      ["join", "away"],
    ]);
  });

  it("takes over from a socket that still looks open, whose late close changes nothing", async () => {
    const { stage, wires, server, client } = await play("Timer.After(3, function() Ask(1) end)");
    const closeOldSocket = wires.cut("client");
    await stage.advance(1);
    closeOldSocket();
    await stage.advance(60);
    expect([server, client]).toEqual([
      ["join", "ask 1"],
      ["join", "away", "back", "1:0"],
    ]);
  });

  it("ends on both ends past the grace period, and the next one gets nothing that was queued in it", async () => {
    const { stage, wires, server, client } = await play(
      "Timer.After(1, function() Ask(1) end) Timer.After(70, function() Ask(2) end)",
    );
    wires.isDown = true;
    wires.cut("both");
    await stage.advance(40);
    wires.isDown = false;
    await stage.advance(40);
    const reason = "the connection was lost, and did not return within 30 s";
    expect(server).toEqual(["join", "away true", `leave: ${reason}`, "join", "ask 2"]);
    expect(client).toEqual([
      "join",
      "away",
      `1:${NetError.E_DISCONNECTED}`,
      `gone: ${reason}`,
      "join",
      "2:0",
    ]);
  });

  it("sends nothing into the next one before the script has heard of its end", async () => {
    const { stage, wires, server } = await play(
      "Timer.After(1, function() Client.Network:SendMessage(MessageEnum.E_ASK, {}, function() Ask(2) end) end)",
    );
    wires.isDown = true;
    wires.cut("both");
    await stage.advance(30.1);
    wires.isDown = false;
    await stage.advance(20);
    expect(server.filter((event) => /^(join|ask)/.test(event))).toEqual(["join", "join"]);
  });

  it("ends past the buffer's limit, and the client joins afresh", async () => {
    const { stage, wires, server, client, logs } = await play('Ask(1, "flood")', {
      "tidewire.json": '{ "limits": { "unsentBytes": 2000 } }',
    });
    wires.isDown = true;
    wires.cut("both");
    await stage.advance(2);
    wires.isDown = false;
    await stage.advance(8);
    expect(server).toEqual([
      "join",
      "ask 1",
      "away true",
      expect.stringMatching(/^leave: .*limits\.unsentBytes/),
      "join",
    ]);
    expect(client).toEqual([
      "join",
      "away",
      `1:${NetError.E_DISCONNECTED}`,
      "gone: the session has ended on the server",
      "join",
    ]);
    expect(logs).toEqual([expect.stringContaining("limits.unsentBytes")]);
  });

  it.each([5, 50])("keeps out a client that was removed while it was away for %d s", async (seconds) => {
    const { stage, wires, server, client } = await play('Ask(1, "kick")');
    wires.isDown = true;
    wires.cut("both");
    await stage.advance(seconds);
    wires.isDown = false;
    await stage.advance(60);
    expect([server.filter((line) => line === "join"), client.at(-1)]).toEqual([["join"], "gone: banned"]);
  });

  it("stops trying when the client leaves while it is away", async () => {
    const { stage, wires, client } = await play("function OnAway() Client:Leave() end");
    wires.cut("both");
    await stage.advance(60);
    expect([client, wires.dialled]).toEqual([["join", "gone: left"], 1]);
  });

  it("backs off while the server is out of reach", async () => {
    const { stage } = stageOf({ "server/main.lua": "" });
    const wires = useWires(stage, [SOUND, ...Array.from({ length: 999 }, () => ({ ...SOUND, up: 1 }))]);
    stage.addClient();
    await stage.advance(1);
    wires.cut("both");
    await stage.advance(120);
    expect(wires.dialled).toBeGreaterThan(20);
    expect(wires.dialled).toBeLessThan(90);
  });

  it("does not blame its peer for its own stall", async () => {
    const { stage, server, client } = await play("");
    stage.time.now += 20_000;
    await stage.advance(10);
    expect([server, client]).toEqual([["join"], ["join"]]);
  });
});
