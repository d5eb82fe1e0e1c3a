import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { expectText, useBrowser } from "../../../../test/support/browser.js";
import { writeFiles } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { ECHO, PROTO } from "../../../../test/support/stage.js";
import { inspect, POLLING } from "./rig.js";

const MARKUP = "<img src=x onerror=alert(1)>";

describe.skipIf(!programs.chromium)("the inspector's page", () => {
  const openTab = useBrowser();

  it("shows a predicting player's input buffer and corrections", async () => {
    const { server, join, run } = await inspect({
      "server/main.lua": `Predict("hero", { Input = "Note", Step = function() end })
        function OnPlayerJoin(uid) Hero = DS.World:Spawn({ Kind = "hero", Owner = uid }) end`,
    });
    const { page } = await openTab(server.inspectorUrl);
    (await join()).predict("hero", { input: "Note", sample: () => ({}), step() {} });
    await expectText(page, "#players", /input buffer \d+ ms, \d+% late0 corrections/);
    await run("Hero.Position = Vector(1.5, 0, 0)");
    await expectText(page, "#players", "1 correction, last 1.50 m");
  });

  it("shows players, messages, errors and times, all as text", async () => {
    const { server, join } = await inspect(
      { "server/main.lua": `${ECHO} DS.Network:RegisterMessage(3, {}, function(_, _, m) error(m.text) end)` },
      { authenticate: () => ({ uid: 42, account: { name: MARKUP } }) },
    );
    const { page, problems } = await openTab(server.inspectorUrl);
    const client = await join(MARKUP);
    await client.request("E_ASK", { text: MARKUP, big: 2n ** 64n - 1n, blob: Uint8Array.of(0, 255) });
    await client.request("E_NEWS", { text: MARKUP }).catch(() => undefined);
    await expectText(page, "#players", /42.*\d [mµ]s.*<img src/);
    await expectText(page, "#messages", /E_ASK.*E_ANSWER.*E_NEWS.*E_HANDLER_ERROR/);
    await expectText(page, "#log", /main.lua:3: <img src/);
    await expectText(page, "#errors", "1");
    await expectText(page, "#times", "E_ASK server/main.lua");

    await page.fill("#words", "18446744073709551615");
    await expect.poll(() => page.locator("#messages .message").count(), POLLING).toBe(1);
    await page.click("#messages .message");
    await expectText(page, "#detail", /E_ASK.*"00 ff".*E_ANSWER.*<img src.*18446744073709551615/s);
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("#detail >> text=Save")]);
    expect(readFileSync(await download.path()).includes(MARKUP)).toBe(true);

    await page.click("text=Edit and send");
    await expectText(page, "#send-room", MARKUP);
    await page.click("#send .primary");
    await expectText(page, "#detail", /sent from here.*E_ANSWER.*18446744073709551615/s);

    await page.click("role=tab[name='Time']");
    await page.click("#reset-times");
    await expect.poll(() => page.textContent("#times"), POLLING).not.toContain("E_ASK");

    await page.click("role=tab[name='Console']");
    await page.keyboard.type("DS.Room\n");
    await expectText(page, "#console", `"${MARKUP}"`);
    await page.keyboard.press("ArrowUp");
    expect(await page.inputValue("#code")).toBe("DS.Room");
    expect([await page.locator("img").count(), problems]).toEqual([0, []]);
  });

  it("sends from the form, follows a new protocol, and says when the server has gone", async () => {
    const { server, join, folder } = await inspect();
    const client = await join();
    const { page } = await openTab(server.inspectorUrl);
    await expectText(page, "#send-name", "E_NEWS");
    await page.selectOption("#send-direction", "push");
    await page.selectOption("#send-name", "E_NEWS");
    await page.fill("#send-text", '{ "bog": 9007199254740993 }');
    await page.click("#send .primary");
    await expectText(page, "#send-result", 'did you mean "big"');
    await page.fill("#send-text", '{ "big": 9007199254740993 }');
    await page.keyboard.press("Control+Enter");
    await expect.poll(() => client.news, POLLING).toMatchObject([{ big: 9007199254740993n }]);

    writeFiles(folder, {
      "proto/game.proto": `${PROTO.replace("= 3; }", "= 3; Gift gift = 4; }")} message Gift { bool wrapped = 1; }`,
    });
    await server.reload();
    await expectText(page, "#send-name", "E_GIFT (4)");
    expect(await page.inputValue("#send-text")).toContain("9007199254740993");
    await page.selectOption("#send-name", "E_GIFT");
    await expect.poll(() => page.inputValue("#send-text"), POLLING).toContain('"wrapped": false');

    await server.close();
    await expectText(page, "#problem", "The server has stopped");
  });

  it("keeps its list short in a flood, and holds it still when scrolled", async () => {
    const { server, join, run } = await inspect();
    await join();
    const { page } = await openTab(server.inspectorUrl);
    const flood = (text: string) =>
      run(
        `for n = 1, 9000 do DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { n = n, text = "${text}" }) end`,
      );
    for (const text of ["first", "second"]) {
      await flood(text);
      await expectText(page, "#messages", `9000, "text": "${text}"`);
    }
    expect(await page.locator("#messages .message").count()).toBe(500);
    await page.hover("#messages");
    await page.mouse.wheel(0, -300);
    await expectText(page, "#pause", "Resume");
    await flood("third");
    await page.locator("#messages .message").nth(480).click();
    await expectText(page, "#detail", /8981.*second/s);
    await page.click("#pause");
    await expectText(page, "#messages", '9000, "text": "third"');
  });

  it("is out of reach of the game's page, even with the token", async () => {
    const { server, address, run } = await inspect();
    const { page } = await openTab(`${server.url}/tidewire/protocol.json`);
    const outcome = await page.evaluate(
      ([url, token]) =>
        fetch(url, {
          method: "POST",
          headers: { Authorization: `Bearer ${token}` },
          body: '{ "room": "main", "code": "Reached = true" }',
        }).catch(() => "refused"),
      [`${address.origin}/api/run`, address.searchParams.get("token")!],
    );
    expect([outcome, await run("Reached")]).toEqual(["refused", "result: nil"]);
  });
});
