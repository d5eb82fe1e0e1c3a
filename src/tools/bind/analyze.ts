import { join, resolve } from "node:path";
import { BindError } from "./bind-error.js";
import { readUnit } from "./clang/globals.js";
import { libclang } from "./clang/library.js";
import { formatErrors, parse, type Source } from "./clang/parse.js";
import { Reader } from "./clang/reader.js";
import { Probes } from "./clang/probes.js";
import type { Config } from "./config.js";
import { clangFlags } from "./flags.js";
import type { Global } from "./model.js";
import { makePlan, TEMPLATES_NAMESPACE } from "./plan/index.js";
import type { Plan } from "./plan/plan.js";
import { createRules, unusedEntries } from "./plan/rules.js";
import { rejectFailures } from "./compile-check.js";
import { includes } from "./write/cxx.js";

/**
 * A template's members may mention new instances without end. Lua gets no members of an instance that is
 * found after this many parses.
 */
const MAX_PARSES = 5;

export interface Analysis {
  plan: Plan;
  /** Every header that was read. */
  headers: string[];
  warnings: string[];
}

function headersSource(config: Config): Source {
  const aliases = Object.entries(config.templates).map(([name, type]) => `using ${name} = ${type};\n`);
  return {
    path: join(config.folder, `${config.module}.tidewire.cpp`),
    text: `${includes(config.headers)}namespace ${TEMPLATES_NAMESPACE} {\n${aliases.join("")}}\n`,
    flags: clangFlags(config),
  };
}

/**
 * A misspelt ownership rule is an error, since it would leave a script unsafe. An unused `exclude` entry is
 * only a warning, since the member may exist in another version of the library.
 */
function checkEntries(config: Config, rules: ReturnType<typeof createRules>): string[] {
  const messages = (isExclude: boolean): string[] =>
    unusedEntries(rules)
      .filter(({ setting }) => (setting === "exclude") === isExclude)
      .map(
        ({ setting, text }) =>
          `${config.file}: "${text}" under "${setting}" matches nothing; give it with its namespace and class`,
      );
  if (messages(false).length > 0) throw new BindError(messages(false).join("\n"));
  return messages(true);
}

export function analyze(config: Config): Analysis {
  const headers = headersSource(config);
  const rules = createRules(config);
  const probes = new Probes();
  const rejected = new Map<string, string>();

  function finish(globals: Global[], first: Plan, files: string[]): Analysis {
    const warnings = checkEntries(config, rules);
    let plan = first;
    while (rejectFailures(config, headers, plan, rejected)) plan = makePlan(config, rules, globals, rejected);
    return { plan, warnings, headers: files.map((file) => resolve(config.folder, file)) };
  }

  for (let count = 1; ; count++) {
    // Probes may name private members, and some probes are expected to fail.
    const flags = count === 1 ? headers.flags : [...headers.flags, "-fno-access-control", "-ferror-limit=0"];
    const analysis = parse({ ...headers, flags, text: headers.text + probes.source() }, (parsed) => {
      if (count === 1 && parsed.errors.length > 0) {
        throw new BindError(
          `The headers do not compile:\n${formatErrors(parsed.errors, headers, config.file)}`,
        );
      }
      const { globals, files } = readUnit(new Reader(libclang(), probes), parsed, headers.path);
      const plan = makePlan(config, rules, globals, rejected);
      return probes.takeHasNew() && count < MAX_PARSES ? undefined : finish(globals, plan, files);
    });
    if (analysis) return analysis;
  }
}
