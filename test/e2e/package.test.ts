import { exec } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { ROOT, start, tempFolder, writeFiles } from "../support/games.js";

const INSTALL_TIMEOUT_MS = 600_000;

const PROJECT = {
  "package.json": '{ "private": true, "type": "module" }',
  "proto/game.proto": `syntax = "proto3";
    message Number { int32 value = 1; }
    message Doubled { int32 value = 1; }
    message Packet { oneof payload { Number number = 1; Doubled doubled = 2; } }`,
  "server/main.lua": `local Numbers = DS.Store:Collection("numbers", { Type = "Number" })
    DS.Network:RegisterMessage(MessageEnum.E_NUMBER, {}, function(_, _, message, reply)
      Numbers:Update("last", function(number) number.value = message.value * 2 end)
      reply(0, MessageEnum.E_DOUBLED, Numbers:Get("last"))
    end)`,
  "client/main.lua": `Client.Network:SendMessage(MessageEnum.E_NUMBER, { value = 21 }, function(code, reply)
      print(code, reply.value)
      os.exit(0)
    end)`,
  "client/host.ts": `import { defineHost } from "tidewire/host";
    export default defineHost({});`,
  "main.ts": `import { connect, fetchSchema } from "tidewire/client";
    import { defineHost, fn } from "tidewire/host";
    import { serve } from "tidewire/server";
    import { openStage } from "tidewire/testing";

    const server = await serve({ port: 0 });
    const client = connect(server.url, { schema: await fetchSchema(server.url) });
    const { value } = await client.request("E_NUMBER", { value: 4 }, { reply: "E_DOUBLED" });
    console.log(String(value));
    await client.close();
    await server.close();

    const stage = await openStage(".");
    const reply = stage.addClient().request("E_NUMBER", { value: 5 }, { reply: "E_DOUBLED" });
    console.log(String((await stage.settle(reply)).value));

    // @ts-expect-error An integer has no length.
    defineHost({ expose: { Show: fn(["integer"], (count) => count.length) } });
    // @ts-expect-error A port is a number.
    void (() => serve({ port: "80" }));
    // @ts-expect-error The schema is missing.
    void (() => connect(server.url, {}));`,
  "tsconfig.json": JSON.stringify({
    compilerOptions: { strict: true, module: "nodenext", target: "es2022", types: [] },
    files: ["main.ts"],
  }),
};

const base = mkdtempSync(join(tmpdir(), "tidewire-package-"));
const repository = join(base, "repository.git");
const clone = join(base, "a clone");
let tarball: string;

/** Through a shell, because npm is a batch file on Windows. */
async function run(command: string, cwd: string): Promise<{ stdout: string; stderr: string }> {
  const env = { ...process.env, npm_config_prefer_offline: "true", npm_config_audit: "false" };
  return promisify(exec)(command, { cwd, env }).catch((error: Error & { stdout: string }) => {
    throw new Error(error.message + error.stdout);
  });
}

async function install(project: string, source: string): Promise<void> {
  writeFiles(join(base, project), PROJECT);
  await run(`npm install "${source}"`, join(base, project));
}

async function pack(): Promise<string> {
  await run(`git clone "${repository}" "${clone}"`, base);
  await run("npm pack", clone);
  return join(
    clone,
    readdirSync(clone).find((name) => name.endsWith(".tgz"))!,
  );
}

// Everything is installed and built from a copy of the work tree, since other tests are using this one.
beforeAll(async () => {
  const git = `git --git-dir="${repository}" --work-tree=. -c user.name=test -c user.email=test@example.com`;
  await run(`git init --bare "${repository}"`, base);
  await run(`${git} add --all && ${git} commit --no-gpg-sign --no-verify --message=copy`, ROOT);
  await Promise.all([
    pack().then((file) => install("tarball", (tarball = file))),
    install("git", `git+${pathToFileURL(repository).href}`),
  ]);
}, INSTALL_TIMEOUT_MS);

afterAll(() => rmSync(base, { recursive: true, force: true }));

describe.each(["tarball", "git"])("installed from %s", (name) => {
  const project = join(base, name);
  const installed = join(project, "node_modules/tidewire");
  const read = (path: string) => readFileSync(join(installed, path), "utf8");

  it("runs a game that saves, with its command", async () => {
    const server = start(
      process.execPath,
      [join(installed, "bin/tidewire.js"), "serve", "--port", "0"],
      project,
    );
    const [url] = await server.waitFor(/ws:\/\/\S+/);
    const bot = await run(`npm exec --no -- tidewire bot --url ${url}`, project);
    expect(bot.stdout).toBe("0\t42\n");
    const saved = await run("npm exec --no -- tidewire store get numbers last", project);
    expect(JSON.parse(saved.stdout)).toMatchObject({ value: 42 });
  });

  it("has a library that type-checks and runs", async () => {
    await run(`node "${join(ROOT, "node_modules/typescript/bin/tsc")}"`, project);
    expect((await run("node main.js", project)).stdout).toBe("8\n10\n");
  });

  it("holds the whole runtime, and no tests", () => {
    const runtime = (folder: string) => readdirSync(join(folder, "dist/runtime"));
    expect(runtime(installed)).toEqual(runtime(clone));
    const paths = readdirSync(installed, { recursive: true, encoding: "utf8" });
    expect(paths.filter((path) => /\.test\.|fixtures|\.stamp/.test(path))).toEqual([]);
  });

  it.each([
    ["Tidewire.lua", "LICENSE"],
    ["Tidewire.lua", "node_modules/typescript-to-lua/LICENSE"],
    ["lua.wasm.LICENSE", "node_modules/wasmoon/LICENSE"],
    ["page.js", "node_modules/wasmoon/LICENSE"],
  ])("has in %s the notice of %s", (file, notice) => {
    expect(read(`dist/runtime/${file}`)).toContain(readFileSync(join(ROOT, notice), "utf8"));
  });
});

it(
  "makes, tests, serves and builds a game where nothing but the package is",
  async () => {
    const empty = join(base, "empty");
    mkdirSync(empty);
    await run(`npm install --prefix . "${tarball}"`, empty);
    const command = async (words: string) => (await run(`npm exec --no -- tidewire ${words}`, empty)).stdout;
    expect(await command('new "my game"')).toContain("npx tidewire dev 'my game'");
    expect(readdirSync(join(empty, "my game"))).toEqual(
      expect.arrayContaining([".gitignore", ".luarc.json"]),
    );
    expect(await command('test "my game"')).toMatch(/\n[1-9] passed, 0 failed\n$/);

    const bin = join(empty, "node_modules/tidewire/bin/tidewire.js");
    const [url] = await start(process.execPath, [bin, "dev", "my game", "--port", "0"], empty).waitFor(
      /ws:\/\/\S+/,
    );
    expect(await (await fetch(url.replace("ws", "http"))).text()).toContain("<title>my game</title>");
    writeFiles(empty, { "bot.lua": "function OnEntityAdded() os.exit(0) end" });
    await command(`bot "my game" --url ${url} --script bot.lua`);

    await command('build "my game" --out out');
    const built = readdirSync(join(empty, "out"), { recursive: true, encoding: "utf8" });
    expect(built).toContain("index.html");
    expect(built.filter((path) => /test|spec|server/.test(path))).toEqual([]);
  },
  INSTALL_TIMEOUT_MS,
);

describe("a clone", () => {
  it("says what to run before it has been built", async () => {
    const fresh = tempFolder({
      "package.json": '{ "type": "module" }',
      "bin/tidewire.js": readFileSync(join(ROOT, "bin/tidewire.js")),
    });
    const running = start(process.execPath, ["bin/tidewire.js", "--help"], fresh);
    expect([await running.exited, running.stderr]).toEqual([
      1,
      expect.stringMatching(/^error: .*Run `npm install` in .*\n$/),
    ]);
  });

  const prepare = () => run("node scripts/prepare.js", clone);

  it("is left alone when it is up to date", async () => {
    expect(await prepare()).toEqual({ stdout: "", stderr: "" });
  });

  it(
    "serves a new game after the manual's three commands",
    async () => {
      const prefix = join(base, "global");
      const [, lines] = /```sh\n(.*?)\n```/s.exec(readFileSync(join(ROOT, "docs/tutorial.md"), "utf8"))!;
      const [installing, making, serving] = lines.replaceAll("~", "../home").split("\n");
      await run(`${installing} --prefix "${prefix}"`, clone);
      await run(`"${prefix}"/bin/${making}`, clone);
      const [program, ...words] = serving.split(" ");
      const server = start(join(prefix, "bin", program), [...words, "--port", "0"], clone);
      const [url] = await server.waitFor(/ws:\/\/\S+/);
      expect(await (await fetch(`${url.replace("ws", "http")}/tidewire/host.js`)).text()).toContain(
        "DrawStar",
      );
    },
    INSTALL_TIMEOUT_MS,
  );

  it("is built again when a source is deleted, and keeps nothing of it", async () => {
    expect(existsSync(join(clone, "dist/cli/gen.js"))).toBe(true);
    rmSync(join(clone, "src/cli/gen.ts"));
    expect(await prepare()).toEqual({ stdout: "", stderr: "Building...\n" });
    expect(existsSync(join(clone, "dist/cli/gen.js"))).toBe(false);
  });
});
