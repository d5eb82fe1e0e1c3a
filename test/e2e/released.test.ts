// The two promises of CONTRIBUTING.md, checked against a build of the released commit.

import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { objectPath } from "../../src/core/update/format.js";
import { readState } from "../../src/core/update/state.js";
import { FolderStore } from "../../src/services/updates/devices/folder-store.js";
import { noise } from "../../src/services/updates/tests/cdn.js";
import { openProject } from "../../src/services/updates/tests/project.js";
import { sha256 } from "../../src/tools/publish/content.js";
import { expectText, useBrowser } from "../support/browser.js";
import { printedBy, serveGame, start, tempFolder, tidewire, whenListening } from "../support/games.js";
import { programs } from "../support/programs.js";
import { openRelay } from "../support/relay.js";
import { hasReleased, useReleased } from "../support/released.js";
import { ECHO, PROTO } from "../support/stage.js";

const OUTPUT = "#tidewire-output";
const OFFLINE = { "tidewire.json": '{ "autoJoin": false }' };
/** Makes a script long enough to travel as a delta. */
const PADDING = `-- ${noise(10_000, 1).toString("hex")}\n`;

const SERVER = `${ECHO}
  function OnPlayerJoin(uid)
    local hero = DS.World:Spawn({ Kind = "hero", Owner = uid, Position = Vector(1, 2, 3), StateType = "Note", State = { n = 7 } })
    DS.Network:SendMessage(uid, MessageEnum.E_NEWS, { text = "welcome" })
    function OnPlayerBack() hero.State.n = 8 end
  end`;

const version = (word: string) => ({
  "client/main.lua": `${PADDING}function OnStart() print("${word}", Assets.Read("word.txt")) end`,
  "assets/word.txt": word,
});

describe.skipIf(!hasReleased)("the released version", () => {
  const released = useReleased();

  it("joins a game that predicts its hero, and hears nothing of that", async () => {
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "server/main.lua": `${SERVER}
        Predict("hero", { Input = "Note", Step = function(hero) hero.State.n = hero.State.n + 1 end })`,
      "client/main.lua":
        'function OnEntityChanged(hero) if hero.State.n > 40 then print("stepped") os.exit(0) end end',
    });
    const server = await serveGame(game);
    const bot = released.tidewire("bot", game, "--url", server.url);
    expect([await printedBy(bot), bot.stderr]).toEqual([
      "stepped\n",
      expect.not.stringMatching(/warn|unknown/i),
    ]);
  });

  it.each([
    ["a released client at today's server", true, false, 2],
    ["today's client at a released server", false, true, 2],
    ["today's client at today's server", false, false, 1],
  ])("changes rooms with %s", async (_, isOldClient, isOldServer, connections) => {
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "server/main.lua": ECHO,
      "client/main.lua": `function OnJoin(room)
        if room == "main" then return Client:Join({ Room = "attic" }) end
        print(room, Client.Network:Request(MessageEnum.E_ASK, {}) == 0)
        os.exit(0)
      end`,
    });
    const [server, client] = [isOldServer, isOldClient].map((isOld) =>
      isOld ? released.tidewire : tidewire,
    );
    const relay = await openRelay();
    relay.leadTo((await whenListening(server("serve", game, "--port", "0"))).url);
    const printed = await printedBy(client("bot", game, "--url", `ws://${relay.address}`));
    expect([printed, relay.connections()]).toEqual(["attic\ttrue\n", connections]);
  });

  it("joins today's server with a Lua client, and resumes after a cut", async () => {
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "server/main.lua": SERVER,
      "client/main.lua": `local news
        Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, message) news = message.text end)
        function OnJoin(room)
          local code, reply = Client.Network:Request(MessageEnum.E_ASK, { big = -1, blob = ("x"):rep(100000) })
          repeat Wait(0.02) until Clock:IsReady() and Client.World:GetEntities()[1]
          local hero = Client.World:GetEntities()[1]
          print(room, code, reply.big, #reply.blob, news, hero.Position.Z, hero.State.n, hero.Owner == Client.UID)
        end
        function OnEntityChanged(hero) print("resumed", hero.State.n) os.exit(0) end`,
    });
    const [server, relay] = await Promise.all([serveGame(game), openRelay()]);
    relay.leadTo(server.url);
    const bot = released.tidewire("bot", game, "--url", `ws://${relay.address}`);
    await bot.waitFor(/welcome/);
    relay.cut();
    relay.leadTo(server.url);
    expect(await printedBy(bot)).toBe("main\t0\t-1\t100000\twelcome\t3.0\t7\ttrue\nresumed\t8\n");
  });

  it("joins a game that has accounts, as a guest", async () => {
    const files = {
      "proto/game.proto": PROTO,
      "client/main.lua": "function OnJoin() print(Client.UID) os.exit(0) end",
    };
    const { url } = await serveGame(
      tempFolder({ ...files, "server/main.lua": "", "tidewire.json": '{ "accounts": true }' }),
    );
    expect(await printedBy(released.tidewire("bot", tempFolder(files), "--url", url))).toMatch(/^\d{10}\n$/);
  });

  it("joins today's server with a TypeScript client, and reads the protocol that it serves", async () => {
    const { url } = await serveGame(tempFolder({ "proto/game.proto": PROTO, "server/main.lua": SERVER }));
    const library = pathToFileURL(join(released.root, "dist/client/node.js")).href;
    const program = `import { connect, fetchSchema } from ${JSON.stringify(library)};
      const client = connect("${url}", { schema: await fetchSchema("${url}") });
      client.on("E_NEWS", ({ text }) => console.log(text));
      console.log((await client.request("E_ASK", { n: 5 }, { reply: "E_ANSWER" })).n);
      await client.close();`;
    const running = start(process.execPath, ["--input-type=module", "--eval", program]);
    expect(await printedBy(running)).toBe("welcome\n5\n");
  });

  it("leaves a key and a release folder that today's publisher goes on with, and takes those releases", async () => {
    const { game, port, web, release, commandsOf } = await openProject(
      { ...version("package"), ...OFFLINE },
      released.tidewire,
    );
    const installed = tempFolder();
    cpSync(game, installed, { recursive: true });
    const flags = ["--updates", `http://127.0.0.1:${port}/releases`, "--data", tempFolder()];
    const play = () => printedBy(released.tidewire("bot", installed, ...flags));
    const first = await release(version("one"));
    expect(await play()).toBe("one\tone\n");

    const today = commandsOf(tidewire);
    await today.release(version("two"));
    expect(await play()).toBe("two\ttwo\n");
    const wholeScript = objectPath(sha256(Buffer.from(version("two")["client/main.lua"])));
    expect(web.requests).not.toContain(`/releases/${wholeScript}`);
    await today.release({}, "--rollback", String(first));
    expect(await play()).toBe("one\tone\n");
  });

  it("leaves a device store that today's bot opens whole", async () => {
    const { game, port, web, release } = await openProject(
      { ...version("package"), ...OFFLINE },
      released.tidewire,
    );
    const [installed, data] = [tempFolder(), tempFolder()];
    cpSync(game, installed, { recursive: true });
    const flags = ["bot", installed, "--updates", `http://127.0.0.1:${port}/releases`, "--data", data];
    for (const edit of [version("one"), { "client/main.lua": "error()" }, version("two")]) {
      await release(edit);
      await printedBy(released.tidewire(...flags));
    }
    const stored = async () => readState(await new FolderStore(data).readState())!;
    const { cohort, sequence, key, installed: releases, rolledBack } = await stored();
    expect([releases.length, rolledBack.length]).toEqual([2, 1]);

    web.requests.length = 0;
    const bot = tidewire(...flags);
    expect([await printedBy(bot), bot.stderr]).toEqual(["two\ttwo\n", ""]);
    expect(web.requests).toEqual(["/releases/pointer.txt"]);
    expect(await stored()).toMatchObject({
      cohort,
      sequence,
      key,
      installed: releases,
      rolledBack: [{ order: rolledBack[0].order }],
    });
  });

  describe.skipIf(!programs.chromium)("in Chromium", () => {
    const openTab = useBrowser();

    it("comes back after today's server has been stopped and started, into a new room of its kind", async () => {
      const { game, port, build } = await openProject(
        {
          "client/main.lua": "function OnJoin(room) print(room) end",
          "tidewire.json": '{ "rooms": { "duel": { "capacity": 2 } } }',
        },
        released.tidewire,
      );
      const server = await serveGame(game);
      await build("--server-url", server.url);
      const { page } = await openTab(`http://127.0.0.1:${port}/app/?kind=duel`);
      await expectText(page, OUTPUT, /^duel\S+\n$/);
      server.child.kill("SIGTERM");
      await server.exited;
      await serveGame(game, "--port", new URL(server.url).port);
      await expectText(page, OUTPUT, /^(duel\S+\n){2}$/);
    });

    it("takes today's release with a new message, plays it on today's server, and leaves a store that today's page opens", async () => {
      const proto = PROTO.replace("Note news = 3;", "$& Note cheer = 4;");
      const server = await serveGame(
        tempFolder({ "proto/game.proto": proto, "server/main.lua": ECHO.replace("E_ASK", "E_CHEER") }),
      );
      const { app, port, web, build, commandsOf } = await openProject(version("package"), released.tidewire);
      const today = commandsOf(tidewire);
      // A package drops the releases that were made before it, so today's is built first.
      const todaysApp = tempFolder();
      await today.build("--server-url", server.url, "--out", todaysApp);
      await build("--server-url", server.url);
      const { page } = await openTab(`http://127.0.0.1:${port}/app/`);
      await expectText(page, OUTPUT, "package\tpackage\n");

      await today.release({
        "proto/game.proto": proto,
        "assets/word.txt": "new",
        "client/main.lua": `function OnJoin()
          print(select(2, Client.Network:Request(MessageEnum.E_CHEER, { text = Assets.Read("word.txt") })).text)
        end`,
      });
      await page.reload();
      await expectText(page, OUTPUT, /^new\n$/);

      rmSync(app, { recursive: true });
      cpSync(todaysApp, app, { recursive: true });
      web.intercept = (response, _, path) => path.startsWith("/releases/") && !!response.destroy();
      const script = page.waitForResponse(/updater\.js/).then((response) => response.text());
      await page.reload();
      await expectText(page, OUTPUT, /^new\n$/);
      expect(await script).toBe(readFileSync(join(todaysApp, "tidewire/updater.js"), "utf8"));
    });
  });
});
