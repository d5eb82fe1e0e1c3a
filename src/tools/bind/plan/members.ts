/** Adds members to their scopes, and records for the report which were bound. */

import {
  type Callable,
  type Declared,
  type FunctionTemplate,
  type Variable,
  withoutIndirection,
} from "../model.js";
import { overloadsFor } from "./callables.js";
import { assignment, type Lvalue, readers, variableLvalue } from "./data.js";
import { luaName, operatorSymbol } from "./operators.js";
import { acceptedValues, ambiguousEnums, compareOverloads, isWider } from "./order.js";
import { attempt, type Member, type ReportEntry, type Overload, type Scope, mappingsIn } from "./plan.js";
import type { NamedInstance } from "./rules.js";
import { memberOf } from "./scopes.js";
import { isExcluded, signatureText, typedName } from "./signatures.js";
import { itemAssignments } from "./subscripts.js";
import type { Instantiation } from "./templates.js";
import { isObject } from "./mappings.js";
import type { Planning } from "./planning.js";

const EXCLUDED = "the config excludes it";
const NO_OPERAND = "it is an operator, and none of its operands is a class that is bound";
const TEMPLATE = 'it is a template: name the instances that you need under "instances"';

function usesHandle({ arguments: args, result }: Overload): boolean {
  return [...args.map(({ mapping }) => mapping), ...(result ? [result] : [])]
    .flatMap(mappingsIn)
    .some(
      (mapping) =>
        mapping.kind === "address" ||
        (mapping.kind === "object" &&
          mapping.class.scope.path === undefined &&
          !mapping.class.cpp.endsWith("]")),
    );
}

function kindOf(callable: Callable, name: string): Member["kind"] {
  if (callable.form === "constructor") return "Constructor";
  if (operatorSymbol(callable) !== undefined && /^(__|\[)/.test(name)) return "Operator";
  return callable.form === "method" || operatorSymbol(callable) !== undefined ? "Method" : "Function";
}

export class MemberPlanner {
  readonly entries = new Set<ReportEntry>();
  private readonly entryOf = new Map<Overload, ReportEntry>();
  /** The report's entry for each function that was added, by its class and typed name. */
  private readonly added = new Map<string, ReportEntry>();
  private readonly templates: {
    template: FunctionTemplate;
    instances: { entry: ReportEntry; named?: NamedInstance }[];
  }[] = [];

  constructor(private readonly planning: Planning) {}

  leaveOut({ qualified }: Pick<Declared, "qualified">, reason: string): void {
    this.entries.add({ subject: qualified, reason });
  }

  /** Returns the candidates that compile, and the report's entry for the member that they are overloads of. */
  private accept(
    subject: string,
    candidates: (Overload | string)[],
  ): { overloads: Overload[]; entry: ReportEntry } {
    const checked = candidates.map((each) =>
      typeof each === "string" ? each : (this.planning.rejected.get(each.key) ?? each),
    );
    const overloads = checked.filter((each) => typeof each !== "string");
    const reason = overloads.length > 0 ? undefined : checked.find((each) => typeof each === "string");
    const entry = { subject, reason, usesHandle: overloads.length > 0 && overloads.every(usesHandle) };
    for (const overload of overloads) this.entryOf.set(overload, entry);
    return { overloads, entry };
  }

  /** Adds a function unless it is there already. Returns its entry, which is not yet in the report. */
  private addOnce(
    scope: Scope,
    callable: Callable,
    adjust = (overload: Overload): Overload => overload,
  ): ReportEntry {
    const { planning } = this;
    const key = `${scope.identifier} ${callable.luaName} ${typedName(callable)}`;
    if (this.added.has(key)) return this.added.get(key)!;
    const named = isExcluded(planning.rules, callable)
      ? EXCLUDED
      : attempt(() => ({ name: luaName(callable) }));
    const candidates = typeof named === "string" ? [named] : overloadsFor(planning, callable, scope.class);
    const { overloads, entry } = this.accept(
      signatureText(callable),
      candidates.map((each) => (typeof each === "string" ? each : adjust(each))),
    );
    this.added.set(key, entry);
    if (typeof named === "string" || overloads.length === 0) return entry;
    const { name } = named;
    // Lua passes the operand of a unary operator twice.
    if (name === "__unm" || name === "__bnot") for (const overload of overloads) overload.slots = [1];
    const member = memberOf(scope, kindOf(callable, name), name);
    member.overloads.push(...overloads);
    if (callable.form === "method" && member.kind === "Function") member.kind = "Method";
    if (name !== "[]") return entry;
    const setters = this.accept(
      "",
      overloads.flatMap((getter) => itemAssignments(planning, callable, getter)),
    ).overloads;
    if (setters.length > 0) memberOf(scope, "Operator", "[]=").overloads.push(...setters);
    return entry;
  }

  addCallable(scope: Scope, callable: Callable, adjust?: (overload: Overload) => Overload): void {
    const entry = this.addOnce(scope, callable, adjust);
    if (!callable.isImplicit) this.entries.add(entry);
  }

  /** An operator belongs to the first of its operands whose class is bound, and any other function to its namespace. */
  private homeOf(callable: Callable): Scope | undefined {
    const { scopes } = this.planning;
    if (operatorSymbol(callable) === undefined)
      return scopes.namespace(callable.qualified.split("::").slice(0, -1));
    const operand = callable.parameters
      .map(({ type }) => withoutIndirection(type))
      .filter(isObject)
      .find(({ declaration }) => scopes.isChosen(declaration) || scopes.isOpen(declaration));
    return operand && scopes.record(operand.declaration).scope;
  }

  /** Adds a free function. An operator that belongs to no bound class is reported only if the config chose it. */
  addFunction(callable: Callable, isChosen: boolean): void {
    const home = this.homeOf(callable);
    if (home) this.addCallable(home, callable);
    else if (isChosen) this.leaveOut({ qualified: signatureText(callable) }, NO_OPERAND);
  }

  /** Adds a function template's instances, to `scope` if the template is a member. */
  addTemplate(template: FunctionTemplate, instantiations: Instantiation[], scope?: Scope): void {
    const instances = instantiations.map(({ callable, named }) => {
      if (typeof callable === "string") return { entry: { subject: "", reason: callable }, named };
      const home = scope ?? this.homeOf(callable);
      return { entry: home ? this.addOnce(home, callable) : { subject: "", reason: NO_OPERAND }, named };
    });
    this.templates.push({ template, instances });
  }

  /**
   * Counts each function template once, as bound if any instance is. Returns a warning for each instance that the
   * config names and that is not bound. This must come after `chooseOverloads`, which may leave out an instance.
   */
  reportTemplates(): string[] {
    for (const { template, instances } of this.templates) {
      const bound = instances.map(({ entry }) => entry).filter(({ reason }) => reason === undefined);
      const failure = instances.find(({ entry }) => entry.subject !== "")?.entry.reason;
      const reason =
        failure === EXCLUDED || this.planning.rules.exclude.has(template.qualified)
          ? EXCLUDED
          : TEMPLATE + (failure ? `; for the types that were tried, ${failure}` : "");
      this.entries.add({
        subject: `${template.qualified}(${template.parameters.map(({ written }) => written).join(", ")})${template.isConst ? " const" : ""}`,
        reason: bound.length > 0 ? undefined : reason,
        usesHandle: bound.length > 0 && bound.every((entry) => entry.usesHandle),
        instances: [...new Set(bound.map(({ subject }) => subject))],
      });
    }
    const all = this.templates.flatMap(({ instances }) => instances);
    return this.planning.instances.flatMap((named) => {
      const tried = all.filter((each) => each.named === named).map(({ entry }) => entry);
      if (named.pattern.unused().length > 0 || tried.some(({ reason }) => reason === undefined)) return [];
      const reason =
        (tried.find(({ subject }) => subject !== "") ?? tried.at(0))?.reason ??
        "it takes no class that is bound";
      this.leaveOut({ qualified: named.text }, reason);
      return [`"${named.text}" is left out: ${reason}`];
    });
  }

  /** Gives the overloads that read and that assign. */
  accessors(lvalue: Lvalue, subject?: string): Pick<Member, "overloads" | "assignments"> {
    const found = attempt(() => readers(this.planning, lvalue));
    const { overloads, entry } = this.accept(subject ?? "", typeof found === "string" ? [found] : found);
    if (subject !== undefined) this.entries.add(entry);
    const setter = overloads.length === 0 ? [] : [attempt(() => assignment(this.planning, lvalue))];
    return { overloads, assignments: this.accept("", setter).overloads };
  }

  addVariable(scope: Scope, variable: Variable): void {
    const lvalue = variableLvalue(variable, scope.class);
    if (this.planning.rules.exclude.has(variable.qualified))
      return this.leaveOut({ qualified: lvalue.signature }, EXCLUDED);
    const accessors = this.accessors(lvalue, lvalue.signature);
    if (accessors.overloads.length === 0) return;
    const isConstant =
      variable.type.isConst && variable.type.kind !== "record" && variable.type.kind !== "array";
    const kind = variable.form === "field" ? "Field" : isConstant ? "Constant" : "Variable";
    Object.assign(memberOf(scope, kind, variable.name), accessors, { comment: variable.comment });
  }

  /** Orders a member's overloads, and drops those that no Lua value could reach. */
  chooseOverloads(member: Member): void {
    for (const scope of ambiguousEnums(member.overloads)) scope.isTypedEnum = true;
    const kept: Overload[] = [];
    const dropped: { overload: Overload; instead: Overload; isSame: boolean }[] = [];
    for (const overload of member.overloads.toSorted(compareOverloads)) {
      const same = kept.find((earlier) => acceptedValues(earlier) === acceptedValues(overload));
      const instead = same ?? kept.find((earlier) => isWider(earlier, overload));
      if (instead) dropped.push({ overload, instead, isSame: same !== undefined });
      else kept.push(overload);
    }
    member.overloads = kept;
    const reachable = new Set(kept.map((overload) => this.entryOf.get(overload)));
    for (const { overload, instead, isSame } of dropped) {
      const entry = this.entryOf.get(overload);
      if (!entry || reachable.has(entry)) continue;
      if (!isSame) Object.assign(entry, { widerOverload: instead.signature, reason: undefined });
      else if (entry.widerOverload === undefined)
        entry.reason = `Lua cannot tell it from ${instead.signature}, which is called instead`;
    }
  }
}
