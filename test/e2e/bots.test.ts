import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { type Files, ROOT, serveGame, tempFolder, tidewire } from "../support/games.js";

vi.setConfig({ testTimeout: 60_000 });

const SHOP = {
  "proto/shop.proto": `syntax = "proto3";
    message Buy_Req { int32 count = 1; }
    message Packet { oneof payload { Buy_Req buy_req = 1; } }`,
  "shared/MessageError.lua": "MessageError = { E_SUCCESS = 0, E_SOLD_OUT = 1 }",
  "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_BUY_REQ, {}, function(_, uid, message, reply)
    DS.Network:SendMessage(uid, MessageEnum.E_BUY_REQ, {})
    if message.count == 3 then Wait(0.3) end
    reply(message.count == 2 and MessageError.E_SOLD_OUT or 0)
  end)`,
};

async function shop(files: Files = {}) {
  const game = tempFolder({ ...SHOP, ...files });
  const { url } = await serveGame(game);
  return { game, bots: (...flags: string[]) => tidewire("bot", game, "--url", url, ...flags) };
}

const sorted = (text: string) => text.trim().split("\n").toSorted();

it("counts messages, errors and failed bots, and lets the others finish", async () => {
  const { bots } = await shop({
    "client/main.lua": `if Client.Bot == 2 then error("no luck") end
      function OnJoin()
        if Client.Bot == 3 then os.exit(7) end
        for count = 1, 3 do Client.Network:Request(MessageEnum.E_BUY_REQ, { count = count }) end
        Client.Network:SendMessage(MessageEnum.E_BUY_REQ, { count = 3 }, function() end)
        print("done", Client.Bot)
        os.exit(0)
      end`,
  });
  const run = bots("--count", "5");
  expect(await run.exited).toBe(1);
  expect(sorted(run.stdout)).toEqual(["done\t1", "done\t4", "done\t5"]);
  expect(run.stderr).toMatch(
    /^bots +5 started, 2 failed\njoins +4; p50 .*\noutages +0\nsent +12 .*\nreplies +9 .*\npushes +9 /m,
  );
  expect(run.stderr).toMatch(
    /^errors +3 E_SOLD_OUT\nfailed +1: client\/main.lua:1: no luck\nfailed +1: the script exited with status 7\n/m,
  );
  expect(Number(/^latency .* p90 ([\d,.]+),/m.exec(run.stderr)![1].replace(",", ""))).toBeGreaterThan(295);
  expect(run.stderr).not.toContain("\x1b");
});

it("gives each bot its number, room and token, from a file as Windows saves it too", async () => {
  const { game, bots } = await shop({
    "server/host.ts": `import { defineHost } from "tidewire/host";
      export default defineHost({ authenticate: ({ token }) => ({ uid: Number(/^user-(\\d+)$/.exec(token)![1]) }) });`,
    "client/main.lua": "function OnJoin(room) print(Client.Bot, Client.UID, room) os.exit(0) end",
    "tokens.txt": "\ufeffuser-50\r\n\r\nuser-60\r\nuser-70\r\n",
  });
  const tokens = ["--tokens", join(game, "tokens.txt")];
  const runs = [
    bots("--count", "2", "--from", "8", "--token", "user-{n}", "--room", "r{n}"),
    bots("--count", "3", ...tokens),
    bots("--count", "3", "--from", "2", ...tokens),
  ];
  expect(await Promise.all(runs.map((run) => run.exited))).toEqual([0, 0, 1]);
  expect(sorted(runs[0].stdout)).toEqual(["8\t8\tr8", "9\t9\tr9"]);
  expect(sorted(runs[1].stdout)).toEqual(["1\t50\tmain", "2\t60\tmain", "3\t70\tmain"]);
  expect(runs[2].stderr).toContain("has 3 tokens, and bot 4 needs one too");
});

it("fills rooms of a kind", async () => {
  const { bots } = await shop({
    "tidewire.json": '{ "rooms": { "duel": { "capacity": 2 } } }',
    "client/main.lua": "OnJoin = print",
  });
  const run = bots("--count", "4", "--kind", "duel");
  await run.waitFor(/(duel~.*\n){4}/);
  const [a, b, c, d] = sorted(run.stdout);
  expect([a === b, b === c, c === d]).toEqual([true, false, true]);
});

it("runs the script of the bots' page until Ctrl-C, and then sums up", async () => {
  const [, script] = /```lua\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/bots.md"), "utf8"))!;
  const { game, bots } = await shop({ "load.lua": script });
  const run = bots("--script", join(game, "load.lua"), "--count", "4", "--room", "shop-{n}");
  await run.waitFor(
    /^time \d+ s \| bots 4 in rooms \| rate [1-9].* \| latency p50 .* \| errors none \| load \d+%/m,
  );
  run.child.kill("SIGINT");
  expect([await run.exited, run.stdout]).toEqual([130, ""]);
  expect(run.stderr).toMatch(/^bots +4 started, 0 failed$/m);
});

it("says so when its own process is the bottleneck, and does not repeat an error for each bot", async () => {
  const { bots } = await shop({
    "client/main.lua": `function OnStart() error("the same") end
      function Update() local untilThen = os.clock() + 0.01 repeat until os.clock() > untilThen end`,
  });
  const run = bots("--count", "12", "--duration", "2");
  expect(await run.exited).toBe(1);
  expect(run.stderr.match(/^error: \[.*?\]/gm)).toEqual(
    ["1", "2", "3", "10, 10 times in all"].map((who) => `error: [bot ${who}]`),
  );
  expect(run.stderr).toMatch(/^failed +12: .*the same\nload +This process was the bottleneck/m);
});
