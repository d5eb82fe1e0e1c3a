/** The rules of ownership: what a call does to the lives of its arguments and of its result. */

import { type Callable, type RecordType, withoutIndirection } from "../model.js";
import type { Patterns } from "../patterns.js";
import { type Argument, type BoundClass, type Overload, shapesIn, Unsupported } from "./plan.js";
import { canPointTo, pointees } from "./records.js";
import { parameterNames } from "./rules.js";
import { type Context, objectShape } from "./shapes.js";

const SETTER = /^(set|Set)(?![a-z])|^operator=$/;
const REGISTERS = /^(add|register|push|attach|insert|append|subscribe|install|connect)/i;

export function holdsAddress({ shape }: Argument): boolean {
  return shapesIn(shape).some(
    (each) => each.kind === "address" || (each.kind === "object" && each.by === "pointer"),
  );
}

export function isBorrowedText({ shape }: Argument): boolean {
  return shapesIn(shape).some(
    ({ kind, cpp }) => kind === "cstring" || (kind === "string" && cpp.includes("_view")),
  );
}

/** Whether C++ may take a copy of it, whose pointers stay as they are when the script assigns the original's. */
export function mayBeCopied({ shape, type }: Argument): boolean {
  return (
    shape.kind === "object" &&
    (shape.by === "value" || shape.isConst) &&
    pointees(withoutIndirection(type)).length > 0
  );
}

function mayBeRemembered(argument: Argument, callable: Callable, holder: RecordType | undefined): boolean {
  const { shape } = argument;
  const isStoring = callable.form === "constructor" || SETTER.test(callable.name);
  const target = withoutIndirection(argument.type);
  const hasRoom = holder !== undefined && !callable.isConst && canPointTo(holder, target);
  if (shape.kind === "buffer") return hasRoom || callable.form === "constructor";
  if (holdsAddress(argument)) return true;
  if (shape.kind === "cstring" && shape.character !== "char") return hasRoom;
  if (isBorrowedText(argument)) {
    return holder
      ? !callable.isConst && canPointTo(holder, { kind: "other", cpp: "char", isConst: true })
      : isStoring;
  }
  if (shape.kind === "converted") return hasRoom;
  if (shape.kind !== "object" || (shape.by !== "reference" && shape.by !== "value")) return false;
  // A copy of an object has the same pointers, which the original keeps good.
  if (shape.by === "value") return shape.pointsOut === true && !callable.isConst;
  if (mayBeCopied(argument) && !callable.isConst && REGISTERS.test(callable.name)) return true;
  return hasRoom || (!shape.class.isPlain && (isStoring || (!shape.isConst && !callable.isConst)));
}

/** Any other parameter may be a key: `setChild(2, child)` does not replace what `setChild(1, other)` was given. */
function replacesByDefault({ length }: Argument, overload: Overload, callable: Callable): boolean {
  // A handle's methods are const even where they store.
  if (!SETTER.test(callable.name)) return callable.isConst && !REGISTERS.test(callable.name);
  const count = overload.arguments.length - Number(overload.hasSelf);
  return count === (typeof length === "object" ? 2 : 1);
}

function keeping(argument: Argument, replaces: boolean): Argument["effects"] {
  if (argument.shape.kind === "buffer")
    return holdsAddress(argument) ? ["keepMemory", "keep"] : ["keepMemory"];
  if (mayBeCopied(argument)) return [replaces ? "keepCopyInSlot" : "keepCopy"];
  return [replaces ? "keepInSlot" : "keep"];
}

function applyToResult({ rules, scopes }: Context, overload: Overload, callable: Callable): void {
  const { result } = overload;
  if (result?.kind === "object" && result.by === "pointer" && rules.gives.has(callable.qualified)) {
    overload.result = objectShape(scopes.complete(result.class), "owned", result.isConst, result.cpp);
  }
  const owner = overload.arguments.findIndex(
    ({ shape, isInput }) => shape.kind === "object" && isInput && shape.by !== "value",
  );
  if (owner >= 0 && !rules.independent.has(callable.qualified)) overload.owner = owner;
  const made = overload.result;
  if (overload.owner !== undefined && made?.kind === "object" && made.by !== "value") {
    overload.otherOwners = overload.arguments.flatMap(({ shape, isInput }, position) =>
      position > owner && isInput && shape.kind === "object" && shape.by !== "value" && !shape.class.isPlain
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
  if (!first?.isInput || first.effects.length > 0 || first.shape.kind !== "object") return undefined;
  const { by, isConst, class: bound } = first.shape;
  return (by === "pointer" || by === "reference") && !isConst && !bound.isPlain ? bound : undefined;
}

export function applyLifetimes(context: Context, overload: Overload, callable: Callable): void {
  const { rules, scopes } = context;
  applyToResult(context, overload, callable);
  const self = overload.hasSelf ? overload.arguments[0] : undefined;
  const parameters = overload.arguments.slice(self ? 1 : 0);
  const objects = parameters.filter(
    ({ shape, isInput }) => shape.kind === "object" && isInput && shape.by !== "value",
  );
  const receiver =
    overload.constructs ?? [self?.shape, overload.result].find((shape) => shape?.kind === "object")?.class;

  /** The arguments that a list names, or `whole` if it names only the function. */
  const named = (patterns: Patterns, whole: (Argument | undefined)[]): Argument[] => [
    ...(self && patterns.findParameter([`${callable.qualified}(this)`]) ? [self] : []),
    ...parameters.filter((_, index) => patterns.findParameter(parameterNames(callable, index))),
    ...(patterns.has(callable.qualified) ? whole.filter((each) => each !== undefined) : []),
  ];
  const withObject = ({ shape, name }: Argument) => {
    if (shape.kind === "object") return shape;
    throw new Unsupported(`the config treats "${name}" as an object, which it is not`);
  };

  for (const taken of named(rules.takes, objects.filter(holdsAddress))) {
    const shape = withObject(taken);
    if (shape.by !== "pointer")
      throw new Unsupported(`only a pointer can be taken over, and "${taken.name}" is none`);
    taken.shape = objectShape(scopes.complete(shape.class), "owned", shape.isConst, shape.cpp);
  }
  for (const destroyed of named(rules.destroys, [objects.at(0) ?? self])) {
    withObject(destroyed).class.changesHands = true;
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
      shapesIn(each.shape).some(
        (shape) => shape.kind === "object" && (shape.by === "owned" || shape.by === "unique"),
      )
    ) {
      each.effects = ["handOver"];
    } else if (
      kept.includes(each) ||
      (isReceived &&
        !borrowed.includes(each) &&
        mayBeRemembered(each, callable, (subject ?? receiver)?.record))
    ) {
      const replaces =
        replacing.includes(each) || (!kept.includes(each) && replacesByDefault(each, overload, callable));
      each.effects = keeping(each, replaces && overload.receiver !== "result");
    }
  }
  for (const each of overload.arguments) {
    const { shape } = each;
    const isAddressed =
      shape.kind === "object" && (shape.by === "pointer" || (shape.by === "reference" && !shape.isConst));
    each.escapes =
      isAddressed && each.isInput && shape.class.isPlain && !callable.name.startsWith("operator");
  }
}
