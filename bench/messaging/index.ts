import { mediansOfRounds } from "../lib/rounds.js";
import { type Row, select, type SuiteOptions } from "../lib/suite.js";
import { measure, type Plan } from "./measure.js";
import { toRows } from "./rows.js";
import { siegeRow } from "./siege.js";
import { SYSTEMS } from "./systems/index.js";
import { FULL, MEMORY, QUICK, SIEGE, TRAFFIC } from "./workloads.js";

export default async function messaging(options: SuiteOptions): Promise<Row[]> {
  const systems = select(SYSTEMS, options.systems);
  const workloads = select([...TRAFFIC, MEMORY, SIEGE], options.workloads);
  const plan: Plan = {
    ...(options.quick ? QUICK : FULL),
    traffic: TRAFFIC.filter((workload) => workloads.includes(workload)),
    withMemory: workloads.includes(MEMORY),
    profileFolder: options.profileFolder,
  };
  const rounds = options.rounds ?? plan.rounds;
  const rows = toRows(await mediansOfRounds(systems, rounds, (system) => measure(system, plan)), plan);
  return workloads.includes(SIEGE) ? [...rows, await siegeRow(plan, rounds)] : rows;
}
