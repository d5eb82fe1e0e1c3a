// Games in the stock LÖVE, on a screen of Xvfb's.

import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { noise } from "../../../src/services/updates/tests/cdn.js";
import { openProject } from "../../../src/services/updates/tests/project.js";
import { expectText, useBrowser } from "../../support/browser.js";
import { certificate } from "../../support/certificate.js";
import { type Files, printedBy, ROOT, start, tempFolder, tidewire, writeFiles } from "../../support/games.js";
import { onEachLua } from "../../support/luas.js";
import { blocks } from "../../support/manual.js";
import { programs } from "../../support/programs.js";
import { openRelay } from "../../support/relay.js";
import { PROTO } from "../../support/stage.js";
import { openScreen, POLLING, quit, serve } from "./rig.js";

const [ERROR_COLOR, STATUS_COLOR] = ["4a1218", "6b4a12"];
const CHAT_TAB = [702, 126] as const;
const INVITE_BUTTON = [890, 184] as const;
const NOTICE = [1115, 690] as const;

/** A home for LÖVE's save folders, and a screen of the window's size, because LÖVE centres its window. */
async function openComputer() {
  const [screen, home] = [await openScreen("1120x700"), tempFolder()];
  const environment = [`XDG_DATA_HOME=${home}`, "ALSOFT_DRIVERS=null", "LP_NUM_THREADS=1"];
  return {
    ...screen,
    home,
    play: (...flags: string[]) => screen.launch("env", [...environment, programs.love!, ...flags]),
    click: (x: number, y: number) => screen.xdotool("mousemove", `${x}`, `${y}`, "click", "1"),
    enter(text: string): void {
      screen.xdotool("type", text);
      screen.xdotool("key", "Return");
    },
    expectColor: (x: number, y: number, color: string) =>
      expect.poll(() => screen.colorAt(x, y), POLLING).toBe(color),
  };
}

async function build(game: string, ...flags: string[]): Promise<string> {
  const out = join(tempFolder(), "game");
  await printedBy(tidewire("build", game, "--target", "love", "--out", out, ...flags));
  return out;
}

function edit(game: string, path: string, change: (text: string) => string): void {
  writeFiles(game, { [path]: change(readFileSync(join(game, path), "utf8")) });
}

/** A TGA picture of one colour. */
function picture(color: string): Buffer {
  const header = Buffer.from([0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 8, 0, 24, 0]);
  return Buffer.concat([header, Buffer.alloc(8 * 8 * 3, Buffer.from(color, "hex").reverse())]);
}

/** A WAV file of noise, with 100,000 samples of a byte in each second. */
function sound(seconds: number): Buffer {
  const header = Buffer.from("RIFF    WAVEfmt ".padEnd(36, "\0") + "data    ");
  const size = seconds * 100_000;
  const fields = { 4: size + 36, 16: 16, 20: 0x1_0001, 24: 100_000, 28: 100_000, 32: 0x8_0001, 40: size };
  for (const [offset, value] of Object.entries(fields)) header.writeUInt32LE(value, Number(offset));
  return Buffer.concat([header, noise(size, seconds)]);
}

it.each<[Files, string[], string]>([
  [{}, ["--server-url", "tcp://game.invalid:1"], "Use tls://, or pass --allow-cleartext"],
  [{ "tidewire.json": '{ "serverUrl": "wss://game.invalid" }' }, [], "LÖVE needs --server-url"],
  [{ "client/main.lua": "\nprint(7 // 2)" }, [], "client/main.lua:2: LuaJIT cannot parse this"],
])("refuses to build a game that LÖVE could not play safely: %j %j", async (files, flags, problem) => {
  const game = tempFolder({
    "proto/game.proto": PROTO,
    "server/main.lua": "",
    "client/main.lua": "",
    ...files,
  });
  const out = join(tempFolder(), "game");
  const building = tidewire("build", game, "--target", "love", "--out", out, ...flags);
  expect([await building.exited, building.stderr, existsSync(out)]).toEqual([
    1,
    expect.stringContaining(problem),
    false,
  ]);
});

describe.skipIf(!programs.luaSocket)("the manual's client over LuaSocket", () => {
  onEachLua(
    (lua) => {
      it("joins a room", async () => {
        const game = tempFolder({
          "proto/game.proto": PROTO,
          "server/main.lua": "",
          "client/main.lua": 'function OnJoin() error("joined " .. Client.Room) end',
        });
        const [server, folder] = [
          await serve("serve", game),
          tempFolder({ "host.lua": blocks("docs/love.md", "lua")[1] }),
        ];
        await printedBy(
          tidewire(
            "build",
            game,
            "--target",
            "native",
            "--out",
            join(folder, "package"),
            "--server-url",
            server.tcpUrl,
          ),
        );
        const host = start(lua.program, [...lua.flags, "host.lua", "package"], folder);
        expect((await host.waitFor(/joined (\w+)/))[1]).toBe("main");
      });
    },
    ({ version, flags }) => version < 505 && flags.length === 0,
  );
});

describe.skipIf(!programs.love || !programs.xvfb || !programs.xdotool || !programs.chromium)(
  "LÖVE",
  { timeout: 180_000 },
  () => {
    const openTab = useBrowser();

    it("plays a new game in a page's room, takes edits, and shows a mistake until it is mended", async () => {
      const game = tempFolder();
      await printedBy(tidewire("new", game, "--engine", "love"));
      edit(game, "client/main.lua", (text) => `${text}function OnJoin() print("joined") end`);
      const [built, server, computer] = await Promise.all([
        build(game),
        serve("dev", game, "--inspector-port", "0"),
        openComputer(),
      ]);
      const love = await computer.play(built, "--dev", game, "--server", server.tcpUrl);
      await love.waitFor(/joined/);
      await computer.expectColor(150, 110, "161b3d");
      computer.click(300, 200);
      await computer.expectColor(300, 208, "ff7a85");
      const { page, problems } = await openTab(server.url, { viewport: { width: 320, height: 240 } });
      await expectText(page, "ol", "Coral");
      expect(problems).toEqual([]);
      await page.close();

      const view = "client/love_view.lua";
      edit(game, view, (text) =>
        text.replace("#161b3d", "#204060").replace("if View.camera then", "print('clicked') $&"),
      );
      await computer.expectColor(150, 110, "204060");
      edit(game, view, (text) =>
        text.replace("drawField(width, depth)\n  drawR", "graphics.push() error('slip \\255') $&"),
      );
      await computer.expectColor(...NOTICE, ERROR_COLOR);
      edit(game, view, (text) => text.replace("graphics.push() error('slip \\255') ", ""));
      await computer.expectColor(150, 110, "204060");
      computer.click(800, 500);
      await computer.expectColor(800, 508, "ff7a85");
      expect(computer.colorAt(...NOTICE)).not.toBe(ERROR_COLOR);
      await quit(love);
      expect(love.stdout).toBe("joined\nclicked\n");
    });

    it("plays the arena against a page, and keeps its seat when its link is cut", async () => {
      const game = tempFolder();
      cpSync(join(ROOT, "examples/arena"), game, {
        recursive: true,
        filter: (path) => !/\/\.\w+$/.test(path.slice(ROOT.length)),
      });
      edit(
        game,
        "client/main.lua",
        (text) => `${text}
      function OnJoin() print("joined", Client.Room) end
      function OnBack() print("back", Client.Room) end
      Timer.Every(0.2, function()
        for _, hero in ipairs(Client.World:GetEntities("hero")) do
          if hero.Owner and hero.Owner ~= Client.UID and hero.State.shots > 0 then print("the other has fired") end
          if hero.Owner == Client.UID and hero.Position.Z > 3 then print("walked") end
        end
      end)`,
      );
      // Bots could otherwise shoot the players before the players have done anything.
      edit(game, "shared/rules.lua", (text) => text.replace(/(_DAMAGE =) \d+/g, "$1 0"));
      const [relay, server, computer] = await Promise.all([
        openRelay(),
        serve("serve", game),
        openComputer(),
      ]);
      relay.leadTo(server.tcpUrl);
      const love = await computer.play(await build(game, "--server-url", `tcp://${relay.address}`));
      const { page, problems } = await openTab(server.url, { viewport: { width: 480, height: 360 } });
      const inPage: string[] = [];
      page.on("console", (message) => inPage.push(message.text()));

      await computer.expectColor(130, 474, "ffd23f");
      await computer.expectColor(...CHAT_TAB, "2fa8ff");
      computer.enter("hello from love");
      await expectText(page, "#chat", "hello from love");
      computer.click(820, 126);
      computer.enter((await page.textContent("#number"))!);
      await page.click('[data-tab="friends"]');
      await page.click("#contacts button >> text=Accept");
      await computer.expectColor(...INVITE_BUTTON, "2fa8ff");
      computer.click(900, 126);
      computer.enter("a letter from love");
      await page.click('[data-tab="mail"]');
      await expectText(page, "#letters", "a letter from love");
      computer.click(130, 474);
      const [, room] = await love.waitFor(/joined\t(?!main)(\S+)/);
      await page.click("#play");
      await page.waitForSelector('#ammo[data-count="12"]');
      await page.mouse.move(400, 150);
      await page.mouse.down();
      await love.waitFor(/the other has fired/);

      relay.cut();
      await computer.expectColor(...NOTICE, STATUS_COLOR);
      relay.leadTo(server.tcpUrl);
      expect((await love.waitFor(/back\t(\S+)/))[1]).toBe(room);
      expect(inPage.join()).not.toContain("has fired");
      computer.xdotool("mousemove", "800", "300", "mousedown", "1", "keydown", "s");
      await love.waitFor(/walked/);
      await expect.poll(() => inPage.join(), POLLING).toContain("the other has fired");
      await quit(love);
      expect([problems, `${love.stderr}\n${server.stderr}`.match(/^error.*/gm)]).toEqual([[], null]);
    });

    it("takes pictures and sounds in a release, survives a kill in the download, and rolls a bad one back", async () => {
      const main = `${blocks("docs/love.md", "lua")[0].replace("hero.png", "hero.tga").replace("jump.ogg", "jump.wav")}
      function OnJoin() print(Client.UID, jump:getDuration()) end`;
      const [cert, key] = certificate();
      const [project, computer] = await Promise.all([
        openProject({
          "tidewire.json": '{ "accounts": true, "clientLua": "LuaJIT" }',
          "client/main.lua": main,
          "assets/hero.tga": picture("ff0000"),
          "assets/jump.wav": sound(1),
        }),
        openComputer(),
      ]);
      const server = await serve("serve", project.game, "--tls-cert", cert, "--tls-key", key);
      const updatesUrl = `http://127.0.0.1:${project.port}/releases/`;
      const built = await build(project.game, "--server-url", server.tcpUrl, "--updates-url", updatesUrl);
      const play = (...flags: string[]) => computer.play(built, "--ca", cert, ...flags);
      const packaged = await play();
      const [, uid] = await packaged.waitFor(/(\d{9})\t1\n/);
      await computer.expectColor(104, 104, "ff0000");
      await quit(packaged);

      await project.release({ "assets/hero.tga": picture("00ff00"), "assets/jump.wav": sound(12) });
      project.web.intercept = (response, bytes) =>
        bytes.length > 700_000 && (response.write(bytes.subarray(0, 700_000)), true);
      const killed = await play();
      const stored = () => readdirSync(computer.home, { recursive: true }).join("\n");
      await expect.poll(stored, POLLING).toMatch(/[\da-f]{64}\.0$/m);
      killed.child.kill("SIGKILL");
      await killed.exited;
      project.web.intercept = () => false;
      project.web.requests.length = 0;
      const updated = await play();
      await updated.waitFor(new RegExp(`${uid}\t12\n`));
      await computer.expectColor(104, 104, "00ff00");
      expect(project.web.requests.join()).toMatch(/bytes=[1-9]/);
      await quit(updated);

      const bad = await project.release({
        "client/main.lua": `function love.load() love.graphics.setColor(0, 0, 0) error("broken") end
        function love.update() print("left over") end`,
      });
      const rolledBack = await play();
      await rolledBack.waitFor(new RegExp(`${uid}\t12\n`));
      await computer.expectColor(104, 104, "00ff00");
      await quit(rolledBack);
      expect(rolledBack.stderr).toContain(`Release ${bad} did not start, and is rolled back`);
      expect(rolledBack.stdout).toMatch(/\t12\n$/);
    });
  },
);
