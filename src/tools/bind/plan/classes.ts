/** Plans everything within one class. */

import type { Callable, RecordType, Type } from "../model.js";

import { contentsOf } from "./contents.js";
import { arrayLength, itemLvalue } from "./data.js";
import { aggregateConstructor, implicitConstructors, pairFields, standardMethods } from "./implicit.js";
import type { MemberPlanner } from "./members.js";
import { isAllocator } from "./operators.js";
import { overridesOf, trampolineKey } from "./overrides.js";
import type { BoundClass, Plan } from "./plan.js";
import type { Planning } from "./planning.js";
import { isPolymorphic, isStandard, reachableBases } from "./records.js";
import { memberOf } from "./scopes.js";
import { signatureText } from "./signatures.js";

export interface ClassPlanning extends Planning {
  members: MemberPlanner;

  notes: string[];
  aliases: Plan["aliases"];
}

export const EXCLUDED_CLASS = "the config excludes its class";

/** Puts each public member of a class that is not bound into the report. */
export function leaveOutClass({ members }: ClassPlanning, record: RecordType, reason: string): void {
  const { callables, variables, templates, unread } = record.members();
  const declared = [...callables.filter((each) => !isAllocator(each) && !each.isFriend), ...variables];
  for (const member of [...declared.filter(({ access }) => access === "public"), ...templates, ...unread])
    members.leaveOut(member, reason);
}

/** Reports each public base whose members the class does not get in Lua. */
function planBases(planning: ClassPlanning, { scope }: BoundClass, record: RecordType): void {
  const { members, scopes, rules } = planning;
  const reachable = reachableBases(record).map((base) => base.record);
  for (const { record: base, access } of record.baseRecords()) {
    if (access !== "public") continue;
    const leaveOut = (reason: string): void =>
      members.leaveOut(
        { qualified: `the members that ${record.qualified} inherits from ${base.qualified}` },
        reason,
      );

    if (base.instance?.template === "std::pair")
      for (const field of pairFields(record, base)) members.addVariable(scope, field);
    else if (isStandard(base)) leaveOut("the classes of the standard library are not bound");
    else if (!reachable.includes(base)) leaveOut("the class has that base more than once");
    else if (!scopes.isOpen(base))
      leaveOut(rules.exclude.has(base.qualified) ? EXCLUDED_CLASS : "that base has no public name");
  }
}

function planArray(planning: ClassPlanning, bound: BoundClass, type: Type & { kind: "array" }): void {
  const lvalue = itemLvalue(bound, type);
  const { overloads, assignments } = planning.members.accessors(lvalue);
  if (overloads.length > 0) memberOf(bound.scope, "Operator", "[]").overloads.push(...overloads);
  if (assignments.length > 0) memberOf(bound.scope, "Operator", "[]=").overloads.push(...assignments);
  memberOf(bound.scope, "Operator", "__len").overloads.push(arrayLength(planning, lvalue));
}

function planTrampoline(planning: ClassPlanning, base: BoundClass, record: RecordType): void {
  const { overrides, missing } = overridesOf(planning, record);
  const blocker = missing.find(({ callable }) => callable.virtuality === "pure");
  const refusal = blocker
    ? `${blocker.callable.qualified} is pure, and ${blocker.reason}`
    : planning.rejected.get(trampolineKey(record));
  if (refusal !== undefined)
    return void planning.notes.push(`Lua cannot extend ${record.qualified}: ${refusal}`);
  for (const { callable, reason } of missing)
    planning.notes.push(`Lua cannot override ${signatureText(callable)}: ${reason}`);
  if (overrides.length === 0) return;
  const bound = planning.scopes.trampoline(base);
  bound.trampoline = { base, overrides };
  // A protected constructor that needs arguments is most often for the library's own subclasses.
  const isOffered = ({ access, parameters }: Callable): boolean =>
    access === "public" ||
    (access === "protected" && (parameters.length === 0 || planning.config.overridable !== undefined));
  const declared = record
    .members()
    .callables.filter((each) => each.form === "constructor" && isOffered(each));
  for (const constructor of [...declared, ...implicitConstructors(record)]) {
    planning.members.addCallable(bound.scope, { ...constructor, isImplicit: true });
  }
  if (bound.scope.members.size > 0) return;
  planning.scopes.remove(bound.scope);
  planning.notes.push(
    `Lua cannot extend ${record.qualified}: it has no constructor for that, or must be under "overridable"`,
  );
}

function planRecord(planning: ClassPlanning, bound: BoundClass, record: RecordType): void {
  const { members, scopes, rules, config } = planning;
  const { scope } = bound;
  const own = record.members();
  const isAbstract = record.isAbstract();
  const isExtendable = isPolymorphic(record) && record.canBeBase() && rules.overridable.has(record.qualified);

  for (const callable of own.callables.filter((each) => each.access === "public" && !isAllocator(each))) {
    if (callable.isFriend) {
      members.addFunction(callable, true);
    } else if (callable.form !== "constructor" || !isAbstract) {
      members.addCallable(scope, callable);
    } else if (isExtendable) {
      members.entries.add({ subject: signatureText(callable) });
    } else {
      members.leaveOut(
        { qualified: signatureText(callable) },
        'its class is abstract, and not under "overridable"',
      );
    }
  }
  if (!isAbstract) {
    for (const constructor of implicitConstructors(record)) members.addCallable(scope, constructor);
    const aggregate = aggregateConstructor(record);
    if (aggregate)
      members.addCallable(scope, aggregate, (overload) => ({
        ...overload,
        invoke: (args) => `{${args.join(", ")}}`,
      }));
  }
  for (const variable of own.variables)
    if (variable.access === "public") members.addVariable(scope, variable);
  for (const member of own.unread) members.leaveOut(member, member.reason);
  planBases(planning, bound, record);
  for (const nested of own.enums) if (!rules.exclude.has(nested.qualified)) scopes.enum(nested, scope);
  for (const nested of own.records) {
    if (!nested.isComplete()) continue;
    if (rules.exclude.has(nested.qualified)) leaveOutClass(planning, nested, EXCLUDED_CLASS);
    else if (scopes.isNameable(nested)) scopes.record(nested, true);
    else leaveOutClass(planning, nested, "its class does not compile");
  }
  for (const { name, type } of own.aliases) {
    if (type.kind !== "record" || type.declaration.instance || !scopes.isChosen(type.declaration)) continue;
    planning.aliases.push({ path: [...scope.path!, name], scope: scopes.record(type.declaration).scope });
  }
  const entry = rules.contains.find([record.qualified]);
  if (entry !== undefined)
    bound.contents = config.contains[entry].map((each) => contentsOf(planning, record, each));
  if (isExtendable) planTrampoline(planning, bound, record);
}

export function planClass(planning: ClassPlanning, bound: BoundClass, type: Type): void {
  if (type.kind === "array") return planArray(planning, bound, type);
  const record = bound.record!;
  if (!isStandard(record)) return planRecord(planning, bound, record);
  for (const method of standardMethods(record)) planning.members.addCallable(bound.scope, method);
}
