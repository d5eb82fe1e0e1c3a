import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { expectText, useBrowser } from "../../../../test/support/browser.js";
import { printedBy, serveGame, tempFolder, tidewire } from "../../../../test/support/games.js";
import { blocks } from "../../../../test/support/manual.js";
import { programs } from "../../../../test/support/programs.js";
import { connect, fetchSchema, fileCredentials } from "../../../client/node.js";
import { freePort } from "../../../../scripts/free-port.js";
import { startRedis } from "../../../server/cluster/tests/redis.js";
import { newSqlite } from "../../store/tests/rig.js";
import { ANN, filesWith, outcomeOf } from "./rig.js";

const OUTPUT = "#tidewire-output";

it("works in a game's tests, with the manual's script", async () => {
  const [script, test] = blocks("docs/accounts.md", "lua");
  const game = tempFolder({
    ...filesWith(true),
    "client/main.lua": script,
    "test/manual_spec.lua": test,
    "test/a_spec.lua": `it("joins again as the new account, in the same room", function()
      local ann = Test.Join()
      assert.equal(0, ann:LinkAccount({ Name = "Ann", Password = "ann's secret" }))
      local player = Test.Play({ Room = "attic", Host = {} })
      player:Run(function() LogIn("ann", "ann's secret") end)
      Test.WaitUntil(function() return player.UID == ann.UID end)
      assert.equal("attic", player.Room)
      assert.same({ UID = ann.UID, Name = "Ann" }, player:Run(function() return Client:GetAccount() end))
      assert.is_nil(player:Run(function() Client:SignOut() return Client.UID or Client:GetAccount() end))
      Wait(5)
      assert.is_nil(player.Room)
      assert.same({ NetError.E_REFUSED, "the password is wrong" }, { ann:SignIn({ Name = "Ann", Password = "a guess" }) })
    end)

    it("gives a stand-in for authenticate an account", function()
      Test.SetAuthenticate(function(attempt) return attempt.Login and { Id = attempt.Token } end)
      local first = Test.Join({ Token = "a" })
      assert.equal(first.UID, Test.Join({ Token = "a" }).UID)
      assert.equal(NetError.E_REFUSED, (first:Join()))
    end)`,
  });
  expect(await printedBy(tidewire("test", game))).toMatch(/3 passed/);
});

it("keeps each bot's account from run to run, and holds the first join for a sign-in", async () => {
  const game = tempFolder({
    ...filesWith(true),
    "client/main.lua":
      'function OnJoin() print("bot " .. Client.Bot .. " is " .. Client.UID) Client:Leave() end',
    "named.lua": `function OnStart() Client:SignIn({ Name = "Ann", Password = "ann's secret" }) end
      function OnJoin() print(Client:GetAccount().Name) Client:Leave() end`,
  });
  const { url } = await serveGame(game);
  const run = (...flags: string[]) => printedBy(tidewire("bot", game, "--url", url, ...flags));
  const uids = async () => (await run("--count", "2")).match(/bot \d is \d{9}\b/g)!.toSorted();
  const first = await uids();
  expect(new Set(first.map((line) => line.slice(-9))).size).toBe(2);
  expect(await uids()).toEqual(first);
  expect(await run("--script", join(game, "named.lua"), "--from", "3")).toBe("Ann\n");
  expect(readFileSync(join(game, ".store/bots/.gitignore"), "utf8")).toBe("*\n");
});

it.skipIf(!programs.redis)(
  "is one account in every process of a cluster, which must share a store",
  async () => {
    const [redis, game, store] = [await startRedis(), tempFolder(filesWith(true)), newSqlite()];
    onTestFinished(() => redis.stop());
    async function flags() {
      const port = await freePort();
      return ["--redis", redis.url, "--port", `${port}`, "--public-url", `ws://127.0.0.1:${port}`];
    }
    const refused = tidewire("serve", game, ...(await flags()));
    const [one, two] = await Promise.all(
      [0, 1].map(async () => serveGame(game, ...(await flags()), "--store", store)),
    );
    expect([await refused.exited, refused.stderr]).toEqual([1, expect.stringContaining("the same --store")]);

    const schema = await fetchSchema(one.url);
    const credentials = fileCredentials(join(game, "account.txt"));
    const first = connect(one.url, { schema, credentials });
    await first.joined;
    await first.linkAccount(ANN);
    const second = connect(two.url, { schema, credentials, room: "attic" });
    await second.joined;
    expect([second.uid, await first.closed]).toEqual([first.uid, expect.stringContaining("somewhere else")]);
    await first.signOut({ everywhere: true });
    await second.closed;
    expect(await outcomeOf(second.signIn(ANN))).toBe("ok");
    expect(second.uid).toBe(first.uid);
    await second.close();
  },
);

describe.skipIf(!programs.chromium)("a page in Chromium", () => {
  const openTab = useBrowser();

  it("keeps its account through a reload and a restart, and is another player with ?player=2", async () => {
    const game = tempFolder({
      ...filesWith(true),
      "client/main.lua": `function OnJoin(room)
        print(Client.UID, Client:GetAccount().Name)
        if room == "link" then Client:LinkAccount({ Name = "李", Password = "li's secret" }, function(code) print("linked", code) end) end
        if room == "name" and not Client:GetAccount().Name then Client:SignIn({ Name = "李", Password = "li's secret" }) end
      end`,
    });
    const server = await serveGame(game);
    const url = server.url.replace(/^ws/, "http");
    const { page, problems } = await openTab(url);
    await expectText(page, OUTPUT, /^\d{9}\tnil/);
    const [uid] = (await page.textContent(OUTPUT))!.split("\t");
    const second = await page.context().newPage();
    await second.goto(`${url}?player=2`);
    await expectText(second, OUTPUT, /^\d{9}\tnil/);
    expect(await second.textContent(OUTPUT)).not.toContain(uid);

    await page.goto(`${url}?room=link`);
    await expectText(page, OUTPUT, `${uid}\tnil\nlinked\t0`);
    expect(problems).toEqual([]);
    server.child.kill("SIGKILL");
    await server.exited;
    await serveGame(game, "--port", new URL(url).port);
    await page.goto(url);
    await expectText(page, OUTPUT, `${uid}\t李`);
    await second.goto(`${url}?player=2&room=name`);
    await expectText(second, OUTPUT, `${uid}\t李`);
    await expectText(page, "#tidewire-notices", "signed in somewhere else");
  });
});
