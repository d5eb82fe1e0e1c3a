import { rowsByLanguage } from "../lib/contenders.js";
import { mediansOfRounds } from "../lib/rounds.js";
import { progress, type Row, select, type SuiteOptions } from "../lib/suite.js";
import { measure } from "./measure.js";
import { type Kind, MOVE_SECONDS } from "./rules.js";
import { SYSTEMS } from "./systems/index.js";

interface Game {
  name: Kind;
  /** The full load. The game is measured at half of it first. */
  rooms: number;
  /** For which new players are not measured. An idle client of ours takes a while to thin out its probes. */
  settleSeconds: number;
}

const GAMES: Game[] = [
  { name: "arena", rooms: 40, settleSeconds: 2 },
  { name: "town", rooms: 2, settleSeconds: 2 },
  { name: "table", rooms: 1000, settleSeconds: 7 },
];

/** V8 compiles the hot code in this time, and shrinks its heap once, 8 s after the start. */
const WARM_UP_SECONDS = 10;
const QUICK_WARM_UP_SECONDS = 4;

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
  for (const { name, rooms, settleSeconds } of select(
    GAMES,
    options.workloads ?? (quick ? ["arena"] : undefined),
  )) {
    const half = { name: `${name}-half`, rooms: rooms / 2, warmUpSeconds: WARM_UP_SECONDS };
    const full = { name, rooms, warmUpSeconds: quick ? QUICK_WARM_UP_SECONDS : settleSeconds };
    const loads = quick ? [full] : [half, full];
    // In a window of this length each table has exactly one move.
    const plan = { kind: name, loads, windowSeconds: MOVE_SECONDS, tries: quick ? 0 : 3, profileFolder };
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
