import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { unpackGame } from "../../../core/js/game-pack.js";
import { readManifest, readPackageInfo } from "../../../core/update/format.js";
import { libraryFeatures } from "../library/features.js";
import { patch, sha256, valueOf } from "./reader.js";
import { contents, GAME, run, script, openProject } from "./project.js";

async function build(game: string, out: string, ...flags: string[]) {
  const { status, stderr } = await run("build", game, "--out", out, ...flags);
  expect(status, stderr).toBe(0);
  const read = (path: string) => readFileSync(join(out, path));
  const [info, manifest] = [read("tidewire/package.txt"), read("tidewire/manifest.txt")];
  for (const { path, hash } of valueOf(readManifest(manifest.toString())).files)
    expect(sha256(read(path))).toBe(hash);
  return { info: valueOf(readPackageInfo(info.toString())), manifest, read };
}

it("writes the page, the host and the game's files, with the keys and addresses", async () => {
  const { game, outside, set, settings } = await openProject({
    "client/index.html": "<p>ours</p>",
    "client/style.css": "",
    "client/host.ts": "export default {}",
  });
  const out = join(outside, "package");
  set({ hostVersion: 4, serverUrl: "wss://a.invalid", updatesUrl: "https://a.invalid/" });
  const { info, manifest, read } = await build(game, out, "--updates-url", "../updates");
  expect({ features: [], ...info }).toEqual({
    features: libraryFeatures(),
    game: settings().gameId,
    keys: settings().releaseKeys,
    order: expect.any(Number),
    hostVersion: 4,
    manifest: sha256(manifest),
    serverUrl: "wss://a.invalid",
    updatesUrl: "../updates/",
  });
  expect(
    Object.keys(contents(out))
      .filter((path) => !path.startsWith("tidewire/"))
      .toSorted(),
  ).toEqual([
    ".gitattributes",
    ".tidewire-files",
    "assets/maps/第一 level.json",
    "client/main.lua",
    "index.html",
    "shared/rules.lua",
    "style.css",
  ]);
  expect(read("index.html").toString()).toMatch(/^<p>ours<\/p>\n<meta name="tidewire-package".*page\.js/s);
  expect(unpackGame(read("tidewire/game.bin")).hasHost).toBe(true);
  expect(JSON.stringify(contents(out))).not.toContain("SECRET");
});

it("shares one order with releases, whose deltas apply to a package of the same content", async () => {
  const assets = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`assets/${at}.txt`, script(at)]));
  const { game, outside, edit, release, open } = await openProject(assets);
  await release("--first");
  edit({ "client/main.lua": `${GAME["client/main.lua"]}print(1)` });
  await release();
  const older = open().newest;
  const { info, manifest } = await build(game, join(outside, "package"));
  edit({ "shared/rules.lua": "return 2" });
  await release();
  const { pointer, newest, read } = open();
  expect([older.order < info.order, info.order < newest.order]).toEqual([true, true]);
  const delta = pointer.deltas.find(({ from }) => from === info.manifest)!;
  expect(patch(manifest, read(delta), newest.manifest.size)).toEqual(read(newest.manifest));
});

it("rewrites a file whose line ends alone have changed", async () => {
  const { game, outside, edit } = await openProject({ "assets/a.bin": "a\r\nb" });
  await build(game, join(outside, "package"));
  edit({ "assets/a.bin": "a\nb" });
  expect((await build(game, join(outside, "package"))).read("assets/a.bin").toString()).toBe("a\nb");
});

it.each([
  [{}, ["--server-url", "http://a.invalid"], "--server-url http://a.invalid: Expected"],
  [{}, ["--updates-url", "a.invalid/x"], "--updates-url a.invalid/x: Expected"],
  [{}, ["--side", "server"], "needs --target lua"],
  [{ "client/tidewire/page.js": "" }, [], "would be written over"],
  [{ "client/Assets/a.png": "" }, [], "ignores letter case"],
  [{ "client/main.lua": "end" }, [], "client/main.lua:1:"],
])("refuses %j with %j", async (files, flags, error) => {
  const { game, out } = await openProject(files);
  const { status, stderr } = await run("build", game, "--out", out, ...flags);
  expect([status, stderr, contents(out)]).toEqual([1, expect.stringContaining(error), {}]);
});
