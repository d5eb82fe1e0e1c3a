import { rowsByLanguage } from "../lib/contenders.js";
import { mediansOfRounds } from "../lib/rounds.js";
import { progress, type Row, select, type SuiteOptions } from "../lib/suite.js";
import { measure } from "./measure.js";
import { type Kind, MOVE_SECONDS } from "./rules.js";
import { SYSTEMS } from "./systems/index.js";

interface Game {
  name: Kind;
  /** The full load. The game is measured at half of it too. */
  rooms: number;
  warmUpSeconds: number;
  windowSeconds: number;
}

const GAMES: Game[] = [
  { name: "arena", rooms: 40, warmUpSeconds: 3, windowSeconds: 3 },
  { name: "town", rooms: 2, warmUpSeconds: 3, windowSeconds: 3 },
  { name: "table", rooms: 1000, warmUpSeconds: MOVE_SECONDS, windowSeconds: MOVE_SECONDS },
];

/** By the suffix of the row's name. */
const DETAILS: Record<string, [unit: string, better: Row["better"]]> = {
  latency: ["ms, 99th percentile", "lower"],
  ticks: ["% arrived", "higher"],
  reads: ["a player a second", "lower"],
  writes: ["a player a second", "lower"],
  bytes: ["a player a second", "lower"],
};

export default async function game(options: SuiteOptions): Promise<Row[]> {
  const { quick, profileFolder } = options;
  const systems = select(SYSTEMS, options.systems);
  const rows: Row[] = [];
  // A quick run has time for one game.
  for (const { name, rooms, ...times } of select(
    GAMES,
    options.workloads ?? (quick ? ["arena"] : undefined),
  )) {
    const full = { name, rooms };
    const loads = quick ? [full] : [{ name: `${name}-half`, rooms: rooms / 2 }, full];
    const plan = { kind: name, loads, ...times, tries: quick ? 0 : 3, profileFolder };
    progress(name);
    const results = await mediansOfRounds(systems, options.rounds ?? (quick ? 1 : 3), (system) =>
      measure(system, plan),
    );
    for (const load of loads) rows.push(...rowsByLanguage(results, load.name, "players a core", "higher"));
    for (const [detail, [unit, better]] of Object.entries(DETAILS))
      rows.push(...rowsByLanguage(results, `${name}-${detail}`, unit, better));
  }
  return rows;
}
