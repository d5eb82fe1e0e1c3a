import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { serveGame, tempFolder } from "../../test/support/games.js";
import { PROTO } from "../../test/support/stage.js";
import { connect, fetchSchema } from "../client/node.js";

const LINES = 100;
const LINE_BYTES = 500_000;

describe.each(["text", "json"])("a server whose %s log nobody reads", (format) => {
  async function flood() {
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply)
        print(("x"):rep(${LINE_BYTES}))
        reply(0)
      end)`,
    });
    const server = await serveGame(game, "--log-format", format, "--udp-port", "off");
    server.child.stdout!.pause();
    const client = connect(server.url, { schema: await fetchSchema(server.url) });
    for (let line = 0; line < LINES; line++) await client.request("E_ASK", {});
    await client.close();
    return server;
  }

  it("drops lines past its limit, and counts them once the reader is back", async () => {
    const server = await flood();
    let read = 0;
    server.child
      .stdout!.removeAllListeners("data")
      .on("data", (text: string) => (read += text.length))
      .resume();
    const [, dropped] = await server.waitFor(/(\d+) lines were dropped, because nothing was reading stdout/);
    server.child.kill("SIGTERM");
    await server.exited;
    expect(Number(dropped)).toBeGreaterThan(25);
    expect(Math.round(read / LINE_BYTES) + Number(dropped)).toBe(LINES);
  });

  it("ends on SIGTERM", async () => {
    const { child } = await flood();
    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([0, null]);
  });
});
