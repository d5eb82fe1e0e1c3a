import { expect, it, onTestFinished, vi } from "vitest";
import { serveGame, tempFolder } from "../../test/support/games.js";
import { PROTO } from "../../test/support/stage.js";
import { connect, fetchSchema } from "../client/node.js";
import { ActivityLog } from "./activity-log.js";

const GAME = {
  "proto/game.proto": PROTO,
  "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, message)
    print(message.text)
    Wait(0.01)
    error("no good")
  end)
  function OnPlayerLeave() error("no save") end`,
};

async function play(format: string) {
  vi.stubEnv("TIDEWIRE_QUIET", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  const server = await serveGame(tempFolder(GAME), "--log-format", format, "--udp-port", "off");
  const schema = await fetchSchema(server.url);
  await connect(server.url, { schema, room: "a", kind: "none" }).closed;
  const client = connect(server.url, { schema, room: "a" });
  await client.joined;
  await client.request("E_ASK", { text: "\x1b[2J\x9b\u2028" }).catch(() => undefined);
  const { uid } = client;
  await client.close();
  await server.waitFor(/has closed: empty/);
  server.child.kill("SIGTERM");
  await server.exited;
  return { server, uid };
}

it.skipIf(process.platform === "win32")(
  "logs what happens, with its room, its player and its message",
  async () => {
    const { server, uid } = await play("json");
    const parse = (text: string) =>
      text
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    expect(parse(server.stderr)).toMatchObject([
      { event: "open", room: "main" },
      { event: "refusal", address: "127.0.0.1", reason: expect.stringContaining("none") },
      { event: "open", room: "a" },
      { event: "join", room: "a", uid, address: "127.0.0.1" },
      { level: "error", room: "a", uid, message: "E_ASK", msg: expect.stringContaining("no good") },
      { event: "leave", room: "a", uid, reason: "left" },
      { level: "error", room: "a", uid, msg: expect.stringContaining("no save") },
      { event: "close", room: "a", reason: "empty" },
      { event: "stopping" },
      { event: "close", room: "main", reason: "the server is stopping" },
      { event: "stopped" },
    ]);
    expect(parse(server.stdout).at(-1)).toMatchObject({ room: "a", msg: "\x1b[2J\x9b\u2028" });
    expect(server.stdout).not.toMatch(/[^\n -~]/);
  },
);

it("says the same in text, where a player's text cannot drive the terminal", async () => {
  const { server, uid } = await play("text");
  expect(server.stderr).toContain(`info: [a] Player ${uid} has joined from 127.0.0.1\n`);
  expect(server.stderr).toContain(`    (in E_ASK from player ${uid})\n`);
  expect(server.stdout).toContain("\\x1b[2J\\x9b");
});

it("logs a limited number of refusals in a minute", () => {
  const lines: string[] = [];
  const activity = new ActivityLog(
    (_, text) => void lines.push(text),
    () => 0,
  );
  for (let n = 0; n < 1000; n++) activity.refused(undefined, "::1", "x".repeat(5000));
  expect([lines.length, lines[0].length < 400]).toEqual([301, true]);
});
