// `npm run soak -- [minutes] [part]` runs the parts of bench/soak, and fails unless every check holds.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { compile } from "../bench/lib/compile.js";
import { root } from "./tree.js";

const PARTS = new Map([
  ["sessions", "soak/soak.js"],
  ["saves", "soak/saves/soak.js"],
  ["lobby", "soak/lobby/soak.js"],
  ["latency", "soak/saves/latency.js"],
]);

const [script, minutesText = "30", part, ...rest] = process.argv.slice(1);
const minutes = Number(minutesText);
if (!(minutes >= 1 && minutes < Infinity) || (part !== undefined && !PARTS.has(part)) || rest.length > 0) {
  console.error(
    `Usage: npm run soak -- [minutes] [${[...PARTS.keys()].join("|")}]\n\n` +
      "sessions, saves and lobby each run for the minutes, by default 30. sessions needs 1, and the others 3 to reach every fault.",
  );
  process.exit(2);
}

if (part === undefined) {
  // Each part has a process of its own, whose end takes the part's servers and timers with it.
  const statuses = [...PARTS.keys()].map((name) => {
    console.log(`\n== ${name} ==`);
    return spawnSync(process.execPath, [script, minutesText, name], { stdio: "inherit" }).status;
  });
  process.exit(statuses.every((status) => status === 0) ? 0 : 1);
}

// By way of `exit`, which ends the bots and removes the game's copy.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const compiled = await compile(join(root, "bench"));
/** @type {{ soak: (seconds: number) => Promise<boolean> }} */
// oxlint-disable-next-line typescript/no-unsafe-assignment
const { soak } = await import(new URL(String(PARTS.get(part)), compiled).href);
process.exit((await soak(minutes * 60)) ? 0 : 1);
