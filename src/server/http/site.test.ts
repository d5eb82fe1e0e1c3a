import { symlinkSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { type Files, tempFolder } from "../../../test/support/games.js";
import { PROTO } from "../../../test/support/stage.js";
import { unpackGame } from "../../core/js/game-pack.js";
import { serve } from "../serve.js";

const GAME = {
  "proto/game.proto": PROTO,
  "server/main.lua": "-- SECRET",
  "server/keys.ts": 'export const key = "SECRET";',
  "client/main.lua": "-- client",
  "client/.env": "SECRET",
  "client/tls.KEY": "SECRET",
  "assets/chain.txt": "-----BEGIN EC PRIVATE KEY-----\nSECRET",
  "client/style.css": "body {}",
  "shared/rules.lua": Buffer.from([0x2d, 0x2d, 0xd6, 0xd0]),
  "shared/notes.txt": "SECRET",
  "assets/地图 1.png": "image",
  ".env": "SECRET",
};

async function start(files: Files, prepare?: (folder: string) => void) {
  const game = tempFolder({ ...GAME, ...files });
  prepare?.(game);
  const logs: string[] = [];
  const server = await serve({ game, port: 0, log: (_, text) => logs.push(text) });
  onTestFinished(() => server.close());
  /** Unlike `fetch`, this sends the path exactly as it is spelled. */
  const status = (path: string) =>
    new Promise((resolve) =>
      get({ host: "127.0.0.1", port: server.port, path }, (response) =>
        resolve(response.resume().statusCode),
      ),
    );
  return {
    logs,
    status,
    load: (path: string, init?: RequestInit) => fetch(`http://127.0.0.1:${server.port}/${path}`, init),
  };
}

describe("the server's port", () => {
  it("serves the page, the client's files and the assets, with all scripts in one file", async () => {
    const { load } = await start({ "client/index.html": "<h1>Hi</h1>" });
    expect(await (await load("?room=a")).text()).toMatch(
      /^<h1>Hi<\/h1>\s*<script type="module" src="tidewire\/page.js">/,
    );
    expect((await load("style.css")).headers.get("content-type")).toBe("text/css; charset=utf-8");
    expect(await (await load("assets/地图 1.png")).text()).toBe("image");
    const pack = unpackGame(new Uint8Array(await (await load("tidewire/game.bin")).arrayBuffer()));
    expect([...pack.files.keys()].sort()).toEqual(["client/main.lua", "shared/rules.lua"]);
    expect([...pack.files.get("shared/rules.lua")!]).toEqual([...GAME["shared/rules.lua"]]);
  });

  it("gives icons and audio their types", async () => {
    const types = {
      "assets/favicon.ico": "image/x-icon",
      "assets/theme.FLAC": "audio/flac",
      "assets/step.ogg": "audio/ogg",
      "assets/save.bin": "application/octet-stream",
    };
    const { load } = await start(types);
    for (const [path, type] of Object.entries(types))
      expect((await load(path)).headers.get("content-type")).toBe(type);
  });

  it("compresses, and tells a browser when its copy still holds", async () => {
    const { load } = await start({});
    const first = await load("tidewire/lua.wasm");
    expect([first.headers.get("content-type"), first.headers.get("content-encoding")]).toEqual([
      "application/wasm",
      "gzip",
    ]);
    expect(
      (await load("tidewire/lua.wasm", { headers: { "if-none-match": first.headers.get("etag")! } })).status,
    ).toBe(304);
    expect((await load("", { method: "POST" })).status).toBe(405);
  });

  it.each<[Record<string, string>, number, string | null, string]>([
    [{ range: "bytes=0-1" }, 206, "bytes 0-1/10", "01"],
    [{ range: "bytes=7-" }, 206, "bytes 7-9/10", "789"],
    [{ range: "bytes=8-99" }, 206, "bytes 8-9/10", "89"],
    [{ range: "bytes=-3" }, 206, "bytes 7-9/10", "789"],
    [{ range: "bytes=-99" }, 206, "bytes 0-9/10", "0123456789"],
    [{ range: "bytes=10-" }, 416, "bytes */10", "Range not satisfiable\n"],
    [{ range: "bytes=-0" }, 416, "bytes */10", "Range not satisfiable\n"],
    [{ range: "bytes=5-2" }, 200, null, "0123456789"],
    [{ range: "bytes=0-1,4-5" }, 200, null, "0123456789"],
    [{ range: "bytes=0-1", "if-range": '"of another version"' }, 200, null, "0123456789"],
  ])("answers %j with status %i", async (headers, ...expected) => {
    const response = await (await start({ "assets/a.txt": "0123456789" })).load("assets/a.txt", { headers });
    expect([response.status, response.headers.get("content-range"), await response.text()]).toEqual(expected);
  });

  it("lets a download pause for longer than a handshake may, and be resumed by its tag", async () => {
    // More than the system's buffers hold.
    const film = Buffer.alloc(32_000_000, "film 0123456789");
    const { load } = await start({ "assets/a.mp4": film, "tidewire.json": '{ "connectTimeout": 0.2 }' });
    const response = await load("assets/a.mp4");
    await setTimeout(1000);
    expect(film.equals(Buffer.from(await response.arrayBuffer()))).toBe(true);
    expect(response.headers.get("accept-ranges")).toBe("bytes");
    const headers = { range: "bytes=31000000-", "if-range": response.headers.get("etag")! };
    const rest = await (await load("assets/a.mp4", { headers })).arrayBuffer();
    expect(film.subarray(31_000_000).equals(Buffer.from(rest))).toBe(true);
  });

  it("serves nothing from server/ no key and no dotfile, however the path is spelled or linked", async () => {
    const { load, status, logs } = await start({ "assets/plain.txt": "fine" }, (folder) => {
      symlinkSync(join(folder, "server"), join(folder, "assets/linked"));
      symlinkSync(join(folder, ".env"), join(folder, "assets/env.txt"));
      symlinkSync(join(folder, "server/main.lua"), join(folder, "shared/leak.lua"));
      symlinkSync(join(folder, "assets/plain.txt"), join(folder, "assets/alias.txt"));
      symlinkSync(join(folder, "assets"), join(folder, "assets/loop"));
    });
    const paths =
      "server/main.lua ../server/main.lua assets/../server/main.lua assets/%2e%2e/.env .env client/.env shared/notes.txt assets/linked/main.lua assets/env.txt tls.KEY assets/chain.txt % __proto__";
    for (const path of paths.split(" ")) expect([path, await status(`/${path}`)]).toEqual([path, 404]);
    expect(await status("/assets/alias.txt")).toBe(200);
    expect(await (await load("tidewire/game.bin")).text()).not.toContain("SECRET");
    expect(logs.filter((text) => text.includes("is left out"))).toHaveLength(5);
  });

  it("does not start when the client's host imports from server/, or does not compile", async () => {
    await expect(start({ "client/host.ts": 'export { key } from "../server/keys.js";' })).rejects.toThrow(
      "imports server/keys.ts",
    );
    await expect(start({ "client/host.ts": 'export * from "../.keys.js";', ".keys.ts": "" })).rejects.toThrow(
      "imports .keys.ts",
    );
    await expect(start({ "server/host.ts": "export default { authenticat() {} };" })).rejects.toThrow(
      'did you mean "authenticate"',
    );
    await expect(start({ "client/host.ts": "\nlet = ;" })).rejects.toThrow("client/host.ts:2");
  });
});
