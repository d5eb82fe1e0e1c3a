import type { Config } from "../config.js";
import type { Global, Members } from "../model.js";
import { type ClassPlanning, planClass, TEMPLATE } from "./classes.js";
import { instantiate } from "./implicit.js";
import { MemberPlanner } from "./members.js";
import { isAllocator } from "./operators.js";
import type { Plan } from "./plan.js";
import { isStandard } from "./records.js";
import { chooses, type Rules } from "./rules.js";
import { Scopes } from "./scopes.js";

/** The namespace in which the config's `templates` are declared as typedefs. */
export const TEMPLATES_NAMESPACE = "tidewire_templates";

/** A typedef names an instance of a template, so this comes before anything can refer to one. */
function nameInstances({ scopes, rules }: ClassPlanning, globals: Global[]): Members["aliases"] {
  const aliases = globals.flatMap((global) => {
    if (global.kind !== "alias") return [];
    if (global.path[0] === TEMPLATES_NAMESPACE) return [{ ...global.read(), path: global.path.slice(1) }];
    return chooses(rules.classes, global, global.qualified) && !rules.exclude.has(global.qualified)
      ? [global.read()]
      : [];
  });
  for (const { type, path } of aliases) {
    const isInstance = type.kind === "record" && type.declaration.instance && !isStandard(type.declaration);
    if (isInstance && !scopes.instanceNames.has(type.declaration))
      scopes.instanceNames.set(type.declaration, path);
  }
  return aliases;
}

function isOperator({ path }: Global): boolean {
  return /^operator\W/.test(path.at(-1)!);
}

function planGlobal(planning: ClassPlanning, global: Global): void {
  const { scopes, rules, members } = planning;
  const { qualified } = global;
  const home = () => scopes.namespace(global.path.slice(0, -1));
  if (global.kind === "record") {
    if (!chooses(rules.classes, global, qualified)) return;
    const record = global.read();
    if (scopes.isChosen(record)) scopes.record(record);
    else if (record.isComplete()) leaveOutClass(planning, record.members());
  } else if (global.kind === "enum") {
    const declaration = global.read();
    const isChosen =
      declaration.path.length > 0
        ? chooses(rules.enums, global, declaration.qualified)
        : declaration.enumerators.some(({ name }) =>
            chooses(rules.constants, global, declaration.qualified + name),
          );
    if (isChosen && !rules.exclude.has(declaration.qualified)) scopes.enum(declaration, home());
  } else if (global.kind === "function") {
    if (!chooses(rules.functions, global, qualified) && !isOperator(global)) return;
    if (!isAllocator(global.read())) members.addFunction(global.read(), home);
  } else if (global.kind === "variable") {
    const variable = chooses(rules.constants, global, qualified) ? global.read() : undefined;
    if (variable && !home().members.has(variable.name)) members.addVariable(home(), variable);
  }
}

/** Gives each instance that is bound the operators that are templates too, as `Vector<T> + Vector<T>`. */
function planFunctionTemplates({ scopes, rules, members }: ClassPlanning, globals: Global[]): void {
  const instances = scopes.all.flatMap(({ class: bound, path }) =>
    path && bound?.record?.instance ? [bound.record] : [],
  );
  for (const global of globals) {
    if (global.kind !== "functionTemplate") continue;
    const operators = isOperator(global)
      ? instances.flatMap((record) => instantiate(global.read(), record) ?? [])
      : [];
    for (const operator of operators)
      members.addFunction(operator, () => scopes.namespace(global.path.slice(0, -1)));
    if (chooses(rules.functions, global, global.qualified) && operators.length === 0)
      members.leaveOut(global, TEMPLATE);
  }
}

function leaveOutClass({ members }: ClassPlanning, { callables, variables }: Members): void {
  const all = [...callables.filter((each) => !isAllocator(each) && !each.isFriend), ...variables];
  for (const member of all)
    if (member.access === "public") members.leaveOut(member, "the config excludes its class");
}

function noteUnusedTemplates({ scopes, rules, notes }: ClassPlanning, globals: Global[]): void {
  const used = new Set(scopes.all.map((scope) => scope.class?.record?.instance?.template));
  for (const global of globals) {
    if (
      global.kind !== "classTemplate" ||
      !chooses(rules.classes, global, global.qualified) ||
      used.has(global.qualified)
    )
      continue;
    used.add(global.qualified);
    notes.push(
      `Nothing that is bound uses the template ${global.qualified}: name an instance under "templates"`,
    );
  }
}

export function makePlan(
  config: Config,
  rules: Rules,
  globals: Global[],
  rejected: Map<string, string>,
): Plan {
  const scopes = new Scopes(config.module, rules, rejected);
  const members = new MemberPlanner({ config, rules, scopes }, rejected);
  const planning: ClassPlanning = { config, rules, scopes, members, rejected, notes: [], aliases: [] };
  scopes.namespace([]);
  for (const { type, path } of nameInstances(planning, globals)) {
    const isBindable =
      type.kind === "record" && type.declaration.isComplete() && scopes.isNameable(type.declaration);
    if (!isBindable || rules.exclude.has(type.declaration.qualified)) continue;
    const { scope } = scopes.record(type.declaration, true);
    if (scope.name !== path.join(".")) planning.aliases.push({ path, scope });
  }
  for (const global of globals) planGlobal(planning, global);
  // Planning a class may add others to the list.
  for (const { class: bound, type } of scopes.pending) planClass(planning, bound, type);
  planFunctionTemplates(planning, globals);
  for (const scope of scopes.all)
    for (const member of scope.members.values()) members.chooseOverloads(member);
  noteUnusedTemplates(planning, globals);
  const { notes, aliases } = planning;
  return {
    module: config.module,
    headers: config.headers,
    scopes: scopes.all,
    aliases,
    entries: members.entries,
    notes,
  };
}
