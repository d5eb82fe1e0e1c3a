import type { Global, Members } from "../model.js";
import { type ClassPlanning, EXCLUDED_CLASS, leaveOutClass, planClass } from "./classes.js";
import { MemberPlanner } from "./members.js";
import { isAllocator } from "./operators.js";
import type { Plan } from "./plan.js";
import type { Planning } from "./planning.js";
import { isStandard } from "./records.js";
import { chooses } from "./rules.js";
import { Scopes } from "./scopes.js";
import { protectStringKeys } from "./subscripts.js";
import { instancesOf, namedInstancesOf, takesBoundClass } from "./templates.js";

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
    if (isInstance && !scopes.instanceNames.has(type.declaration.qualified))
      scopes.instanceNames.set(type.declaration.qualified, path);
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
    else if (record.isComplete())
      leaveOutClass(
        planning,
        record,
        rules.exclude.has(qualified) ? EXCLUDED_CLASS : "its class does not compile",
      );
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
    const isChosen = chooses(rules.functions, global, qualified);
    if ((isChosen || isOperator(global)) && !isAllocator(global.read()))
      members.addFunction(global.read(), isChosen);
  } else if (global.kind === "variableTemplate") {
    if (chooses(rules.constants, global, qualified)) members.leaveOut(global, "it is a variable template");
  } else if (global.kind === "variable") {
    const variable = chooses(rules.constants, global, qualified) ? global.read() : undefined;
    if (variable && !home().members.has(variable.name)) members.addVariable(home(), variable);
  }
}

/** A free function template is planned if the config chooses or names it, or if it is an operator of a bound class. */
function planFunctionTemplates(planning: ClassPlanning, globals: Global[]): void {
  for (const global of globals) {
    if (global.kind !== "functionTemplate") continue;
    const isChosen =
      chooses(planning.rules.functions, global, global.qualified) ||
      (isOperator(global) && global.read().parameters.some((each) => takesBoundClass(planning, each)));
    if (isChosen || namedInstancesOf(planning, global).length > 0)
      planning.members.addTemplate(global.read(), instancesOf(planning, global.read(), undefined, isChosen));
  }
}

/** Plans the classes that are pending, which may add others. Member templates come last, as they take those classes. */
function planClasses(planning: ClassPlanning): void {
  const { scopes, members } = planning;
  while (scopes.pending.length > 0) {
    for (const { class: bound, type } of scopes.pending) planClass(planning, bound, type);
    for (const { record, scope } of scopes.pending.splice(0).map((each) => each.class)) {
      if (!record || isStandard(record)) continue;
      for (const template of record.members().templates) {
        const instances =
          template.isConstructor && record.isAbstract() ? [] : instancesOf(planning, template, record);
        if (!isAllocator(template))
          members.addTemplate(template, instances, template.isMember ? scope : undefined);
      }
    }
  }
}

/** A class template has no members until it has an instance, so one without any counts as one that is left out. */
function leaveOutUnusedTemplates({ scopes, rules, members }: ClassPlanning, globals: Global[]): void {
  const unused = new Map<string, string[]>();
  for (const global of globals) {
    const { qualified } = global;
    if (global.kind !== "classTemplate" || !chooses(rules.classes, global, qualified)) continue;
    if (scopes.instancesOf(qualified).length === 0)
      unused.set(qualified, [...(unused.get(qualified) ?? []), ...global.memberNames()]);
  }
  for (const [qualified, names] of unused) {
    if (names.length === 0) continue;
    const reason = rules.exclude.has(qualified)
      ? "the config excludes it"
      : 'nothing that is bound uses it: name an instance under "templates"';
    members.leaveOut(
      { qualified: `the template ${qualified}, with ${[...new Set(names)].join(", ")}` },
      reason,
    );
  }
}

function planAliases(planning: ClassPlanning, globals: Global[]): void {
  const { scopes, rules, members } = planning;
  for (const { type, path } of nameInstances(planning, globals)) {
    if (type.kind !== "record" || isStandard(type.declaration)) continue;
    const record = type.declaration;
    if (rules.exclude.has(record.qualified)) continue;
    if (record.isComplete() && scopes.isNameable(record)) {
      const { scope } = scopes.record(record, true);
      if (scope.name !== path.join(".")) planning.aliases.push({ path, scope });
    } else if (record.instance) {
      const reason = `${record.cpp} is incomplete or does not compile: add the header that defines it`;
      members.leaveOut({ qualified: `the members of ${path.join("::")}` }, reason);
    }
  }
}

export function makePlan(inputs: Omit<Planning, "scopes">, globals: Global[]): Plan {
  const { config, rules, rejected } = inputs;
  const scopes = new Scopes(config.module, rules, rejected);
  const members = new MemberPlanner({ ...inputs, scopes });
  const planning: ClassPlanning = { ...inputs, scopes, members, notes: [], aliases: [] };
  scopes.namespace([]);
  planAliases(planning, globals);
  for (const global of globals) planGlobal(planning, global);
  planClasses(planning);
  planFunctionTemplates(planning, globals);
  planClasses(planning);
  for (const scope of scopes.all) {
    for (const member of scope.members.values()) members.chooseOverloads(member);
    const note = protectStringKeys(planning, scope);
    if (note !== undefined) planning.notes.push(note);
  }
  const warnings = members.reportTemplates();
  leaveOutUnusedTemplates(planning, globals);
  const { notes, aliases } = planning;
  return {
    module: config.module,
    headers: config.headers,
    scopes: scopes.all,
    aliases,
    entries: [...members.entries],
    notes,
    warnings,
  };
}
