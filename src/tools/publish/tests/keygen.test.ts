import { existsSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { addReleaseKey } from "../settings-file.js";
import { tempFolder } from "../../../../test/support/games.js";
import { contents, run, openProject } from "./project.js";

it("writes a key for its owner alone, never prints it, and keeps the id when adding another", async () => {
  const { game, outside, settings } = await openProject();
  const before = settings();
  const file = join(outside, "new/second.key");
  const { stdout, stderr } = await run("keygen", game, "--out", file);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(stdout + stderr + JSON.stringify(contents(game))).not.toContain(
    readFileSync(file, "utf8").split("\n")[1],
  );
  expect(settings()).toEqual({
    gameId: before.gameId,
    releaseKeys: [/[0-9a-f]{64}/.exec(stdout)![0], ...before.releaseKeys],
  });
});

it("overwrites no key, and writes none inside the game, even through a link", async () => {
  const { game, outside, key } = await openProject();
  symlinkSync(game, join(outside, "link"), "junction");
  const before = [contents(game), readFileSync(key)];
  expect((await run("keygen", game, "--out", key)).stderr).toContain("never overwritten");
  for (const place of [join(game, "..key"), join(game, "server/keys/a"), join(outside, "link/a.key")])
    expect((await run("keygen", game, "--out", place)).stderr).toContain("inside the game");
  expect([contents(game), readFileSync(key)]).toEqual(before);
});

it("writes no key for settings that it cannot read", async () => {
  const key = join(tempFolder(), "key");
  const { stderr } = await run("keygen", tempFolder({ "tidewire.json": "{ tickRate" }), "--out", key);
  expect([stderr, existsSync(key)]).toEqual([expect.stringContaining("tidewire.json:1"), false]);
});

it.each([
  ["// none", '// none\n{\n  "gameId": "id",\n  "releaseKeys": ["KEY"]\n}\n'],
  ['{ "tickRate":5 }', '{ "gameId": "id", "releaseKeys": ["KEY"], "tickRate":5 }'],
  [
    '\uFEFF{ // 每秒\r\n\t// a\r\n\t"limits": {"depth": 5}, // b\r\n}',
    '\uFEFF{ // 每秒\r\n\t"gameId": "id",\r\n\t"releaseKeys": ["KEY"],\r\n\t// a\r\n\t"limits": {"depth": 5}, // b\r\n}',
  ],
  [
    '{"gameId":"old","releaseKeys":[\n    "OLD" // Ann\n]}',
    '{"gameId":"old","releaseKeys":[\n    "KEY",\n    "OLD" // Ann\n]}',
  ],
])("keeps the comments and the layout of %j", (before, after) => {
  const expand = (text: string) => text.replace("KEY", "a".repeat(64)).replace("OLD", "b".repeat(64));
  const game = tempFolder({ "tidewire.json": expand(before) });
  addReleaseKey(game, expand("KEY"), "id");
  expect(readFileSync(join(game, "tidewire.json"), "utf8")).toBe(expand(after));
});
