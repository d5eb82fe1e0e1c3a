// Windows's own Node, with the Windows builds of our dependencies, under Wine.

import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { ROOT, type Running, whenMatched } from "./games.js";
import { programs } from "./programs.js";

const CACHE = join(ROOT, ".tools/windows-packages");
const SET_UP_TIMEOUT_MS = 300_000;

/** Installs the packages that Windows would get, once for each lockfile. Returns their `node_modules`. */
async function installPackages(): Promise<string> {
  const hash = createHash("sha256").update(readFileSync(join(ROOT, "package-lock.json")));
  const installed = join(CACHE, hash.digest("hex").slice(0, 16));
  if (existsSync(installed)) return installed;
  rmSync(CACHE, { recursive: true, force: true });
  mkdirSync(CACHE, { recursive: true });
  for (const name of ["package.json", "package-lock.json"]) cpSync(join(ROOT, name), join(CACHE, name));
  const flags = "--omit=dev --os=win32 --cpu=x64 --ignore-scripts --prefer-offline --no-audit --prefix .";
  await promisify(execFile)("npm", ["ci", ...flags.split(" ")], { cwd: CACHE });
  renameSync(join(CACHE, "node_modules"), installed);
  return installed;
}

/** esbuild needs one function that Wine has only from 8.15 on. An older one does the same, so this library forwards to it. */
function addMissingLibrary(folder: string): void {
  if (existsSync(join(folder, "bcryptprimitives.dll"))) return;
  writeFileSync(join(folder, "forward.def"), "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n");
  execFileSync("ld", "-m i386pep --shared -e 0 -o bcryptprimitives.dll forward.def".split(" "), {
    cwd: folder,
  });
}

export interface Windows {
  /** Where a path of the drive C: is for the test. */
  hostPath: (path: string) => string;
  /** Runs Node with these arguments, in `C:\`. tidewire's package is in `C:\tidewire`. */
  node: (...args: string[]) => Running;
}

/** Gives the suite that calls this a Windows of its own. */
export function useWine(): Windows {
  let prefix = "";
  let runs = 0;
  const hostPath = (path: string) => join(prefix, "drive_c", path.replace(/^C:/, "").replaceAll("\\", "/"));
  const environment = () => ({
    ...process.env,
    WINEPREFIX: prefix,
    WINEDEBUG: "-all",
    // Wine would otherwise offer to download Mono and Gecko, and add entries to the desktop's menu.
    WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe=",
    DISPLAY: "",
    LC_ALL: "C.UTF-8",
  });

  beforeAll(async () => {
    prefix = mkdtempSync(join(tmpdir(), "tidewire-wine-"));
    spawnSync(programs.wine!, ["winecfg", "-v", "win10"], { env: environment(), stdio: "ignore" });
    addMissingLibrary(hostPath("windows/system32"));
    const copy = (from: string, to: string) => cpSync(from, hostPath(`tidewire/${to}`), { recursive: true });
    copy(await installPackages(), "node_modules");
    for (const name of ["package.json", "bin", "dist", "template"]) copy(join(ROOT, name), name);
  }, SET_UP_TIMEOUT_MS);

  afterAll(() => {
    // Ends the processes of this prefix, and no others.
    for (const flag of ["-k", "-w"]) spawnSync("wineserver", [flag], { env: environment() });
    rmSync(prefix, { recursive: true, force: true });
  });

  function node(...args: string[]): Running {
    // Node under Wine cannot write to a pipe of the host.
    const paths = ["out", "err"].map((name) => join(prefix, `${++runs}.${name}`));
    const files = paths.map((path) => openSync(path, "w"));
    const child = spawn(programs.wine!, [programs.windowsNode!, ...args], {
      cwd: hostPath(""),
      env: environment(),
      stdio: ["ignore", ...files],
    });
    files.forEach((file) => closeSync(file));
    onTestFinished(() => void child.kill("SIGKILL"));
    const running: Running = {
      child,
      get stdout() {
        return readFileSync(paths[0], "utf8");
      },
      get stderr() {
        return readFileSync(paths[1], "utf8");
      },
      exited: new Promise((resolve) => child.on("close", resolve)),
      waitFor: (pattern) => whenMatched(running, pattern),
    };
    return running;
  }

  return { hostPath, node };
}
