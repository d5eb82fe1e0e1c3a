/** The overloads of constructors, methods, functions and operators. */

import { type Callable, spell } from "../model.js";
import { argument, argumentOf, selfArgument } from "./arguments.js";
import { applyLifetimes } from "./lifetimes.js";
import { type Argument, attempt, type BoundClass, type Overload, Unsupported } from "./plan.js";
import { mappingOf } from "./mappings.js";
import type { Planning } from "./planning.js";
import { signatureText, typedName } from "./signatures.js";

function invocation(callable: Callable): Overload["invoke"] {
  const { templateArguments = "" } = callable;
  if (callable.form === "constructor") return (args) => `(${args.join(", ")})`;
  if (callable.form === "method") {
    const name = callable.isConversion
      ? `operator std::enable_if_t<true, ${spell(callable.result)}>`
      : callable.name + templateArguments;
    return ([self, ...args]) => `${self}.${name}(${args.join(", ")})`;
  }
  // The brackets keep a macro of the same name from expanding.
  return (args) =>
    `${callable.isFriend ? callable.name : `(::${callable.qualified}${templateArguments})`}(${args.join(", ")})`;
}

function build(
  planning: Planning,
  callable: Callable,
  owner: BoundClass | undefined,
  args: Argument[],
  key: string,
): Overload {
  const hasSelf = callable.form === "method";
  const offset = Number(hasSelf);
  const own = args.map((each) => ({
    ...each,
    length: typeof each.length === "object" ? { argument: each.length.argument + offset } : each.length,
  }));
  for (const each of own) {
    // When the count is left to its default, a string ends at its zero byte. No other array has a known end.
    if (typeof each.length !== "object" || each.length.argument < args.length + offset) continue;
    if (each.mapping.kind !== "cstring") throw new Unsupported(`"${each.name}" needs its count`);
    each.length = undefined;
  }
  const isConstructor = callable.form === "constructor";
  const overload: Overload = {
    key,
    signature: signatureText(callable),
    comment: callable.comment,
    arguments: hasSelf ? [selfArgument(owner!, callable.isConst), ...own] : own,
    hasSelf,
    invoke: invocation(callable),
    constructs: isConstructor ? owner : undefined,
    result:
      isConstructor || callable.result.kind === "void"
        ? undefined
        : mappingOf(planning, callable.result, "toLua"),
    receiver: hasSelf ? "self" : "module",
    slotName: callable.qualified,
  };
  applyLifetimes(planning, overload, callable);
  return overload;
}

/** An out parameter may be given a first value, and an array that is only written may be left out. */
function variantsOf(args: Argument[]): Argument[][] {
  const isOptional = ({ isOutput, mapping, length }: Argument): boolean =>
    isOutput && mapping.kind !== "text" && (mapping.kind !== "buffer" || typeof length === "number");
  if (!args.some(isOptional)) return [args];
  return [false, true].map((isInput) => args.map((each) => (isOptional(each) ? { ...each, isInput } : each)));
}

/**
 * Returns an overload for each number of arguments that the defaults allow, longest first. A string stands
 * for an overload that cannot be bound, and gives the reason.
 */
export function overloadsFor(
  planning: Planning,
  callable: Callable,
  owner?: BoundClass,
): (Overload | string)[] {
  if (callable.isVariadic) return ["it takes a variable number of arguments, whose types cannot be checked"];
  const { parameters } = callable;
  const firstDefault = parameters.findIndex((parameter) => parameter.hasDefault);
  const results: (Overload | string)[] = [];
  for (
    let count = parameters.length;
    count >= (firstDefault < 0 ? parameters.length : firstDefault);
    count--
  ) {
    const args = attempt(() =>
      parameters.slice(0, count).map((_, index) => argumentOf(planning, callable, index)),
    );
    const key = `${owner?.cpp ?? ""} ${typedName(callable)} ${count}`;
    if (typeof args === "string") results.push(args);
    else
      results.push(
        ...variantsOf(args).map((variant) => attempt(() => build(planning, callable, owner, variant, key))),
      );
  }
  return results;
}

/** `object[key] = value`, for an `operator[]` that returns a reference to write through. */
export function itemAssignment(
  planning: Planning,
  { result }: Callable,
  getter: Overload,
): Overload | undefined {
  if (result.kind !== "reference" || result.to.isConst || result.to.kind === "array") return undefined;
  const mapping = attempt(() => mappingOf(planning, result.to, "toCxx"));
  if (typeof mapping === "string") return undefined;
  const value = argument("value", result.to, mapping, {
    effects: mapping.kind === "object" && mapping.by === "pointer" ? ["keep"] : [],
  });
  return {
    ...getter,
    key: `${getter.key} =`,
    arguments: [...getter.arguments, value],
    invoke: (args) => `${getter.invoke(args.slice(0, -1))} = ${args.at(-1)}`,
    result: undefined,
  };
}
