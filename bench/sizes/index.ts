import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { progress, type Row, select, type SuiteOptions } from "../lib/suite.js";
import { bigGame, luaTablesGame, smallGame } from "./rooms.js";
import { commands, level } from "./commands.js";
import { browser, engine, lua, oneof, typescript } from "./jobs.js";
import { page, reload, rooms } from "./running.js";
import type { Figures, Trial } from "./scale.js";
import { servicesInLua, servicesInTypeScript } from "./services.js";

/** `--workloads` chooses among these. */
const GROUPS = Object.entries({
  typescript,
  lua,
  browser,
  engine,
  oneof,
  "services-lua": servicesInLua,
  "services-ts": servicesInTypeScript,
  rooms,
  reload,
  page,
  commands,
  level,
}).map(([name, run]) => ({ name, run }));

/** These have one size. */
const GAMES = Object.entries({ small: smallGame, big: bigGame, "lua-tables": luaTablesGame }).map(
  ([name, run]) => ({ name, run }),
);

/** These take too long for `--quick`, unless it names them. */
const SLOW = ["commands", "level", "small", "big", "lua-tables"];

function inNewFolder(
  run: (trial: Trial) => Promise<Figures>,
  scale: number,
  rounds: number,
): Promise<Figures> {
  const folder = mkdtempSync(join(tmpdir(), "tidewire-bench-"));
  return run({ scale, rounds, folder }).finally(() => rmSync(folder, { recursive: true }));
}

export default async function sizes({
  quick,
  workloads,
  rounds = quick ? 1 : 3,
}: SuiteOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { name, run } of select([...GROUPS, ...GAMES], workloads)) {
    if (quick && workloads === undefined && SLOW.includes(name)) continue;
    progress(name);
    // The large size goes first: code that is still cold then adds to the growth, and cannot hide any.
    const large = GAMES.some((game) => game.name === name) ? {} : await inNewFolder(run, 10, rounds);
    for (const [key, ours] of Object.entries(await inNewFolder(run, 1, rounds))) {
      const [figure, unit] = key.split(" ");
      rows.push({ name: `${name}-${figure}`, unit, better: "lower", ours, tenfold: large[key], peers: {} });
    }
  }
  return rows;
}
