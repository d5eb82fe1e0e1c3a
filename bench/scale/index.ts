import { rowsByLanguage } from "../lib/contenders.js";
import { type Figures, mediansOfRounds } from "../lib/rounds.js";
import { progress, type Row, select, type SuiteOptions } from "../lib/suite.js";
import { acrossRows } from "./across/index.js";
import { measureCrowd, measureJoins, WAYS } from "./measure.js";
import { redisRows } from "./redis.js";
import { type Rig, withRig } from "./rig.js";
import { SYSTEMS } from "./systems/index.js";
import { ticketRows } from "./tickets.js";
import { ACROSS, CROWDS, FULL, JOINS, QUICK, REDIS, TICKETS } from "./workloads.js";

const CROWD_UNITS = { fill: "CPU s", memory: "MiB", idle: "% of a core", busy: "% of a core" };

export default async function scale(options: SuiteOptions): Promise<Row[]> {
  const systems = select(SYSTEMS, options.systems);
  const workloads = select([JOINS, ...CROWDS, ACROSS, TICKETS, REDIS], options.workloads);
  const effort = options.quick ? QUICK : FULL;
  const { profileFolder } = options;
  const rows: Row[] = [];

  function run(workload: string, rounds: number, measure: (rig: Rig) => Promise<Figures>) {
    progress(workload);
    return mediansOfRounds(systems, options.rounds ?? rounds, ({ name }) =>
      withRig({ system: name, name: `${workload}-${name}`, profileFolder }, measure),
    );
  }

  if (workloads.includes(JOINS)) {
    const results = await run(JOINS.name, effort.rounds, (rig) => measureJoins(rig, effort));
    for (const row of WAYS.flatMap((way) => [`joins-by-${way}`, `joins-by-${way}-and-clock`]))
      rows.push(...rowsByLanguage(results, row, "joins/CPU s", "higher"));
  }
  for (const crowd of CROWDS.filter((workload) => workloads.includes(workload))) {
    const results = await run(crowd.name, 1, (rig) => measureCrowd(rig, crowd, effort));
    for (const [figure, unit] of Object.entries(CROWD_UNITS))
      rows.push(...rowsByLanguage(results, `${crowd.name}-${figure}`, unit, "lower"));
  }
  if (workloads.includes(ACROSS)) rows.push(...(await acrossRows(systems, options)));
  if (workloads.includes(TICKETS)) rows.push(...(await ticketRows(options)));
  return workloads.includes(REDIS) ? [...rows, ...(await redisRows(effort))] : rows;
}
