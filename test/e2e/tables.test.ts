import { cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { fetchSchema, fetchTables } from "../../src/client/node.js";
import {
  itemsCsv,
  SECRET,
  shownAt,
  TABLES_CLIENT,
  TABLES_GAME,
} from "../../src/services/tables/tests/game.js";
import { openProject } from "../../src/services/updates/tests/project.js";
import { useBrowser } from "../support/browser.js";
import * as games from "../support/games.js";
import { flaggedLines } from "../support/language-server.js";
import { blocks } from "../support/manual.js";
import { programs } from "../support/programs.js";
import { hasReleased, useReleased } from "../support/released.js";
import { stageOf } from "../support/stage.js";

const { printedBy, ROOT, start, STRICT_TSCONFIG, tempFolder, tidewire, whenListening, writeFiles } = games;
const GAME = { ...TABLES_GAME, "client/main.lua": TABLES_CLIENT };

it("runs the example of the tables' page", () => {
  const block = (language: string) => blocks("docs/tables.md", language)[0];
  const { server } = stageOf({
    "proto/game.proto": `syntax = "proto3"; ${block("proto")} message Packet { oneof payload { Item item = 1; } }`,
    "design/items.csv": block("csv"),
    "tidewire.json": block("json"),
    "server/main.lua": block("lua"),
  });
  expect(server.printed).toEqual(["100", "1001\tSword\t2", "1002\tShield\t0"]);
});

describe.skipIf(!programs.chromium)("under dev", () => {
  const openTab = useBrowser();

  it("a saved table reaches pages and TypeScript clients, and one with a mistake does not", async () => {
    const game = tempFolder(GAME);
    const server = await whenListening(tidewire("dev", game, "--port", "0", "--inspector-port", "0"));
    const { page } = await openTab("about:blank");
    const printed: string[] = [];
    page.on("console", (message) => printed.push(message.text().replace("%s ", "").trim()));
    const waitForLine = (line: string) =>
      vi.waitFor(() => expect(printed).toContain(line), { timeout: 30_000 });
    const site = server.url.replace(/^ws/, "http").replace(/\/?$/, "/");
    await page.goto(site);
    await waitForLine(shownAt(100));

    writeFiles(game, { "design/items.csv": itemsCsv(1.5) });
    await server.waitFor(/The edit was not taken.*design\/items\.csv, row 2, column C \(price\)/);
    writeFiles(game, { "design/items.csv": itemsCsv(120) });
    await waitForLine(shownAt(120));
    const tables = await fetchTables(server.url, await fetchSchema(server.url));
    expect([Object.keys(tables), tables.items.get(1001).price]).toEqual([["items", "listed"], 120]);
    expect(await (await fetch(`${site}tidewire/game.bin`)).text()).not.toContain(SECRET);
    for (const path of ["design/items.csv", "tidewire/tables/drops", "server/.tables/drops"])
      expect((await fetch(site + path)).status).toBe(404);

    const settings = String(GAME["tidewire.json"]).replace("design/items.csv", "data/new/items.csv");
    writeFiles(game, { "data/new/items.csv": itemsCsv(130), "tidewire.json": settings });
    await waitForLine(shownAt(130));
    writeFiles(game, { "data/new/items.csv": itemsCsv(140) });
    await waitForLine(shownAt(140));
  });
});

describe.skipIf(!hasReleased)("a release with a table", () => {
  const released = useReleased();

  it("reaches today's packages and not the released ones, and has no table of the server's", async () => {
    const { game, app, port, build, release } = await openProject({
      "tidewire.json": '{ "autoJoin": false }',
      "client/main.lua": 'print("package")',
    });
    const installed = tempFolder();
    cpSync(game, installed, { recursive: true });
    const settings = [readFileSync(join(game, "tidewire.json")), GAME["tidewire.json"]].map(String);
    await release({
      ...GAME,
      "tidewire.json": JSON.stringify({ ...JSON.parse(settings[0]), ...JSON.parse(settings[1]) }),
      "client/main.lua": "print(Tables.items[1001].price, Tables.drops)",
    });
    const flags = () => [
      "bot",
      installed,
      "--updates",
      `http://127.0.0.1:${port}/releases`,
      "--data",
      tempFolder(),
    ];
    expect(await printedBy(tidewire(...flags()))).toBe("100\tnil\n");
    expect(await printedBy(released.tidewire(...flags()))).toBe("package\n");

    await build();
    const paths = readdirSync(app, { recursive: true, encoding: "utf8" }).filter((path) =>
      statSync(join(app, path)).isFile(),
    );
    expect(paths.filter((path) => /items|drops/.test(path))).toEqual([join("tidewire/tables/items")]);
    expect(paths.filter((path) => readFileSync(join(app, path)).includes(SECRET))).toEqual([]);
  });
});

describe("a table's types", () => {
  it("let tsc find a wrong field and a wrong key", async () => {
    const game = tempFolder({
      ...GAME,
      "tsconfig.json": STRICT_TSCONFIG,
      "package.json": '{ "type": "module" }',
      "main.ts": `import type { GameRoom } from ${JSON.stringify(join(ROOT, "dist/server/index.js"))};
        import type { Protocol } from "./generated/protocol.js";
        export const price = (room: GameRoom<Protocol>): number => room.tables.items.get(7)!.price;
        export const prise = (room: GameRoom<Protocol>) => room.tables.items.get(7)!.prise;
        export const drop = (room: GameRoom<Protocol>) => room.tables.drops.get("a");`,
    });
    await printedBy(tidewire("gen", game));
    const tsc = start(
      process.execPath,
      [join(ROOT, "node_modules/typescript/bin/tsc"), "--skipLibCheck"],
      game,
    );
    await tsc.exited;
    expect(tsc.stdout.match(/^\S+?\(\d+/gm)).toEqual(["main.ts(4", "main.ts(5"]);
  });

  it.skipIf(!programs.luaLanguageServer)("let lua-language-server find a wrong field", async () => {
    const lines = ["print(Tables.items[7].price)", "print(Tables.items[7].prise)"];
    const game = tempFolder({ ...TABLES_GAME, "server/main.lua": lines.join("\n") });
    await printedBy(tidewire("gen", game));
    expect(await flaggedLines(game)).toEqual([lines[1]]);
  });
});
