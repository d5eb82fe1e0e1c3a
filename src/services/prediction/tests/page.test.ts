import { describe, expect, it } from "vitest";
import { expectText, useBrowser } from "../../../../test/support/browser.js";
import { serveGame, tempFolder } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { LUA_GAME, LUA_GAME_PRINTS } from "./lua-game.js";

describe.skipIf(!programs.chromium)("prediction in Chromium", () => {
  const openTab = useBrowser();

  it("predicts a Lua game, and sends its inputs as datagrams", async () => {
    const server = await serveGame(tempFolder(LUA_GAME));
    const { page, problems, requests } = await openTab("about:blank");
    await page.addInitScript(`globalThis.inputs = 0;
      const { send } = RTCDataChannel.prototype;
      RTCDataChannel.prototype.send = function (bytes) { inputs += bytes[1] === 18 ? 1 : 0; send.call(this, bytes); };`);
    await page.goto(server.url.replace(/^ws/, "http"));
    // A busy machine can stall the page for longer than the server waits, which is a correction.
    await expectText(page, "#tidewire-output", new RegExp(LUA_GAME_PRINTS.replace("again 0", "again \\d+")));
    await expect.poll(() => page.evaluate("inputs"), { timeout: 30_000 }).toBeGreaterThan(20);
    expect([problems, requests.includes("/tidewire/prediction.js")]).toEqual([[], true]);
    expect(server.stderr).not.toMatch(/warn|error/i);
  });

  it("is not downloaded by a game that predicts nothing", async () => {
    const server = await serveGame(
      tempFolder({ ...LUA_GAME, "client/main.lua": 'function OnEntityAdded() print("seen") end' }),
    );
    const { page, problems, requests } = await openTab(server.url);
    await expectText(page, "#tidewire-output", "seen");
    expect([problems, requests.includes("/tidewire/prediction.js")]).toEqual([[], false]);
  });
});
