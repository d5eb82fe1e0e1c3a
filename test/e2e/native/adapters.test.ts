// The adapters in the engines' pages, each on its engine's Lua.

import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { startPipedHost } from "../../../bench/native/piped-host.js";
import { printedBy, start, tempFolder, tidewire } from "../../support/games.js";
import { LUAS } from "../../support/luas.js";
import { blocks } from "../../support/manual.js";
import { openRelay } from "../../support/relay.js";
import { ECHO, PROTO } from "../../support/stage.js";
import { POLLING, serve } from "./rig.js";

const GAME = {
  "tidewire.json": '{ "accounts": true, "clientLua": "5.1" }',
  "proto/game.proto": PROTO,
  "server/main.lua": ECHO,
  "client/main.lua": `local function ask()
      local blob = ("\\0\\255"):rep(25000)
      return select(2, Client.Network:Request(MessageEnum.E_ASK, { blob = blob })).blob == blob
    end
    function OnJoin() print("joined", Client.UID, ask()) end
    function OnBack() print("back", ask()) Quit() end
    function OnStop(reason) print(reason) end`,
};

describe.skipIf(LUAS.some(({ program }) => !program))("an engine's adapter", () => {
  it.each([
    ["defold", ["Lua 5.1", "LuaJIT"]],
    ["xlua", ["Lua 5.3", "Lua 5.3"]],
  ])("of docs/%s.md plays, resumes, and keeps its account", async (engine, luas) => {
    const files = blocks(`docs/${engine}.md`, "lua").map((code) => [/^-- (\S+)/.exec(code)![1], code]);
    const [game, project, relay] = [
      tempFolder(GAME),
      tempFolder(Object.fromEntries(files)),
      await openRelay(),
    ];
    const flags = ["--out", join(project, "package"), "--server-url", `ws://${relay.address}`];
    const building = tidewire("build", game, "--target", "native", ...flags);
    const server = await serve("serve", game);
    expect(await building.exited, building.stderr).toBe(0);
    relay.leadTo(server.url);
    const uids = new Set<string>();
    for (const name of luas) {
      const { program } = LUAS.find((lua) => lua.name === name)!;
      const args = [join(import.meta.dirname, "stand-ins.lua"), engine, project];
      const { output, exited, kill } = startPipedHost([program], args, 15);
      onTestFinished(kill);
      await expect.poll(() => output.printed + output.logged, POLLING).toMatch(/joined\t\d+\ttrue/);
      relay.cut();
      relay.leadTo(server.url);
      expect(await exited, output.logged).toBe(0);
      expect(output.printed).toMatch(/back\ttrue\nthe player has quit\n$/);
      uids.add(/joined\t(\d+)/.exec(output.printed)![1]);
    }
    expect(uids.size).toBe(1);
  });

  it("for Defold opens no wss:// where nothing would check the certificate", async () => {
    const folder = tempFolder({
      "primitives.lua": blocks("docs/defold.md", "lua")[0],
      "test.lua": `local certificates
      socket, websocket = { gettime = os.time }, { connect = function() end }
      sys = { get_config_string = function(_, default) return certificates or default end }
      local function try() print(dofile("primitives.lua").Connect("wss://game.invalid", true):Ending()) end
      try()
      html5 = {} try()
      html5, certificates = nil, "/root.pem" try()`,
    });
    const { program } = LUAS.find(({ name }) => name === "Lua 5.1")!;
    expect(await printedBy(start(program, ["test.lua"], folder))).toMatch(
      /^set SSL Certificates.*\nnil\nnil\n$/,
    );
  });
});
