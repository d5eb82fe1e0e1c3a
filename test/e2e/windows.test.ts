// The commands of a game's developer, on Windows's own Node under Wine.

import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, it, onTestFinished } from "vitest";
import { printedBy, tempFolder, tidewire, whenListening, writeFiles } from "../support/games.js";
import { programs } from "../support/programs.js";
import { PROTO } from "../support/stage.js";
import { useWine } from "../support/wine.js";

const BIN = String.raw`C:\tidewire\bin\tidewire.js`;
const GAME = String.raw`C:\My Games\游戏`;

describe.skipIf(!programs.wine || !programs.windowsNode)("on Windows", { timeout: 240_000 }, () => {
  const { node, hostPath } = useWine();
  const command = (...args: string[]) => printedBy(node(BIN, ...args));

  it("makes a game, tests it, edits it under dev with a bot in it, and publishes it", async () => {
    expect(await command("new", GAME)).toContain(`tidewire dev "${GAME}"`);
    expect(await command("test", GAME)).toMatch(/\n[1-9] passed, 0 failed\n$/);

    const script = (word: string) => `local WORD = "${word}"\r
      function OnJoin() print(WORD) end\r
      function OnReload() print(WORD) os.exit(0) end\r\n`;
    writeFiles(hostPath(GAME), { "client/main.lua": script("before") });
    const dev = await whenListening(node(BIN, "dev", GAME, "--port", "0"));
    const host = await fetch(`${dev.url.replace("ws", "http")}/tidewire/host.js`);
    expect(await host.text()).toContain("DrawStar");
    const bot = node(BIN, "bot", GAME, "--url", dev.url);
    await bot.waitFor(/before/);
    writeFiles(hostPath(GAME), { "client/main.lua": script("after") });
    expect(await printedBy(bot)).toBe("before\nafter\n");
    expect(readdirSync(hostPath(`${GAME}\\.tidewire`))).toContain("navmesh.v8");
    dev.child.kill("SIGKILL");

    await command("keygen", GAME, "--out", String.raw`C:\keys\release.key`);
    await command("build", GAME, "--out", String.raw`C:\site\app`, "--updates-url", "../releases/");
    expect(existsSync(hostPath("site/app/assets/level.obj"))).toBe(true);
    const installed = tempFolder();
    cpSync(hostPath(GAME), installed, { recursive: true });
    writeFiles(hostPath(GAME), {
      "client/main.lua": 'print((require("parts.word"))) os.exit(0)',
      "client/parts/word.lua": 'return "released"',
    });
    const flags = ["--key", String.raw`C:\keys\release.key`, "--out", String.raw`C:\site\releases`];
    await command("release", GAME, ...flags, "--first");

    // A player on another system takes what Windows has published.
    const cdn = createServer(({ url }, response) =>
      response.end(readFileSync(hostPath(`site${url!.split("?")[0]}`))),
    );
    await once(cdn.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void cdn.close());
    const updates = `http://127.0.0.1:${(cdn.address() as AddressInfo).port}/releases`;
    expect(await printedBy(tidewire("bot", installed, "--updates", updates, "--data", tempFolder()))).toBe(
      "released\n",
    );
  });

  it("saves when the console of serve is closed", async () => {
    writeFiles(hostPath("saving"), {
      "proto/game.proto": PROTO,
      "server/main.lua": 'function OnStop() Wait(0.1) print("saved") end',
      // Node turns the console's closing into SIGHUP. A test has no console, so this raises the event itself.
      "../hang-up.cjs": `setInterval(() => require("fs").existsSync("C:/closed") && process.emit("SIGHUP", "SIGHUP"), 50).unref();`,
    });
    const server = await whenListening(
      node("--require", "C:/hang-up.cjs", BIN, "serve", "saving", "--port", "0"),
    );
    writeFileSync(hostPath("closed"), "");
    await server.waitFor(/saved/);
    expect(await server.exited).toBe(0);
  });
});
