import { build } from "esbuild";
import { describe, expect, it } from "vitest";
import { expectText, useBrowser } from "../support/browser.js";
import {
  type Files,
  ROOT,
  serveGame,
  tempFolder,
  tidewire,
  whenListening,
  writeFiles,
} from "../support/games.js";
import { programs } from "../support/programs.js";

const OUTPUT = "#tidewire-output";
const NOTICES = "#tidewire-notices";

/** A server that answers a number with its double. */
const DOUBLER: Files = {
  "proto/game.proto": `syntax = "proto3";
    message Packet { oneof payload { Number ask = 1; Number answer = 2; } }
    message Number { int64 value = 1; }`,
  "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, ask, reply)
      reply(0, MessageEnum.E_ANSWER, { value = ask.value * 2 })
    end)`,
};

const ASK_ON_JOIN = `function OnJoin()
    local _, answer = Client.Network:Request(MessageEnum.E_ASK, { value = 21 })
    print("answer", answer.value)
  end`;

function hostExposing(members: string): string {
  return `import { defineHost, fn } from "tidewire/host";
    export default defineHost({ expose: { View: { ${members} } } });`;
}

describe.skipIf(!programs.chromium)("a game's page", () => {
  const openTab = useBrowser();

  async function play(files: Files, command: "serve" | "dev" = "serve") {
    const game = tempFolder({ ...DOUBLER, ...files });
    const server = await whenListening(tidewire(command, game, "--port", "0"));
    return { game, server, ...(await openTab(server.url)) };
  }

  it("shows what is printed, as text, when the game has no page of its own", async () => {
    const { page, problems } = await play({
      "client/main.lua": `print("<b>你好</b>", Client.Headless) ${ASK_ON_JOIN}`,
    });
    await expectText(page, OUTPUT, /^<b>你好<\/b>\tfalse\nanswer\t42\n$/);
    expect(problems).toEqual([]);
  });

  it("gets all scripts in one request", async () => {
    const modules = Array.from({ length: 200 }, (_, index): [string, string] => [
      `${index % 2 === 0 ? "client" : "shared"}/parts/p${index + 1}.lua`,
      `return ${index + 1}`,
    ]);
    const { page, requests } = await play({
      ...Object.fromEntries(modules),
      "client/main.lua": `local sum = 0
        for index = 1, 200 do sum = sum + require("parts.p" .. index) end
        print(sum)`,
    });
    await expectText(page, OUTPUT, "20100");
    expect(requests.toSorted()).toEqual([
      "/",
      "/tidewire/game.bin",
      "/tidewire/lua.wasm",
      "/tidewire/page.js",
    ]);
  });

  it("under dev shows a Lua error with its place, as text, and goes on", async () => {
    const { page } = await play(
      {
        "client/main.lua": `function OnStart()
          error("<b>broken</b>")
        end
        ${ASK_ON_JOIN}`,
      },
      "dev",
    );
    await expectText(page, NOTICES, "client/main.lua:2: <b>broken</b>");
    expect(await page.locator(`${NOTICES} b`).count()).toBe(0);
    await expectText(page, OUTPUT, "answer\t42");

    await page.click(NOTICES);
    expect(await page.isVisible(NOTICES)).toBe(false);
  });

  it("under dev shows each error that repeats on every frame once", async () => {
    const { page } = await play(
      {
        "client/main.lua": `local frames = 0
        function Update()
          frames = frames + 1
          if frames == 10 then print("ten frames") end
          error(frames % 2 == 0 and "even" or "odd")
        end`,
      },
      "dev",
    );
    await expectText(page, OUTPUT, "ten frames");
    expect(await page.locator(`${NOTICES} > *`).count()).toBe(2);
  });

  it.each<[string, Files, string | RegExp]>([
    ["a syntax error", { "client/main.lua": "\nlocal = 1" }, "client/main.lua:2:"],
    [
      "a host that throws",
      { "client/host.ts": 'throw new Error("no canvas");' },
      /client\/host\.ts.*no canvas/,
    ],
    [
      "a host without a default export",
      { "client/host.ts": "export const a = 1;" },
      "export default defineHost",
    ],
  ])("under dev says why it cannot start after %s", async (_name, files, notice) => {
    const { page, problems } = await play({ "client/main.lua": "", ...files }, "dev");
    await expectText(page, NOTICES, notice);
    expect(problems).toEqual([expect.stringMatching(notice)]);
  });

  it("tells players of an error once, in a few words, and leaves the traceback to the console", async () => {
    const { page, problems } = await play({
      "client/main.lua": 'function Update() print(1) error("broken") end',
    });
    await expectText(page, NOTICES, /^Something went wrong\. [^:]*$/);
    expect(problems[0]).toContain("client/main.lua:1: broken");
    await page.click(NOTICES);
    await expectText(page, OUTPUT, `${await page.textContent(OUTPUT)}1\n1\n`);
    expect(await page.isVisible(NOTICES)).toBe(false);
  });

  it.each([
    ["function OnStart() error() end", "tidewire-error"],
    ["error()", "tidewire-stopped"],
  ])("after %s shows the game's own element in place of a notice", async (script, id) => {
    const { page } = await play({
      "client/index.html":
        '<p id="tidewire-error" hidden>出错了</p><p id="tidewire-stopped" hidden>已停止</p>',
      "client/main.lua": script,
    });
    await page.locator(`#${id}`).waitFor();
    expect([await page.locator("p:visible").count(), await page.locator(NOTICES).count()]).toEqual([1, 0]);
  });

  it("reloads before it joins a server that has restarted with another version of the game", async () => {
    const script = (n: number) => ({
      "client/main.lua": `print(${n}) function OnJoin() Client.Network:SendMessage(MessageEnum.E_ASK, { value = ${n} }) end`,
      "server/main.lua":
        'DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, ask) print("from", ask.value) end)',
    });
    const { page, game, server } = await play(script(1));
    await server.waitFor(/from\t1/);
    server.child.kill("SIGINT");
    await server.exited;
    await expectText(page, NOTICES, "Disconnected: the server is stopping. Trying again…");
    writeFiles(game, script(2));
    const next = await serveGame(game, "--port", new URL(server.url).port);
    await next.waitFor(/from\t2/);
    expect([await page.textContent(OUTPUT), next.stdout.includes("from\t1")]).toEqual(["2\n", false]);
  });

  it("shows a notice when the server goes away", async () => {
    const { page, server } = await play({ "client/main.lua": ASK_ON_JOIN });
    await expectText(page, OUTPUT, "answer\t42");
    server.child.kill("SIGKILL");
    await expectText(page, NOTICES, "The connection was lost. Reconnecting");
    expect(await page.isVisible(NOTICES)).toBe(true);
  });

  it("leaves the end of a session to a game that has OnDisconnect", async () => {
    const { page, server } = await play({ "client/main.lua": `OnDisconnect = print ${ASK_ON_JOIN}` });
    await expectText(page, OUTPUT, "answer\t42");
    server.child.kill("SIGTERM");
    await expectText(page, OUTPUT, "the server is stopping");
    expect(await page.locator(NOTICES).count()).toBe(0);
  });

  it("raises a bad call of a host function at the calling line", async () => {
    const { page } = await play({
      "client/host.ts": hostExposing(`
        Move: fn(["integer", "string?"], "string", () => "moved"),
        Fail: fn([], () => { throw new Error("no canvas"); }),`),
      "client/main.lua": `local function try(call) print((select(2, pcall(call)))) end
        try(function() View.Move("1") end)
        try(function() View.Move(1.5) end)
        try(function() View.Move(1, {}) end)
        try(function() View:Move(1, "a") end)
        try(function() View.Fail() end)
        print(View.Move(1))`,
    });
    await expectText(page, OUTPUT, "moved");
    expect((await page.innerText(OUTPUT)).trim().split("\n")).toEqual([
      "client/main.lua:2: bad argument #1 to View.Move: expected integer, got string",
      "client/main.lua:3: bad argument #1 to View.Move: expected integer, got number",
      "client/main.lua:4: bad argument #2 to View.Move: expected string, got table",
      "client/main.lua:5: View.Move takes 2 arguments, not 3; call it with a dot",
      "client/main.lua:6: View.Fail: no canvas",
      expect.stringMatching(/^\tat .*host\.js:/),
      "moved",
    ]);
  });

  it("passes tables, bytes and callbacks between Lua and the host", async () => {
    const { page, problems } = await play({
      "client/host.ts": hostExposing(`
        Describe: fn(["table", "bytes"], "table", (table, bytes) => ({ json: JSON.stringify(table), bytes: [...bytes] })),
        Now: fn(["function"], "string", (callback) => { callback("inside"); return "after"; }),
        OnClick: fn(["function"], (callback) => addEventListener("click", () => callback({ values: [4, 21] }))),`),
      "client/main.lua": String.raw`local described = View.Describe({ list = { 1, "二", { ok = true } } }, "\0\255")
        print(described.json, table.unpack(described.bytes))
        print(View.Now(print))
        View.OnClick(function(click)
          local _, answer = Client.Network:Request(MessageEnum.E_ASK, { value = click.values[2] })
          print("answer", answer.value)
        end)`,
    });
    await expectText(page, OUTPUT, '{"list":[1,"二",{"ok":true}]}\t0\t255\ninside\nafter\n');
    await page.click(OUTPUT);
    await expectText(page, OUTPUT, "answer\t42");
    expect(problems).toEqual([]);
  });

  it("exposes the page's own classes and objects, and waits for its promises", async () => {
    const { page, problems } = await play({
      "client/host.ts": `import { defineHost, destroy, fn, hostClass, hostObject } from "tidewire/host";
        export default defineHost({ expose: {
          Element: hostClass(HTMLElement)
            .new(["string"], (tag) => document.createElement(tag))
            .field("Title", "string", "title")
            .method("Append", [HTMLElement], (parent, child) => parent.append(child))
            .method("Remove", [], (element) => { element.remove(); destroy(element); }),
          Body: hostObject(document.body).extends(HTMLElement),
          NextFrame: fn([], "number", () => new Promise(requestAnimationFrame)),
        } });`,
      "client/main.lua": `function OnStart()
          local kept, gone = Element:New("p"), Element:New("p")
          kept.Title = "kept"
          Body:Append(kept) Body:Append(gone) gone:Remove()
          print(NextFrame() > 0, kept.Title, pcall(Body.Append, Body, gone))
        end`,
    });
    await expectText(page, OUTPUT, /true\tkept\tfalse\t.*this Element has been destroyed/);
    expect([await page.locator("body > p").count(), problems]).toEqual([1, []]);
  });

  it("lets audio seek", async () => {
    const samples = 8000 * 600;
    // Ten minutes of 8-bit mono at 8 kHz.
    const header = Buffer.from(
      "RIFF....WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data....",
      "latin1",
    );
    header.writeUInt32LE(36 + samples, 4);
    header.writeUInt32LE(samples, 40);
    const { page } = await play({
      "client/main.lua": "",
      "assets/a.wav": Buffer.concat([header, Buffer.alloc(samples)]),
    });
    const reached = await page.evaluate(`new Promise((resolve) => {
      const audio = new Audio("assets/a.wav");
      audio.onloadedmetadata = () => (audio.currentTime = 590);
      audio.onseeked = () => resolve(audio.currentTime);
    })`);
    expect(reached).toBe(590);
  });

  it("plays under a Content-Security-Policy that forbids eval", async () => {
    const { page, problems } = await play({
      "client/index.html": `<!doctype html>
        <meta http-equiv="Content-Security-Policy" content="default-src 'self'; img-src data:; script-src 'self' 'wasm-unsafe-eval'">
        <link rel="icon" href="data:,">
        <pre id="tidewire-output"></pre>`,
      "client/host.ts": hostExposing(`Eval: fn([], () => new Function("return 1")())`),
      "client/main.lua": `print(pcall(View.Eval)) ${ASK_ON_JOIN}`,
    });
    await expectText(page, OUTPUT, /^false\t.*Content Security Policy.*answer\t42/s);
    expect(problems).toEqual([]);
  });

  it("gets a Lua server's reply with the TypeScript client, also after a restart", async () => {
    const contents = `import { connect, fetchSchema } from "tidewire/client";
      const client = connect(location.href, { schema: await fetchSchema(location.href) });
      const answer = await client.request("E_ASK", { value: 2n ** 61n + 1n }, { reply: "E_ANSWER" });
      document.body.textContent = typeof answer.value + " " + answer.value;
      globalThis.client = client;`;
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: ROOT },
      bundle: true,
      format: "esm",
      write: false,
    });
    const { page, problems, game, server } = await play({
      "client/index.html":
        '<link rel="icon" href="data:,"><body><script type="module" src="app.js"></script>',
      "client/app.js": outputFiles[0].contents,
    });
    await expectText(page, "body", `bigint ${2n ** 62n + 2n}`);
    expect(problems).toEqual([]);

    server.child.kill("SIGTERM");
    await server.exited;
    await serveGame(game, "--port", new URL(server.url).port);
    const ask = 'client.request("E_ASK", { value: 4n }).then(({ message }) => Number(message.value))';
    await expect.poll(() => page.evaluate(ask), { timeout: 20_000 }).toBe(8);
  });
});
