// One file, so that the host is built once.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { buildHost, canBuildHost } from "../../../scripts/native-host.js";
import { byteTools } from "../../../src/core/js/bytes.js";
import { FrameWriter } from "../../../src/core/link/frame-writer.js";
import { PROTOCOL_PATH } from "../../../src/core/update/format.js";
import { loadGame } from "../../../src/game/game.js";
import { expectText, useBrowser } from "../../support/browser.js";
import { freePort } from "../../../scripts/free-port.js";
import { startRedis } from "../../../src/server/cluster/tests/redis.js";
import { ROOT, type Running, start, tempFolder, tidewire, writeFiles } from "../../support/games.js";
import { programs } from "../../support/programs.js";
import { openRelay } from "../../support/relay.js";
import { ECHO, PROTO } from "../../support/stage.js";
import { LUA_GAME, LUA_GAME_PRINTS } from "../../../src/services/prediction/tests/lua-game.js";
import { itemsCsv, shownAt, TABLES_CLIENT, TABLES_GAME } from "../../../src/services/tables/tests/game.js";
import { noise } from "../../../src/services/updates/tests/cdn.js";
import { serverRequiring } from "../../../src/services/updates/tests/project.js";
import { expectCleanExit, install, openScreen, POLLING, quit, serve } from "./rig.js";

const canBuild = canBuildHost(programs);
const hasScreen = programs.xvfb !== undefined && programs.xdotool !== undefined;
const [ERROR_COLOR, STATUS_COLOR] = ["4a1218", "6b4a12"];

let program: string;

beforeAll(async () => {
  const settings = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS=-fsanitize=address -Wall -Wextra"];
  if (canBuild) program = await buildHost("native-asan", settings);
}, 900_000);

const headless = (...flags: string[]): Running => start(program, [...flags, "--headless"]);

async function printedBy(host: Running, status = 0): Promise<string> {
  await expectCleanExit(host, status);
  return host.stdout;
}

/** Runs Lua over the primitives, in a copy of the host, and returns what it prints. */
function runShell(folder: string, code: string): Promise<string> {
  writeFiles(folder, {
    "shell/main.lua": `local primitives, folder = ... ${code} return { Pump = function() return 0 end }`,
  });
  cpSync(program, join(folder, "host"));
  return printedBy(start(join(folder, "host"), []));
}

describe.skipIf(!canBuild)("the native host, under AddressSanitizer", () => {
  it("predicts its hero", async () => {
    const { game, flags, relay } = await install(LUA_GAME);
    const server = await serve("dev", game, "--inspector-port", "0");
    relay.leadTo(server.tcpUrl);
    // A busy machine can stall the host for longer than the server waits, which is a correction and no drift.
    expect(await printedBy(headless(...flags))).toMatch(
      new RegExp(LUA_GAME_PRINTS.replace("again 0", "again \\d+")),
    );
    expect(server.stderr).not.toMatch(/differs|not stepped/);
  });

  it("keeps an account from run to run, links it to a name, and signs out", async () => {
    const { game, flags, relay } = await install({
      "tidewire.json": '{ "accounts": true }',
      "server/main.lua": "",
      "client/main.lua": `function OnJoin()
        local name = Client:GetAccount().Name
        print(Client.UID, name)
        if name then return Client:SignOut(nil, function(code) print(code, Client:GetAccount()) os.exit(0) end) end
        Client:LinkAccount({ Name = "Zoë", Password = "zoë's secret" }, function(code, reason) print(code, reason) os.exit(0) end)
      end`,
    });
    relay.leadTo((await serve("serve", game)).tcpUrl);
    const [uid, ...rest] = (await printedBy(headless(...flags))).split(/\s/);
    expect([uid, ...rest]).toEqual([expect.stringMatching(/^\d{9}$/), "nil", "0", "nil", ""]);
    expect(await printedBy(headless(...flags))).toBe(`${uid}\tZoë\n0\tnil\n`);
    expect(await printedBy(headless(...flags))).toMatch(
      new RegExp(`^(?!${uid})\\d{9}\tnil\n\\S+\tthat name is taken`),
    );
  });

  it("keeps its connection and its clock when it changes rooms", async () => {
    const { game, flags, relay } = await install({
      "server/main.lua": ECHO,
      "client/main.lua": `function OnClockReady()
        if Client.Room == "attic" then return end
        Client:Join({ Room = "attic" })
        local code, reply = Client.Network:Request(MessageEnum.E_ASK, { n = 5 })
        print(Client.Room, code, reply.n, Clock:IsReady())
        os.exit(0)
      end`,
    });
    relay.leadTo((await serve("serve", game)).tcpUrl);
    expect([await printedBy(headless(...flags)), relay.connections()]).toEqual(["attic\t0\t5\ttrue\n", 1]);
  });

  it("gives scripts what a bot's get", async () => {
    const { game, flags, relay } = await install({
      "server/main.lua": `${ECHO}
        function OnPlayerJoin(uid)
          DS.World:Spawn({ Kind = "hero", Owner = uid, Position = Vector(1, 2, 3), StateType = "Note", State = { n = 7 } })
          DS.Network:SendMessage(uid, MessageEnum.E_NEWS, { blob = ("x"):rep(1000000) })
        end`,
      "assets/größe.bin": "a\0b",
      "shared/tools/init.lua": "\uFEFFreturn {\r\n  name = 'tools'\r\n}\r\n",
      "client/main.lua": `#!/usr/bin/env lua
        local news
        Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, message) news = #message.blob end)
        function OnStart()
          Client:Join({ Room = "attic" }, function(joined)
            local code, reply = Client.Network:Request(MessageEnum.E_ASK, { blob = ("y"):rep(250000), big = -1 })
            repeat Wait(0.05) until Clock:IsReady() and Client.World:GetEntities()[1]
            local hero = Client.World:GetEntities("hero")[1]
            print(joined, Client.Room, code, #reply.blob, reply.big, news, hero.Position, hero.State.n, hero.Owner == Client.UID)
            print(hero:GetPose())
            print(require("tools").name, #Assets.Read("größe.bin"), Assets.Read("../tidewire.json"))
            print(math.abs(Clock:Now() / 1000 - os.time()) < 30, Client.Headless, NetError.E_TIMEOUT, io.open("a"))
            print(pcall(require, "Tools"))
            Client:Leave()
            repeat Wait(0) until not Client.World:Find(hero.Id)
            print(hero:GetPose())
            print(pcall(hero.GetPose))
            os.exit(3)
            print("after the exit")
          end)
        end`,
    });
    const server = await serve("serve", game);
    relay.leadTo(server.tcpUrl);
    const bot = tidewire("bot", game, "--url", server.url);
    expect([await bot.exited, bot.stdout]).toEqual([
      3,
      expect.stringMatching(/^0\tattic\t0\t250000\t-1\t1000000\t/),
    ]);
    expect(bot.stdout.match(/^1\.0\t2\.0\t3\.0\t0\.0$/gm)).toHaveLength(2);
    expect(bot.stdout).toContain("call it with a colon");
    expect(await printedBy(headless(...flags), 3)).toBe(bot.stdout);
  });

  it("reloads scripts and the protocol under `dev`, and only with --dev", async () => {
    const main = (word: string) => `function OnJoin() print("joined") end
      function OnReload() print("${word}", MessageEnum.E_EXTRA, Assets.Read("art.bin")) end`;
    const { game, flags, relay } = await install({
      "client/main.lua": main("old"),
      "assets/art.bin": "grey",
    });
    relay.leadTo((await serve("dev", game)).tcpUrl);
    const [developer, player] = [headless(...flags, "--dev", game), headless(...flags)];
    await Promise.all([developer.waitFor(/joined/), player.waitFor(/joined/)]);
    writeFiles(game, { "client/main.lua": "error('oops')" });
    await developer.waitFor(/The edit was not taken: .*oops/);
    const proto = PROTO.replace("Note news = 3;", "$& Note extra = 4;");
    writeFiles(game, { "assets/art.bin": "red", "proto/game.proto": proto, "client/main.lua": main("new") });
    await developer.waitFor(/new\t4\tred/);
    writeFiles(game, { "assets/art.bin": "blue" });
    await developer.waitFor(/new\t4\tblue/);
    const latecomer = headless(...flags, "--dev", game);
    await latecomer.waitFor(/new\t4\tblue/);
    await Promise.all([quit(developer), quit(player), quit(latecomer)]);
    expect(player.stdout).toBe("joined\n");
  });

  it("reads its package's design table, and takes an edit of it", async () => {
    const { game, flags, relay } = await install({ ...TABLES_GAME, "client/main.lua": TABLES_CLIENT });
    relay.leadTo((await serve("dev", game)).tcpUrl);
    const host = headless(...flags, "--dev", game);
    await host.waitFor(new RegExp(shownAt(100)));
    writeFiles(game, { "design/items.csv": itemsCsv(120) });
    expect(await printedBy(host)).toContain(shownAt(120));
  });

  it("exchanges errors with `dev`", async () => {
    const { game, flags, relay } = await install({
      "server/main.lua": 'DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() error("theirs") end)',
      "client/main.lua":
        'function OnJoin() Client.Network:SendMessage(MessageEnum.E_ASK, {}) error("mine") end',
    });
    const server = await serve("dev", game);
    relay.leadTo(server.tcpUrl);
    const host = headless(...flags, "--dev", game);
    await host.waitFor(/On the server: server\/main\.lua:1: theirs/);
    await server.waitFor(/The client of player \d+ reports: client\/main\.lua:1: mine/);
    await quit(host);
    expect(server.stderr).not.toContain("reports: On the server");
  });

  it("reports the error of a game that fails before it can join, with its release", async () => {
    const { game, flags, relay } = await install({
      "server/main.lua": "",
      "client/main.lua": 'error("early")',
    });
    const server = await serve("serve", game, "--log-format", "json");
    relay.leadTo(server.tcpUrl);
    await expectCleanExit(headless(...flags), 1);
    const [line] = await server.waitFor(
      /.*A client that has not joined reports: client\/main\.lua:1: early.*/,
    );
    expect(JSON.parse(line)).toMatchObject({ release: expect.any(Number) });
  });

  it("gives its entities' states the fields of an edited protocol", async () => {
    const { game, flags, relay } = await install({
      "server/main.lua": `function OnStart()
        DS.World:Spawn({ Kind = "hero", StateType = "Note", State = { n = 7 } })
      end`,
      "client/main.lua": `function OnEntityAdded(hero) print(hero.State.n, hero.State.mana) end
        OnEntityChanged = OnEntityAdded`,
    });
    relay.leadTo((await serve("dev", game)).tcpUrl);
    const host = headless(...flags, "--dev", game);
    await host.waitFor(/7\tnil/);
    writeFiles(game, { "proto/game.proto": PROTO.replace("uint64 big = 4;", "$& int32 mana = 5;") });
    await host.waitFor(/7\t0/);
    await quit(host);
    expect(host.stdout).toBe("7\tnil\n7\t0\n");
  });

  it("takes a release by a delta, resumes a cut download, rolls a bad one back, and sweeps", async () => {
    const main = (word: string) => `-- ${noise(20_000, 1).toString("hex")}
      function OnStart() print("${word}", #Assets.Read("art.bin"), Assets.Read("kept.txt")) Client:Leave() end`;
    const files = { "client/main.lua": main("packaged"), "assets/art.bin": "a", "assets/kept.txt": "kept" };
    const { flags, release, web, data } = await install(files);
    await release({});
    await release({ "client/main.lua": main("released"), "assets/art.bin": noise(600_000, 2) });
    let [sent, isCut] = [0, false];
    web.intercept = (response, bytes) => {
      if (bytes.length < 100_000) sent += bytes.length;
      if (bytes.length < 100_000 || isCut) return false;
      response.write(bytes.subarray(0, 400_000), () => response.socket!.end());
      return (isCut = true);
    };
    expect(await printedBy(headless(...flags))).toBe("released\t600000\tkept\n");
    expect(sent).toBeLessThan(5000);
    expect(web.requests).toContainEqual(expect.stringMatching(/ bytes=400000-$/));

    const store = join(data, readdirSync(data)[0], "files");
    const before = readdirSync(store);
    const bad = await release({ "client/main.lua": "function OnStart() Wait(0) error('broken') end" });
    const host = headless(...flags);
    expect(await printedBy(host)).toBe("released\t600000\tkept\n");
    expect(host.stderr).toContain(`Release ${bad} did not start, and is rolled back`);
    expect(readdirSync(store)).toEqual(before);
  });

  it("refuses a forged pointer, and lets copies that start together share a release", async () => {
    const main = (word: string) => `function OnStart() print("${word}") Client:Leave() end`;
    const { flags, release, web } = await install({ "client/main.lua": main("packaged") });
    await release({ "client/main.lua": main("released") });
    web.intercept = (response, bytes) => !!response.end(String(bytes).replace("sequence 1", "sequence 2"));
    const host = headless(...flags);
    expect(await printedBy(host)).toBe("packaged\n");
    expect(host.stderr).toMatch(/not updated: .*sign/);
    web.intercept = () => false;
    const copies = [1, 2, 3].map(() => printedBy(headless(...flags)));
    expect(await Promise.all(copies)).toEqual(Array(3).fill("released\n"));
  });

  it("plays what it has while a release is damaged, or the disk cannot take it", async () => {
    const main = (word: string) => `function OnStart() print("${word}") Client:Leave() end`;
    const { release, web, folder, installed } = await install({ "client/main.lua": main("packaged") });
    await release({
      "client/main.lua": main("released"),
      "assets/art.bin": noise(300_000, 3).toString("hex"),
    });
    const [moved, home] = [join(folder, "我的 游戏"), join(folder, "主 目录")];
    renameSync(installed, moved);
    const play = (setUp: string, ...flags: string[]) =>
      start("env", [
        `HOME=${home}`,
        "XDG_DATA_HOME=",
        "sh",
        "-c",
        `${setUp}; exec "$0" "$@"`,
        program,
        moved,
        "--headless",
        ...flags,
      ]);
    async function expectRefusal(host: Running, reason: RegExp): Promise<void> {
      expect([await printedBy(host), host.stderr]).toEqual(["packaged\n", expect.stringMatching(reason)]);
    }

    await expectRefusal(play(":", "--data", join(moved, "client/main.lua")), /cannot be stored/);
    web.intercept = (response, bytes) => bytes.length > 100_000 && !!response.end(bytes.fill(7, 5000, 6000));
    await expectRefusal(play(":"), /not the one that the release names/);
    web.intercept = () => false;
    await expectRefusal(play("trap '' XFSZ; ulimit -f 100"), /cannot be stored \(File too large\)/);
    expect(await printedBy(play(":"))).toBe("released\n");
    const stored = readdirSync(join(home, ".local/share/tidewire"), { recursive: true }).join("\n");
    expect(stored).toContain("state.txt");
    expect(stored).not.toContain("draft");
  });

  it("says why a download's redirect led nowhere, and stops an answer that unpacks without end", async () => {
    const zeros = gzipSync(Buffer.alloc(200_000_000), { level: 9 });
    const cdn = createHttpServer(({ url }, response) =>
      url!.startsWith("/loop/")
        ? response.writeHead(302, { Location: url }).end()
        : response.writeHead(200, { "Content-Encoding": "gzip" }).end(zeros),
    ).listen(0, "127.0.0.1");
    onTestFinished(() => void cdn.close());
    await once(cdn, "listening");
    const endings = await runShell(
      tempFolder(),
      `for _, path in ipairs({ "loop/", "zeros" }) do
        local stream, size = primitives.Download("http://127.0.0.1:${(cdn.address() as AddressInfo).port}/" .. path, 0), 0
        repeat size = math.max(size, #stream:Receive()) until stream:Ending()
        print(stream:Status(), size < 70e6, stream:Ending())
      end`,
    );
    expect(endings).toMatch(/^0\ttrue\t.*redirects.*\n200\ttrue\t/);
  });

  it("hashes, unpacks and writes in the background, for as long as it takes", async () => {
    const bytes = noise(200_000, 4);
    const folder = tempFolder({ packed: gzipSync(bytes) });
    const printed = await runShell(
      folder,
      `local function await(stream)
        local all = ""
        repeat all = all .. stream:Receive() until stream:Ending()
        return all, stream:Ending()
      end
      local packed = primitives.ReadFile(folder .. "/packed")
      local bytes = await(primitives.Gunzip(packed, 200000))
      print(await(primitives.Digest(bytes)))
      for _, case in ipairs({ { packed, 199999 }, { packed, 200001 }, { packed:sub(1, -2), 200000 }, { "", 0 } }) do
        local made, problem = await(primitives.Gunzip(case[1], case[2]))
        assert(made == "" and problem ~= "")
      end
      print(await(primitives.WriteFile(folder .. "/packed/under", "")))
      for index = 1, 8 do primitives.WriteFile(folder .. "/out/" .. index, bytes) end
      primitives.Digest(bytes):Close()`,
    );
    expect(printed).toBe(`${createHash("sha256").update(bytes).digest("hex")}\t\n\tNot a directory\n`);
    const written = readdirSync(join(folder, "out")).map((name) => readFileSync(join(folder, "out", name)));
    expect(written.map((file) => file.equals(bytes))).toEqual(Array(8).fill(true));
  });

  it("shows an error in a finalizer", async () => {
    const { flags } = await install({
      "tidewire.json": '{ "autoJoin": false }',
      "client/main.lua": `setmetatable({}, { __gc = function() error("broken") end })
        function OnStart() collectgarbage() os.exit(0) end`,
    });
    const host = headless(...flags);
    await expectCleanExit(host, 0);
    expect(host.stderr).toContain("error in __gc (client/main.lua:1: broken)");
  });

  it("lists an error once, however often it comes", async () => {
    const { folder } = await install({
      "tidewire.json": '{ "autoJoin": false }',
      "client/main.lua": 'function Update() error("again") end',
    });
    const printed = await runShell(
      folder,
      `local now, last, hasty = 0, "", {}
      for name, primitive in pairs(primitives) do hasty[name] = primitive end
      function hasty.Now() return primitives.Now() + now end
      local options = { Package = folder .. "/package", Data = folder .. "/data", Log = function(_, text) last = text end }
      local client = dofile(folder .. "/package/tidewire/client.lua")(hasty, options)
      repeat
        client.Pump()
        client.Update()
        now = now + (client.HasStarted and 100 or 0)
      until last:find("more like it")
      print(#client.Notices.Errors)`,
    );
    expect(printed).toBe("1\n");
  });

  it("starts afresh on the release that a server demands", async () => {
    const main = (word: string) => `print("${word}") function OnJoin() os.exit(0) end`;
    const { flags, release, relay } = await install({ "client/main.lua": main("packaged") });
    const order = await release({ "client/main.lua": main("released") }, "--rollout", "0");
    relay.leadTo((await serve("serve", serverRequiring(order))).tcpUrl);
    expect(await printedBy(headless(...flags))).toBe("packaged\nreleased\n");
  });

  it("tells the server why a release was rolled back, whatever bytes the error has", async () => {
    const { flags, release, relay } = await install({
      "client/main.lua": "function OnJoin() Wait(0.05) os.exit(0) end",
    });
    const order = await release({ "client/main.lua": 'error("broken \\255")' });
    const server = await serve("serve", serverRequiring(0));
    relay.leadTo(server.tcpUrl);
    expect(await headless(...flags).exited).toBe(0);
    await server.waitFor(
      new RegExp(`reports: release ${order} was rolled back: client/main.lua:1: broken \\?`),
    );
  });

  it("does not play without a required release, and fetches a damaged asset again in place of rolling back", async () => {
    const { flags, release, web, data } = await install({ "client/main.lua": 'print("packaged")' });
    const main = 'function OnStart() print(assert(Assets.Read("word.txt"))) Client:Leave() end';
    await release({ "client/main.lua": main, "assets/word.txt": "released" }, "--required");
    web.intercept = (response, _, path) => path.includes("/objects/") && !!response.destroy();
    const host = headless(...flags);
    expect([await printedBy(host, 1), host.stderr]).toEqual(["", expect.stringContaining("needs an update")]);
    web.intercept = () => false;
    expect(await printedBy(headless(...flags))).toBe("released\n");

    const hash = createHash("sha256").update("released").digest("hex");
    writeFiles(join(data, readdirSync(data)[0]), { [`files/${hash}`]: "damaged" });
    const repaired = headless(...flags);
    expect(await printedBy(repaired)).toBe("released\n");
    expect(repaired.stderr).toContain("the asset word.txt could not be read: its file is damaged");
  });

  it("follows a redirect", async () => {
    const { game, flags, relay } = await install({ "client/main.lua": "function OnJoin() os.exit(0) end" });
    const { tcpUrl } = await serve("serve", game);
    const redirect = new FrameWriter(byteTools).redirect(tcpUrl, "");
    const door = createServer((socket) => socket.once("data", () => socket.end(redirect))).listen(
      0,
      "127.0.0.1",
    );
    onTestFinished(() => void door.close());
    await once(door, "listening");
    relay.leadTo(`tcp://127.0.0.1:${(door.address() as AddressInfo).port}`);
    await expectCleanExit(headless(...flags));
  });

  it.skipIf(!programs.redis)("follows its room to another process, under the same UID", async () => {
    const { game, flags, relay } = await install({
      "client/main.lua": `function OnJoin() print("joined", Client.UID) end
        function OnDisconnect(reason) print(reason) end`,
    });
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    async function startProcess() {
      const tcp = await freePort();
      const addresses = `ws://127.0.0.1:${await freePort()},tcp://127.0.0.1:${tcp}`;
      return serve("serve", game, "--redis", redis.url, "--tcp-port", `${tcp}`, "--public-url", addresses);
    }
    const [first, second] = [await startProcess(), await startProcess()];
    relay.leadTo(first.tcpUrl);
    const host = headless(...flags);
    const [joined] = await host.waitFor(/joined.*\n/);
    relay.leadTo(second.tcpUrl);
    first.child.kill("SIGINT");
    await expect.poll(() => host.stdout, POLLING).toBe(`${joined}moving\n${joined}`);
    await quit(host);
  });

  it.skipIf(!programs.openssl)("joins over TLS, if it trusts the certificate", async () => {
    const { game, flags, folder } = await install({ "client/main.lua": "function OnJoin() os.exit(0) end" });
    const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
    const request = "req -x509 -newkey ed25519 -nodes -subj /CN=host -addext subjectAltName=IP:127.0.0.1";
    execFileSync(programs.openssl!, [...request.split(" "), "-out", cert, "-keyout", key], {
      stdio: "ignore",
    });
    const { tcpUrl } = await serve("serve", game, "--tls-cert", cert, "--tls-key", key);
    await expectCleanExit(headless(...flags, "--server", tcpUrl, "--ca", cert));
    const wary = headless(...flags, "--server", tcpUrl);
    await wary.waitFor(/Could not join: could not connect to tls:.*certificate/);
    await quit(wary);
  });

  it("says what is wrong with its flags, its package or an address", async () => {
    const { game, flags, installed } = await install({ "client/main.lua": "" });
    const webSocket = headless(...flags, "--server", "ws://127.0.0.1:1");
    expect([await webSocket.exited, webSocket.stderr]).toEqual([2, expect.stringContaining("no WebSockets")]);
    const lost = headless(...flags, "--server", "http://127.0.0.1:1");
    await lost.waitFor(/is of no use: it must be tcp:/);
    await quit(lost);
    writeFiles(installed, { [PROTOCOL_PATH]: "{" });
    const damaged = headless(...flags);
    await expectCleanExit(damaged, 1);
    expect(damaged.stderr).toMatch(/^error: The game's own files in .* are missing or damaged/m);
    rmSync(join(installed, "tidewire/manifest.txt"));
    for (const [running, status, text] of [
      [headless("--sever", "a"), 2, "--sever is not understood"],
      [headless(...flags, "--dev", join(game, "typo")), 2, "--dev cannot be used"],
      [headless(...flags, "--ca", join(game, "typo.pem")), 2, "--ca cannot be used"],
      [headless(game), 2, "tidewire build --target native"],
      [start("env", ["-u", "DISPLAY", program]), 2, "There is no display"],
      [headless(...flags), 1, "tidewire/manifest.txt is missing"],
      [tidewire("build", game, "--target", "native", "--out", tempFolder()), 1, "needs --server-url tcp://"],
    ] as const)
      expect([await running.exited, running.stderr]).toEqual([status, expect.stringContaining(text)]);
  });

  it("runs the guide's host, on the guide's primitives alone", async () => {
    const guide = readFileSync(join(ROOT, "docs/embedding.md"), "utf8");
    const names = [...guide.split("## The primitives")[1].matchAll(/^\| `(\w+)\(/gm)].map(([, name]) => name);
    const { game, folder, relay } = await install({
      "client/main.lua": "function OnJoin() Quit() end function OnStop(reason) print(reason) end",
    });
    writeFiles(folder, {
      "shell/guide.lua": /```lua\n(.*?)```/s.exec(guide)![1],
      "shell/main.lua": `local all, folder, carried = ...
        return loadfile(folder .. "/shell/guide.lua")({ ${names.map((name) => `${name} = all.${name}`).join(", ")} }, folder, carried)`,
    });
    cpSync(program, join(folder, "host"));
    relay.leadTo((await serve("serve", game)).tcpUrl);
    expect(await printedBy(start(join(folder, "host"), []))).toBe("the player has quit\n");
  });

  describe.skipIf(!hasScreen)("in a window", () => {
    it("shows an error and a server that is down or goes away, and carries on", async () => {
      const { game, flags, relay } = await install({
        "client/main.lua": `local function slip() error("no such key") end
          function OnInput(event) if event.type == engine.sf.Event.TextEntered and event.text.unicode == 120 then slip() end end
          function OnJoin() print("joined") end
          function Update() Window:clear(engine.sf.Color(0, 128, 0)) end`,
      });
      const screen = await openScreen();
      const host = await screen.launch(program, flags);
      const expectFoot = (color: string) => expect.poll(() => screen.colorAt(1270, 795), POLLING).toBe(color);
      for (const joins of ["joined\n", "joined\njoined\n"]) {
        await expectFoot(STATUS_COLOR);
        const server = await serve("serve", game);
        relay.leadTo(server.tcpUrl);
        await expect.poll(() => host.stdout, POLLING).toBe(joins);
        await expectFoot("008000");
        screen.xdotool("key", "x");
        await expectFoot(ERROR_COLOR);
        screen.xdotool("key", "Escape");
        await expectFoot("008000");
        server.child.kill("SIGTERM");
        await server.exited;
      }
      expect(host.stderr).toMatch(/main\.lua:1: no such key\nstack traceback:\n.*slip.*\n.*main\.lua:2/);
      await quit(host);
    });

    it("shows the newest error after one that is huge and no UTF-8", async () => {
      const { flags } = await install({
        "tidewire.json": '{ "autoJoin": false }',
        "client/main.lua": `function OnStart()
          Timer.After(0, function() error(("\\x80é\\xff"):rep(20000) .. ("\\n."):rep(100)) end)
          Timer.After(0, function() error(("█"):rep(100), 0) end)
        end`,
      });
      const screen = await openScreen();
      const host = await screen.launch(program, flags);
      const column = () => Array.from({ length: 100 }, (_, up) => screen.colorAt(900, 799 - up)).join();
      await expect.poll(column, POLLING).toMatch(new RegExp(`^${ERROR_COLOR}.*(ffffff,){12}`));
      await quit(host);
    });

    it("wraps Heist's chat at spaces, and inside a word that is too wide", async () => {
      const { flags } = await install({
        "client/native/canvas.lua": readFileSync(join(ROOT, "examples/heist/client/native/canvas.lua")),
        "client/native/textures.lua": "return {}",
        "client/main.lua": `function OnStart()
          local canvas, style = require("native.canvas"):New(Window), { size = 14 }
          local width = canvas:Measure("éééé", style) + 1
          print(table.concat(canvas:Wrap("é é éé éééééé é", style, width), "|"))
        end`,
      });
      const host = await (await openScreen()).launch(program, flags);
      await expect.poll(() => host.stdout, POLLING).toBe("é é|éé|éééé|éé é\n");
      await quit(host);
    });

    it("says why a required release has not come, and plays when it has", async () => {
      const { flags, release, web } = await install({ "client/main.lua": 'print("packaged")' });
      await release({ "client/main.lua": 'print("released")', "assets/a.bin": noise(2000, 1) }, "--required");
      web.intercept = (response, bytes) => bytes.length === 2000 && !!response.destroy();
      const screen = await openScreen();
      const host = await screen.launch(program, flags);
      await host.waitFor(/needs an update/);
      await expect.poll(() => screen.colorAt(1270, 795), POLLING).toBe(STATUS_COLOR);
      web.intercept = () => false;
      await host.waitFor(/released/);
      expect(host.stdout).toBe("released\n");
      await quit(host);
    });

    it("keeps its window through a rollback, and when the package itself does not start", async () => {
      const { flags, release } = await install({ "client/main.lua": "error('in the package')" });
      await release({ "client/main.lua": "error('in the release')" });
      const screen = await openScreen();
      const host = await screen.launch(program, flags);
      const window = screen.findWindow();
      await host.waitFor(/in the release.*rolled back.*in the package/s);
      await expect.poll(() => screen.colorAt(1270, 795), POLLING).toBe(ERROR_COLOR);
      expect([screen.findWindow(), host.stderr.includes("shell/")]).toEqual([window, false]);
      await quit(host);
    });
  });

  describe.skipIf(!hasScreen || !programs.chromium)(
    "with Heist, beside Chromium",
    { timeout: 300_000 },
    () => {
      const openTab = useBrowser(["--use-gl=angle", "--use-angle=swiftshader"]);
      const GEM_IN_THE_PAGE = { x: 165, y: 217, X: -11.5, Z: 0 };
      const GEM_IN_THE_WINDOW = ["449", "629"];
      const PROBE = `if Window then
      Timer.Every(0.2, function()
        local seen = { UID = Client.UID, Release = Client.Release, Textures = {} }
        for _, thief in ipairs(Client.World:GetEntities("thief")) do
          seen[thief.Owner == Client.UID and "Own" or "Other"] = { Name = thief.State.name, X = thief.Position.X, Z = thief.Position.Z }
        end
        for name in pairs(require("native.textures").loaded) do table.insert(seen.Textures, name) end
        print(Json.Encode(seen))
      end)
    end`;

      it("sees the page move and is seen, outlasts a cut link, and takes a new message and rule", async () => {
        const heist = loadGame(join(ROOT, "examples/heist"), () => undefined).files;
        const text = (path: string) => Buffer.from(heist.get(path)!).toString();
        const { game, flags, relay, release, web } = await install({
          ...Object.fromEntries(heist),
          "client/main.lua": text("client/main.lua") + PROBE,
          // This guard would catch both players.
          "server/map.lua": text("server/map.lua").replace(/\{ Vector\(0, 0, 3\.8\).*/, ""),
        });
        mkdirSync(join(game, "node_modules"));
        symlinkSync(join(ROOT, "node_modules/three"), join(game, "node_modules/three"));
        const [server, pageRelay, screen] = await Promise.all([
          serve("serve", game),
          openRelay(),
          openScreen(),
        ]);
        const mend = () => (relay.leadTo(server.tcpUrl), pageRelay.leadTo(server.url));
        mend();
        let host = await screen.launch(program, flags);
        const { page } = await openTab(`ws://${pageRelay.address}`, {
          viewport: { width: 960, height: 600 },
          deviceScaleFactor: 0.5,
        });
        const seen = () => JSON.parse(host.stdout.split("\n").at(-2) ?? "{}");
        const say = (words: string) => screen.xdotool("type", `\r${words}\r`);
        const label = page.locator(".label:not(.you)[style*=translate]");
        const before = (await label.boundingBox({ timeout: POLLING.timeout }))!;
        await expect.poll(() => seen().Other, POLLING).toBeDefined();
        const { UID, Own } = seen();

        await page.mouse.click(GEM_IN_THE_PAGE.x, GEM_IN_THE_PAGE.y);
        const metresFromGem = () =>
          Math.hypot(seen().Other.X - GEM_IN_THE_PAGE.X, seen().Other.Z - GEM_IN_THE_PAGE.Z);
        await expect.poll(metresFromGem, POLLING).toBeLessThan(0.5);
        screen.xdotool("mousemove", ...GEM_IN_THE_WINDOW, "click", "1");
        await expect.poll(async () => (await label.boundingBox())!.x - before.x, POLLING).toBeGreaterThan(80);
        await expectText(page, ".label:not(.you)", `${Own.Name}1`);

        relay.cut();
        pageRelay.cut();
        await host.waitFor(/Reconnecting/);
        say("still here");
        mend();
        await expectText(page, "#chat", `${Own.Name} still here`);
        expect(seen().UID).toBe(UID);

        const order = await release({
          "proto/game.proto": `${text("proto/game.proto").replace("Watch watch = 3;", "$& Bribe bribe = 4;")}
          message Bribe { uint32 gems = 1; }`,
          "shared/rules.lua": text("shared/rules.lua").replace("REACH =", "BRIBE = 40, $&"),
          "client/game.lua": text("client/game.lua").replace(
            "function Game:Say(text, undo)",
            '$& if text == "bribe" then return self:Ask(MessageEnum.E_BRIBE, { gems = Rules.BRIBE }) end',
          ),
          "server/main.lua": `${text("server/main.lua")}
          DS.Network:RegisterMessage(MessageEnum.E_BRIBE, Game, function(self, uid, bribe, reply)
            self.thieves[uid].body.State.score = bribe.gems + 2
            reply(0)
          end)`,
        });
        server.child.kill("SIGHUP");
        await server.waitFor(/Reloaded/);
        screen.xdotool("key", "u");
        await expect.poll(() => seen().Release, POLLING).toBe(order);
        say("bribe");
        await expectText(page, "#scores", `${Own.Name}42`);
        expect(seen()).toMatchObject({ UID, Textures: expect.arrayContaining(["thief", "guard", "gem"]) });

        server.child.kill("SIGTERM");
        await expect.poll(() => seen().Textures.toSorted(), POLLING).toEqual(["coin", "glow", "ring"]);
        await quit(host);
        expect(host.stderr).not.toMatch(/^error|were not taken/m);

        web.intercept = (response) => !!response.destroy();
        host = await screen.launch(program, flags);
        await expect.poll(() => seen().Release, POLLING).toBe(order);
        await quit(host);
      });
    },
  );
});
