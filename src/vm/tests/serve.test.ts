import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { connect, fetchSchema } from "../../client/node.js";
import { serveGame, tempFolder } from "../../../test/support/games.js";
import { PROTO } from "../../../test/support/stage.js";
import { handlerWith, withLimits } from "./rooms.js";

async function serveWith(code: string, limits: Record<string, number> = {}) {
  const files = { "proto/game.proto": PROTO, "server/main.lua": handlerWith(code), ...withLimits(limits) };
  const server = await serveGame(tempFolder(files));
  async function join(room: string) {
    const client = connect(server.url, { schema: await fetchSchema(server.url), room });
    onTestFinished(() => client.close());
    await client.request("E_ASK", {});
    return client;
  }
  return { server, join };
}

it.each([
  ["while true do end", "has run for too long"],
  ["while true do print('again') end", "has run for too long"],
  ["while true do DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { n = 1 }) end", "has run for too long"],
  ["pcall(string.rep, 'x', 1e9)", "has used too much memory"],
])("tells main's players about %s, keeps the other room, and starts main again", async (code, offence) => {
  const { server, join } = await serveWith(code, { runSeconds: 0.1 });
  const [culprit, bystander, neighbour] = await Promise.all(["main", "main", "other"].map(join));
  for (let count = 0; count < 5; count++) culprit.send("E_ASK", { n: 1 });
  expect(await bystander.closed).toContain(`the room has stopped: its script ${offence}`);
  expect(await neighbour.request("E_ASK", { n: 2 })).toMatchObject({ message: { n: 2 } });
  expect(await (await join("main")).request("E_ASK", { n: 3 })).toMatchObject({ message: { n: 3 } });
  expect(server.stderr).toContain(`server/main.lua:2: the script ${offence}`);
});

it.skipIf(process.platform === "win32")("takes a pause of the whole process for no runaway", async () => {
  // The handler computes until it has seen the clock jump, and then a little more.
  const { server, join } = await serveWith(
    `print("computing")
    repeat local before = os.clock() for _ = 1, 1e4 do end until os.clock() - before > 2
    for _ = 1, 1e6 do end`,
    { runSeconds: 2 },
  );
  const answer = (await join("main")).request("E_ASK", { n: 1 });
  await server.waitFor(/computing/);
  await sleep(20);
  server.child.kill("SIGSTOP");
  await sleep(2500);
  server.child.kill("SIGCONT");
  expect(await answer).toMatchObject({ message: { n: 1 } });
});

it.skipIf(process.platform !== "linux")(
  "says what it needs under a limit on address space, and that works",
  () => {
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "server/main.lua": "",
      "test/a_spec.lua": "it('runs', function() end)",
    });
    const run = (command: string, NODE_OPTIONS: string) =>
      spawnSync(
        "sh",
        ["-c", `ulimit -v 8000000; exec "$0" bin/tidewire.js ${command} "$1"`, process.execPath, game],
        {
          encoding: "utf8",
          env: { ...process.env, NODE_OPTIONS },
        },
      );
    const refused = run("serve --port 0", "");
    expect(refused.stderr).toMatch(/^error: Lua cannot start: .*ulimit -v unlimited.*\n$/);
    expect(refused.status).toBe(1);
    expect(run("test", /NODE_OPTIONS=([\w-]+)/.exec(refused.stderr)![1]).status).toBe(0);
  },
);
