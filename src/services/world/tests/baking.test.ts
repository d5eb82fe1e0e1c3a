import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { loadGame, playerFiles } from "../../../game/game.js";
import { parseSettings } from "../../../game/settings.js";
import { withLevels } from "../game-levels.js";
import { serve } from "../../../server/serve.js";
import { tempFolder, writeFiles } from "../../../../test/support/games.js";
import { doubtUpAxis } from "../level/shape.js";
import { at, box, flipped, floor, HOUSE, levelOf, moved, objOf, SETTINGS, terrain, wall } from "./levels.js";

const settingsOf = (world: object) => JSON.stringify({ world: { level: "assets/level.obj", ...world } });

describe("a bake", () => {
  it.each([
    ["Z up", [0, 0, 0, 20, 0, 0, 20, 10, 0], /20 x 10 x 0 m.*up axis seems to be Z.*counter-clockwise/s],
    ["flipped faces", floor(20, 0, 0, 10), /20 x 0 x 10 m.*up axis seems to be Y.*floors face down/s],
    ["too small a scale", floor(0, 0, 0.2, 0.1), /0.2 x 0 x 0.1 m.*wider than 0.8 m/s],
    ["no faces", [], /no faces/],
  ])("says what it found in a level with %s", async (_, triangles, error) => {
    await expect(levelOf(triangles)).rejects.toThrow(error);
  });

  it("refuses cells that would not fit in memory, and then works", async () => {
    await expect(levelOf(floor(0, 0, 100, 100), { cellSize: 0.001 })).rejects.toThrow(
      'raise "world.cellSize"',
    );
    expect((await levelOf(floor(0, 0, 100, 100))).open().triangles().length).toBeGreaterThan(0);
  });

  it("refuses what Recast's numbers cannot hold", async () => {
    await expect(levelOf(floor(0, 0, 60, 60), { agentRadius: 13, cellSize: 0.1 })).rejects.toThrow(
      'raise "world.cellSize" to 0.103 or more',
    );
    const tower = (floors: number) =>
      Array.from({ length: floors }, (_, n) => floor(0, 0, 5, 5, n * 3)).flat();
    await expect(levelOf(tower(64))).rejects.toThrow("more than 63 floors");
    const top = 62 * 3;
    expect((await levelOf(tower(63))).open().findPath(at(1, top, 1), at(4, top, 4)).status).toBe("Complete");
  });

  it.each([
    ["a step below the limit", floor(10, 0, 20, 5, 0.35), 0.35, {}, "Complete"],
    ["a step above it", floor(10, 0, 20, 5, 0.6), 0.6, {}, "Partial"],
    ["that step, allowed", floor(10, 0, 20, 5, 0.6), 0.6, { maxStep: 0.7 }, "Complete"],
    ["45 degrees", [...floor(10, 0, 14, 5, 0, 4), ...floor(14, 0, 20, 5, 4)], 4, {}, "Complete"],
    ["56 degrees", [...floor(10, 0, 14, 5, 0, 6), ...floor(14, 0, 20, 5, 6)], 6, {}, "Partial"],
    [
      "56 degrees, allowed",
      [...floor(10, 0, 14, 5, 0, 6), ...floor(14, 0, 20, 5, 6)],
      6,
      { maxSlope: 60 },
      "Complete",
    ],
    ["a low ceiling", [...floor(10, 0, 20, 5), ...floor(12, 0, 10, 5, 1.5)], 0, {}, "Partial"],
    [
      "that ceiling, for a child",
      [...floor(10, 0, 20, 5), ...floor(12, 0, 10, 5, 1.5)],
      0,
      { agentHeight: 1.2 },
      "Complete",
    ],
    ["the bounds", floor(10, 0, 20, 5), 0, { bounds: { min: [0, -1, 0], max: [12, 1, 5] } }, "OffMesh"],
  ])("respects %s", async (_, far, y, settings, status) => {
    const level = await levelOf([...floor(0, 0, 10, 5), ...far], settings);
    expect(level.open().findPath(at(2, 0, 2), at(18, y, 2)).status).toBe(status);
  });
});

const zUp = (triangles: number[]) => moved(triangles, (x, y, z) => [x, -z, y]);

describe("a level's up axis", () => {
  const city = [0, 1, 2, 3].flatMap((n) =>
    box(5 + (n % 2) * 20, 5 + (n >> 1) * 20, 15 + (n % 2) * 20, 15 + (n >> 1) * 20, 0, 12),
  );
  const levels = Object.entries({
    "a house": HOUSE,
    "a floor with one wall": [...floor(0, 0, 20, 20), ...wall(7, 6, 13, 6)],
    "hills with a block": [
      ...terrain(40, 4, (x, z) => Math.sin(x / 5) + Math.cos(z / 5)),
      ...box(9, 9, 14, 14),
    ],
    "a city of solids": [...box(0, 0, 40, 40, -1, 0), ...city],
    "a closed room": flipped(box(0, 0, 20, 12)),
  });

  it.each(levels)("is doubted in %s only when it is turned", (_, level) => {
    expect(doubtUpAxis(level, SETTINGS)).toBeUndefined();
    expect(doubtUpAxis(zUp(level), SETTINGS)).toContain("up axis seems to be Z");
    expect(
      doubtUpAxis(
        moved(level, (x, y, z) => [y, -x, z]),
        SETTINGS,
      ),
    ).toContain("up axis seems to be X");
  });

  it.each(
    Object.entries({
      "a tower": [...box(0, 0, 10, 10, 0, 60), ...floor(-2, -2, 12, 12)],
      "a narrow corridor": flipped(box(0, 0, 100, 2)),
      "a street between tall walls": [
        ...floor(0, 0, 100, 4),
        ...moved([...wall(0, 0, 100, 0), ...wall(100, 4, 0, 4)], (x, y, z) => [x, y * 8, z]),
      ],
    }),
  )("is not doubted in %s", (_, level) => expect(doubtUpAxis(level, SETTINGS)).toBeUndefined());

  it("is doubted in a level that is upside down", () => {
    expect(
      doubtUpAxis(
        moved(HOUSE, (x, y, z) => [x, -y, -z]),
        SETTINGS,
      ),
    ).toContain("faces down");
  });
});

describe("a game's level", () => {
  function setUp(level = HOUSE) {
    const folder = tempFolder({
      "tidewire.json": settingsOf({}),
      "proto/game.proto": 'syntax = "proto3"; message A {} message Packet { oneof payload { A a = 1; } }',
      "server/main.lua": "",
      "assets/level.obj": objOf(level),
    });
    const lines: string[] = [];
    const log = (_: string, text: string) => void lines.push(text);
    const bakes = () => lines.filter((line) => line.startsWith("Baked")).length;
    return { folder, log, bakes, load: () => withLevels(loadGame(folder, log), folder, log) };
  }

  it("is cached by content and settings, where players do not get it", async () => {
    const { folder, bakes, load } = setUp();
    const [first, second] = [await load(), await load()];
    expect(bakes()).toBe(1);
    expect([...second.levels!.values()][0].open().triangles()).toEqual(
      [...first.levels!.values()][0].open().triangles(),
    );
    expect([...playerFiles(second).keys()]).toEqual(["assets/level.obj"]);
    writeFiles(folder, { "tidewire.json": settingsOf({ agentRadius: 0.5 }) });
    await load();
    const file = join(folder, ".tidewire/navmesh.v8");
    const bytes = readFileSync(file);
    bytes[bytes.lastIndexOf(new Uint8Array(Float64Array.of(20).buffer))] ^= 1;
    writeFileSync(file, bytes);
    await load();
    expect(bakes()).toBe(3);
  });

  it("warns of its up axis at each start, also from the cache", async () => {
    const { folder, load } = setUp(zUp([...floor(0, 0, 20, 20), ...box(5, 5, 12, 7)]));
    await load();
    const logs: string[][] = [];
    await withLevels(
      loadGame(folder, () => {}),
      folder,
      (...line) => void logs.push(line),
    );
    expect(logs).toEqual([["warn", expect.stringMatching(/^assets\/level.obj .* up axis seems to be Z/)]]);
  });

  it("stops the start if nothing is walkable", async () => {
    const { folder, log } = setUp(floor(20, 0, 0, 10));
    await expect(serve({ game: folder, port: 0, log })).rejects.toThrow(
      "assets/level.obj: nothing is walkable",
    );
  });

  it("is baked again when it is saved, and kept if that fails", async () => {
    const { folder, log, bakes } = setUp();
    const server = await serve({ game: folder, port: 0, dev: true, log });
    onTestFinished(() => server.close());
    const save = async (files: Record<string, string>) => {
      writeFiles(folder, files);
      return [(await server.reload()).status, bakes()];
    };
    expect(await save({ "server/main.lua": "local a" })).toEqual(["reloaded", 1]);
    expect(await save({ "assets/level.obj": "v 1" })).toEqual(["refused", 1]);
    expect(await save({ "assets/level.obj": objOf(floor(0, 0, 9, 9)) })).toEqual(["reloaded", 2]);
  });

  it("names a misspelt setting", () => {
    expect(() => parseSettings(Buffer.from(settingsOf({ maxSlop: 5 })))).toThrow('did you mean "maxSlope"');
  });
});
