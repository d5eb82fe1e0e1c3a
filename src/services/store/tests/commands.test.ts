import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT, serveGame, start, tempFolder, tidewire, writeFiles } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";
import { luaProcess, newSqlite, PROFILES, PROTO, usePostgres } from "./rig.js";

const DECLARATIONS = `${PROFILES}
  Guilds = DS.Store:Collection("guilds", { Type = "Profile", Shared = true })
  Wins = DS.Store:Leaderboard("wins")`;

const FILL = `for _, key in ipairs({ 7, "7/mail", 70, "7a" }) do
    Profiles:Update(key, function(own) own.gold, own.blob = math.maxinteger, "\\0" end, { Once = key })
    Wins:Submit(key, #tostring(key))
  end
  Guilds:Update(7, function() end)`;

async function run(...args: string[]) {
  const command = tidewire(...args);
  return { status: await command.exited, output: command.stdout + command.stderr };
}

it("makes its file at the first use, where git and players do not see it, and reads it while the game runs", async () => {
  const game = tempFolder({
    "proto/game.proto": PROTO,
    "server/main.lua": `${DECLARATIONS} function OnStart() ${FILL} print("filled") end`,
  });
  expect(await run("store", "get", "profiles", "7", game)).toEqual({
    status: 1,
    output: expect.stringContaining("There is no store"),
  });
  const server = await serveGame(game);
  await server.waitFor(/filled/);
  execFileSync("git", ["init", "-q"], { cwd: game });
  expect(execFileSync("git", ["status", "-s"], { cwd: game, encoding: "utf8" })).toBe(
    "?? proto/\n?? server/\n",
  );
  expect((await fetch(`${server.url.replace("ws", "http")}/.store/game.db`)).status).toBe(404);
  expect(await run("store", "get", "profiles", "7", game)).toEqual({
    status: 0,
    output: '{"gold":"9223372036854775807","items":[],"name":"","blob":"AA=="}\n',
  });
  expect((await run("store", "get", "profile", "7", game)).output).toMatch(/did you mean "?profiles/i);

  const out = join(game, "player.json");
  await run("store", "export", game, "--player", "7", "--out", out);
  const { store: rows } = JSON.parse(readFileSync(out, "utf8"));
  const owned = ["profiles 7", "profiles 7/mail", "$scores/wins 7", "$scores/wins 7/mail"];
  expect(rows.map((row: Record<string, string>) => `${row.collection} ${row.key}`)).toEqual(owned);
  expect(await run("store", "erase", game, "--player", "7")).toEqual({
    status: 1,
    output: expect.stringContaining("these 4 rows"),
  });
  expect((await run("store", "erase", game, "--player", "7", "--yes")).status).toBe(0);

  server.child.kill("SIGINT");
  expect(await server.exited).toBe(0);
  const after = await luaProcess(join(game, ".store/game.db"), DECLARATIONS);
  expect(await after.run("print(#Profiles:List(), #Guilds:List(), Wins:Rank(70))")).toEqual(["2\t1\t1\t2"]);
});

it("loads no driver and makes no file for a game that has no collection", async () => {
  const game = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": "" });
  const code = `const { serve } = await import("./dist/server/index.js");
    const server = await serve({ game: process.argv[1], port: 0 });
    const { cache } = (await import("node:module")).createRequire(import.meta.url);
    console.log(Object.keys(cache).filter((path) => /node_modules.(libsql|pg|croner)/.test(path)), process.report.getReport().workers);
    await server.close();`;
  const program = start(process.execPath, ["--input-type=module", "-e", code, game], ROOT);
  expect([await program.exited, program.stdout, readdirSync(game)]).toEqual([
    0,
    "[] []\n",
    ["proto", "server"],
  ]);
});

it("stops a start and a reload that would misread documents, also those of a kind of room that is not open", async () => {
  const game = tempFolder({
    "proto/game.proto": PROTO,
    "server/main.lua": "",
    "server/match.lua": PROFILES,
    "tidewire.json": '{ "rooms": { "match": { "entry": "match" } } }',
  });
  const location = newSqlite();
  await (await luaProcess(location)).run("Profiles:Update(1, function() end)");
  const server = tidewire("dev", game, "--port", "0", "--store", location);
  await server.waitFor(/Inspect at/);
  writeFiles(game, {
    "proto/game.proto": PROTO.replace("int64 gold", "string gold"),
    "server/match.lua": PROFILES.replace("100", '""'),
  });
  await server.waitFor(/The edit was not taken.*Profile.gold has changed from int64 to string/);
  expect(await run("serve", game, "--port", "0", "--store", location)).toEqual({
    status: 1,
    output: expect.stringMatching(/^error: the protocol would misread the stored documents of profiles/),
  });
  writeFiles(game, {
    "server/match.lua": PROFILES.replace("Default = { gold = 100 }", "Migrations = { print }"),
  });
  await server.waitFor(/Reloaded/);
});

it.each([
  ["assets/game.db", "players can get what is in the game's assets/"],
  ["mysql://127.0.0.1/game", "--store takes the path of an SQLite file, or"],
  ["notes.txt", "Cannot open the store .*notes.txt: SQLite: file is not a database"],
])("refuses --store %s", async (store, problem) => {
  const game = tempFolder({
    "proto/game.proto": PROTO,
    "server/main.lua": "",
    "notes.txt": "text ".repeat(99),
  });
  const { status, output } = await run(
    "serve",
    game,
    "--port",
    "0",
    "--store",
    store.includes(":") ? store : join(game, store),
  );
  expect([status, output, readFileSync(join(game, "notes.txt"), "utf8")]).toEqual([
    1,
    expect.stringMatching(problem),
    "text ".repeat(99),
  ]);
});

describe.skipIf(!programs.postgres)("export and import", () => {
  const postgres = usePostgres("fsync=off");

  it("move a game from SQLite to PostgreSQL and back, wholly or not at all", async () => {
    const [first, second, third] = [newSqlite(), await postgres.create(), newSqlite()];
    const source = await luaProcess(first, DECLARATIONS);
    await source.run(`${FILL} for round = 0, 14 do
      DS.Store:Transact(function(tx) for key = 1, 100 do tx:Submit(Wins, "bot" .. round * 100 + key, 0) end end)
    end Guilds:Update(7, function(guild) guild.name = "Å李\u2028😀" end)`);
    const folder = tempFolder();
    const [file, damaged, again] = ["export", "damaged", "again"].map((name) =>
      join(folder, `${name}.jsonl`),
    );
    expect((await run("store", "export", "--store", first, "--out", file)).output).toMatch(
      /^Exported 1516 rows/,
    );
    const text = readFileSync(file, "utf8");

    writeFileSync(damaged, text.slice(0, text.lastIndexOf('{"table"')));
    expect((await run("store", "import", damaged, "--store", second)).output).toContain("is cut short");
    writeFileSync(damaged, text.replace('"name":""', '"name":"Zoë"'), "latin1");
    expect((await run("store", "import", damaged, "--store", second)).output).toMatch(/:\d+: .* not UTF-8/);
    writeFileSync(damaged, `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`);
    expect(await run("store", "import", damaged, "--store", second)).toEqual({
      status: 0,
      output: "Imported 1516 rows\n",
    });
    expect((await run("store", "import", file, "--store", second)).output).toContain(
      "the store is not empty",
    );

    await run("store", "export", "--store", second, "--out", again);
    expect(readFileSync(again, "utf8")).toBe(text);
    await run("store", "import", again, "--store", third);
    for (const location of [second, third]) {
      const moved = await luaProcess(location, DECLARATIONS);
      const code = `print(Profiles:Get(7).gold, Profiles:Update(1, error, { Once = 7 })) Wins:Submit(1, 9) print(Wins:Rank("bot1500"))`;
      expect(await moved.run(code)).toEqual(["9223372036854775807\t0", "1505\t0"]);
    }
    expect(existsSync(join(ROOT, ".store"))).toBe(false);
  });
});
