import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect as connectTcp, createServer } from "node:net";
import { join } from "node:path";
import { create, createFileRegistry, fromBinary, toBinary } from "@bufbuild/protobuf";
import { FieldDescriptorProto_Type as Type, FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { connect, fetchSchema, NetError } from "../../src/client/node.js";
import { loadSchema } from "../../src/protocol/index.js";
import { serve, type ServeOptions } from "../../src/server/index.js";
import { type Files, ROOT, tempFolder, tidewire, toBytes } from "../support/games.js";
import { ECHO, PROTO } from "../support/stage.js";
import { type Frame, HELLO, readBatch, messageReader, WELCOME, writeBatch } from "../support/wire.js";

const NONE = new Uint8Array();
const schema = loadSchema(toBytes({ "proto/game.proto": PROTO }));

async function startServer(files: Files = {}, options: ServeOptions<never> = {}) {
  const logs: string[] = [];
  const game = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": ECHO, ...files });
  const server = await serve({ game, port: 0, log: (_, text) => logs.push(text), ...options });
  onTestFinished(() => server.close());
  return { ...server, logs };
}

async function rawClient(url: string) {
  const socket = new WebSocket(url);
  onTestFinished(() => socket.terminate());
  const batches: Frame[][] = [];
  const read = messageReader();
  socket.on("message", (data: Buffer) => batches.push(...[read(data)].filter((frames) => frames.length > 0)));
  const closed = new Promise((resolve) => socket.on("close", resolve));
  await once(socket, "open");
  const frames = (count: number) =>
    vi.waitUntil(() => batches.flat().length >= count && batches.flat(), 10_000);
  return { socket, batches, closed, frames, send: (...sent: Frame[]) => socket.send(writeBatch(...sent)) };
}

describe("the server, to a client written from the wire format's page", () => {
  it("welcomes it, and answers a batch of requests with one batch", async () => {
    const client = await rawClient((await startServer()).url);
    client.send(HELLO);
    expect((await client.frames(1))[0]).toEqual([
      "welcome",
      expect.any(Number),
      "main",
      expect.stringMatching(/^[\w-]+\.\d+\.[\w-]{27}$/),
      ...WELCOME.slice(4),
    ]);
    const bodies = Array.from({ length: 16 }, (_, n) => new Uint8Array([8, n + 1]));
    // A client's turn ends after a millisecond, so a server that is cold or short of CPU splits its answer.
    for (let round = 1; round === 1 || client.batches.at(-1)!.length < 16; round++) {
      expect(round).toBeLessThan(50);
      const idOf = (index: number) => 2 ** 31 - 1 - 16 * round - index;
      client.send(...bodies.map((body, index): Frame => ["request", 1, idOf(index), body]));
      expect((await client.frames(1 + 16 * round)).slice(-16)).toEqual(
        bodies.map((body, index) => ["reply", 2, idOf(index), 0, body]),
      );
    }
  });

  it("goes through the page's own example, byte for byte", async () => {
    const page = readFileSync(join(ROOT, "docs/wire-format.md"), "utf8");
    const lines = [...page.matchAll(/^(client|server) +((?:\w\w\b ?)+)/gm)].map(([, , hex]) =>
      Buffer.from(hex.replaceAll(" ", ""), "hex"),
    );
    const [hello, welcome, request, reply, ack, close] = lines;
    expect(readBatch(welcome)).toEqual([WELCOME]);
    const client = await rawClient((await startServer()).url);
    client.socket.send(Buffer.concat([hello, request]));
    expect((await client.frames(2))[1]).toEqual(readBatch(reply)[0]);
    client.socket.send(Buffer.concat([ack, close]));
    await client.closed;
  });

  it("takes a subprotocol, fragments and pings, and returns the code of a close", async () => {
    const socket = new WebSocket((await startServer()).url, ["binary", "other"]);
    onTestFinished(() => socket.terminate());
    await once(socket, "open");
    const hello = writeBatch(HELLO);
    socket.send(hello.subarray(0, 2), { fin: false });
    socket.ping("there?");
    expect(String((await once(socket, "pong"))[0])).toBe("there?");
    socket.send(hello.subarray(2));
    expect(readBatch((await once(socket, "message"))[0] as Buffer)[0][0]).toBe("welcome");
    socket.close(4000);
    expect([socket.protocol, (await once(socket, "close"))[0]]).toEqual(["binary", 4000]);
  });

  it("refuses an upgrade that is not a WebSocket's", async () => {
    const socket = connectTcp((await startServer()).port, "127.0.0.1");
    socket.write("GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
    expect((await socket.toArray()).join("")).toMatch(/^HTTP\/1.1 400 /);
  });

  it("fails a message that is too large alone", async () => {
    const client = await rawClient((await startServer()).url);
    const bytes = writeBatch(HELLO, ["request", 1, 1, new Uint8Array(5_000_000)], ["request", 1, 2, NONE]);
    for (let at = 0; at < bytes.length; at += 999_983) client.socket.send(bytes.subarray(at, at + 999_983));
    expect((await client.frames(3)).slice(1)).toEqual([
      ["reply", 0, 1, NetError.E_TOO_LARGE, NONE],
      ["reply", 2, 2, 0, NONE],
    ]);
  });

  it.each<[string, Uint8Array | string, string]>([
    ["text", "hello", "must be binary"],
    ["another wire version", writeBatch(["hello", 2]), "wire version 1, and the client version 2"],
    ["a request before hello", writeBatch(["request", 1, 1, NONE]), "not expected now"],
    ["a second hello", writeBatch(HELLO, HELLO), "not expected now"],
    ["a server's frame", writeBatch(HELLO, ["push", 1, NONE]), "not expected now"],
    ["a frame that is cut short", writeBatch(HELLO, ["request", 1]), "cut short"],
    ["an acknowledgement of what was never sent", writeBatch(HELLO, ["ack", 5, 0]), "never sent"],
    ["a huge hello", writeBatch(["hello", 1, "x".repeat(20_000)]), "too large"],
    ["a reply id past int32", writeBatch(HELLO, ["request", 1, 2 ** 31, NONE]), "out of range"],
    ["an empty frame", new Uint8Array([0]), "cut short"],
  ])("closes it with a reason for %s, and nobody else notices", async (_, garbage, reason) => {
    const { url } = await startServer();
    const bystander = connect(url, { schema: await fetchSchema(url) });
    await bystander.joined;
    const client = await rawClient(url);
    client.socket.send(garbage);
    await client.closed;
    expect(client.batches.flat().at(-1)).toEqual(["close", expect.stringContaining(reason), 0]);
    expect(await bystander.request("E_ASK", { n: 1 }, { reply: "E_ANSWER" })).toMatchObject({ n: 1 });
  });

  it("passes over what a newer client appends to its hello", async () => {
    const client = await rawClient((await startServer()).url);
    client.send([...HELLO, new Uint8Array([...Array<number>(10).fill(0), 1, 2, 3])]);
    expect((await client.frames(1))[0][0]).toBe("welcome");
  });

  it("closes a connection that never says hello", async () => {
    const client = await rawClient((await startServer({ "tidewire.json": '{ "connectTimeout": 0.1 }' })).url);
    await client.closed;
    expect(client.batches).toEqual([
      [["close", "the handshake did not finish within 0.1 s (connectTimeout)", 1]],
    ]);
  });

  it("drops a client that does not read, and keeps serving the others", async () => {
    const left: string[] = [];
    const blob = new Uint8Array(500_000);
    const { url } = await startServer(
      { "tidewire.json": '{ "limits": { "unsentBytes": 2000000 } }' },
      {
        room(room) {
          const send = room.send.bind(room) as (uid: number, name: string, message: object) => number;
          room.handle("E_ASK" as never, () => send(room.players()[0], "E_NEWS", { blob }));
          return { onPlayerLeave: (_, reason) => left.push(reason) };
        },
      },
    );
    const stalled = await rawClient(url);
    stalled.send(HELLO);
    await stalled.frames(1);
    stalled.socket.pause();
    const other = connect(url, { schema });
    for (let sent = 0; left.length === 0 && sent < 200; sent++) await other.request("E_ASK", {});
    expect(left).toEqual([expect.stringContaining("limits.unsentBytes")]);
  });

  it("holds a limited total for many clients that do not read", async () => {
    const left: string[] = [];
    const blob = new Uint8Array(500_000);
    const { url } = await startServer(
      { "tidewire.json": '{ "limits": { "totalUnsentBytes": 30000000 } }' },
      {
        room(room) {
          const broadcast = room.broadcast.bind(room) as (name: string, message: object) => number;
          room.handle("E_ASK" as never, () => broadcast("E_NEWS", { blob }));
          return { onPlayerLeave: (_, reason) => left.push(reason) };
        },
      },
    );
    for (let count = 0; count < 6; count++) {
      const stalled = await rawClient(url);
      stalled.send(HELLO);
      await stalled.frames(1);
      stalled.socket.pause();
    }
    const reader = connect(url, { schema, onLost: (reason) => left.push(`reader: ${reason}`) });
    for (let sent = 0; sent < 40; sent++) await reader.request("E_ASK", {});
    expect(left.length).toBeGreaterThanOrEqual(5);
    for (const reason of left) expect(reason).toMatch(/^the client was furthest behind/);
  });

  it("admits a player however many sockets are silent, before or after their upgrade", async () => {
    const { url, port } = await startServer({ "tidewire.json": '{ "limits": { "connections": 2 } }' });
    const early = connect(url, { schema, onAway: () => expect.unreachable() });
    await early.joined;
    for (let count = 0; count < 300; count++) {
      const socket = connectTcp(port, "127.0.0.1").on("error", () => undefined);
      onTestFinished(() => void socket.destroy());
      await rawClient(url);
    }
    for (const client of [connect(url, { schema }), early])
      expect(await client.request("E_ASK", { n: 1 }, { reply: "E_ANSWER" })).toMatchObject({ n: 1 });
  });
});

async function mockServer(
  onFrame: (frame: Frame, send: (...frames: Frame[]) => void) => void,
): Promise<string> {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => {
    for (const client of server.clients) client.terminate();
    server.close();
  });
  server.on("connection", (socket) =>
    socket.on("message", (data: Buffer) => {
      for (const frame of readBatch(data)) onFrame(frame, (...frames) => socket.send(writeBatch(...frames)));
    }),
  );
  await once(server, "listening");
  return `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

describe("a client, to a mock server", () => {
  it("exchanges messages with another protobuf implementation", async () => {
    const types = [Type.INT32, Type.STRING, Type.BYTES, Type.UINT64];
    const field = ["n", "text", "blob", "big"].map((name, index) => ({
      name,
      jsonName: name,
      number: index + 1,
      type: types[index],
    }));
    const file = create(FileDescriptorProtoSchema, {
      name: "game.proto",
      syntax: "proto3",
      messageType: [{ name: "Note", field }],
    });
    const Note = createFileRegistry(file, () => undefined).getMessage("Note")!;
    let received: unknown;
    const url = await mockServer(([type, , replyId, body], send) => {
      if (type === "hello") send(WELCOME);
      if (type !== "request") return;
      received = fromBinary(Note, body as Uint8Array);
      const note = toBinary(
        Note,
        create(Note, { n: -7, text: "汐", blob: new Uint8Array([0]), big: 2n ** 63n }),
      );
      send(["unreliablePush", 3, note], ["reply", 2, 999, 0, note], ["reply", 2, replyId, 4, note]);
    });
    const client = `Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, news) print(news.n) end)
      Client.Network:SendMessage(MessageEnum.E_ASK, { n = 1, text = "潮", blob = "\\0\\255", big = -1 }, function(errorCode, reply)
        print(Client.UID, errorCode, reply.text == "汐", reply.blob == "\\0", reply.big == math.mininteger)
        os.exit(0)
      end)`;
    const bot = tidewire(
      "bot",
      tempFolder({ "proto/game.proto": PROTO, "client/main.lua": client }),
      "--url",
      url,
    );
    expect([await bot.exited, bot.stdout]).toEqual([0, "-7\n77\t4\ttrue\ttrue\ttrue\n"]);
    expect(bot.stderr).toContain("A reply to request 999 was dropped");
    expect(received).toMatchObject({ n: 1, text: "潮", big: 2n ** 64n - 1n });
    expect([...(received as { blob: Uint8Array }).blob]).toEqual([0, 255]);
  });

  it("leaves a server that sends garbage, with a reason", async () => {
    const url = await mockServer(([type], send) => type === "hello" && send(WELCOME, HELLO));
    expect(await connect(url, { schema }).closed).toContain("bad frame");
  });

  it("names the step that stalled, and ends what was waiting", async () => {
    const mute = createServer((socket) => void socket.resume()).listen(0, "127.0.0.1");
    onTestFinished(() => void mute.close());
    await once(mute, "listening");
    const unopened = connect(`ws://127.0.0.1:${(mute.address() as AddressInfo).port}`, {
      schema,
      connectTimeout: 0.2,
    });
    await expect(unopened.request("E_ASK", {})).rejects.toMatchObject({ code: NetError.E_DISCONNECTED });
    await expect(unopened.joined).rejects.toThrow("the connection did not open within 0.2 s");
    const unwelcomed = connect(await mockServer(() => undefined), { schema, connectTimeout: 1 });
    await expect(unwelcomed.joined).rejects.toThrow("the server sent no welcome within 1 s");
  });
});
