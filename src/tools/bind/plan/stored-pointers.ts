/** Tells a pointer that C++ stores from one that it uses only during the call, which can be guarded against overruns. */

import { type Callable, type Type, withoutIndirection } from "../model.js";
import { isObject } from "./mappings.js";
import { type Argument, type Overload, Unsupported } from "./plan.js";
import type { Planning } from "./planning.js";
import { configuredLength } from "./pointers.js";
import { canPointTo, isPlainData, isPolymorphic, pointees } from "./records.js";

export const SETTER = /^(set|Set)(?![a-z])|^operator=$/;
export const REGISTERS = /^(add|register|push|attach|insert|append|subscribe|install|connect)/i;
const WATCHES = /^(bind|watch|track|follow|link|observe|remember|store)/i;
const READS =
  /(^|_)(get|read|copy|compute|calc|fill|extract|query)|(Get|Read|Copy|Compute|Calc|Fill|Extract|Query)/;

export function hasFreeingName({ name }: Callable): boolean {
  return /free|release|delete|destroy|dispose|alloc/i.test(name);
}

export function isNamedAsStoring({ form, name }: Callable): boolean {
  return form === "constructor" || [SETTER, REGISTERS, WATCHES].some((pattern) => pattern.test(name));
}

/** Whether an object of this type may have a place for the address of a `target`. */
function mayHold(holder: Type, target: Type): boolean {
  if (holder.kind !== "record") return false;
  const record = holder.declaration;
  // An incomplete class, a subclass or a `void*` may hide such a place.
  const isHidden = (type: Type): boolean =>
    type.kind === "void" || (type.kind === "record" && !type.declaration.isComplete());
  return (
    isHidden(holder) || isPolymorphic(record) || pointees(holder).some(isHidden) || canPointTo(record, target)
  );
}

function isProbablyStored(pointer: Argument, { arguments: args }: Overload, callable: Callable): boolean {
  if (isNamedAsStoring(callable)) return true;
  const target = withoutIndirection(pointer.type);
  if (mayHold(withoutIndirection(callable.result), target)) return true;
  if (READS.test(callable.name)) return false;
  const holders = args.map(({ type }) => withoutIndirection(type)).filter(({ isConst }) => !isConst);
  return (
    holders.some((holder) => mayHold(holder, target)) ||
    args.some(({ mapping }) => mapping.kind === "callback")
  );
}

/** A pointer to plain data may be an array, so C++ gets a copy in the scratch block, unless it may store the pointer. */
export function guardPointers(
  planning: Planning,
  overload: Overload,
  callable: Callable,
  kept: Argument[],
): void {
  const self = overload.hasSelf ? overload.arguments[0].mapping : undefined;
  const holder = (overload.constructs ?? (self?.kind === "object" ? self.class : undefined))?.record;
  for (const [index, each] of overload.arguments.slice(Number(overload.hasSelf)).entries()) {
    const { mapping, passing, effects } = each;
    const target = withoutIndirection(each.type);
    if (passing === "scratch" && isNamedAsStoring(callable) && holder && canPointTo(holder, target))
      throw new Unsupported(
        `C++ may keep the pointer "${each.name}": give its length, even 1, under "arrays"`,
      );
    const isPlainPointer =
      mapping.kind === "object" &&
      mapping.by === "pointer" &&
      passing === "direct" &&
      isObject(target) &&
      isPlainData(target);
    if (!isPlainPointer || !effects.every((effect) => effect.startsWith("keep"))) continue;
    if (kept.includes(each) || isProbablyStored(each, overload, callable)) {
      each.isStored = true;
    } else if (configuredLength(planning, callable, index) !== false) {
      planning.scopes.complete(mapping.class);
      each.passing = "scratchCopy";
    }
  }
}
