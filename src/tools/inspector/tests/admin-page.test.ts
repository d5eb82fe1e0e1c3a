import { describe, expect, it } from "vitest";
import { expectText, useBrowser } from "../../../../test/support/browser.js";
import { programs } from "../../../../test/support/programs.js";
import { gameWith, POLLING, start, TOKEN } from "../../../server/admin/tests/rig.js";

const MARKUP = "<img src=x onerror=alert(1)>";

describe.skipIf(!programs.chromium)("the admin console", () => {
  const openTab = useBrowser();

  it("signs an operator in, who finds, edits and bans a player, and sees every text as text", async () => {
    const { server, join } = await start(
      gameWith({ "client/main.lua": `error("${MARKUP}")`, "tidewire.json": "{}" }),
      {
        authenticate: () => ({ uid: 42, account: { name: MARKUP } }),
      },
    );
    await openTab(server.url);
    const client = await join({ room: MARKUP });
    const { page, problems } = await openTab(server.adminUrl!);
    async function confirm(values: Record<string, string> = {}) {
      for (const [name, value] of Object.entries(values)) await page.fill(`dialog [name=${name}]`, value);
      await page.click("dialog .primary");
    }
    const go = (tab: string) => page.click(`#tabs >> text=${tab}`);
    await confirm({ operator: MARKUP, token: "wrong" });
    await expectText(page, "dialog", "The token is wrong");
    problems.length = 0;
    await confirm({ token: TOKEN });
    await expectText(page, "#summary", "1 player · 2 rooms · 1 process");
    expect([page.url(), await page.textContent("#tabs")]).toEqual([
      server.adminUrl,
      expect.not.stringContaining("Inspector"),
    ]);

    await page.click("text=Announce…");
    await confirm({ text: MARKUP });
    await expect.poll(() => client.news, POLLING).toMatchObject([{ text: MARKUP }]);
    await page.click("text=Close logins…");
    await confirm({ message: MARKUP });
    await expectText(page, "#notice", MARKUP);

    await go("Errors");
    await page.click("text=client/main.lua:1");
    await expectText(page, "#page pre", MARKUP);

    await go("Rooms");
    await page.click(`#page a:has-text("<img")`);
    await page.click("#page a:text-is('42')");
    await page.click("text=grant…");
    await confirm({ gold: "50" });
    await expectText(page, "#toast", `${MARKUP} made it 150`);
    await page.click("text=Edit…");
    await confirm({ json: '{ "glod": 1 }' });
    await expectText(page, "dialog", "has no field glod");
    problems.length = 0;
    await confirm({ json: JSON.stringify({ gold: 1, items: [{ name: MARKUP }] }) });
    await expectText(page, "#page pre", MARKUP);
    await page.click("button:text-is('Ban…')");
    await confirm({ reason: MARKUP });
    expect(await client.closed).toContain(MARKUP);

    await go("Bans");
    await expectText(page, "#page", MARKUP);
    await page.click("text=Unban…");
    await confirm();
    await expectText(page, "#page", "Nobody is banned");
    await go("Audit log");
    await expectText(
      page,
      "#page",
      /unban.*ban.*editDocument.*failed.*runCommand.*startMaintenance.*announce/s,
    );
    expect([await page.locator("img").count(), problems]).toEqual([0, []]);

    await page.click("#sign-out");
    await expectText(page, "dialog", "Sign in");
    expect(await page.textContent("#page")).toBe("");
  });
});
