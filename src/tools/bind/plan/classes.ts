/** Plans everything within one class. */

import type { Callable, RecordType, Type } from "../model.js";
import type { Planning } from "./arguments.js";
import { signatureText } from "./callables.js";
import { contentsOf } from "./contents.js";
import { arrayLength, itemLvalue } from "./data.js";
import { aggregateConstructor, implicitConstructors, standardMethods } from "./implicit.js";
import type { MemberPlanner } from "./members.js";
import { isAllocator, operatorSymbol } from "./operators.js";
import { overridesOf, trampolineKey } from "./overrides.js";
import type { BoundClass, Plan } from "./plan.js";
import { isPolymorphic, isStandard } from "./records.js";
import { memberOf } from "./scopes.js";

export interface ClassPlanning extends Planning {
  members: MemberPlanner;
  rejected: Map<string, string>;
  notes: string[];
  aliases: Plan["aliases"];
}

export const TEMPLATE = "it is a template, which has no types until C++ uses it";

function planArray(planning: ClassPlanning, bound: BoundClass, type: Type & { kind: "array" }): void {
  const lvalue = itemLvalue(bound, type);
  const { overloads, assignments } = planning.members.accessors(lvalue);
  if (overloads.length > 0) memberOf(bound.scope, "Operator", "[]").overloads.push(...overloads);
  if (assignments.length > 0) memberOf(bound.scope, "Operator", "[]=").overloads.push(...assignments);
  memberOf(bound.scope, "Operator", "__len").overloads.push(arrayLength(planning, lvalue));
}

function planTrampoline(planning: ClassPlanning, base: BoundClass, record: RecordType): void {
  const { overrides, missing } = overridesOf(planning, record, planning.rejected);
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
  const isExtendable = isPolymorphic(record) && !record.isFinal() && rules.overridable.has(record.qualified);

  for (const callable of own.callables.filter((each) => each.access === "public" && !isAllocator(each))) {
    if (callable.isFriend) {
      if (operatorSymbol(callable) !== undefined) members.addFunction(callable, () => scope);
    } else if (callable.form !== "constructor" || !isAbstract) {
      members.addCallable(scope, callable);
    } else if (isExtendable) {
      members.entries.push({ subject: signatureText(callable) });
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
  for (const template of own.templates) members.leaveOut(template, TEMPLATE);
  for (const nested of own.enums) if (!rules.exclude.has(nested.qualified)) scopes.enum(nested, scope);
  for (const nested of own.records) {
    if (nested.isComplete() && !rules.exclude.has(nested.qualified)) scopes.record(nested, true);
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
