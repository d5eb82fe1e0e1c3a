import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { freePort } from "../../scripts/free-port.js";
import { expectText, useBrowser } from "../support/browser.js";
import {
  printedBy,
  ROOT,
  type Running,
  start,
  tempFolder,
  tidewire,
  whenListening,
  writeFiles,
} from "../support/games.js";
import { page as manualPage } from "../support/manual.js";
import { programs } from "../support/programs.js";

/** The blocks of each numbered step. */
const STEPS = manualPage("docs/tutorial.md")
  .split(/^## \d\. /m)
  .map((step) =>
    [...step.matchAll(/```(\w+)\n(.*?)```/gs)].map(([, language, code]) => ({ language, code })),
  );

/** Each hunk must fit in exactly one place, or a reader could not tell where it goes. */
function applyDiff(text: string, hunks: string): string {
  return hunks.split("@@\n").reduce((before, hunk) => {
    const lines = hunk.match(/.*\n/g)!;
    const without = (sign: string) =>
      lines.flatMap((line) => (line[0] === sign ? [] : [line.slice(1) || line])).join("");
    const parts = `\n${before}`.split(`\n${without("+")}`);
    expect(parts, hunk).toHaveLength(2);
    return parts.join(`\n${without("-")}`).slice(1);
  }, text);
}

function saveEdits(game: string, step: number): void {
  for (const { language, code } of STEPS[step].filter((block) => block.language !== "sh")) {
    const [heading, path] = /^-+ (\S+)\n/.exec(code)!;
    const text =
      language === "diff"
        ? applyDiff(readFileSync(join(game, path), "utf8"), code.slice(heading.length))
        : code;
    writeFiles(game, { [path]: text });
  }
}

const commandsOf = (step: number) =>
  STEPS[step].flatMap(({ language, code }) => (language === "sh" ? code.trim().split("\n") : []));

/** Runs in the page. Of the pixels that have a star's colour, it returns the nearest. */
function findStar(canvas: HTMLCanvasElement, from: { x: number; y: number }) {
  const { data, width } = canvas.getContext("2d")!.getImageData(0, 0, canvas.width, canvas.height);
  let [nearest, least] = [from, Infinity];
  for (let at = 0; at < data.length; at += 4) {
    if (data[at] !== 0xff || data[at + 1] !== 0xd8 || data[at + 2] !== 0x66) continue;
    const [x, y] = [(at / 4) % width, Math.floor(at / 4 / width)];
    const distance = Math.hypot(x - from.x, y - from.y);
    if (distance < least) [nearest, least] = [{ x, y }, distance];
  }
  return nearest;
}

/** Catches stars until an element has this text. */
async function playUntil(page: Page, selector: string, text: RegExp): Promise<void> {
  let position = { x: 640, y: 360 };
  async function walkAndLook(): Promise<string | null> {
    position = await page.$eval("canvas", findStar, position);
    await page.click("canvas", { position, force: true });
    return page.textContent(selector);
  }
  await expect.poll(walkAndLook, { timeout: 60_000, interval: 300 }).toMatch(text);
}

async function stop(server: Running): Promise<void> {
  server.child.kill("SIGINT");
  await server.exited;
}

describe.skipIf(!programs.chromium || !programs.python)("the tutorial", () => {
  const openTab = useBrowser();

  it("leads from a new game to an installed one that takes an update", async () => {
    const game = join(tempFolder(), "my-game");
    const [gamePort, sitePort] = [await freePort(), await freePort()];
    function run(command: string): Running {
      const [program, ...words] = command
        .replace("7777", `${gamePort}`)
        .replace("8080", `${sitePort}`)
        .split(" ");
      if (program !== "tidewire") return start(programs.python!, ["-u", ...words], game);
      const port = ["dev", "serve"].includes(words[0]) ? ["--port", `${gamePort}`] : [];
      return start(process.execPath, [join(ROOT, "bin/tidewire.js"), ...words, ...port], game);
    }

    // The package's own test runs the install.
    await printedBy(tidewire("new", game));
    saveEdits(game, 1);

    let server = await whenListening(run(commandsOf(2)[0]));
    const { page: ann } = await openTab(server.url);
    await expectText(ann, "ol", "You");
    saveEdits(game, 2);
    await server.waitFor(/Reloaded/);
    await playUntil(ann, "ol", /You ★ ([3-9]|\d\d)/);

    saveEdits(game, 3);
    await expect
      .poll(async () => (await ann.reload(), await ann.waitForSelector("li"), ann.textContent("p")), {
        timeout: 30_000,
      })
      .toMatch("Coins");
    await playUntil(ann, "p", /Coins: ([5-9]|\d\d)/);
    await ann.keyboard.press("b");
    await expectText(ann, "p", "Boots: 1. New boots!");
    await stop(server);

    saveEdits(game, 4);
    server = await whenListening(run("tidewire dev"));
    await ann.goto(`http://127.0.0.1:${gamePort}/`);
    const { page: bob } = await openTab(server.url);
    await expectText(ann, "p", "Boots: 1. Press B to buy boots, or D");
    await expectText(bob, "p", "Boots: 0");
    for (const page of [ann, bob]) await page.keyboard.press("d");
    for (const page of [ann, bob]) await expectText(page, "p", "Catch five stars first!");
    await playUntil(ann, "p", /or D for a duel/);
    for (const page of [ann, bob]) await page.close();
    await stop(server);
    expect(server.stderr).not.toMatch(/error|warn/);

    saveEdits(game, 5);
    expect(await printedBy(run(commandsOf(5)[0]))).toMatch(/\n2 passed, 0 failed\n$/);

    const [keygen, release, build, serve, serveSite] = commandsOf(6);
    for (const command of [keygen, release, build]) await printedBy(run(command));
    server = await whenListening(run(serve));
    await run(serveSite).waitFor(/Serving HTTP/);
    const { page: installed } = await openTab(`http://127.0.0.1:${sitePort}/play/`);
    await expectText(installed, "ol", "You");

    saveEdits(game, 7);
    await printedBy(run(commandsOf(7)[0]));
    await installed.reload();
    await expectText(installed, "ol", "Star catcher");
    await stop(server);
  }, 240_000);
});
