import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";
import { expect, it, onTestFinished, vi } from "vitest";
import { tempFolder } from "../../../../test/support/games.js";
import { luaTestReports } from "../../../../test/support/lua-tests.js";
import { PROTO } from "../../../../test/support/stage.js";
import { parseSettings } from "../../../game/settings.js";
import { type GameRoom, serve } from "../../../server/index.js";

async function listen(answer: RequestListener): Promise<string> {
  const server = createServer(answer);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void (server.closeAllConnections(), server.close()));
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const echo: RequestListener = (request, response) => {
  const { method, headers, url } = request;
  const query = new URL(url!, "http://own").searchParams;
  if (query.has("to"))
    return void response.writeHead(Number(query.get("status")), { Location: query.get("to")! }).end();
  if (url === "/loop") return void response.writeHead(302, { Location: "/loop" }).end();
  if (url === "/large")
    return void response.writeHead(200, { "Content-Encoding": "gzip" }).end(gzipSync(Buffer.alloc(5000)));
  if (url === "/broken") return void response.destroy();
  void buffer(request).then((body) =>
    response.end(`${method} ${headers.authorization} ${String(headers["x-own"])} ${body.toString()}`),
  );
};

it("adds a host's secret to its requests alone, follows redirects only to listed hosts, and limits the answer", async () => {
  let unlistedRequests = 0;
  const [first, second] = [await listen(echo), await listen(echo)];
  const unlisted = await listen((_, response) => response.end(`${++unlistedRequests}`));
  vi.stubEnv("TEST_SHOP_KEY", "k3y\n");
  onTestFinished(() => void vi.unstubAllEnvs());
  let http!: GameRoom["http"];
  const hosts = [{ host: first, headers: { Authorization: "Bearer ${TEST_SHOP_KEY}" } }, second];
  const server = await serve({
    game: tempFolder({ "proto/game.proto": PROTO }),
    port: 0,
    settings: { http: { hosts, bodyBytes: 1000, timeout: 60 } },
    room: (room) => void (http = room.http),
  });
  onTestFinished(() => server.close());
  const ask = (path: string) =>
    http.request(first + path, { body: "hi", headers: { "X-Own": "1" } }).then(
      ({ body }) => body.toString(),
      (error: Error) => error.message,
    );

  expect(await ask("/")).toBe("POST Bearer k3y 1 hi");
  expect(await ask("/?status=302&to=/")).toBe("GET Bearer k3y 1 ");
  expect(await ask(`/?status=307&to=${second}`)).toBe("POST undefined undefined hi");
  const detour = await http.request(`${second}/?status=307&to=${first}`, { body: "hi" });
  expect(detour.body.toString()).toBe("POST undefined undefined hi");
  expect(await ask(`/?status=307&to=${unlisted}`)).toBe(
    `a redirect leads to ${unlisted}, which is not among "http.hosts"`,
  );
  await expect(http.request(unlisted)).rejects.toThrow('is not among "http.hosts"');
  expect(unlistedRequests).toBe(0);
  expect(await ask("/loop")).toBe("there were more than 5 redirects");
  expect(await ask("/large")).toBe("the answer has more than 1000 bytes (http.bodyBytes)");
  expect(await ask("/broken")).toMatch(/closed|ECONNRESET/);
  vi.stubEnv("TEST_SHOP_KEY", "k3y\nmore");
  expect(await ask("/")).toBe('the header Authorization in "http.hosts" is not one line of ASCII');
  vi.stubEnv("TEST_SHOP_KEY", "");
  expect(await ask("/")).toBe("the environment variable TEST_SHOP_KEY is not set");
});

it("closes the socket of a request that is cut short, even after a garbage collection", async () => {
  let onRequest!: (socket: Socket) => void;
  const reached = new Promise<Socket>((resolve) => (onRequest = resolve));
  const silent = await listen(({ socket }) => onRequest(socket));
  const server = await serve({
    game: tempFolder({ "proto/game.proto": PROTO }),
    port: 0,
    settings: { http: { hosts: [silent], timeout: 60 } },
    room: (room) => void room.http.request(silent).catch(() => undefined),
  });
  const closed = once(await reached, "close");
  setFlagsFromString("--expose-gc");
  (runInNewContext("gc") as () => void)();
  await server.close();
  expect(await closed).toEqual([false]);
});

it("gives Lua requests and signatures, and a test the means to stand for other servers", async () => {
  const reports = await luaTestReports({
    "tidewire.json": '{ "http": { "hosts": ["api.example.com", "*.example.org"], "secrets": ["PAY"] } }',
    "test/a_spec.lua": String.raw`
      it("passes bytes and headers", function()
        Test.SetHttp(function(request)
          return 404, request.Method .. request.Headers["x-n"] .. request.Body, { ["X-Seen"] = request.Url }
        end)
        local response = Test.Room():Run(function()
          local got = DS.Http:Request("https://a.b.example.org/x", { Method = "put", Headers = { ["X-N"] = 7 }, Body = "\255\0" })
          return { got.Status, got.Body, got.Headers["X-Seen"] }
        end)
        assert.same({ 404, "PUT7\255\0", "https://a.b.example.org/x" }, response)
      end)
      it("refuses what is not listed", function()
        for _, url in ipairs({ "http://api.example.com", "https://api.example.com:444", "https://example.org",
          "https://badexample.org", "https://api.example.com@other.example", "https://api.example.com.other.example" }) do
          assert.error_matches(function() DS.Http:Request(url) end, "is not among")
        end
        assert.error_matches(function() DS.Http:Request("https://api.example.com", { Headers = { a = "1\r\nb: 2" } }) end, "invalid header")
      end)
      it("gives up", function()
        Test.SetHttp(function() Wait(20) return 200 end)
        assert.same({ nil, "api.example.com has not answered in 10 s (http.timeout)" }, { DS.Http:Request("https://api.example.com") })
        Test.SetHttp(function() end)
        assert.same({ nil, "the host cannot be reached" }, { DS.Http:Request("https://api.example.com") })
      end)
      it("checks signatures", function()
        local stripe = { Scheme = "Stripe" }
        local signature = Test.SignHmac("PAY", "\255", stripe)
        assert.same({ true }, { DS.Http:VerifyHmac("PAY", "\255", signature, stripe) })
        assert.is_false((DS.Http:VerifyHmac("PAY", "\254", signature, stripe)))
        assert.same({ false, "there is no signature" }, { DS.Http:VerifyHmac("PAY", "a", nil) })
        Wait(302)
        assert.is_false((DS.Http:VerifyHmac("PAY", "\255", signature, stripe)))
        assert.error_matches(function() DS.Http:VerifyHmac("HOME", "a", "b") end, "is not among")
      end)
      it("fails without a fake", function() DS.Http:Request("https://api.example.com/a") end)`,
  });
  expect(reports).toEqual([
    ...Array<string>(4).fill("passed"),
    "a test reaches no network, so answer GET https://api.example.com/a with Test.SetHttp",
  ]);
});

it.each([
  [{ hosts: ["https://api.example.com/v1"] }, "Expected a host without a path"],
  [{ hosts: ["*"] }, "Expected a host without a path"],
  [{ hosts: ["*.com"] }, "Expected a host without a path"],
  [{ hosts: [{ host: "a.example", header: {} }] }, 'did you mean "headers"?'],
  [{ secret: [] }, 'did you mean "secrets"?'],
])("says what is wrong with the settings %j", (http, error) => {
  expect(() => parseSettings(Buffer.from(JSON.stringify({ http })))).toThrow(error);
});
