import { request } from "node:http";
import { expect, it } from "vitest";
import { serveGame, tempFolder, tidewire } from "../../../../test/support/games.js";
import { ECHO, PROTO } from "../../../../test/support/stage.js";
import { inspect } from "./rig.js";

/** `fetch` will not send another Host. */
function statusOf(url: URL, headers: Record<string, string>, body?: string): Promise<number | undefined> {
  return new Promise((resolve, reject) =>
    request(url, { method: body === undefined ? "GET" : "POST", headers, agent: false }, (response) =>
      resolve(response.resume().statusCode),
    )
      .on("error", reject)
      .end(body),
  );
}

it("needs the token, and refuses other origins and hosts", async () => {
  const { address, server, run } = await inspect();
  const Authorization = `Bearer ${address.searchParams.get("token")}`;
  const post = (
    headers: Record<string, string>,
    body = '{ "room": "main", "code": "Runs = (Runs or 0) + 1" }',
  ) => statusOf(new URL("/api/run", address), headers, body);
  const rebound = `game.example:${address.port}`;
  const foreign: Record<string, string>[] = [
    { Origin: server.url.replace("ws", "http") },
    { Origin: "null" },
    { Host: rebound },
    { Host: rebound, Origin: `http://${rebound}` },
    { Host: `127.0.0.1.example:${address.port}` },
  ];
  for (const headers of foreign) {
    expect([await statusOf(address, headers), await post({ ...headers, Authorization })]).toEqual([403, 403]);
  }
  for (const path of ["/", "/?token=", "/?token=wrong"])
    expect(await statusOf(new URL(path, address), {})).toBe(403);
  expect([await post({}), await post({ Authorization: "Bearer wrong" })]).toEqual([403, 403]);
  expect(await run("Runs")).toBe("result: nil");

  expect([await post({ Authorization }, "{"), await post({ Authorization }, "{}")]).toEqual([400, 400]);
  expect(await post({ Authorization, "Content-Length": String(2 ** 30) })).toBe(413);
  expect(await statusOf(address, { Host: `localhost:${address.port}` })).toBe(200);
  expect(await post({ Authorization, Origin: address.origin })).toBe(200);
  expect(await run("Runs")).toBe("result: 1");
});

it("is printed by dev, on a port of its own, and not by serve", async () => {
  const game = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": ECHO });
  const dev = tidewire("dev", game, "--port", "0");
  const [, page, url] = await dev.waitFor(/Play at (\S+).*\nInspect at (http:\/\/127\.0\.0\.1:\S+) /);
  expect(await (await fetch(url)).text()).toContain('id="inspect"');
  expect(await (await fetch(page + new URL(url).search)).text()).not.toContain("inspector");

  const second = tidewire("dev", game, "--port", "0", "--inspector-port", new URL(url).port);
  expect([await second.exited, second.stderr]).toEqual([1, expect.stringContaining("--inspector-port")]);

  const served = await serveGame(game);
  served.child.kill();
  await served.exited;
  expect(served.stdout).not.toContain("Inspect");
});
