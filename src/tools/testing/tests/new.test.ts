import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { useBrowser } from "../../../../test/support/browser.js";
import { ROOT, start, tempFolder, tidewire, writeFiles } from "../../../../test/support/games.js";
import { flaggedLines } from "../../../../test/support/language-server.js";
import { blocks } from "../../../../test/support/manual.js";
import { programs } from "../../../../test/support/programs.js";

const AWKWARD = `游戏 "a" 'b' <i>&amp; $& {{name}}`;

const read = (...path: string[]) => readFileSync(join(...path), "utf8");

/** Far from any installed tidewire. */
async function newGame(name = "game"): Promise<string> {
  const game = join(tempFolder(), name);
  const making = tidewire("new", game);
  expect([await making.exited, making.stderr]).toEqual([0, ""]);
  return game;
}

/** The game with all the Lua of the page on testing. */
async function manualsGame(): Promise<string> {
  const game = await newGame();
  writeFiles(game, {
    "test/manual.lua": blocks("docs/testing.md", "lua").join("\n"),
    "server/host.ts": `import { defineHost, fn } from "tidewire/host";
      export default defineHost({ expose: { Scores: { Save: fn(["integer", "integer"], () => undefined) } } });`,
    "server/main.lua": read(game, "server/main.lua").replace("OnPlayerLeave(uid)", "$& Scores.Save(uid, 0)"),
  });
  return game;
}

it("writes what VS Code needs to attach to the debugger", async () => {
  const folder = join(await newGame(), ".vscode");
  const { configurations } = JSON.parse(read(folder, "launch.json"));
  expect(configurations).toMatchObject([
    { request: "attach", debugServer: 7791 },
    { request: "attach", debugServer: 7792 },
  ]);
  expect(read(ROOT, "docs/debugging.md")).toMatch(/dev --debug-port 7791[^]*bot --debug-port 7792/);
});

it("writes a game whose tests pass, with those of the manual, here and under vitest", async () => {
  const game = await manualsGame();
  const testing = tidewire("test", game);
  expect([await testing.exited, testing.stdout]).toEqual([
    0,
    expect.stringMatching(/\n12 passed, 0 failed\n$/),
  ]);

  writeFiles(game, {
    "package.json": '{ "type": "module" }',
    "game.test.ts": blocks("docs/testing.md", "ts")[0],
  });
  mkdirSync(join(game, "node_modules"));
  symlinkSync(ROOT, join(game, "node_modules/tidewire"), "junction");
  symlinkSync(join(ROOT, "node_modules/vitest"), join(game, "node_modules/vitest"), "junction");
  const vitest = start(
    process.execPath,
    [join(ROOT, "node_modules/vitest/vitest.mjs"), "run", "--reporter=json"],
    game,
  );
  expect([await vitest.exited, vitest.stdout]).toEqual([0, expect.stringContaining('"numPassedTests":13,')]);
});

it("writes into a folder that has other files, and never over one", async () => {
  const folder = tempFolder({ "notes.txt": "mine", ".gitignore": "mine", file: "mine" });
  const refused = tidewire("new", folder);
  expect([await refused.exited, refused.stderr]).toEqual([
    1,
    expect.stringContaining("already has .gitignore"),
  ]);
  expect(await tidewire("new", join(folder, "file")).exited).toBe(1);
  expect(readdirSync(folder).map((name) => read(folder, name))).toEqual(["mine", "mine", "mine"]);

  const other = tempFolder({ "notes.txt": "mine" });
  expect(await tidewire("new", other).exited).toBe(0);
  expect(readdirSync(other)).toEqual(expect.arrayContaining(["notes.txt", ".gitignore", "server"]));
});

it("prints a command in which any name is one word", async () => {
  const making = start(
    process.execPath,
    [join(ROOT, "bin/tidewire.js"), "new", "--", `-${AWKWARD}`],
    tempFolder(),
  );
  const [, word] = await making.waitFor(/tidewire(?:\.js)? dev (.*)\n/);
  expect(execFileSync("sh", ["-c", `printf '[%s]' ${word}`], { encoding: "utf8" })).toBe(`[./-${AWKWARD}]`);
});

it("has a host and settings that an editor can check at once", async () => {
  const game = await newGame();
  const tsc = start(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc")], game);
  expect([await tsc.exited, tsc.stdout]).toEqual([0, ""]);
  const { $schema } = JSON.parse(read(game, "tidewire.json"));
  expect(JSON.parse(read(game, $schema)).properties).toHaveProperty("gracePeriod");
});

describe.skipIf(!programs.luaLanguageServer)("lua-language-server", () => {
  it("knows the game and the tests' globals, and flags the wrong lines and no others", async () => {
    const game = await newGame();
    const wrong = [
      "assert.is_tru(1)",
      "Test.Jion()",
      "Test.Join():Cut('long')",
      "assert.spy(print).was.caled()",
    ];
    writeFiles(game, {
      "test/assert_spec.lua": read(import.meta.dirname, "game/test/assert_spec.lua"),
      "shared/narrows.lua":
        "local room = Client.Room\nassert(room)\nreturn room:upper(), assert(Client.Room):upper()",
      "test/wrong.lua": wrong.join("\n"),
    });
    const flagged = await flaggedLines(game);
    expect(flagged.sort()).toEqual(wrong.sort());
  });
});

describe.skipIf(!programs.chromium)("in Chromium", () => {
  const openTab = useBrowser();

  it("is played in two tabs, under its own name", async () => {
    const game = await newGame(AWKWARD);
    const [url] = await tidewire("dev", game, "--port", "0").waitFor(/ws:\/\/\S+/);
    const [first, second] = [await openTab(url), await openTab(url)];
    for (const { page } of [first, second])
      await expect.poll(() => page.locator("li").count(), { timeout: 20_000 }).toBe(2);
    expect([await first.page.title(), await first.page.textContent("h1")]).toEqual([AWKWARD, AWKWARD]);

    writeFiles(game, {
      "shared/rules.lua": read(game, "shared/rules.lua").replace(/STARS = \d+/, "STARS = 60"),
    });
    let clicks = 0;
    async function walkAndLook(): Promise<string | null> {
      await first.page.click("canvas", {
        position: { x: clicks++ % 2 === 0 ? 300 : 980, y: 150 + ((clicks * 70) % 300) },
      });
      return second.page.textContent("ol");
    }
    await expect
      .poll(walkAndLook, { timeout: 40_000, interval: 1500 })
      .toMatch(/(Coral|Mint) ★ ([6-9]|\d\d)/);
    expect([...first.problems, ...second.problems]).toEqual([]);
  });
});
