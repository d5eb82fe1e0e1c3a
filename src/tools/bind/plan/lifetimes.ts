/** The ownership rules: what a call does to the lifetimes of its arguments and its result. */

import { type Callable, type RecordType, withoutIndirection } from "../model.js";
import type { Patterns } from "../patterns.js";
import {
  type Argument,
  type BoundClass,
  isBorrowedString,
  type Overload,
  mappingsIn,
  Unsupported,
} from "./plan.js";
import { isByte } from "./pointers.js";
import { canPointTo, pointees, recordType } from "./records.js";
import { parameterNames } from "./rules.js";
import { guardPointers, REGISTERS, SETTER } from "./stored-pointers.js";
import { objectMapping } from "./mappings.js";
import type { Planning } from "./planning.js";

export function holdsAddress({ mapping }: Argument): boolean {
  return mappingsIn(mapping).some(
    (each) => each.kind === "address" || (each.kind === "object" && each.by === "pointer"),
  );
}

export function isBorrowedText({ mapping }: Argument): boolean {
  return mappingsIn(mapping).some(isBorrowedString);
}

/**
 * Whether C++ may copy an argument that has pointers. The copy still points to the old targets after the
 * script assigns new ones to the original.
 */
export function mayBeCopied({ mapping, type }: Argument): boolean {
  return (
    mapping.kind === "object" &&
    (mapping.by === "value" || mapping.isConst) &&
    pointees(withoutIndirection(type)).length > 0
  );
}

function mayBeStored(argument: Argument, callable: Callable, holder: RecordType | undefined): boolean {
  const { mapping } = argument;
  const isStoring = callable.form === "constructor" || SETTER.test(callable.name);
  const target = withoutIndirection(argument.type);
  const canStore = holder !== undefined && !callable.isConst && canPointTo(holder, target);
  if (argument.passing === "format") return false;
  // A `char*` without a size may be parsed in place, by a class that then points into it.
  if (mapping.kind === "text")
    return (
      argument.length === undefined &&
      holder !== undefined &&
      !callable.isConst &&
      pointees(recordType(holder)).some(({ cpp }) => cpp === target.cpp)
    );
  if (mapping.kind === "buffer") return canStore || callable.form === "constructor";
  if (holdsAddress(argument)) return true;
  if (mapping.kind === "cstring" && isByte(target) && target.cpp !== "char") return canStore;
  if (isBorrowedText(argument)) {
    return holder
      ? !callable.isConst &&
          mappingsIn(mapping).some(
            (each) =>
              "character" in each &&
              canPointTo(holder, { kind: "other", cpp: each.character, isConst: true }),
          )
      : isStoring;
  }

  if (mapping.kind !== "object" || (mapping.by !== "reference" && mapping.by !== "value")) return false;
  // A copy has the same pointers as the original, so keeping the original keeps their targets alive.
  if (mapping.by === "value") return mapping.hasPointers === true && !callable.isConst;
  if (mayBeCopied(argument) && !callable.isConst && REGISTERS.test(callable.name)) return true;
  return canStore || (!mapping.class.isPlain && (isStoring || (!mapping.isConst && !callable.isConst)));
}

/** Any other parameter may be a key: `setChild(2, child)` does not replace what `setChild(1, other)` was given. */
function replacesByDefault({ length }: Argument, overload: Overload, callable: Callable): boolean {
  // A class that only wraps a pointer may store things in a const method.
  if (!SETTER.test(callable.name)) return callable.isConst && !REGISTERS.test(callable.name);
  const count = overload.arguments.length - Number(overload.hasSelf);
  return count === (typeof length === "object" ? 2 : 1);
}

function keeping(argument: Argument, replaces: boolean): Argument["effects"] {
  if (argument.mapping.kind === "text") return ["keepMemory"];
  if (argument.mapping.kind === "buffer")
    return holdsAddress(argument) ? ["keepMemory", "keep"] : ["keepMemory"];
  if (mayBeCopied(argument)) return [replaces ? "keepCopyInSlot" : "keepCopy"];
  return [replaces ? "keepInSlot" : "keep"];
}

function applyToResult({ rules, scopes }: Planning, overload: Overload, callable: Callable): void {
  const { result } = overload;
  if (result?.kind === "object" && result.by === "pointer" && rules.gives.has(callable.qualified)) {
    overload.result = objectMapping(scopes.complete(result.class), "owned", result.isConst, result.cpp);
  }
  const owner = overload.arguments.findIndex(
    ({ mapping, isInput }) => mapping.kind === "object" && isInput && mapping.by !== "value",
  );
  if (owner >= 0 && !rules.independent.has(callable.qualified)) overload.owner = owner;
  const made = overload.result;
  if (overload.owner !== undefined && made?.kind === "object" && made.by !== "value") {
    overload.otherOwners = overload.arguments.flatMap(({ mapping, isInput }, position) =>
      position > owner &&
      isInput &&
      mapping.kind === "object" &&
      mapping.by !== "value" &&
      !mapping.class.isPlain
        ? [position]
        : [],
    );
  }
  const isFactory =
    !overload.hasSelf &&
    made?.kind === "object" &&
    made.by !== "reference" &&
    made.by !== "pointer" &&
    !made.class.isPlain;
  if (overload.constructs || isFactory) overload.receiver = "result";
}

/** `scene_add(scene, item)` is a method of its first argument in all but form. */
function subjectClass(first: Argument | undefined): BoundClass | undefined {
  if (!first?.isInput || first.effects.length > 0 || first.mapping.kind !== "object") return undefined;
  const { by, isConst, class: bound } = first.mapping;
  return (by === "pointer" || by === "reference") && !isConst && !bound.isPlain ? bound : undefined;
}

export function applyLifetimes(planning: Planning, overload: Overload, callable: Callable): void {
  const { rules, scopes } = planning;
  applyToResult(planning, overload, callable);
  const self = overload.hasSelf ? overload.arguments[0] : undefined;
  const parameters = overload.arguments.slice(self ? 1 : 0);
  const objects = parameters.filter(
    ({ mapping, isInput }) => mapping.kind === "object" && isInput && mapping.by !== "value",
  );
  const receiver =
    overload.constructs ??
    [self?.mapping, overload.result].find((mapping) => mapping?.kind === "object")?.class;

  /** Returns the arguments that a setting names, or `whole` if the setting names only the function. */
  const named = (patterns: Patterns, whole: (Argument | undefined)[]): Argument[] => [
    ...(self && patterns.findParameter([`${callable.qualified}(this)`]) ? [self] : []),
    ...parameters.filter((_, index) => patterns.findParameter(parameterNames(callable, index))),
    ...(patterns.has(callable.qualified) ? whole.filter((each) => each !== undefined) : []),
  ];
  const withObject = ({ mapping, name }: Argument) => {
    if (mapping.kind === "object") return mapping;
    throw new Unsupported(`the config treats "${name}" as an object, which it is not`);
  };

  for (const taken of named(rules.takes, objects.filter(holdsAddress))) {
    const mapping = withObject(taken);
    if (mapping.by !== "pointer")
      throw new Unsupported(`only a pointer can be taken over, and "${taken.name}" is none`);
    taken.mapping = objectMapping(scopes.complete(mapping.class), "owned", mapping.isConst, mapping.cpp);
  }
  for (const destroyed of named(rules.destroys, [objects.at(0) ?? self])) {
    withObject(destroyed).class.isTransferable = true;
    destroyed.effects = ["destroy"];
  }
  for (const cleared of named(rules.clears, [self ?? objects.at(0)])) {
    withObject(cleared);
    cleared.effects = ["clear"];
  }
  for (const released of named(rules.releases, objects)) released.effects = ["release"];
  const borrowed = named(rules.borrows, parameters);
  const kept = named(rules.keeps, objects);
  const replacing = named(rules.replaces, parameters);

  const isNamedAsKeeper = SETTER.test(callable.name) || REGISTERS.test(callable.name);
  const hasNoKeeper = overload.receiver === "module" && !isNamedAsKeeper && kept.length === 0;
  const subject = hasNoKeeper ? subjectClass(parameters.at(0)) : undefined;
  if (subject) overload.receiver = "self";
  const isReceived = overload.receiver !== "module" || isNamedAsKeeper;

  for (const each of parameters
    .slice(subject ? 1 : 0)
    .filter(({ isInput, effects }) => isInput && effects.length === 0)) {
    if (
      mappingsIn(each.mapping).some(
        (mapping) => mapping.kind === "object" && (mapping.by === "owned" || mapping.by === "unique"),
      )
    ) {
      each.effects = ["transfer"];
    } else if (
      kept.includes(each) ||
      (isReceived && !borrowed.includes(each) && mayBeStored(each, callable, (subject ?? receiver)?.record))
    ) {
      const replaces =
        replacing.includes(each) || (!kept.includes(each) && replacesByDefault(each, overload, callable));
      each.effects = keeping(each, replaces && overload.receiver !== "result");
    }
  }
  guardPointers(planning, overload, callable, kept);
  for (const each of overload.arguments) {
    const { mapping } = each;
    const isAddressed =
      mapping.kind === "object" &&
      (mapping.by === "pointer" || (mapping.by === "reference" && !mapping.isConst));
    each.escapes =
      isAddressed && each.isInput && mapping.class.isPlain && !callable.name.startsWith("operator");
  }
}
