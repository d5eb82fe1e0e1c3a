// Installs the system programs that the tests and the checks use, where they are missing.

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { find, missingPrograms, SET_UP_MARK, WINDOWS_TOOLS } from "./programs.js";
import { root } from "./tree.js";

/** @type {import("./programs.js").Source} */
const LUACHECK = { name: "luacheck", apt: ["lua-check"], brew: ["luacheck"] };

function missing() {
  return [...missingPrograms(), ...(find("luacheck") === undefined ? [LUACHECK] : [])];
}

/**
 * A failure prints its own reason, and whatever it leaves missing is listed at the end.
 * @param {string[]} words
 */
function run(...words) {
  console.log(`$ ${words.join(" ")}`);
  const { error } = spawnSync(words[0], words.slice(1), { cwd: root, stdio: "inherit" });
  if (error) console.error(error.message);
}

/** @param {string[]} packages */
function installWithApt(packages) {
  const sudo = process.getuid?.() === 0 ? [] : ["sudo"];
  const apt = [...sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"];
  run(...apt, "update");
  run(...apt, "install", "-y", "--no-install-recommends", ...packages);
}

/**
 * @param {string} folder
 * @param {string[]} words Flags and packages.
 */
function installWithConda(folder, ...words) {
  // `create` would remove what is in the folder already.
  const command = existsSync(join(root, folder, "conda-meta")) ? "install" : "create";
  run("micromamba", command, "-y", "-p", `./${folder}`, "-c", "conda-forge", ...words);
}

/** @type {[program: string, kind: "apt" | "brew" | "conda" | "windowsConda", install: (packages: string[]) => void][]} */
const INSTALLERS = [
  ["apt-get", "apt", installWithApt],
  ["brew", "brew", (packages) => run("brew", "install", ...packages)],
  ["micromamba", "conda", (packages) => installWithConda(".tools", ...packages)],
  [
    "micromamba",
    "windowsConda",
    (packages) => installWithConda(WINDOWS_TOOLS, "--platform", "win-64", "--no-deps", ...packages),
  ],
];

for (const [program, kind, install] of INSTALLERS) {
  const packages = new Set(missing().flatMap((source) => source[kind] ?? []));
  if (packages.size > 0 && find(program) !== undefined) install([...packages]);
}

mkdirSync(dirname(SET_UP_MARK), { recursive: true });
writeFileSync(SET_UP_MARK, "");

const left = missing();
if (left.length === 0) {
  console.log("Every system program is installed.");
} else {
  console.error("Still missing. Install these, put them on the PATH, and run this again:");
  for (const source of left) {
    const ways = INSTALLERS.flatMap(([program, kind]) =>
      source[kind] ? `${program}: ${source[kind].join(" ")}` : [],
    );
    console.error(`  ${source.name} (${ways.join("; ")})`);
  }
  process.exitCode = 1;
}
