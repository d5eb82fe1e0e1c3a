/** The overloads of constructors, methods, functions and operators. */

import { type Callable, spell } from "../model.js";
import { argumentOf, selfArgument } from "./arguments.js";
import { isPrintfLike } from "./formats.js";
import { applyLifetimes } from "./lifetimes.js";
import { type Argument, attempt, type BoundClass, type Overload, Unsupported } from "./plan.js";
import { mappingOf } from "./mappings.js";
import type { Planning } from "./planning.js";
import { startsRange } from "./pointers.js";
import { isCharacter } from "./records.js";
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

/** A container's `data()`, `begin()` and `end()` point to characters that need not end in a zero. */
function measureCharacters(overload: Overload, { name, result, form }: Callable, owner?: BoundClass): void {
  if (
    form !== "method" ||
    result.kind !== "pointer" ||
    !isCharacter(result.to) ||
    overload.arguments.length > 1
  )
    return;
  if (/^c?end$/i.test(name))
    throw new Unsupported("it points past the last character, where there is no string to read");
  const size = owner?.record
    ?.members()
    .callables.find(
      (each) =>
        /^(size|length)$/i.test(each.name) &&
        each.access === "public" &&
        each.isConst &&
        each.parameters.length === 0,
    );
  if (!size || !/^(data|c?begin)$/i.test(name)) return;
  const { invoke } = overload;
  const cpp = `std::basic_string_view<${result.to.cpp}>`;
  overload.result = { kind: "string", cpp, character: result.to.cpp };
  overload.invoke = ([self]) => `${cpp}(${invoke([self])}, static_cast<std::size_t>(${self}.${size.name}()))`;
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
    length:
      typeof each.length === "object"
        ? { ...each.length, argument: each.length.argument + offset }
        : each.length,
  }));
  for (const each of own) {
    // When the count is left to its default, a string ends at its zero byte. No other array has a known end.
    if (typeof each.length !== "object" || each.length.argument < args.length + offset) continue;
    if (each.mapping.kind !== "cstring" && each.mapping.kind !== "address")
      throw new Unsupported(`"${each.name}" needs its count`);
    each.length = undefined;
  }
  const last = own.at(-1);
  if (last && last.mapping.kind !== "cstring" && startsRange(planning, callable, own.length - 1))
    throw new Unsupported(`"${last.name}" needs its end`);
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
  const omitted = args.findIndex(({ isInput, isOutput }) => isOutput && !isInput);
  overload.isLastResort =
    omitted >= 0 &&
    args.some(({ isInput }, index) => index > omitted && isInput && callable.parameters[index].hasDefault);
  measureCharacters(overload, callable, owner);
  applyLifetimes(planning, overload, callable);
  return overload;
}

/**
 * The ways to give the arguments. An out parameter may be left out or given a first value, unless it defaults to
 * null: then leaving it out leaves it null. The end of a range that defaults to null may be given as nil.
 */
function variantsOf(args: Argument[], { parameters }: Callable): Argument[][] {
  const startsResultRange = (index: number): boolean =>
    args[index].passing === "scratch" && args[index + 1]?.endsRange === true;
  const isOptional = ({ isOutput, mapping, length }: Argument, index: number): boolean =>
    isOutput && !startsResultRange(index) && (mapping.kind !== "buffer" || typeof length === "number");
  const mayOmit = !args.some((each, index) => isOptional(each, index) && parameters[index].defaultsToNull);
  const withOutputs = (isInput: boolean, areTextsInput = isInput): Argument[] =>
    args.map((each, index) =>
      isOptional(each, index)
        ? { ...each, isInput: each.mapping.kind === "text" ? areTextsInput : isInput }
        : each,
    );
  const kinds = args.filter(isOptional).map(({ mapping }) => mapping.kind === "text");
  const variants =
    kinds.length === 0
      ? [args]
      : [
          withOutputs(true),
          ...(kinds.includes(true) && kinds.includes(false) ? [withOutputs(true, false)] : []),
          ...(mayOmit || !kinds.includes(false) ? [withOutputs(false)] : []),
        ];
  const mayBeNil = (each: Argument, index: number): boolean =>
    each.endsRange === true && each.passing === "direct" && parameters[index].defaultsToNull;
  if (!args.some(mayBeNil)) return variants;
  return [
    ...variants,
    ...variants.map((variant) =>
      variant.map((each, index) => (mayBeNil(each, index) ? { ...each, isInput: true } : each)),
    ),
  ];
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
  if (callable.isVariadic && !isPrintfLike(callable))
    return ["it takes a variable number of arguments, whose types cannot be checked"];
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
        ...variantsOf(args, callable).map((variant) =>
          attempt(() => build(planning, callable, owner, variant, key)),
        ),
      );
  }
  return results;
}
