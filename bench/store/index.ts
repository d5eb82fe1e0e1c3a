import { type Child, withProcesses } from "../lib/child.js";
import { byRole } from "../lib/contenders.js";
import { type Figures, mediansOfRounds } from "../lib/rounds.js";
import { progress, type Row, select, type SuiteOptions } from "../lib/suite.js";
import { DATABASES, type Databases } from "./databases.js";
import type { LoadApi } from "./load-process.js";
import { fillScores } from "./scores.js";
import type { ServerApi } from "./server-process.js";
import { SYSTEMS } from "./systems/index.js";

const PLAYERS = 50;

const FULL = { rounds: 3, warmUpSeconds: 3, seconds: 2, boards: [100_000, 1_000_000] };
const QUICK = { rounds: 1, warmUpSeconds: 2, seconds: 1, boards: [100_000] };

type Plan = typeof FULL & { dialect: string; databases: Databases; profileFolder: string | undefined };

function withServer(
  system: string,
  location: string,
  { dialect, profileFolder }: Plan,
  use: (server: Child<ServerApi>, load: Child<LoadApi>) => Promise<Figures>,
): Promise<Figures> {
  const options = { name: `${system}-${dialect}`, profileFolder };
  return withProcesses<ServerApi, LoadApi>(import.meta.url, options, async (server, load) => {
    await load.call("join", system, await server.call("listen", system, location), PLAYERS);
    return use(server, load);
  });
}

async function measurePurchases(system: string, plan: Plan): Promise<Figures> {
  const { databases, seconds } = plan;
  return withServer(system, await databases.create(), plan, async (server, load) => {
    const cpuSeconds = async (): Promise<number> =>
      (await server.call("cpuSeconds")) + databases.cpuSeconds();
    await load.call("buy", PLAYERS, plan.warmUpSeconds, false);
    const before = await cpuSeconds();
    const all = await load.call("buy", PLAYERS, seconds, false);
    const perCpuSecond = all.requests / ((await cpuSeconds()) - before);
    const lone = await load.call("buy", 1, seconds / 4, false);
    const hot = await load.call("buy", PLAYERS, seconds / 2, true);
    await load.call("audit");
    return {
      perCpuSecond,
      perSecond: all.requests / all.seconds,
      lone: lone.p50,
      hotKey: hot.requests / hot.seconds,
    };
  });
}

async function purchaseRows(plan: Plan, options: SuiteOptions): Promise<Row[]> {
  const { dialect } = plan;
  const systems = select(SYSTEMS, options.systems);
  const results = await mediansOfRounds(systems, options.rounds ?? plan.rounds, ({ name }) =>
    measurePurchases(name, plan),
  );
  function row(name: string, figure: string, unit: string, better: Row["better"] = "higher"): Row {
    const { ours, peers } = byRole(results, figure);
    return { name, unit, better, ours: ours.lua, peers };
  }
  // The peer's SQLite blocks its server while the disk works, so there it is short of time and not of CPU.
  const [perSecond, perCpuSecond] = dialect === "sqlite" ? ["", "-cpu"] : ["-rate", ""];
  return [
    row(`purchase-${dialect}${perCpuSecond}`, "perCpuSecond", "purchases a CPU second"),
    row(`purchase-${dialect}${perSecond}`, "perSecond", "purchases a second"),
    row(`lone-${dialect}`, "lone", "ms", "lower"),
    row(`hot-key-${dialect}`, "hotKey", "purchases a second"),
  ];
}

async function rankRows(plan: Plan): Promise<Row[]> {
  const rows: Row[] = [];
  for (const count of plan.boards) {
    progress(`Filling a leaderboard with ${count} scores`);
    const location = await plan.databases.create();
    await fillScores(location, count);
    const { p50, p99 } = await withServer("lua", location, plan, async (_, load) => {
      await load.call("rank", count, plan.seconds / 2);
      return load.call("rank", count, plan.seconds);
    });
    for (const [unit, ours] of Object.entries({ "ms, median": p50, "ms, 99th percentile": p99 }))
      rows.push({ name: `rank-${count}-${plan.dialect}`, unit, better: "lower", ours, peers: {} });
  }
  return rows;
}

const WORKLOADS = Object.entries(DATABASES).flatMap(([dialect, start]) => [
  { name: `purchase-${dialect}`, dialect, start, measure: purchaseRows },
  { name: `rank-${dialect}`, dialect, start, measure: rankRows },
]);

export default async function store(options: SuiteOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { dialect, start, measure } of select(WORKLOADS, options.workloads)) {
    const databases = await start();
    const plan = {
      ...(options.quick ? QUICK : FULL),
      dialect,
      databases,
      profileFolder: options.profileFolder,
    };
    try {
      rows.push(...(await measure(plan, options)));
    } finally {
      await databases.stop();
    }
  }
  return rows;
}
