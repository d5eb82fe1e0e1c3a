/** The virtual methods that a Lua class may override. */

import type { Callable, RecordType, Type } from "../model.js";
import { typedName } from "./signatures.js";
import { attempt, type Mapping, type Override, type Signature } from "./plan.js";
import { isSurelyMeasured, startsRange } from "./pointers.js";
import { allBases, isCharacter, isStandard, selfAndBases } from "./records.js";
import { isObject, signatureOf } from "./mappings.js";
import type { Planning } from "./planning.js";

/** The key under which clang rejects the subclass that calls Lua. */
export function trampolineKey(record: RecordType): string {
  return `${record.cpp} trampoline`;
}

export function overrideKey(record: RecordType, callable: Callable): string {
  return `${record.cpp} override ${typedName(callable)}`;
}

/** The last override of each virtual method. */
function virtualMethods(record: RecordType): Pick<Override, "callable" | "declarer">[] {
  const found = new Map<string, Pick<Override, "callable" | "declarer">>();
  const derivedFirst = selfAndBases(record).sort((a, b) => allBases(b).length - allBases(a).length);
  for (const declarer of derivedFirst.filter((each) => !isStandard(each))) {
    for (const callable of declarer.members().callables) {
      const key = typedName({ ...callable, qualified: callable.name });
      if (callable.virtuality !== "none" && !found.has(key)) found.set(key, { callable, declarer });
    }
  }
  return [...found.values()];
}

/** The type of the member in which an override keeps a result that it must return by reference. */
export function storedResult({ result }: Callable): Type | undefined {
  const isStored = result.kind === "reference" && result.to.isConst && !isObject(result.to);
  return isStored ? { ...result.to, isConst: false } : undefined;
}

function measuredStrings(planning: Planning, callable: Callable): Override["measured"] {
  const measured: Override["measured"] = new Map();
  for (const [index, { type }] of callable.parameters.entries()) {
    if (
      type.kind !== "pointer" ||
      !type.to.isConst ||
      !isCharacter(type.to) ||
      measured.get(index - 1) === "range"
    )
      continue;
    if (startsRange(planning, callable, index)) measured.set(index, "range");
    else if (isSurelyMeasured(planning, callable, index)) measured.set(index, "length");
  }
  return measured;
}

/** The signature in which each measured string is a view, and the end of a range is no parameter. */
function withViews({ result, parameters }: Signature, measured: Override["measured"]): Signature {
  return {
    result,
    parameters: parameters.flatMap((parameter, index): Signature["parameters"] => {
      if (measured.get(index - 1) === "range") return [];
      if (!measured.has(index) || parameter.mapping.kind !== "cstring") return [parameter];
      const { character } = parameter.mapping;
      const view: Mapping = { kind: "string", cpp: `std::basic_string_view<${character}>`, character };
      return [
        { ...parameter, mapping: { kind: "optional", cpp: `std::optional<${view.cpp}>`, items: [view] } },
      ];
    }),
  };
}

export interface Overrides {
  overrides: Override[];
  /** The methods that Lua cannot override, and why. */
  missing: { callable: Callable; reason: string }[];
}

export function overridesOf(planning: Planning, record: RecordType): Overrides {
  const result: Overrides = { overrides: [], missing: [] };
  for (const { callable, declarer } of virtualMethods(record)) {
    // The trampoline could not call a private method's C++ version when the Lua class has none.
    if (callable.virtuality === "final" || (callable.access === "private" && callable.virtuality !== "pure"))
      continue;
    const isExcluded =
      callable.virtuality !== "pure" && planning.rules.exclude.has(callable.qualified, typedName(callable));
    if (isExcluded) continue;
    const signature =
      planning.rejected.get(overrideKey(record, callable)) ??
      (callable.isVariadic ? "it takes a variable number of arguments" : undefined) ??
      attempt(() =>
        signatureOf(
          planning,
          storedResult(callable) ?? callable.result,
          callable.parameters.map(({ type }) => type),
        ),
      );
    const measured = measuredStrings(planning, callable);
    if (typeof signature === "string") result.missing.push({ callable, reason: signature });
    else result.overrides.push({ callable, declarer, measured, signature: withViews(signature, measured) });
  }
  return result;
}
