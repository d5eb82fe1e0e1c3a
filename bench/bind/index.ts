import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { benchPath } from "../lib/paths.js";
import { median } from "../lib/statistics.js";
import { progress, type Row, select, type SuiteOptions } from "../lib/suite.js";
import { build, type Built, SYSTEMS, type Tools } from "./systems.js";

/** Left out of the mean, which has one row for each kind of operation. */
const SECOND_POINTER = "fresh-pointer";
const WORKLOADS = [
  "member-call",
  "field-get",
  "field-set",
  "inherited-call",
  "overload",
  "construction",
  "returned-value",
  "returned-pointer",
  SECOND_POINTER,
].map((name) => ({ name }));

/** By system. */
type Figures = Map<string, number | undefined>;

async function findTools(): Promise<Tools & { lua: string }> {
  const address = pathToFileURL(benchPath("../scripts/programs.js")).href;
  const { findPrograms } = (await import(address)) as typeof import("../../scripts/programs.js");
  const { lua, luaDev, cxx, swig, libclang } = findPrograms();
  if (lua && luaDev && cxx && swig && libclang) return { lua, cxx, swig, luaFlags: luaDev.compile };
  throw new Error(
    "This suite needs Lua 5.4 with its headers, a C++ compiler, libclang and SWIG. Run `npm run setup`.",
  );
}

function toRow(name: string, unit: string, figures: Figures): Row {
  const only = (system: string): Record<string, number> => {
    const figure = figures.get(system);
    return figure === undefined ? {} : { [system]: figure };
  };
  return {
    name,
    unit,
    better: "lower",
    ours: figures.get("tidewire"),
    peers: only("SWIG"),
    references: only("hand-written"),
  };
}

function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export default async function bind(options: SuiteOptions): Promise<Row[]> {
  const { quick, rounds = quick ? 3 : 9 } = options;
  const workloads = select(WORKLOADS, options.workloads);
  const systems = select(SYSTEMS, options.systems);
  const tools = await findTools();
  const folder = mkdtempSync(join(tmpdir(), "tidewire-bench-"));
  try {
    progress("building");
    const builds = systems.map((system) => build(system, join(folder, system.name), tools));
    const bySystem = (figure: (built: Built, index: number) => number | undefined): Figures =>
      new Map(builds.map((built, index) => [systems[index].name, figure(built, index)]));
    const measure = ({ library }: Built, workload: string): number =>
      Number(
        execFileSync(tools.lua, [benchPath("bind/measure.lua"), library, workload, quick ? "0.08" : "0.4"], {
          encoding: "utf8",
        }),
      );

    const results = workloads.map(({ name }) => {
      progress(name);
      // The systems take turns, so that a busy moment falls on all of them.
      const samples = Array.from({ length: rounds }, () => builds.map((built) => measure(built, name)));
      return builds.map((_, index) => median(samples.map((round) => round[index])));
    });
    const averaged = results.filter((_, row) => workloads[row].name !== SECOND_POINTER);
    return [
      ...workloads.map(({ name }, row) =>
        toRow(
          name,
          "ns",
          bySystem((_, index) => results[row][index]),
        ),
      ),
      toRow(
        "geomean",
        "ns",
        bySystem((_, index) => geometricMean(averaged.map((row) => row[index]))),
      ),
      toRow(
        "generate",
        "s",
        bySystem((built) => built.generateSeconds),
      ),
      toRow(
        "compile",
        "s",
        bySystem((built) => built.compileSeconds),
      ),
    ];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
