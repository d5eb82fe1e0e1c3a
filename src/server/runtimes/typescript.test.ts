import { describe, expect, it } from "vitest";
import { ECHO, stageOf } from "../../../test/support/stage.js";
import { RequestError } from "../../core/js/typed.js";
import { NetError } from "../../core/rpc/net-error.js";

const outcome = (promise: Promise<unknown>) => promise.catch((error: unknown) => error);

describe("TypeScript and Lua", () => {
  it("talk with TypeScript as the client", async () => {
    const { stage } = stageOf({ "server/main.lua": ECHO });
    const note = { n: -1, text: "潮汐", blob: new Uint8Array([0, 255]), big: 2n ** 64n - 1n };
    const client = stage.addClient();
    const replies = Promise.all([
      client.request("E_ASK", note, { reply: "E_ANSWER" }),
      client.request("E_ASK", note),
    ]);
    await stage.advance(1);
    expect(await replies).toEqual([note, { name: "E_ANSWER", message: note }]);
  });

  it("talk with TypeScript as the server", async () => {
    const client = `Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, news) print(news.text, news.n == Client.UID) end)
      Client.Network:SendMessage(MessageEnum.E_ASK, { big = -1 }, function(errorCode, reply) print(errorCode, reply.text) end)`;
    const { stage, addBot } = stageOf({ "client/main.lua": client }, (room) => {
      room.handle("E_ASK", ({ big }) => ({ text: String(big) }), { reply: "E_ANSWER" });
      return { onPlayerJoin: (uid) => room.send(uid, "E_NEWS", { text: room.name, n: room.players()[0] }) };
    });
    const bot = addBot();
    await stage.advance(1);
    expect(bot.printed).toEqual(["main\ttrue", "0\t18446744073709551615"]);
  });
});

describe("a TypeScript handler", () => {
  it("holds the player's next request until its promise settles, and the replies share one round trip", async () => {
    const events: string[] = [];
    const { stage } = stageOf({}, (room) => {
      room.handle("E_ASK", async ({ n }) => {
        events.push(`start ${n}`);
        await Promise.resolve();
        events.push(`end ${n}`);
      });
    });
    const client = stage.addClient();
    await stage.advance(1);
    let answered = 0;
    for (const n of [1, 2]) void client.request("E_ASK", { n }).then(() => answered++);
    await stage.advance(0.11);
    expect([events, answered]).toEqual([["start 1", "end 1", "start 2", "end 2"], 2]);
  });

  it("sends a thrown RequestError's code and body, and keeps any other error's text in the log", async () => {
    const { stage, server } = stageOf({}, (room) => {
      room.handle(
        "E_ASK",
        ({ n }) => {
          if (n === 1) throw new RequestError(7, { name: "E_NEWS", message: { text: "poor" } });
          if (n === 2) throw new Error("secret");
          return n === 3 ? Promise.reject(new Error("secret")) : { txet: "" };
        },
        { reply: "E_ANSWER" },
      );
    });
    const client = stage.addClient();
    const errors = Promise.all([1, 2, 3, 4].map((n) => outcome(client.request("E_ASK", { n }))));
    await stage.advance(1);
    const failed = {
      code: NetError.E_HANDLER_ERROR,
      reply: undefined,
      message: "the request ended with NetError.E_HANDLER_ERROR",
    };
    expect(await errors).toMatchObject([
      { code: 7, reply: { name: "E_NEWS", message: { text: "poor" } } },
      failed,
      failed,
      failed,
    ]);
    expect(server.logs.map((text) => /secret|did you mean "text"/.test(text))).toEqual([true, true, true]);
  });

  it("has its signal aborted by a timeout and by the player's leaving", async () => {
    const reasons: number[] = [];
    const { stage, server } = stageOf({}, (room) => {
      const waitForAbort = (_: unknown, { signal }: { signal: AbortSignal }) =>
        new Promise((_resolve, reject) => {
          signal.addEventListener("abort", () => (reasons.push(signal.reason.code), reject(signal.reason)));
        });
      expect([
        room.handle("E_ASK", waitForAbort, { timeout: 2 }),
        room.handle("E_ASK", waitForAbort),
      ]).toEqual([true, false]);
    });
    const client = stage.addClient();
    const first = outcome(client.request("E_ASK", {}));
    await stage.advance(3);
    const second = outcome(client.request("E_ASK", {}));
    void client.close();
    await stage.advance(1);
    expect(reasons).toEqual([NetError.E_TIMEOUT, NetError.E_DISCONNECTED]);
    expect([await first, await second]).toMatchObject(reasons.map((code) => ({ code })));
    expect(server.logs).toEqual([
      expect.stringContaining("already has a handler"),
      expect.stringMatching(/timed out.*typescript\.test\.ts:\d+/),
    ]);
  });
});

describe("a TypeScript client", () => {
  it("stops waiting when its signal is aborted, and does not send what had not left", async () => {
    const seen: number[] = [];
    const { stage } = stageOf({}, (room) => void room.handle("E_ASK", ({ n }) => seen.push(n)));
    const logs: string[] = [];
    const client = stage.addClient({ maxInFlight: 1, log: (_, text) => logs.push(text) });
    await stage.advance(1);
    const controller = new AbortController();
    const { signal } = controller;
    const results = [1, 2].map((n) => outcome(client.request("E_ASK", { n }, { signal })));
    results.push(client.request("E_ASK", { n: 3 }));
    controller.abort("enough");
    results.push(outcome(client.request("E_ASK", { n: 4 }, { signal })));
    await stage.advance(30);
    expect([await Promise.all(results), seen, logs]).toEqual([
      ["enough", "enough", undefined, "enough"],
      [1, 3],
      [],
    ]);
  });

  it("rejects a reply that is not the one named, and throws for mistakes", async () => {
    const { stage } = stageOf({ "server/main.lua": ECHO });
    const client = stage.addClient();
    const wrong = outcome(client.request("E_ASK", {}, { reply: "E_NEWS" }));
    expect(() => client.send("E_ASKK", {})).toThrow('did you mean "E_ASK"');
    await expect(client.request("E_ASK", { n: 0.5 })).rejects.toThrow(TypeError);
    await stage.advance(1);
    expect(await wrong).toMatchObject({ code: NetError.E_BAD_REPLY, reply: { name: "E_ANSWER" } });
    void client.close();
    expect(client.send("E_ASK", {})).toBe(NetError.E_DISCONNECTED);
  });

  it("is held to the server's limits, also for what it sends before it knows them", async () => {
    const { stage } = stageOf({
      "server/main.lua": ECHO,
      "tidewire.json": '{ "limits": { "upBytes": 400000 } }',
    });
    const client = stage.addClient({ log() {} });
    const results = [300_000, 500_000].map((size) =>
      outcome(client.request("E_ASK", { blob: new Uint8Array(size) })),
    );
    await stage.advance(1);
    expect(await Promise.all(results)).toMatchObject([{ name: "E_ANSWER" }, { code: NetError.E_TOO_LARGE }]);
  });

  it("calls listeners in order, past one that throws or removes another", async () => {
    const { stage } = stageOf({}, (room) => ({
      onPlayerJoin: () => [1, 2].map((n) => room.broadcast("E_NEWS", { n })),
    }));
    const calls: string[] = [];
    const client = stage.addClient({ log: () => calls.push("logged") });
    const controller = new AbortController();
    const off = client.on("E_NEWS", () => {
      off();
      controller.abort();
      throw new Error("in a listener");
    });
    client.on("E_NEWS", () => calls.push("removed"), { signal: controller.signal });
    client.on("E_NEWS", ({ n }) => calls.push(`heard ${n}`));
    await stage.advance(1);
    expect(calls).toEqual(["logged", "heard 1", "heard 2"]);
  });
});
