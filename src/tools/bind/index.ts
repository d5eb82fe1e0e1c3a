import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { analyze } from "./analyze.js";
import { readConfig } from "./config.js";
import { compileCommandsPath } from "./flags.js";
import { annotations } from "./write/annotations.js";
import { report, summary } from "./write/report.js";
import { sourceFiles } from "./write/sources.js";

export { BindError } from "./bind-error.js";

const RUNTIME = join(import.meta.dirname, "../../../native/bind");

export interface BindOptions {
  /** The output folder, in place of the config's `out`. */
  out?: string;
  /** A file in which to list everything that the output depends on. */
  inputs?: string;
}

export interface BindResult {
  summary: string;
  warnings: string[];
  reportPath: string;
  /** The files that changed. */
  written: string[];
}

function runtimeFiles(): [string, string][] {
  const names = [
    "tidewire_bind.hpp",
    ...readdirSync(join(RUNTIME, "tidewire_bind")).map((name) => `tidewire_bind/${name}`),
  ];
  return names.map((name) => [name, readFileSync(join(RUNTIME, name), "utf8")]);
}

/** Leaves an equal file untouched, so that a build does not compile it again. */
function update(path: string, text: string): boolean {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return false;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return true;
}

export function bind(configFile: string, options: BindOptions = {}): BindResult {
  const config = readConfig(configFile);
  const { plan, headers, warnings } = analyze(config);
  const { module } = config;
  const out = options.out ?? resolve(config.folder, config.out);
  const reportName = `${module}_report.txt`;
  const runtime = runtimeFiles();
  const files = new Map([
    ...sourceFiles(plan),
    [`${module}.lua`, annotations(plan)],
    [reportName, report(plan)],
    ...runtime,
  ]);
  const written = [...files].filter(([name, text]) => update(join(out, name), text)).map(([name]) => name);

  const part = new RegExp(`^${module}_lua_\\d+\\.cpp$`);
  for (const name of readdirSync(out)) if (part.test(name) && !files.has(name)) rmSync(join(out, name));
  if (options.inputs !== undefined) {
    const inputs = [
      resolve(configFile),
      compileCommandsPath(config) ?? [],
      headers,
      runtime.map(([name]) => join(RUNTIME, name)),
    ];
    update(options.inputs, `${inputs.flat().join("\n")}\n`);
  }
  return { summary: summary(plan), warnings, reportPath: join(out, reportName), written };
}
