import { existsSync, readFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { lookup } from "mrmime";
import { expect, onTestFinished } from "vitest";
import { type Files, tempFolder, tidewire, writeFiles } from "../../../../test/support/games.js";
import { PROTO } from "../../../../test/support/stage.js";

/**
 * A game with a key, and a web server for its package (`/app/`) and its releases (`/releases/`).
 * `cli` is the version of tidewire that makes the key, and that `build` and `release` use.
 */
export async function openProject(files: Files, cli = tidewire) {
  const game = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": "", ...files });
  const out = tempFolder();
  const key = join(tempFolder(), "release.key");
  const web = {
    requests: [] as string[],
    /** Returns true if it has taken the request over. */
    intercept: (_response: ServerResponse, _bytes: Buffer, _path: string): boolean => false,
  };
  const server = createServer(({ url, headers }, response) => {
    const path = decodeURIComponent(url!.replace(/\?.*/, "").replace(/\/$/, "/index.html"));
    web.requests.push(`${path} ${headers.range ?? ""}`.trim());
    if (!existsSync(join(out, path))) return void response.writeHead(404).end();
    const from = Number(/\d+/.exec(headers.range ?? "0")![0]);
    const whole = readFileSync(join(out, path));
    const bytes = whole.subarray(from);
    if (from > 0) response.setHeader("Content-Range", `bytes ${from}-${whole.length - 1}/${whole.length}`);
    response.writeHead(from > 0 ? 206 : 200, {
      "Content-Type": lookup(path) ?? "application/octet-stream",
      "Content-Length": bytes.length,
    });
    if (!web.intercept(response, bytes, path)) response.end(bytes);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;

  const [app, releases] = [join(out, "app"), join(out, "releases")];

  function commandsOf(version: typeof tidewire) {
    async function command(name: string, ...flags: string[]): Promise<string> {
      const running = version(name, game, ...flags);
      expect([await running.exited, running.stderr]).toEqual([0, ""]);
      return running.stdout;
    }
    return {
      command,
      build: (...flags: string[]) =>
        command("build", "--out", app, "--updates-url", "../releases/", ...flags),
      /** Edits the game, and resolves with the new release's number. */
      release: async (edit: Files, ...flags: string[]): Promise<number> => {
        writeFiles(game, edit);
        const first = existsSync(releases) ? [] : ["--first"];
        const summary = await command("release", "--key", key, "--out", releases, ...flags, ...first);
        return Number(/release (\d+)/.exec(summary)![1]);
      },
    };
  }
  const commands = commandsOf(cli);
  await commands.command("keygen", "--out", key);
  return { game, key, app, releases, port, web, commandsOf, ...commands };
}

export function serverRequiring(leastRelease: number, server = ""): string {
  return tempFolder({
    "proto/game.proto": PROTO,
    "server/main.lua": server,
    "tidewire.json": JSON.stringify({ leastRelease }),
  });
}
