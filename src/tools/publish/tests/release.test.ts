import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { objectPath } from "../../../core/update/format.js";
import { ReleaseFolder } from "../release-folder.js";
import { patch, sha256 } from "./reader.js";
import { contents, GAME, proto, run, script, openProject } from "./project.js";

const main = (version: number) => ({ "client/main.lua": `${GAME["client/main.lua"]}print(${version})` });

it("holds what players get, less the host, and never server/, a key or a dotfile", async () => {
  const { game, key, edit, release, open } = await openProject({
    "client/host.ts": "",
    "client/index.html": "",
    "shared/notes.md": "",
    "assets/.env": "",
    "assets/empty.bin": "",
  });
  edit({ "assets/readme.txt": readFileSync(key) });
  symlinkSync(join(game, "server"), join(game, "assets/linked"), "junction");
  await release("--first");
  expect(open().newest.files).toEqual({
    "assets/empty.bin": "",
    "assets/maps/第一 level.json": "[1]",
    "client/main.lua": GAME["client/main.lua"],
    "shared/rules.lua": GAME["shared/rules.lua"],
    "tidewire/protocol.json": expect.stringContaining("E_BUY"),
    "tidewire/settings.json": expect.stringContaining("tickRate"),
  });
});

it("has deltas from recent releases, and prints what changed and what it costs", async () => {
  const { game, out, edit, release, open } = await openProject();
  await release("--first");
  const first = open();
  edit(main(1));
  await release();
  const second = open();
  edit({ ...main(2), "assets/new.txt": "new" });
  rmSync(join(game, "shared/rules.lua"));
  const summary = await release();
  const { newest, pointer, read } = open();

  for (const old of [first, second]) {
    const source = Buffer.from(old.newest.files["client/main.lua"]);
    const wanted = main(2)["client/main.lua"];
    const delta = newest.deltas.find(({ from }) => from === sha256(source))!;
    expect(patch(source, read(delta), wanted.length)?.toString()).toBe(wanted);
  }
  expect(summary).toContain(
    "  added   assets/new.txt\n  changed client/main.lua\n  removed shared/rules.lua\n",
  );
  const manifest = pointer.deltas.find(({ from }) => from === second.newest.manifest.hash) ?? newest.manifest;
  const delta = newest.deltas.find(({ from }) => from === sha256(Buffer.from(main(1)["client/main.lua"])))!;
  const bytes = readFileSync(join(out, "pointer.txt")).length + manifest.packedSize + delta.packedSize + 3;
  const printed = bytes < 1000 ? `${bytes} bytes` : `${(bytes / 1000).toFixed(1)} KB`;
  expect(summary).toContain(`${printed} from release ${second.newest.order}`);
});

describe("refuses", () => {
  it("every script that does not compile, and names that collide", async () => {
    const { refusal } = await openProject({
      "client/broken.lua": "\nif then",
      "shared/broken.lua": "x = = 1",
      "client/marked.lua": "\uFEFF#!/bin/lua\nreturn 1",
      "assets/Hero.png": "",
      "assets/hero.png": "",
      "assets/Maps/b.json": "",
      "assets/caf\u00e9": "",
      "assets/cafe\u0301": "",
      "assets/two\nlines": "",
    });
    const error = await refusal("--first");
    for (const part of [
      "client/broken.lua:2:",
      "shared/broken.lua:1:",
      "assets/Hero.png and assets/hero.png",
      "assets/Maps/ and assets/maps/",
      "and assets/caf\u00e9",
      "control character",
    ])
      expect(error).toContain(part);
    expect(error).not.toContain("marked");
  });

  it("a folder with no release, a game with no client, and a folder in the game", async () => {
    const { game, refusal } = await openProject();
    expect(await refusal()).toContain("pass --first");
    expect(await refusal("--amend")).toContain("no earlier release");
    expect(await refusal("--first", "--out", join(game, "assets/out"))).toContain("part of the game");
    rmSync(join(game, "client/main.lua"));
    expect(await refusal("--first")).toContain("no client/main.lua");
  });

  it("a key inside the folder that is to be uploaded", async () => {
    const { outside, refusal } = await openProject();
    expect(await refusal("--first", "--out", outside)).toContain("would be uploaded with it");
    expect(Object.keys(contents(outside))).toEqual(["release.key"]);
  });

  it("a wrong key, another game's folder, and a history that was altered, is stale or is lost", async () => {
    const [ours, theirs] = await Promise.all([openProject(), openProject()]);
    await ours.release("--first");
    expect(await ours.refusal("--key", theirs.key)).toContain('not one of the "releaseKeys"');
    expect(await ours.refusal("--key", join(ours.game, "tidewire.json"))).toContain("not a release key");
    expect(await ours.refusal("--key", `${ours.key}.gone`)).toContain("does not exist");
    expect(await theirs.refusal("--out", ours.out)).toContain("another game's");
    theirs.set({ releaseKeys: [...theirs.settings().releaseKeys, ...ours.settings().releaseKeys] });
    expect(await theirs.refusal("--out", ours.out)).toContain("holds another game's releases");

    const file = join(ours.out, "history.txt");
    const history = readFileSync(file, "utf8");
    await ours.release();
    writeFileSync(file, history.replace('"rollout":100', '"rollout":1'));
    expect(await ours.refusal()).toContain("is not signed");
    writeFileSync(file, history);
    expect(await ours.refusal()).toContain("older than pointer.txt");
    rmSync(file);
    expect(await ours.refusal("--first")).toContain("history.txt is missing");
  });

  it("a protocol that breaks any release still allowed, even a pruned one, unless it is required", async () => {
    const { edit, release, refusal, open } = await openProject();
    const change = (fields?: string, ids?: string) => edit({ "proto/game.proto": proto(fields, ids) });
    await release("--first");
    const { order } = open().newest;
    change("string count = 1;");
    expect(await refusal()).toContain("Buy.count has changed from int32 to string");
    change(undefined, "Sell sell = 1;");
    expect(await refusal()).toContain("E_SELL reuses id 1");
    change("int32 other = 2;");
    await release();
    await release("--prune", "1");
    change("int32 price = 1;");
    expect(await refusal()).toContain(`reuses field number 1, which was count (against release ${order})`);
    expect(await refusal("--required", "--rollout", "50")).toContain("--rollout 100");
    await release("--required");
    const required = open().newest.order;
    await release();
    expect(open().pointer.required).toBe(required);
  });

  it("a rollback to another name of a state that also has an id", async () => {
    const naming = (name: string) => ({
      "proto/game.proto": proto().replaceAll("Buy", name),
      "server/main.lua": `function OnStart() DS.World:Spawn({ StateType = "${name}" }) end`,
    });
    const { edit, release, refusal } = await openProject(naming("Buy"));
    await release("--first");
    edit(naming("Order"));
    await release("--required");
    expect(await refusal("--rollback", "previous")).toContain("Order seems to be renamed to Buy");
  });

  it("to sign over what another command has published meanwhile", async () => {
    const { game, key, out, release } = await openProject();
    await release("--first");
    const slow = new ReleaseFolder(game, { key: [key], out }, () => undefined);
    await release();
    expect(() => slow.commit()).toThrow("Another command changed");
  });
});

it("offers an older release while a rollout or a host's version keeps devices from the newer", async () => {
  const { set, edit, release, open } = await openProject();
  const audience = () => open().releases.map(({ rollout, leastHost }) => `${rollout}% ${leastHost}`);
  await release("--first");
  edit(main(1));
  await release("--rollout", "10");
  expect(audience()).toEqual(["10% 1", "100% 1"]);
  const before = open();
  edit({ "client/main.lua": "work in progress" });
  await release("--amend", "--rollout", "100");
  expect([audience(), open().newest]).toEqual([["100% 1", "100% 1"], { ...before.newest, rollout: 100 }]);
  expect(open().pointer.sequence).toBeGreaterThan(before.pointer.sequence);
  edit(main(2));
  set({ hostVersion: 3 });
  await release();
  await release("--least-host", "2", "--rollout", "5");
  await release("--prune", "1");
  expect(audience()).toEqual(["5% 2", "100% 3", "100% 1"]);
});

it("rolls back with a new release of the old content", async () => {
  const { edit, release, refusal, open } = await openProject();
  await release("--first");
  const first = open().newest;
  edit(main(1));
  await release();
  const second = open().newest;
  await release("--rollback", "previous");
  expect(open().newest.files).toEqual(first.files);
  expect(open().newest.order).toBeGreaterThan(second.order);
  await release("--rollback", String(second.order));
  expect(open().newest.files).toEqual(second.files);
  expect(await refusal("--rollback", "7")).toContain(String(first.order));
  await release("--prune", "1");
  expect(await refusal("--rollback", String(first.order))).toContain("was pruned");
});

it("lists three older releases to fall back on, without deltas, and none that was undone or is partial", async () => {
  const { edit, release, open } = await openProject();
  const listed = () =>
    open().releases.map(({ files }) => Number(/print\((\d)\)$/.exec(files["client/main.lua"])![1]));
  for (const version of [1, 2, 3, 4, 5, 6]) {
    edit(main(version));
    await release(...(version === 1 ? ["--first"] : version === 4 ? ["--rollout", "50"] : []));
  }
  expect(listed()).toEqual([6, 5, 3, 2]);
  expect(open().pointer.deltas.filter(({ to }) => to !== open().newest.manifest.hash)).toEqual([]);
  await release("--rollback", "previous");
  expect(listed()).toEqual([5, 3, 2, 1]);
});

it("refuses `--rollback previous` for a release that was rolled back or is paused, and names what it publishes", async () => {
  const { edit, release, refusal, open } = await openProject();
  await release("--first");
  const good = open().newest.order;
  edit(main(1));
  await release();
  const bad = open().newest.order;
  expect(await release("--rollback", "previous")).toContain(`It has the files of release ${good}, of 20`);
  expect(await refusal("--rollback", "previous")).toContain(
    `that is release ${bad}, which was rolled back itself`,
  );
  edit(main(2));
  await release("--rollout", "0");
  edit(main(3));
  await release();
  expect(await refusal("--rollback", "previous")).toContain("which is paused");
});

it("makes the server refuse what is older than a required release", async () => {
  const { settings, edit, release, open } = await openProject();
  await release("--first");
  expect(settings().leastRelease).toBeUndefined();
  expect(await release("--amend", "--required")).toContain('Set "leastRelease"');
  const first = settings();
  expect(first.leastRelease).toBe(open().newest.order);
  edit(main(1));
  await release("--required");
  expect(settings()).toEqual({ ...first, leastRelease: open().newest.order });
});

it("says once which edits need a new package", async () => {
  const { game, set, edit, release } = await openProject({
    "client/host.ts": 'import "../shared/math.js"',
    "client/style.css": "",
    "shared/math.ts": "",
  });
  await release("--first");
  edit(main(1));
  expect(await release()).not.toContain("package");
  edit({ "client/index.html": "<p>", "shared/math.ts": "export {}" });
  rmSync(join(game, "client/style.css"));
  set({ serverUrl: "wss://a.invalid" });
  const summary = await release();
  expect(
    summary
      .split("need a new package")[1]
      .match(/(?<=changed ).*/g)!
      .toSorted(),
  ).toEqual(['"serverUrl" in tidewire.json', "client/index.html", "client/style.css", "shared/math.ts"]);
  expect(await release()).not.toContain("package");
});

it("prunes only its own objects that no kept release needs", async () => {
  const { out, edit, release, open } = await openProject();
  await release("--first");
  for (const version of [1, 2]) {
    edit(main(version));
    await release();
  }
  writeFileSync(join(out, "objects/own.txt"), "");
  const before = open().newest;
  await release("--prune", "2");
  const has = (text: string) => existsSync(join(out, objectPath(sha256(Buffer.from(text)))));
  expect([has(GAME["client/main.lua"]), has(main(1)["client/main.lua"])]).toEqual([false, true]);
  expect([open().newest, existsSync(join(out, "objects/own.txt"))]).toEqual([before, true]);
});

it("leaves the folder usable when it stops part of the way, and repairs what a crash left", async () => {
  const { out, edit, attempt, release, open } = await openProject();
  await release("--first");
  const before = open().newest;
  const pointer = readFileSync(join(out, "pointer.txt"));
  edit({ ...main(1), "assets/a.txt": script(9), "shared/z.lua": "return 2" });
  const [early, late] = [script(9), "return 2"].map((text) =>
    join(out, objectPath(sha256(Buffer.from(text)))),
  );
  mkdirSync(late, { recursive: true });
  expect([(await attempt()).status, existsSync(early), open().newest]).toEqual([1, true, before]);

  rmSync(late, { recursive: true });
  writeFileSync(early, "");
  await release();
  expect(open().newest.files["assets/a.txt"]).toBe(script(9));
  // As if it had died between the history and the pointer.
  writeFileSync(join(out, "pointer.txt"), pointer);
  expect(open().newest).toEqual(before);
  await release();
  expect(open().newest.files["shared/z.lua"]).toBe("return 2");
  expect(Object.keys(contents(dirname(early))).join()).not.toContain("partial");
});

it("signs with several keys, warns when one is dropped, and dates a pointer that is to expire", async () => {
  const { game, outside, settings, set, release, attempt, open } = await openProject();
  const second = join(outside, "second.key");
  await run("keygen", game, "--out", second);
  await release("--first", "--key", second);
  expect(settings().releaseKeys.map((key: string) => open(key).pointer.expires)).toEqual([0, 0]);
  set({ updatesExpireAfter: 3600 });
  expect((await attempt("--amend")).stderr).toContain(`${settings().releaseKeys[0]} no longer signs`);
  const { expires, sequence } = open(settings().releaseKeys[1]).pointer;
  expect(expires - sequence).toBe(3_600_000);
});
