/** Adds members to their scopes, and records for the report which were bound. */

import { type Callable, type Declared, type Variable, withoutIndirection } from "../model.js";
import type { Planning } from "./arguments.js";
import { itemAssignment, overloadsFor, signatureText, typedName } from "./callables.js";
import { assignment, type Lvalue, readers, variableLvalue } from "./data.js";
import { luaName, operatorSymbol } from "./operators.js";
import { acceptedValues, compareOverloads } from "./order.js";
import { attempt, type Member, type ReportEntry, type Overload, type Scope, mappingsIn } from "./plan.js";
import { memberOf } from "./scopes.js";
import { isObject } from "./mappings.js";

const EXCLUDED = "the config excludes it";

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
  readonly entries: ReportEntry[] = [];
  private readonly entryOf = new Map<Overload, ReportEntry>();
  private readonly seenFunctions = new Set<string>();

  /** `rejected` holds clang's reason for each overload that does not compile, by key. */
  constructor(
    private readonly planning: Planning,
    private readonly rejected: Map<string, string>,
  ) {}

  leaveOut({ qualified }: Pick<Declared, "qualified">, reason: string): void {
    this.entries.push({ subject: qualified, reason });
  }

  /** Returns the candidates that compile, and records the member as bound if there is any. */
  private accept(subject: string | undefined, candidates: (Overload | string)[]): Overload[] {
    const checked = candidates.map((each) =>
      typeof each === "string" ? each : (this.rejected.get(each.key) ?? each),
    );
    const overloads = checked.filter((each) => typeof each !== "string");
    if (subject === undefined) return overloads;
    const reason = overloads.length > 0 ? undefined : checked.find((each) => typeof each === "string");
    const entry = { subject, reason, usesHandle: overloads.length > 0 && overloads.every(usesHandle) };
    this.entries.push(entry);
    for (const overload of overloads) this.entryOf.set(overload, entry);
    return overloads;
  }

  addCallable(scope: Scope, callable: Callable, adjust = (overload: Overload): Overload => overload): void {
    const { planning } = this;
    const written = `${callable.qualified}(${callable.parameters.map((each) => each.written).join(", ")})`;
    const named = planning.rules.exclude.has(callable.qualified, typedName(callable), written)
      ? EXCLUDED
      : attempt(() => ({ name: luaName(callable) }));
    const subject = callable.isImplicit ? undefined : signatureText(callable);
    if (typeof named === "string") return void this.accept(subject, [named]);
    const { name } = named;
    const candidates = overloadsFor(planning, callable, scope.class).map((each) =>
      typeof each === "string" ? each : adjust(each),
    );
    const overloads = this.accept(subject, candidates);
    if (overloads.length === 0) return;
    // Lua passes the operand of a unary operator twice.
    if (name === "__unm" || name === "__bnot") for (const overload of overloads) overload.slots = [1];
    const member = memberOf(scope, kindOf(callable, name), name);
    member.overloads.push(...overloads);
    if (callable.form === "method" && member.kind === "Function") member.kind = "Method";
    if (name !== "[]") return;
    const setters = this.accept(
      undefined,
      overloads.flatMap((getter) => itemAssignment(planning, callable, getter) ?? []),
    );
    if (setters.length > 0) memberOf(scope, "Operator", "[]=").overloads.push(...setters);
  }

  /** An operator goes to the first of its operands whose class is bound, and any other function to `home`. */
  addFunction(callable: Callable, home: () => Scope): void {
    if (this.seenFunctions.has(typedName(callable))) return;
    const operand = callable.parameters
      .map(({ type }) => withoutIndirection(type))
      .filter(isObject)
      .find(({ declaration }) => this.planning.scopes.isChosen(declaration));
    const isOperator = operatorSymbol(callable) !== undefined;
    if (isOperator && operand === undefined) return;
    this.seenFunctions.add(typedName(callable));
    this.addCallable(isOperator ? this.planning.scopes.record(operand!.declaration).scope : home(), callable);
  }

  /** Gives the overloads that read and that assign. */
  accessors(lvalue: Lvalue, subject?: string): Pick<Member, "overloads" | "assignments"> {
    const found = attempt(() => readers(this.planning, lvalue));
    const overloads = this.accept(subject, typeof found === "string" ? [found] : found);
    const setter = overloads.length === 0 ? [] : [attempt(() => assignment(this.planning, lvalue))];
    return { overloads, assignments: this.accept(undefined, setter) };
  }

  addVariable(scope: Scope, variable: Variable): void {
    const lvalue = variableLvalue(variable, scope.class);
    if (this.planning.rules.exclude.has(variable.qualified))
      return void this.accept(lvalue.signature, [EXCLUDED]);
    const accessors = this.accessors(lvalue, lvalue.signature);
    if (accessors.overloads.length === 0) return;
    const isConstant =
      variable.type.isConst && variable.type.kind !== "record" && variable.type.kind !== "array";
    const kind = variable.form === "field" ? "Field" : isConstant ? "Constant" : "Variable";
    Object.assign(memberOf(scope, kind, variable.name), accessors, { comment: variable.comment });
  }

  /** Orders a member's overloads, and drops those that no Lua value could reach. */
  chooseOverloads(member: Member): void {
    const reached = new Map<string, Overload>();
    const all = member.overloads.toSorted(compareOverloads);
    for (const overload of all)
      if (!reached.has(acceptedValues(overload))) reached.set(acceptedValues(overload), overload);
    member.overloads = [...reached.values()];
    const reachable = new Set(member.overloads.map((overload) => this.entryOf.get(overload)));
    for (const overload of all) {
      const entry = this.entryOf.get(overload);
      if (!entry || reachable.has(entry)) continue;
      entry.reason = `Lua cannot tell it from ${reached.get(acceptedValues(overload))!.signature}, which is called instead`;
    }
  }
}
