import { Readable } from "node:stream";
import { expect, it, onTestFinished } from "vitest";
import { tempFolder, writeFiles } from "../../../../test/support/games.js";
import { luaTestReports } from "../../../../test/support/lua-tests.js";
import { blocks, namedScripts } from "../../../../test/support/manual.js";
import { PROTO } from "../../../../test/support/stage.js";
import { LEASE, virtualCluster } from "../../../server/cluster/tests/rig.js";
import { serve } from "../../../server/index.js";
import { Routes } from "../routes.js";

const service = (entry: string) => ({ entry, service: true });

it("answers on the game's port, beside the site, and follows a reload", async () => {
  const route = (path: string, body: string) =>
    `DS.Http:RegisterRoute("POST", "${path}", {}, function(_, request) ${body} end)\n`;
  const game = tempFolder({
    "proto/game.proto": PROTO,
    "tidewire.json": JSON.stringify({
      rooms: { shop: service("shop"), idle: service("main") },
      http: { bodyBytes: 1000, timeout: 300 },
    }),
    "client/news.txt": "news",
    "server/main.lua": "",
    "server/shop.lua":
      route(
        "/echo",
        `Wait(0.01) return 201, request.Body, { ["X-Seen"] = request.Headers["X-A"] .. request.Query.q .. request.Address }`,
      ) +
      route("/split", `return 200, "", { a = "1\\r\\nb: 2" }`) +
      route("/broken", 'error("a secret detail")'),
  });
  const logs: string[] = [];
  const server = await serve({
    game,
    port: 0,
    log: (level, text) => void (level === "error" && logs.push(text)),
  });
  onTestFinished(() => server.close());
  const url = server.url.replace("ws", "http");
  const post = (path: string, body: unknown = "") =>
    fetch(url + path, { method: "POST", body, headers: { "X-A": "a" }, duplex: "half" } as RequestInit);
  const summary = async (response: Response) => `${response.status} ${(await response.text()).trim()}`;

  const echo = await post("/echo?q=b%20c", Buffer.from([255, 0, 13, 10]));
  expect([echo.status, echo.headers.get("x-seen"), echo.headers.get("content-type")]).toEqual([
    201,
    "ab c127.0.0.1",
    "text/plain; charset=utf-8",
  ]);
  expect([...new Uint8Array(await echo.arrayBuffer())]).toEqual([255, 0, 13, 10]);
  expect((await post("/echo", "x".repeat(1001))).status).toBe(413);
  expect((await post("/echo", Readable.from([Buffer.alloc(600), Buffer.alloc(600)]))).status).toBe(413);
  expect([await summary(await post("/broken")), await summary(await post("/split"))]).toEqual(
    Array(2).fill("500 Internal server error"),
  );
  expect(logs).toEqual([
    expect.stringContaining("a secret detail"),
    expect.stringContaining(
      "shop.lua:2: the route /split has given a wrong answer: Invalid character in header",
    ),
  ]);
  expect([await summary(await fetch(`${url}/news.txt`)), (await fetch(`${url}/echo`)).status]).toEqual([
    "200 news",
    404,
  ]);

  writeFiles(game, { "server/shop.lua": route("/news.txt", "") });
  expect(JSON.stringify(await server.reload())).toContain("/news.txt is a path of the game's site");
  writeFiles(game, { "server/shop.lua": route("/new", "return 200, { ok = true }") });
  await server.reload();
  expect([await summary(await post("/new")), (await post("/echo")).status]).toEqual(['200 {"ok":true}', 405]);
});

it("runs the manual's examples, limits a route's time, and refuses routes that collide", async () => {
  const [first, second] = blocks("docs/http.md", "json").map(
    (text) => JSON.parse(text) as { http: object; rooms: object },
  );
  const reports = await luaTestReports({
    ...namedScripts(blocks("docs/http.md", "lua").join("")),
    "proto/profile.proto": 'syntax = "proto3"; message Profile { int64 gold = 1; }',
    "tidewire.json": JSON.stringify({
      rooms: { ...first.rooms, other: service("main") },
      http: { ...first.http, ...second.http },
    }),
    "test/a_spec.lua": `it("a", function()
      local function register(path) DS.Http:RegisterRoute("GET", path, {}, function() Wait(60) end) end
      local shop = Test.Room("shop")
      assert.error_matches(function() register("/a") end, "only a service can have a route")
      for _, path in ipairs({ "/", "/healthz", "/tidewire/a" }) do
        assert.error_matches(function() shop:Run(register, path) end, "a path of the game's site")
      end
      assert.error_matches(function() shop:Run(register, "a?b") end, "a route's path is")
      shop:Run(register, "/slow")
      assert.error_matches(function() shop:Run(register, "/slow") end, "already")
      assert.same({ 504, 404 }, { Test.CallRoute("GET", "/slow").Status, Test.CallRoute("GET", "/none").Status })
      shop:Run(register, "/both")
      Test.Room("other"):Run(register, "/both")
      Test.ExpectError("The route GET /both is in more than one service: shop, other")
      assert.equal(500, Test.CallRoute("GET", "/both").Status)
    end)`,
  });
  expect(reports).toEqual(["passed", "passed", "passed"]);
});

it("takes a request from any process to the service, and never says 404 while that is down", async () => {
  const { processes, owners, advance } = virtualCluster(
    { "tidewire.json": JSON.stringify({ rooms: { shop: service("main") } }) },
    {
      room(room) {
        if (room.name === "shop")
          room.http.registerRoute("POST", "/pay", async ({ body }) => ({ body: `${body.toString()}!` }));
      },
    },
  );
  async function post(process: (typeof processes)[number]) {
    const incoming = {
      method: "POST",
      target: "/pay",
      headers: {},
      address: "",
      readBody: async () => Buffer.from("paid"),
    };
    const answer = process.rooms.shared(Routes).answer(incoming);
    for (let steps = 0; steps < 30; steps++) await advance(0.1);
    const { status, body } = (await answer)!;
    return `${status} ${Buffer.from(body).toString().trim()}`;
  }
  const [owner] = owners("shop");
  const [first, second] = processes.filter((process) => process !== owner);
  expect([await post(owner), await post(first)]).toEqual(["200 paid!", "200 paid!"]);
  owner.kill();
  expect(await post(second)).toBe("503 Service unavailable");
  await advance(LEASE);
  expect([await post(first), await post(second)]).toEqual(["200 paid!", "200 paid!"]);
});
