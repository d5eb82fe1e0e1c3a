import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { checkSyntax } from "../../src/game/edits.js";
import { createGame, loadGame } from "../../src/game/game.js";
import { readPem } from "../../src/tools/publish/pem.js";
import { type Files, tempFolder, tidewire, toBytes, writeFiles } from "../support/games.js";

const GAME: Record<string, string> = {
  "tidewire.json": '{\n  // 关卡\n  "world": { "level": "assets/关卡 #1 100%.OBJ" }\n}\n',
  "assets/关卡 #1 100%.OBJ": "# a floor\nv -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\n",
  "proto/消息 #1 100%.PROTO": 'syntax = "proto3";\n// 一个数\nmessage Note { int32 n = 1; }\n',
  "shared/MessageEnum.LUA": "-- ids\nMessageEnum = {\n  E_NOTE = 1,\n}\n",
  "shared/MessageName.lua": '-- types\nMessageName = {\n  [MessageEnum.E_NOTE] = "Note",\n}\n',
  "shared/规则 #1 100%.Lua": "-- rules\nreturn { TEXT = [[a\nb]] }\n",
  "server/host.ts":
    'import { defineHost, fn } from "tidewire/host";\n// twice\nexport default defineHost({ expose: { Twice: fn(["integer"], "integer", (n) => (import.meta.url.includes("server") ? n * 2 : 0)) } });\n',
  "server/main.LUA":
    "-- server\nDS.Network:RegisterMessage(MessageEnum.E_NOTE, {}, function(_, _, note, reply)\n  reply(0, MessageEnum.E_NOTE, { n = Twice(note.n) })\nend)\n",
  "client/host.ts":
    'import { defineHost, fn } from "tidewire/host";\n// show\nexport default defineHost({ expose: { Show: fn([], () => undefined) } });\n',
  "client/index.html": "<!doctype html>\n<title>游戏</title>\n",
  "client/main.lua":
    '#!/usr/bin/env lua\nfunction OnJoin()\n  local _, note = Client.Network:Request(MessageEnum.E_NOTE, { n = #require("规则 #1 100%").TEXT })\n  Show()\n  print(note.n)\n  os.exit(0)\nend\n',
};

const SPELLINGS = ["tidewire.JSON", "server/host.TS", "client/Host.ts", "client/Index.HTML"];

const savedWith = (lineEnd: string, files = GAME): Files =>
  Object.fromEntries(
    Object.entries(files).map(([path, text]) => [path, `\uFEFF${text.replaceAll("\n", lineEnd)}`]),
  );

const utf16 = (text: string): Buffer => Buffer.from(`\uFEFF${text}`, "utf16le");

function load(files: Files) {
  const warnings: string[] = [];
  return { ...loadGame(tempFolder(files), (_, text) => void warnings.push(text)), warnings };
}

describe.each([
  ["CRLF", "\r\n"],
  ["CR", "\r"],
])("a game with byte-order marks and %s", (_, lineEnd) => {
  it("goes through every command, under any path", async () => {
    const base = join(tempFolder(), "copy (2) #1 100% %20");
    const [game, key] = [join(base, "game"), join(base, "钥匙.PEM")];
    const spell = (path: string) => SPELLINGS.find((other) => other.toLowerCase() === path) ?? path;
    const files = Object.entries(GAME).map(([path, text]) => [spell(path), text]);
    writeFiles(game, savedWith(lineEnd, Object.fromEntries(files)));
    async function run(...args: string[]): Promise<string> {
      const running = tidewire(...args);
      expect(await running.exited, running.stderr).toBe(0);
      return running.stdout;
    }

    await run("keygen", game, "--out", key);
    writeFiles(base, { "钥匙.PEM": `\uFEFF${readFileSync(key, "utf8").replaceAll("\n", lineEnd)}` });
    expect(readFileSync(join(game, "tidewire.JSON"), "utf8")).toContain("releaseKeys");
    await run("gen", game);
    expect(readFileSync(join(game, "generated/protocol.lua"), "utf8")).toContain("E_NOTE");
    await run("build", game, "--out", join(base, "web"));
    expect(readFileSync(join(base, "web/index.html"), "utf8")).toContain("<title>游戏");
    expect(readFileSync(join(base, "web/tidewire/host.js"), "utf8")).toContain("Show");
    await run("build", game, "--target", "lua", "--side", "client", "--out", join(base, "lua"));
    await run("release", game, "--first", "--key", key, "--out", join(base, "updates"));

    const server = tidewire("dev", game, "--port", "0");
    const [url] = await server.waitFor(/ws:\/\/\S+/);
    expect(await run("bot", game, "--url", url)).toBe("6\n");
    writeFiles(game, savedWith(lineEnd, { "shared/规则 #1 100%.Lua": 'return { TEXT = "a" }' }));
    await server.waitFor(/Reloaded shared\/规则 #1 100%\.Lua/);
    expect(await run("bot", game, "--url", url)).toBe("2\n");
  });

  it.each([
    ["tidewire.json", "{\n\n?}", "tidewire.json:3: "],
    ["proto/b.proto", 'syntax = "proto3";\n// note\nmessage B { Nope a = 1; }', "proto/b.proto:3: "],
    ["shared/MessageError.lua", "MessageError = {\n  E_A = 1,\n  E_A = 2,\n}", "shared/MessageError.lua:3: "],
  ])("has its mistake in %s found on the right line", (path, text, place) => {
    expect(() => createGame(toBytes(savedWith(lineEnd, { ...GAME, [path]: text })))).toThrow(place);
  });
});

it.each(Object.keys(GAME).filter((path) => !path.startsWith("assets/")))("names UTF-16 in %s", (path) => {
  for (const bytes of [utf16(GAME[path]), utf16(GAME[path]).swap16(), utf16(GAME[path]).subarray(2)]) {
    expect(() => load({ ...GAME, [path]: bytes })).toThrow(`${path} seems to be in UTF-16`);
  }
});

it("gives players an asset in UTF-16 as it is, unless it is a private key", () => {
  const { files, warnings } = load({
    ...GAME,
    "assets/names.txt": utf16("Ann"),
    "assets/tls.pem": utf16("-----BEGIN PRIVATE KEY-----\r\nSECRET"),
  });
  expect([files.get("assets/names.txt"), files.get("assets/tls.pem")]).toEqual([utf16("Ann"), undefined]);
  expect(warnings).toEqual([expect.stringContaining("assets/tls.pem is left out")]);
});

it("tells of a folder in another letter case", () => {
  const { "assets/关卡 #1 100%.OBJ": level, ...others } = GAME;
  expect(load({ ...others, "Assets/a.obj": level }).warnings).toEqual([
    "Assets/ is left out: letter case counts, so name it assets/",
  ]);
});

it("names a character that only looks like Lua's, and a key in UTF-16", () => {
  for (const code of ["local\u00A0a", "print（1）"]) {
    const game = createGame(toBytes({ ...GAME, "shared/a.lua": code }));
    expect(() => checkSyntax(game, ["shared/a.lua"])).toThrow("a no-break space or a full-width character");
  }
  expect(() => readPem(join(tempFolder({ key: utf16("-----BEGIN") }), "key"))).toThrow("UTF-16");
});
