import { describe, expect, it } from "vitest";
import { expectText, useBrowser } from "../../../test/support/browser.js";
import { serveGame, tempFolder } from "../../../test/support/games.js";
import { programs } from "../../../test/support/programs.js";
import { PROTO } from "../../../test/support/stage.js";
import { withLimits } from "./rooms.js";

describe.skipIf(!programs.chromium)("a page", () => {
  const openTab = useBrowser();

  it.each([
    [
      "while true do pcall(string.find, ('a'):rep(1e5), '.-.-.-b') end",
      "has run for too long: more than 0.5 s",
    ],
    ["pcall(string.rep, 'x', 1e9)", "has used too much memory"],
  ])("stops %s, and says where", async (code, offence) => {
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "server/main.lua": "",
      "client/main.lua": `function Update()\n${code}\nend`,
      ...withLimits({ startSeconds: 0.5 }),
    });
    const { page, problems } = await openTab((await serveGame(game)).url);
    await expectText(page, "#tidewire-notices", /^The game has stopped/);
    expect(problems.join()).toContain(`client/main.lua:2: the script ${offence}`);
  });
});
