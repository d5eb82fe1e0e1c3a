import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { SignJWT } from "jose";
import { expect, it, vi } from "vitest";
import { NetError } from "../../src/core/rpc/net-error.js";
import { blocks, page, SHOP } from "../support/manual.js";
import {
  ROOT,
  serveGame,
  start,
  STRICT_TSCONFIG,
  tempFolder,
  tidewire,
  writeFiles,
} from "../support/games.js";

it("runs the Lua of the messaging page", async () => {
  const [server, client] = blocks("docs/messaging.md", "lua");
  const game = tempFolder({ ...SHOP, "server/main.lua": server, "client/main.lua": client });
  const bot = tidewire("bot", game, "--url", (await serveGame(game)).url);
  await bot.waitFor(/left.*\n/);
  expect([bot.stdout, bot.stderr]).toEqual(["bought\t0\t10\nleft\t1\n", ""]);
});

it("type-checks and runs the code of the TypeScript page", async () => {
  const [server, client] = blocks("docs/typescript.md", "ts");
  const game = tempFolder({
    ...SHOP,
    "package.json": '{ "type": "module" }',
    "tsconfig.json": STRICT_TSCONFIG,
    "server.ts": server,
    "client.ts": client,
    "wrong.ts": `${client.replace("await client.close();", "")}
      // @ts-expect-error
      client.send("E_BUY_REQ", { cuont: 1 });
      // @ts-expect-error
      (await client.request("E_BUY_REQ", {}, { reply: "E_BUY_RSP" })).left;
      import { serve } from "tidewire/server";
      // @ts-expect-error
      serve<Protocol>({ room: (room) => void room.handle("E_BUY_REQ", () => ({ left: 1 }), { reply: "E_BUY_RSP" }) });`,
  });
  mkdirSync(join(game, "node_modules"));
  symlinkSync(ROOT, join(game, "node_modules/tidewire"), "junction");
  await tidewire("gen", game).exited;
  const tsc = start(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc")], game);
  expect([await tsc.exited, tsc.stdout]).toEqual([0, ""]);

  const strip = (code: string) => transformSync(code, { loader: "ts" }).code;
  writeFiles(game, { "server.js": strip(`${server}\nconsole.log(server.url);`), "client.js": strip(client) });
  const [url] = await start(process.execPath, ["server.js"], game).waitFor(/ws:\S+/);
  const player = start(process.execPath, ["client.js", url], game);
  expect([await player.exited, player.stdout]).toEqual([0, "left 3\nleft 1\nbought 10\n"]);
});

it("never has a reader fetch the name tidewire from the registry, where it is not ours", () => {
  const names = [
    "README.md",
    "template/README.md",
    ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`),
  ];
  const fetches = /\b(npx|npm (exec|i|install))( -\S+)* tidewire\b/;
  expect(names.filter((name) => name.endsWith(".md") && fetches.test(page(name)))).toEqual([]);
});

it("lists every error code", () => {
  const cells = (name: string) =>
    new Map(
      [...page(name).matchAll(/^\| `([\w.]+)` +\| `?([^|`]*?)`? *\|/gm)].map(([, key, value]) => [
        key,
        value,
      ]),
    );
  const codes = cells("docs/messaging.md");
  for (const [name, code] of Object.entries(NetError))
    expect([name, codes.get(name)]).toEqual([name, String(code)]);
});

it("signs clients in with the JWT host of the network page", async () => {
  const secret = "s".repeat(32);
  const game = tempFolder({
    ...SHOP,
    "server/host.ts": blocks("docs/network.md", "ts")[0],
    "server/main.lua": "function OnPlayerJoin(uid) print(uid, DS:GetPlayer(uid).Account.name) end",
    "client/main.lua": "function OnJoin() os.exit(Client.UID) end",
  });
  mkdirSync(join(game, "node_modules"));
  symlinkSync(join(ROOT, "node_modules/jose"), join(game, "node_modules/jose"), "junction");
  vi.stubEnv("JWT_SECRET", secret);
  const server = await serveGame(game);
  const statuses = [secret, "t".repeat(32)].map(async (key) => {
    const token = await new SignJWT({ sub: "42", name: "red fox" })
      .setProtectedHeader({ alg: "HS256" })
      .sign(Buffer.from(key));
    return tidewire("bot", game, "--url", server.url, "--token", token).exited;
  });
  expect(await Promise.all(statuses)).toEqual([42, 1]);
  expect(server.stdout).toMatch(/\n42\tred fox\n$/);
});
