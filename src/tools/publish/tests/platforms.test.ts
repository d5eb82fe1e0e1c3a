// What Windows, macOS and git do to a game's files, imitated here.

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT, tempFolder, writeFiles } from "../../../../test/support/games.js";
import { readGameFolder } from "../../../game/folder.js";
import { nameProblems } from "../names.js";
import { contents, GAME, openProject, run } from "./project.js";

it("takes a leading ~ for the home folder, which cmd and PowerShell leave to the program", () => {
  const [home, repository] = [tempFolder(), tempFolder()];
  writeFiles(join(repository, "game"), GAME);
  const cli = (...args: string[]) =>
    spawnSync(process.execPath, [join(ROOT, "bin/tidewire.js"), ...args], {
      cwd: repository,
      env: { ...process.env, HOME: home, USERPROFILE: home },
    }).status;
  expect(cli("keygen", "game", "--out", "~/keys/x")).toBe(0);
  expect(cli("release", "game", "--key=~/keys/x", "--out", "~/updates", "--first")).toBe(0);
  expect(cli("build", "game", "--out", "~/package")).toBe(0);
  expect([readdirSync(repository), readdirSync(home)]).toEqual([["game"], ["keys", "package", "updates"]]);
});

it("says so when a folder is given for a file, or a file for a folder", async () => {
  const { game, outside, key, out } = await openProject();
  const cases: [string[], string][] = [
    [["keygen", game, "--out", outside], "It is a folder"],
    [["keygen", game, "--out", `${outside}/keys/`], "It is a folder"],
    [["keygen", game, "--out", join(key, "a/b")], `${key} is a file`],
    [["release", game, "--key", outside, "--out", out], "It is a folder"],
    [["release", game, "--key", key, "--out", key], "It is a file"],
    [["build", game, "--out", key], "It is a file"],
    [["gen", game, "--out", key], "It is a file"],
    [["bot", game, "--script", outside], "It is a folder"],
    [["bot", game, "--data", key], "It is a file"],
    [["serve", game, "--tls-cert", outside], "It is a folder"],
  ];
  for (const [args, error] of cases)
    expect(await run(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(error) });
});

it("builds over an asset that was a folder, and names what of the user's is in the way", async () => {
  const { game, out, edit } = await openProject({ "assets/level/a.txt": "" });
  await run("build", game, "--out", out);
  rmSync(join(game, "assets/level"), { recursive: true });
  edit({ "assets/level": "flat" });
  expect([(await run("build", game, "--out", out)).status, contents(out)["assets/level"]]).toEqual([
    0,
    "flat",
  ]);

  const taken = tempFolder({ tidewire: "mine" });
  mkdirSync(join(taken, "index.html"));
  const { stderr } = await run("build", game, "--out", taken);
  for (const name of ["tidewire", "index.html"]) expect(stderr).toContain(`${join(taken, name)}\n`);
  expect(contents(taken)).toEqual({ tidewire: "mine" });
});

it("writes into no folder that holds a release key, under any name", async () => {
  const { game, key, out, refusal } = await openProject();
  writeFiles(out, { "old/notes.txt": Buffer.from(readFileSync(key, "utf8"), "utf16le") });
  const error = `${join(out, "old/notes.txt")} is inside --out`;
  expect(await run("build", game, "--out", out)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(error),
  });
  expect(await refusal("--first")).toContain(error);
  expect(Object.keys(contents(out))).toEqual(["old/notes.txt"]);
});

it("ships no backup and none of the system's own files", async () => {
  const junk = [
    "Thumbs.db",
    "desktop.ini",
    "main.lua.bak",
    "a.png.ORIG",
    "#a.lua#",
    "~$a.xlsx",
    "a.blend1",
    "__MACOSX/a",
  ];
  const files = junk.flatMap((name) => [`assets/${name}`, `client/${name}`]).map((path) => [path, "JUNK"]);
  const { game, outside, release, open } = await openProject({
    ...Object.fromEntries(files),
    "assets/bake.txt": "kept",
  });
  await release("--first");
  await run("build", game, "--out", join(outside, "package"));
  for (const shipped of [open().newest.files, contents(join(outside, "package"))])
    expect([shipped["assets/bake.txt"], Object.values(shipped).includes("JUNK")]).toEqual(["kept", false]);
});

it("bundles nothing from server/ that the host imports in another letter case", async () => {
  // Where the disk ignores case, these two are one file.
  const secret = 'export default "SECRET"';
  const { game, out } = await openProject({
    "server/config.ts": secret,
    "Server/config.ts": secret,
    "client/host.ts": 'import config from "../Server/config"; export default { expose: { config } }',
  });
  const { status, stderr } = await run("build", game, "--out", out);
  expect([status, stderr, existsSync(out)]).toEqual([
    1,
    expect.stringContaining("must not get server/"),
    false,
  ]);
});

describe("a name", () => {
  it.each([
    "a:b.png",
    "what?.txt",
    "a*",
    "<a>",
    'a"b',
    "a|b",
    "aux.lua",
    "NUL",
    "com1.tar.gz",
    "con/a",
    "a./b",
    "a ",
  ])("such as %j is refused, since Windows cannot hold it", (name) =>
    expect(nameProblems([`assets/${name}`])).toEqual([expect.stringContaining("Windows cannot hold")]),
  );

  it("that only resembles those is accepted", () => {
    expect(nameProblems(["assets/console.lua", "assets/com10", "assets/a.aux", "assets/a b/c.d.e"])).toEqual(
      [],
    );
  });

  it("in decomposed Unicode is published composed, and also decomposed if a script spells it so", async () => {
    const [cafe, map] = ["assets/café.txt", "assets/지도.txt"];
    const { game, outside, release, open } = await openProject({
      [cafe.normalize("NFD")]: "coffee",
      [map.normalize("NFD")]: "map",
      "client/main.lua": `Assets.Read("${"지도".normalize("NFD")}" .. ".txt")`,
    });
    await release("--first");
    const { files } = open().newest;
    const forms = [cafe, cafe.normalize("NFD"), map, map.normalize("NFD")];
    expect(forms.map((path) => files[path])).toEqual(["coffee", undefined, "map", "map"]);
    expect((await run("build", game, "--out", join(outside, "package"))).status).toBe(0);
    expect(String(readGameFolder(game, () => undefined).get(cafe))).toBe("coffee");
  });
});

describe("git with autocrlf", () => {
  const SMALL_TEXTS = { "shared/unix.lua": "return\n1\n", "shared/windows.lua": "return\r\n2\r\n" };

  /** Commits a folder, and replaces it with a clone. */
  function throughGit(folder: string, autocrlf: string): void {
    const settings = [
      `core.autocrlf=${autocrlf}`,
      "core.safecrlf=false",
      "user.name=test",
      "user.email=test@example.invalid",
    ];
    const git = (...args: string[]) =>
      execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], {
        cwd: folder,
        stdio: "pipe",
      });
    const clone = tempFolder();
    for (const args of [["init"], ["add", "."], ["commit", "-m", "files"], ["clone", ".", clone]])
      git(...args);
    rmSync(folder, { recursive: true });
    rmSync(join(clone, ".git"), { recursive: true });
    cpSync(clone, folder, { recursive: true });
  }

  it("changes no byte of a release folder or a package's game, and the user's attributes stay", async () => {
    const { game, outside, out, release } = await openProject(SMALL_TEXTS);
    writeFiles(out, { ".gitattributes": "*.md text" });
    await release("--first");
    const app = join(outside, "package");
    await run("build", game, "--out", app);
    const hashed = () =>
      [out, app].map((folder) =>
        Object.entries(contents(folder)).filter(([path]) => !/^\.|html$/.test(path)),
      );
    const before = hashed();
    for (const folder of [out, app]) throughGit(folder, "true");
    expect(hashed()).toEqual(before);
    await release();
    expect(contents(out)[".gitattributes"]).toMatch(/^\*\.md text(\r?\n\S+ -text){3}\r?\n$/);
  });

  it.each(["true", "input"])("=%s is undone in a folder that had no attributes", async (autocrlf) => {
    const { out, release, open } = await openProject(SMALL_TEXTS);
    await release("--first");
    rmSync(join(out, ".gitattributes"));
    throughGit(out, autocrlf);
    expect(() => open()).toThrow(/signature|expected/);
    await release("--amend");
    expect(open().newest.files).toMatchObject(SMALL_TEXTS);
  });
});
