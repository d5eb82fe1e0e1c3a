import { join, resolve } from "node:path";
import { BindError } from "./bind-error.js";
import { readUnit } from "./clang/globals.js";
import { libclang } from "./clang/library.js";
import { type CompileError, formatErrors, parse, type Source } from "./clang/parse.js";
import { Reader } from "./clang/reader.js";
import { Probes } from "./clang/probes.js";
import type { Config } from "./config.js";
import { clangFlags } from "./flags.js";
import type { Global } from "./model.js";
import { makePlan, TEMPLATES_NAMESPACE } from "./plan/index.js";
import type { Plan } from "./plan/plan.js";
import { createRules, type NamedInstance, namedInstances, unusedEntries } from "./plan/rules.js";
import { rejectFailures } from "./compile-check.js";
import { includes } from "./write/cxx.js";

/**
 * A template's members may mention new instances without end. Lua gets no members of an instance that is
 * found after this many parses.
 */
const MAX_PARSES = 8;

export interface Analysis {
  plan: Plan;
  /** Every header that was read. */
  headers: string[];
  warnings: string[];
}

function headersSource(config: Config): Source {
  return {
    path: join(config.folder, `${config.module}.tidewire.cpp`),
    text: includes(config.headers),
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

/** An entry of `templates` names a type if its typedef compiles, and must otherwise name a function template. */
function checkInstances(config: Config, instances: NamedInstance[], typeErrors: Map<string, string>): void {
  const messages = instances
    .filter(
      ({ pattern, luaName }) =>
        pattern.unused().length > 0 && (luaName === undefined || typeErrors.has(luaName)),
    )
    .map(({ text, luaName }) =>
      luaName === undefined
        ? `${config.file}: "${text}" under "instances" matches no function template; give it with its namespace and class, and choose the class`
        : `${config.file}: "${text}" under "templates" is no function template of what is chosen, and no type: ${typeErrors.get(luaName)}`,
    );
  if (messages.length > 0) throw new BindError(messages.join("\n"));
}

/** The first error on each line of our own source that has a name, where `names` starts at `firstLine`. */
function errorsByName(
  errors: CompileError[],
  file: string,
  firstLine: number,
  names: (string | undefined)[],
): Map<string, string> {
  const found = new Map<string, string>();
  for (const error of errors) {
    const name = error.file === file ? names[error.line - firstLine] : undefined;
    // A note says why a candidate was refused, where the error says only that none matched.
    const cause = /^candidate template ignored: (.*)/.exec(error.notes.at(0)?.text ?? "")?.[1];
    if (name !== undefined && !found.has(name)) found.set(name, cause ?? error.text);
  }
  return found;
}

export function analyze(config: Config): Analysis {
  const headers = headersSource(config);
  const rules = createRules(config);
  const instances = namedInstances(config);
  const probes = new Probes();
  const rejected = new Map<string, string>();
  const planFor = (globals: Global[]): Plan => makePlan({ config, rules, instances, rejected }, globals);
  const headerCount = config.headers.length;
  const typeNames = Object.keys(config.templates);
  const aliases = Object.entries(config.templates).map(([name, type]) => `using ${name} = ${type};\n`);
  const head = `${headers.text}namespace ${TEMPLATES_NAMESPACE} {\n${aliases.join("")}}\n`;

  function finish(globals: Global[], first: Plan, files: string[]): Analysis {
    const warnings = checkEntries(config, rules);
    let plan = first;
    while (rejectFailures(config, headers, plan, rejected)) plan = planFor(globals);
    warnings.push(...plan.warnings.map((warning) => `${config.file}: ${warning}`));
    return { plan, warnings, headers: files.map((file) => resolve(config.folder, file)) };
  }

  for (let count = 1; ; count++) {
    // Probes may name private members, and some probes are expected to fail.
    const flags = [
      ...headers.flags,
      "-ferror-limit=0",
      ...(count === 1 ? [] : ["-fno-access-control", "-fno-spell-checking"]),
    ];
    const { text, names } = count === 1 ? { text: "", names: [] } : probes.source();
    const analysis = parse({ ...headers, flags, text: head + text }, ({ root, errors }) => {
      const headerErrors = errors.filter(
        ({ file, line }) => file !== headers.path || !typeNames[line - headerCount - 2],
      );
      if (count === 1 && headerErrors.length > 0)
        throw new BindError(
          `The headers do not compile:\n${formatErrors(headerErrors, headers, config.file)}`,
        );
      const probeErrors = errorsByName(errors, headers.path, head.split("\n").length, names);
      const reader = new Reader(libclang(), probes, probeErrors);
      const { globals, files } = readUnit(reader, root, headers.path, headerCount);
      const plan = planFor(globals);
      if (probes.takeHasNew() && count < MAX_PARSES) return undefined;
      checkInstances(config, instances, errorsByName(errors, headers.path, headerCount + 2, typeNames));
      return finish(globals, plan, files);
    });
    if (analysis) return analysis;
  }
}
