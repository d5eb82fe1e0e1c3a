import { appendFileSync, cpSync, existsSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { ROOT, serveGame, start, tempFolder, tidewire, whenListening } from "../support/games.js";

const POLLING = { timeout: 60_000, interval: 50 };

function copyOf(example: string) {
  const game = tempFolder();
  cpSync(join(ROOT, "examples", example), game, {
    recursive: true,
    filter: (path) => !/\.(store|tidewire)$/.test(path),
  });
  symlinkSync(join(ROOT, "node_modules"), join(game, "node_modules"));
  const folder = join(game, ".tidewire/recordings");
  const files = (room = "") =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .filter((name) => name.endsWith(".recording") && name.includes(room))
      .map((name) => join(folder, name));
  /** Waits until a room's recording has grown by this much. */
  async function grow(room: string, bytes: number) {
    const size = () => statSync(files(room)[0]).size;
    const before = await vi.waitFor(() => (expect(size()).toBeGreaterThan(1000), size()), POLLING);
    await vi.waitFor(() => expect(size()).toBeGreaterThan(before + bytes), POLLING);
  }
  return { game, files, grow };
}

/** From an empty folder, so that the replay has nothing but the file. */
async function replay(file: string) {
  const running = start(process.execPath, [join(ROOT, "bin/tidewire.js"), "replay", file], tempFolder());
  expect(await running.exited, running.stderr).toBe(0);
  return running;
}

it("replays heist with its bots and a reload, up to a SIGKILL", async () => {
  const { game, files, grow } = copyOf("heist");
  const server = await serveGame(game, "--record", "main");
  tidewire("bot", game, "--url", server.url, "--count", "3");
  await grow("main", 2000);
  appendFileSync(
    join(game, "server/main.lua"),
    '\nfunction OnReload() print("edited", math.random(1 << 30), {}) end\n',
  );
  server.child.kill("SIGHUP");
  const [printed] = await server.waitFor(/edited\t\d+\ttable: \w+/);
  await grow("main", 1000);
  await grow("main", 300);
  server.child.kill("SIGKILL");
  const { stdout, stderr } = await replay(files()[0]);
  expect(stdout).toContain(printed);
  expect(stderr).toMatch(/^The run equals the record: \d+ events .* its process was killed/);
  expect(statSync(files()[0]).mode & 0o777).toBe(0o600);
});

it.each([
  ["tricks", [], 150],
  ["arena", ["--kind", "match"], 8000],
])("replays every room of %s, with its bots and its store", async (example, flags, bytes) => {
  const { game, files, grow } = copyOf(example);
  const server = await serveGame(game, "--record", "*");
  tidewire("bot", game, "--url", server.url, "--count", "2", ...flags);
  await grow("match", bytes);
  server.child.kill("SIGTERM");
  expect(await server.exited).toBe(0);
  expect(files().length).toBeGreaterThanOrEqual(2);
  for (const file of files())
    expect((await replay(file)).stderr).toMatch(/^The run equals the record: .*, until the room closed/);
});

it("stops only the recording when the disk takes no more", async () => {
  const game = tempFolder({
    "server/main.lua": `function Update() for _ = 1, 50 do Async(DS.ListRooms, DS, "main") end end
      Timer.Every(0.2, function() print("alive") end)`,
  });
  const serve = [process.execPath, "bin/tidewire.js", "serve", game, "--port", "0", "--record", "main"];
  // The system then refuses a write past 200 blocks, as it does on a full disk.
  const server = await whenListening(start("sh", ["-c", 'ulimit -f 200; exec "$@"', "sh", ...serve]));
  await server.waitFor(/The recording of the room main has stopped: EFBIG/);
  server.stdout = "";
  await server.waitFor(/alive/);
  server.child.kill("SIGTERM");
  expect(await server.exited).toBe(0);
  const folder = join(game, ".tidewire/recordings");
  const name = readdirSync(folder).find((each) => each.endsWith(".recording"))!;
  expect((await replay(join(folder, name))).stderr).toMatch(/^The run equals the record/);
});
