import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProgram } from "../lib/programs.js";
import { benchPath } from "../lib/paths.js";
import { median } from "../lib/statistics.js";
import { progress, type Row, select, type SuiteOptions } from "../lib/suite.js";
import { HostBench } from "./host.js";
import { build, LARGE, protocolOf, SMALL } from "./games.js";

const PROTOCOLS = { small: SMALL, large: LARGE, many: protocolOf(2000) };

type Library = keyof typeof PROTOCOLS;

/** The program and the flags of each Lua, by the ending of its rows' names. */
const LUAS = {
  luajit: ["luajit"],
  "luajit-off": ["luajit", "-joff"],
  "5.1": ["lua51"],
  "5.3": ["lua53"],
  "5.4": ["lua"],
  "5.5": ["lua55"],
} as const;

interface Bench {
  /** The Lua's program, with its flags. */
  command: string[];
  /** The median of some runs of measure.lua, each in a process of its own. */
  measure: (library: Library, measurement: string) => number;
  kibibytes: (library: Library) => number;
  codec: () => { ours: number; peer: number };
  host: HostBench;
}

interface Workload extends Pick<Row, "name" | "unit" | "better"> {
  /** By default, Lua 5.4. */
  lua?: keyof typeof LUAS;
  run: (bench: Bench) => Promise<number> | number | { ours: number; peer: number };
}

const higher = (name: string, unit: string, run: Workload["run"]): Workload => ({
  name,
  unit,
  better: "higher",
  run,
});
const lower = (name: string, unit: string, run: Workload["run"]): Workload => ({
  name,
  unit,
  better: "lower",
  run,
});

/** What is measured on each Lua. */
const ON_EACH_LUA = [
  higher("codec", "messages/s", (bench) => bench.codec().ours),
  lower("load", "ms", (bench) => bench.measure("small", "load")),
  lower("client-load", "ms", async ({ host, command }) => (await host.guestFrames(command)).load),
  lower("frame", "ms", async ({ host, command }) => (await host.guestFrames(command)).time),
  lower("garbage", "bytes/frame", async ({ host, command }) => (await host.guestFrames(command)).garbage),
];

const WORKLOADS: Workload[] = [
  higher("codec", "messages/s", (bench) => bench.codec()),
  higher("codec-large", "messages/s", (bench) => bench.measure("large", "large")),
  higher("requests", "round trips/s", (bench) => bench.measure("small", "requests")),
  higher("pushes", "messages/s", (bench) => bench.measure("small", "pushes")),
  lower("idle-garbage", "bytes/frame", (bench) => bench.measure("small", "idle")),
  lower("size", "KiB", (bench) => bench.kibibytes("small")),
  lower("size-2000", "KiB", (bench) => bench.kibibytes("many")),
  lower("load", "ms", (bench) => bench.measure("small", "load")),
  lower("load-2000", "ms", (bench) => bench.measure("many", "load")),
  lower("memory", "KiB", (bench) => bench.measure("small", "memory")),
  lower("memory-2000", "KiB", (bench) => bench.measure("many", "memory")),
  ...[200, 2000].flatMap((count) => [
    lower(`frame-${count}`, "ms", async ({ host }) => (await host.frames(count)).time),
    lower(`frame-${count}-poses`, "ms", async ({ host }) => (await host.frames(count)).poseTime),
    lower(`frame-${count}-unread`, "ms", async ({ host }) => (await host.frames(count)).unreadTime),
    lower(`garbage-${count}`, "bytes/frame", async ({ host }) => (await host.frames(count)).garbage),
    lower(
      `garbage-${count}-poses`,
      "bytes/frame",
      async ({ host }) => (await host.frames(count)).poseGarbage,
    ),
    lower(
      `garbage-${count}-unread`,
      "bytes/frame",
      async ({ host }) => (await host.frames(count)).unreadGarbage,
    ),
  ]),
  ...[2, 2000].map((count) => lower(`first-frame-${count}`, "ms", ({ host }) => host.firstFrame(count))),
  ...(Object.keys(LUAS) as (keyof typeof LUAS)[]).flatMap((lua) =>
    ON_EACH_LUA.map((workload) => ({ ...workload, lua, name: `${workload.name}-on-${lua}` })),
  ),
];

function createBench(
  folder: string,
  { quick, rounds = quick ? 3 : 7 }: SuiteOptions,
): (command: string[]) => Bench {
  const builds = new Map(
    Object.entries(PROTOCOLS).map(([name, proto]) => [name, build(proto, join(folder, name))]),
  );
  const host = new HostBench(folder, rounds, quick);
  const seconds = quick ? "0.3" : "1";
  return (command) => {
    const [lua, ...flags] = command;
    const run = (script: string, library: Library, ...args: string[]): string =>
      execFileSync(lua, [...flags, benchPath(`native/${script}`), join(folder, library), ...args], {
        encoding: "utf8",
      });
    return {
      command,
      host,
      measure: (library, measurement) =>
        median(
          Array.from({ length: rounds }, () => Number(run("measure.lua", library, measurement, seconds))),
        ),
      kibibytes: (library) => Buffer.concat([...builds.get(library)!.values()]).length / 1024,
      codec: () =>
        (JSON.parse(run("codec.lua", "small", String(rounds * 15))) as ReturnType<Bench["codec"]>[])[0],
    };
  };
}

export default async function native(options: SuiteOptions): Promise<Row[]> {
  const workloads = select(WORKLOADS, options.workloads);
  const folder = mkdtempSync(join(tmpdir(), "tidewire-bench-"));
  try {
    const benchOn = createBench(folder, options);
    const rows: Row[] = [];
    for (const { run, lua = "5.4", ...row } of workloads) {
      progress(row.name);
      const [program, ...flags] = LUAS[lua];
      const result = await run(benchOn([await findProgram(program), ...flags]));
      if (typeof result === "number") rows.push({ ...row, ours: result, peers: {} });
      else rows.push({ ...row, ours: result.ours, peers: { "hand-written Lua": result.peer } });
    }
    return rows;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
