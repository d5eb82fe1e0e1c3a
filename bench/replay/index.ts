import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { measure } from "../game/measure.js";
import { PROFILED, RECORDED, systemNamed } from "../game/systems/index.js";
import { median } from "../lib/statistics.js";
import { progress, type Row, select, type SuiteOptions } from "../lib/suite.js";
import { recordMatch, timeReplay } from "./match.js";

/** Few enough that two cores carry three servers and their clients. */
const ARENA_ROOMS = 20;

function row(name: string, unit: string, better: Row["better"], ours: number): Row {
  return { name, unit, better, ours, peers: {} };
}

/**
 * The arena over real sockets: as it is, with `--record`, and with every room profiled. The three servers run at the
 * same time, because the machine's speed drifts between runs by more than these costs.
 */
async function cost({ quick, rounds, profileFolder }: SuiteOptions): Promise<Row[]> {
  const systems = [systemNamed("lua"), RECORDED, PROFILED];
  const loads = [{ name: "arena", rooms: ARENA_ROOMS, warmUpSeconds: 10 }];
  const plan = { kind: "arena", loads, windowSeconds: 10, tries: quick ? 0 : 3, profileFolder } as const;
  const recording: number[] = [];
  const profiler: number[] = [];
  while (recording.length < (rounds ?? (quick ? 1 : 3))) {
    const [plain, recorded, profiled] = await Promise.all(systems.map((system) => measure(system, plan)));
    // Each figure is players a core, so its inverse is the CPU for a player.
    recording.push(100 * (plain.arena / recorded.arena - 1));
    profiler.push(100 * (plain.arena / profiled.arena - 1));
    progress(
      `Recording cost ${recording.at(-1)!.toFixed(1)}%, and the profiler ${profiler.at(-1)!.toFixed(1)}%`,
    );
  }
  return [
    row("recording-cost", "% more CPU", "lower", median(recording)),
    row("profiler-cost", "% more CPU", "lower", median(profiler)),
  ];
}

/** One match of the arena, recorded in virtual time. */
async function match({ quick, rounds }: SuiteOptions): Promise<Row[]> {
  const minutes = quick ? 1 : 10;
  const folder = mkdtempSync(join(tmpdir(), "tidewire-replay-"));
  try {
    progress(`Recording a match of ${minutes} minutes`);
    const file = await recordMatch(folder, minutes * 60);
    const runs: number[] = [];
    while (runs.length < (rounds ?? 3)) runs.push(await timeReplay(file));
    return [
      row("recording-size", "MB a minute", "lower", statSync(file).size / 1e6 / minutes),
      row("replay-speed", "times real time", "higher", (minutes * 60) / median(runs)),
      row(`seek-${minutes}-minutes`, "s, the slowest run", "lower", Math.max(...runs)),
    ];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const WORKLOADS = [
  { name: "cost", run: cost },
  { name: "match", run: match },
];

export default async function replay(options: SuiteOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { run } of select(WORKLOADS, options.workloads)) rows.push(...(await run(options)));
  return rows;
}
