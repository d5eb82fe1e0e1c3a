import { mediansOfRounds } from "../lib/rounds.js";
import { type Row, select, type SuiteOptions } from "../lib/suite.js";
import { measure, type Plan } from "./measure.js";
import { toRows } from "./rows.js";
import { SYSTEMS } from "./systems/index.js";
import { FULL, MEMORY, QUICK, TRAFFIC } from "./workloads.js";

export default async function messaging(options: SuiteOptions): Promise<Row[]> {
  const systems = select(SYSTEMS, options.systems);
  const workloads = select([...TRAFFIC, MEMORY], options.workloads);
  const plan: Plan = {
    ...(options.quick ? QUICK : FULL),
    traffic: TRAFFIC.filter((workload) => workloads.includes(workload)),
    withMemory: workloads.includes(MEMORY),
    profileFolder: options.profileFolder,
  };
  const rounds = options.rounds ?? plan.rounds;
  return toRows(await mediansOfRounds(systems, rounds, (system) => measure(system, plan)), plan);
}
