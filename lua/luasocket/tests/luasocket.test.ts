import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer, type RequestListener } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { type AddressInfo, createServer, type Server } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { fileURLToPath } from "node:url";
import { constants, gzipSync } from "node:zlib";
import { describe, expect, it, onTestFinished } from "vitest";
import { noise } from "../../../src/services/updates/tests/cdn.js";
import { builtFile } from "../../../src/vm/node.js";
import { certificate } from "../../../test/support/certificate.js";
import { type Files, printedBy, start, tempFolder } from "../../../test/support/games.js";
import { type Lua, onEachLua } from "../../../test/support/luas.js";
import { programs } from "../../../test/support/programs.js";
import { freePort } from "../../../scripts/free-port.js";

const MODULE = fileURLToPath(builtFile("luasocket.lua"));

const PRELUDE = `local create = dofile([[${MODULE}]])
local socket = require("socket")
local function drain(stream, size)
  local parts, count = {}, 0
  repeat
    parts[#parts + 1] = stream:Receive()
    count = count + #parts[#parts]
    socket.sleep(0.001)
  until stream:Ending() or size and count >= size
  return table.concat(parts), stream:Ending()
end
local function resolvingTo(addresses)
  return function()
    local turns = 0
    return {
      Receive = function() turns = turns + 1 return turns == 3 and addresses or "" end,
      Ending = function() return turns >= 3 and "" or nil end,
      Close = function() end,
    }
  end
end
`;

async function run(lua: Lua, code: string, files: Files = {}): Promise<string[]> {
  const folder = tempFolder({ ...files, "test.lua": PRELUDE + code });
  return (await printedBy(start(lua.program, [...lua.flags, "test.lua"], folder))).split("\n").slice(0, -1);
}

async function listen(server: Server): Promise<number> {
  server.on("connection", (socket) => socket.on("error", () => undefined));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

function credentials(names?: string) {
  const [path, key] = certificate(names);
  return { path, options: { cert: readFileSync(path), key: readFileSync(key) } };
}

describe.skipIf(!programs.luaSocket || !programs.luaSec || !programs.openssl)(
  "the primitives for LuaSocket",
  () => {
    onEachLua(
      (lua) => {
        it("keeps what the system cannot take yet, and delivers it in order, with and without TLS", async () => {
          const { path, options } = credentials();
          const plain = await listen(createServer((socket) => socket.pipe(socket)));
          const secure = await listen(createTlsServer(options, (socket) => socket.pipe(socket)));
          const code = `local primitives = create({ Certificates = [[${path}]] })
          local bytes = primitives.ReadFile("noise"):rep(120)
          for port, isSecure in pairs({ [${plain}] = false, [${secure}] = true }) do
            local stream = primitives.Connect("127.0.0.1:" .. port, isSecure)
            local before = stream:Status()
            stream:Send("early")
            local first = drain(stream, 5)
            stream:Send(bytes) stream:Send("") stream:Send("end")
            local hasKept = stream:Unsent() > 0
            print(before, first, stream:Status(), hasKept, drain(stream, #bytes + 3) == bytes .. "end", stream:Unsent())
          end`;
          expect(await run(lua, code, { noise: noise(100_003, 1) })).toEqual(
            Array(2).fill("0\tearly\t1\ttrue\ttrue\t0"),
          );
        });

        it("goes on while a server is silent, tries each address, and says how a connection ended", async () => {
          const silent = await listen(createServer((socket) => socket.resume()));
          const parting = await listen(createServer((socket) => socket.end("bye")));
          const code = `local primitives = create({ Resolve = resolvingTo("::1 127.0.0.1") })
          local shaking, asking = primitives.Connect("127.0.0.1:${silent}", true), primitives.Download("http://127.0.0.1:${silent}/", 0)
          for _ = 1, 50 do shaking:Receive() asking:Receive() socket.sleep(0.001) end
          print(shaking:Status(), shaking:Ending(), asking:Status(), asking:Ending())
          shaking:Close() asking:Close()
          print(drain(primitives.Connect("game.test:${parting}", false)))
          print(drain(primitives.Connect("127.0.0.1:${await freePort()}", false)))
          print(drain(primitives.Connect("ws://127.0.0.1:${parting}", false)))`;
          expect(await run(lua, code)).toEqual([
            "0\tnil\t0\tnil",
            "bye\t",
            "\tconnection refused",
            "\tLuaSocket needs a server's tcp:// or tls:// address",
          ]);
        });

        it("sends nothing to a server whose certificate is untrusted or for another name", async () => {
          const { path, options } = credentials("DNS:play.game.test,DNS:*.eu.game.test,DNS:*.test");
          const heard: string[] = [];
          const port = await listen(
            createTlsServer(options, (socket) => {
              socket.on("error", () => undefined);
              socket.on(
                "data",
                (name) => (heard.push(`${String(name)} ${socket.servername}`), socket.end("ok")),
              );
            }),
          );
          const code = `local function try(host, certificates)
            local stream = create({ Certificates = certificates, Resolve = resolvingTo("127.0.0.1") }).Connect(host .. ":${port}", true)
            stream:Send(host)
            print(drain(stream))
            stream:Close()
          end
          for host in ("Play.Game.test a.eu.game.test eu.game.test b.a.eu.game.test game.test test 127.0.0.1"):gmatch("%S+") do try(host, [[${path}]]) end
          try("play.game.test", [[${certificate()[0]}]])
          try("play.game.test")
          try("play.game.test", "missing.pem")
          package.loaded.ssl, package.path, package.cpath = nil, "", ""
          try("play.game.test")`;
          const refused = ["eu.game.test", "b.a.eu.game.test", "game.test", "test", "127.0.0.1"];
          expect(await run(lua, code)).toEqual([
            ...Array(2).fill("ok\t"),
            ...refused.map((host) => `\tthe server's certificate is not for ${host}`),
            ...Array(2).fill("\tTLS failed: certificate verify failed"),
            expect.stringContaining("the certificates in missing.pem cannot be used"),
            "\tTLS needs LuaSec, which this Lua does not have",
          ]);
          expect(heard).toEqual(["Play.Game.test play.game.test", "a.eu.game.test a.eu.game.test"]);
        });

        it("downloads over HTTP and HTTPS, however the body ends", async () => {
          const { path, options } = credentials();
          const big = noise(700_000, 2);
          const answer: RequestListener = ({ url, headers, socket }, response) => {
            if (url === "/big") response.end(big);
            else if (url === "/chunks")
              response.write(big.subarray(0, 9), () => response.end(big.subarray(9)));
            else if (url === "/old") socket.end(Buffer.concat([Buffer.from("HTTP/1.0 200 OK\n\n"), big]));
            else if (url === "/a/moved") response.writeHead(302, { Location: "../big" }).end("moved");
            else if (url === "/secured")
              response.writeHead(308, { Location: `https://127.0.0.1:${secure}/chunks` }).end();
            else if (url === "/loop") response.writeHead(301, { Location: "/loop" }).end();
            else if (url === "/cut")
              socket.end("HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart");
            else if (url === "/other") socket.end("SSH-2.0\r\n");
            else response.writeHead(404).end(`${url} ${headers.range} ${headers.host}`);
          };
          const secure = await listen(createHttpsServer(options, answer));
          const port = await listen(createHttpServer(answer));
          const code = `local primitives = create({ Certificates = [[${path}]] })
          for _, path in ipairs({ "big", "chunks", "old", "a/moved", "secured", "loop", "cut", "other", "é x?q=1#f" }) do
            local stream = primitives.Download("http://localhost:${port}/" .. path, 3e9)
            local bytes, ending = drain(stream)
            print(stream:Status(), bytes == primitives.ReadFile("big") or bytes, ending)
            stream:Close()
          end
          print(drain(primitives.Download("file:///big", 0)))`;
          expect(await run(lua, code, { big })).toEqual([
            ...Array(5).fill("200\ttrue\t"),
            "0\t\tthere were too many redirects",
            "200\tpart\tthe answer was cut short",
            "0\t\tthe answer is not HTTP",
            `404\t/%C3%A9%20x?q=1 bytes=3000000000- localhost:${port}\t`,
            "\tfile:///big is no http or https address",
          ]);
        });

        it("unpacks whatever zlib packs, and refuses another size or damage", async () => {
          const text = readFileSync(MODULE);
          const samples = [
            Buffer.alloc(0),
            Buffer.from("a"),
            Buffer.alloc(4096),
            Buffer.concat([text, noise(9000, 3), text, Buffer.alloc(70_000)]),
          ];
          const ways = [{ level: 0 }, { level: 1 }, { level: 9 }, { strategy: constants.Z_FIXED }];
          const cases = samples.flatMap((bytes) =>
            ways.map((way) => ({ bytes, packed: gzipSync(bytes, way) })),
          );
          const files = cases.flatMap(({ bytes, packed }, index) => [
            [`${index}`, bytes],
            [`${index}.gz`, packed],
          ]);
          const code = `local primitives = create()
          for index = 0, ${cases.length - 1} do
            local bytes = primitives.ReadFile(index)
            local made, ending = drain(primitives.Gunzip(primitives.ReadFile(index .. ".gz"), #bytes))
            print(made == bytes, ending)
          end
          local packed, size = primitives.ReadFile("14.gz"), #primitives.ReadFile("14")
          for _, case in ipairs({ { packed, 10 }, { packed, size + 1 }, { packed:sub(1, 500), size }, { "<html>", 6 } }) do
            print(drain(primitives.Gunzip(case[1], case[2])))
          end`;
          expect(await run(lua, code, Object.fromEntries(files))).toEqual([
            ...cases.map(() => "true\t"),
            ...Array(4).fill("\tit is not gzip of the expected size"),
          ]);
        });
      },
      // Debian builds LuaSocket for these.
      ({ version, flags }) => version < 505 && flags.length === 0,
    );
  },
);
