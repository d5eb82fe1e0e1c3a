import { Child } from "../../lib/child.js";
import { mediansOfRounds } from "../../lib/rounds.js";
import { type Row, select, type SuiteOptions } from "../../lib/suite.js";
import type { Api } from "./process.js";

const SYSTEMS = [{ name: "tidewire" }, { name: "wasmoon" }, { name: "fengari-interop" }];

/** What it costs to cross between JavaScript and Lua. Each system has a process of its own. */
export async function crossingRows(options: SuiteOptions): Promise<Row[]> {
  const { quick, rounds = quick ? 3 : 9, profileFolder } = options;
  const seconds = quick ? 0.05 : 0.2;
  const systems = select(SYSTEMS, options.systems).map(({ name }) => ({
    name,
    child: new Child<Api>(new URL("process.js", import.meta.url), { name, profileFolder }),
  }));
  try {
    for (const { name, child } of systems) {
      await child.call("load", name);
      // Until the compilers have done their work.
      await child.call("measure", quick ? 0.15 : 0.5);
    }
    const medians = [
      ...(await mediansOfRounds(systems, rounds, ({ child }) => child.call("measure", seconds))),
    ];
    const names = new Set(medians.flatMap(([, figures]) => Object.keys(figures)));
    return [...names].map((name): Row => {
      const scores = medians.filter(([, figures]) => name in figures);
      const { tidewire, ...peers } = Object.fromEntries(
        scores.map(([system, figures]) => [system.name, figures[name]]),
      );
      return { name, unit: "ns", better: "lower", ours: tidewire, peers };
    });
  } finally {
    await Promise.all(systems.map(({ child }) => child.stop()));
  }
}
