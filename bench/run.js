import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { compile, sourceFolders } from "./lib/compile.js";
import { installPeers } from "./lib/install.js";

const bench = import.meta.dirname;
const suites = sourceFolders(bench).filter((name) => existsSync(join(bench, name, "index.ts")));

const USAGE = `Usage: npm run bench -- <suite> [options]

Suites: ${suites.join(", ")}

  --quick            a rough run, in under 40 seconds
  --json             print the rows as JSON
  --systems a,b      only these systems
  --workloads a,b    only these workloads
  --rounds N         how many rounds each figure is the median of
  --cpu-prof FOLDER  write a CPU profile of each measured process there`;

/** @returns {never} */
function refuse(/** @type {string} */ reason) {
  console.error(`${reason}\n\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        quick: { type: "boolean", default: false },
        json: { type: "boolean", default: false },
        systems: { type: "string" },
        workloads: { type: "string" },
        rounds: { type: "string" },
        "cpu-prof": { type: "string" },
      },
    });
  } catch (error) {
    return refuse(/** @type {Error} */ (error).message);
  }
}

const { values, positionals } = readArguments();
const name = positionals.join(" ");
if (!suites.includes(name)) refuse(name === "" ? "Name a suite." : `There is no suite "${name}".`);
if (!/^[1-9]\d*$/.test(values.rounds ?? "1")) refuse("--rounds takes a whole number above 0.");

installPeers(bench);
const compiled = await compile(bench);
/** @type {{ default: import("./lib/suite.js").Suite }} */
const { default: suite } = await import(new URL(`${name}/index.js`, compiled).href);
/** @type {typeof import("./lib/report.js")} */
const { formatJson, formatTable } = await import(new URL("lib/report.js", compiled).href);

const rows = await suite({
  quick: values.quick,
  systems: values.systems?.split(","),
  workloads: values.workloads?.split(","),
  rounds: values.rounds === undefined ? undefined : Number(values.rounds),
  profileFolder: values["cpu-prof"],
});
console.log(values.json ? formatJson(rows) : formatTable(rows));
