import { progress, type Row, select, type Suite, type SuiteOptions } from "../lib/suite.js";
import { COLYSEUS, stopColyseus } from "./colyseus.js";
import { type System, Trial } from "./match.js";
import { resimulationRows } from "./resimulation.js";
import { tidewire } from "./tidewire.js";
import { type Experiment, type Samples, WORKLOADS } from "./trials.js";

/** The `mobile` link has a bad spell every 22 s, so each round has three of them. */
const SECONDS = 66;
const IN_A_PAGE = { name: "resimulation", experiments: [] };

async function pooledSamples(
  experiment: Experiment,
  system: System,
  options: SuiteOptions,
): Promise<Samples> {
  const pooled: Samples = {};
  for (let seed = 1; seed <= (options.rounds ?? (options.quick ? 1 : 5)); seed++) {
    const samples = await experiment.run(new Trial(system, seed, SECONDS));
    for (const [name, values] of Object.entries(samples)) pooled[name] = values.concat(pooled[name] ?? []);
  }
  return pooled;
}

async function rowsOf(experiment: Experiment, options: SuiteOptions): Promise<Row[]> {
  const results = new Map<string, Samples>();
  for (const system of select([tidewire, ...COLYSEUS], options.systems))
    results.set(system.name, await pooledSamples(experiment, system, options));
  return experiment.figures.map(({ of, ...row }) => {
    const { [tidewire.name]: ours, ...peers } = Object.fromEntries(
      [...results].map(([name, samples]) => [name, of(samples)]),
    );
    return { ...row, ours, peers };
  });
}

const suite: Suite = async (options) => {
  const rows: Row[] = [];
  for (const { name, experiments } of select([...WORKLOADS, IN_A_PAGE], options.workloads)) {
    progress(name);
    if (name === IN_A_PAGE.name) rows.push(...(await resimulationRows(options)));
    for (const experiment of experiments) rows.push(...(await rowsOf(experiment, options)));
  }
  await stopColyseus();
  return rows;
};

export default suite;
