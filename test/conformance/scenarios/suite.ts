import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createGame, type Game } from "../../../src/game/game.js";
import { luaLibrary } from "../../../src/tools/publish/lua-library.js";
import { evaluateLua } from "../../../src/vm/evaluate.js";
import { type Files, tempFolder, toBytes } from "../../support/games.js";
import { TESTING_MODULE } from "../../../src/tools/testing/tests/module.js";

export const SCENARIOS = import.meta.dirname;

const FILES = ["requests", "order", "time", "failures", "pushes", "clock"];

export interface Scenario {
  file: string;
  name: string;
  clients: number;
  settings: { limits?: object };
}

export function read(path: string): Buffer {
  return readFileSync(join(SCENARIOS, path));
}

function scenariosIn(file: string): Scenario[] {
  const listing = `local names = { "testing", "harness", "${file}" }
    for index, code in ipairs({ ... }) do package.preload[names[index]] = assert(load(code)) end
    return require("harness").list("${file}")`;
  const modules = [Buffer.from(TESTING_MODULE), read("harness.lua"), read(`${file}.lua`)];
  const rows = JSON.parse(evaluateLua(listing, modules)) as Omit<Scenario, "file">[];
  return rows.map((row) => ({ file, ...row }));
}

/** One side's game. Every host gets the same limits and the same queue, whatever its own defaults. */
export function gameFor({ settings }: Scenario, side: "server" | "client", files: Files = {}): Game {
  const uniform = {
    maxInFlight: 0,
    ...settings,
    limits: { rpcBytes: 2 ** 21, runSeconds: 60, ...settings.limits },
  };
  return createGame(
    toBytes({
      "proto/game.proto": read(`proto/${side}.proto`),
      "tidewire.json": JSON.stringify(uniform),
      ...files,
    }),
  );
}

const libraries = new Map<string, Files>();

/** What a native host is run with: both builds, and which scenario to run. */
export function nativeArguments(scenario: Scenario): string[] {
  const builds = (["server", "client"] as const).map((side) => {
    const key = `${side} ${JSON.stringify(scenario.settings)}`;
    if (!libraries.has(key))
      libraries.set(key, Object.fromEntries(luaLibrary(gameFor(scenario, side), side)));
    return tempFolder({ ...libraries.get(key), "testing.lua": TESTING_MODULE });
  });
  return [...builds, SCENARIOS, scenario.file, scenario.name, String(scenario.clients)];
}

/** Each line is an end's number, then DONE, FAIL, LOG or LOGGED: see harness.lua. */
function check(lines: string[], part: number): void {
  const own = lines.filter((line) => line.startsWith(`${part} `)).map((line) => line.slice(2));
  const logs: string[] = [];
  const named: string[] = [];
  expect(
    own.filter((line) => !/^(LOG|LOGGED) /.test(line)),
    own.join("\n"),
  ).toEqual(["DONE"]);
  for (const line of own) {
    const [, count, text] = /^LOGGED (\d+) (.*)/.exec(line) ?? [];
    if (line.startsWith("LOG ")) logs.push(line);
    if (text === undefined) continue;
    expect(
      logs.filter((log) => log.includes(text)),
      `${text}\n${logs.join("\n")}`,
    ).toHaveLength(Number(count));
    named.push(text);
  }
  expect(logs.filter((log) => !named.some((text) => log.includes(text)))).toEqual([]);
}

let scenarios: Scenario[] | undefined;

/** Declares every scenario as a test. `run` plays one for 90 s of virtual time, and returns the printed lines. */
export function scenarioSuite(run: (scenario: Scenario) => string[]): void {
  scenarios ??= FILES.flatMap(scenariosIn);
  it.each(scenarios.map((scenario) => [scenario.name, scenario] as const))("%s", (_, scenario) => {
    const lines = run(scenario);
    for (let part = 0; part <= scenario.clients; part++) check(lines, part);
  });
}
