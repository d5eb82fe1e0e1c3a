import { median } from "./statistics.js";
import { progress } from "./suite.js";

/** What one system scored, by the figure's name. */
export type Figures = Record<string, number>;

/**
 * Measures the systems in turn, several times over, and returns each one's medians. Each round starts
 * with another system, so that a machine that drifts favours none.
 */
export async function mediansOfRounds<System extends { name: string }>(
  systems: System[],
  rounds: number,
  measure: (system: System) => Promise<Figures>,
): Promise<Map<System, Figures>> {
  const results = new Map(systems.map((system): [System, Figures[]] => [system, []]));
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < systems.length; turn++) {
      const system = systems[(round + turn) % systems.length];
      progress(`Round ${round + 1} of ${rounds}: ${system.name}`);
      results.get(system)!.push(await measure(system));
    }
  }
  return new Map([...results].map(([system, figures]) => [system, medians(figures)]));
}

function medians(rounds: Figures[]): Figures {
  return Object.fromEntries(
    Object.keys(rounds[0]).map((name) => [name, median(rounds.map((figures) => figures[name]))]),
  );
}
